import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { openPage } from './support/browser.js'

const EXPECTED = fs.readFileSync(`${ROOT}/models/csv-replay/expected.jsonl`, 'utf8')
const PROGRAM = `import { load, type PublishedEvent, run } from 'streamconnect'
const model = await load('model')
await run(model, { onEvent: (event: PublishedEvent) => console.log(event.json) }).finished
// @ts-expect-error The options are typed.
export const wrong = () => run(model, { limit: 'ten' })
`

async function shell(cwd, program, ...args) {
  const failed = (error) => Promise.reject(new Error(error.message + error.stdout))
  return (await promisify(execFile)(program, args, { cwd }).catch(failed)).stdout
}

/** The working tree as a new repository, so that building it leaves this checkout alone. */
async function copyOfCheckout() {
  const { root } = folderWith()
  const files = (await shell(ROOT, 'git', 'ls-files', '-z', '-co', '--exclude-standard')).split('\0')
  for (const file of files.filter((file) => file && fs.existsSync(path.join(ROOT, file)))) {
    fs.cpSync(path.join(ROOT, file), path.join(root, file))
  }
  await shell(root, 'git', 'init')
  await shell(root, 'git', 'add', '.')
  await shell(
    root,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.org',
    'commit',
    '-qm',
    'Copy',
  )
  return root
}

async function expectToInstall(specifier) {
  const { root, at } = folderWith({ 'package.json': '{"type":"module"}', 'program.ts': PROGRAM })
  await shell(root, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', specifier)
  fs.cpSync(at('node_modules/streamconnect/models/csv-replay'), at('model'), { recursive: true })
  expect(await shell(root, at('node_modules/.bin/streamconnect'), 'run', 'model')).toBe(EXPECTED)

  const types = ['--types', 'node', '--typeRoots', `${ROOT}/node_modules/@types`]
  await shell(
    root,
    `${ROOT}/node_modules/.bin/tsc`,
    '--strict',
    '--module',
    'nodenext',
    ...types,
    'program.ts',
  )
  expect(await shell(root, process.execPath, 'program.js')).toBe(EXPECTED)
  return { root, cli: at('node_modules/.bin/streamconnect') }
}

test('the packed tarball installs, runs a model, is a typed library and serves the editor', async () => {
  const copy = await copyOfCheckout()
  fs.symlinkSync(`${ROOT}/node_modules`, `${copy}/node_modules`)
  const tarball = (await shell(copy, 'npm', 'pack', '--silent')).trim().split('\n').at(-1)
  const { root, cli } = await expectToInstall(path.join(copy, tarball))

  const server = spawn(cli, ['serve', 'model', '--port', '0'], { cwd: root })
  onTestFinished(() => server.kill('SIGKILL'))
  const [printed] = await once(server.stderr, 'data')
  const page = await openPage(String(printed).match(/http:\S+/)[0])
  await page.locator('.card a').first().click()
  await page.getByRole('button', { name: 'Show here' }).click()
  await page.getByText(EXPECTED.trim().split('\n').at(-1)).waitFor()
})

test('so does a git URL', async () => {
  await expectToInstall(`git+${pathToFileURL(await copyOfCheckout())}`)
})

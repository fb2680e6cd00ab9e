import { spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { freePort } from '../../scripts/services/service.mjs'
import { thaw } from '../released/site.js'
import { ROOT } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { openPage } from './support/browser.js'
import { copyCheckoutTo, shell } from './support/checkout.js'

const EXPECTED = fs.readFileSync(`${ROOT}/models/csv-replay/expected.jsonl`, 'utf8')
const PROGRAM = `import { load, type PublishedEvent, run } from 'streamconnect'
const model = await load('model')
await run(model, { onEvent: (event: PublishedEvent) => console.log(event.json) }).finished
// @ts-expect-error The options are typed.
export const wrong = () => run(model, { limit: 'ten' })
`

/** The working tree as a new repository. */
async function copyOfCheckout() {
  const { root } = folderWith()
  await copyCheckoutTo(root)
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
  await shell(
    root,
    'npm',
    'install',
    '--engine-strict',
    '--no-audit',
    '--no-fund',
    '--prefer-offline',
    specifier,
  )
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

/** Builds the example plugin against the installed package, and posts to it before and after a kill. */
async function expectPluginToWork(root, cli, example) {
  const folder = fs.mkdtempSync(path.join(root, 'lora-'))
  fs.cpSync(example, folder, { recursive: true })
  for (const file of ['uplink.ts', 'hysteresis.ts'])
    expect(fs.readFileSync(path.join(folder, file), 'utf8').split('\n').length).toBeLessThan(50)
  await shell(folder, `${ROOT}/node_modules/.bin/tsc`, '--typeRoots', `${ROOT}/node_modules/@types`)
  expect(await shell(folder, 'npm', 'test')).toMatch(/pass 8\n/)

  const url = `http://127.0.0.1:${await freePort()}/uplinks`
  const out = path.join(folder, 'out.jsonl')
  const events = () => (fs.existsSync(out) ? jsonLines(fs.readFileSync(out, 'utf8')) : [])
  for (const [i, tenths] of ['0055', '0046', '0032'].entries()) {
    const args = ['run', 'model.ttl', '--plugin', '.', '--state', 'state', '--sink', out]
    const adapter = spawn(cli, args, { cwd: folder, env: { ...process.env, LORA_URL: url, LORA_TOKEN: 't' } })
    onTestFinished(() => adapter.kill('SIGKILL'))
    const body = Buffer.from(`0100a70000000${i}${tenths}50`, 'hex')
    const post = () => fetch(`${url}?token=t`, { method: 'POST', body }).then(({ status }) => status, String)
    await expect.poll(post).toBe(204)
    await expect.poll(events).toHaveLength(i + 1)
    adapter.kill('SIGKILL')
    await once(adapter, 'close')
  }
  // At 7 °C the alarm is on only if the reading before the kill is remembered.
  expect(events().map(({ temperature, alarm }) => [temperature, alarm])).toEqual([
    [8.5, true],
    [7, true],
    [5, false],
  ])
}

test('the packed tarball runs a model, is a typed library, serves the editor and takes a plugin', async () => {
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

  await expectPluginToWork(root, cli, path.join(root, 'node_modules/streamconnect/examples/lora-plugin'))
  await expectPluginToWork(root, cli, thaw('lora-plugin').root)
})

test('so does a git URL', async () => {
  await expectToInstall(`git+${pathToFileURL(await copyOfCheckout())}`)
})

// Holds the README and each page of docs/ to what it shows. CONTRIBUTING.md has the conventions.
import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { globSync } from 'tinyglobby'
import { expect, test } from 'vitest'
import { check } from '../src/index.ts'
import { CLI, ROOT } from './support/cli.js'
import { folderWith } from './support/folder.js'

const pages = globSync(['README.md', 'docs/**/*.md'], { cwd: ROOT }).sort()
const textOf = (page) => fs.readFileSync(path.join(ROOT, page), 'utf8')

const blocksOf = (page) =>
  [...textOf(page).matchAll(/^```(\w*)(?: file=(\S+))?\n(.*?)^```/gms)].map(([, language, file, text]) => ({
    language,
    file,
    text,
  }))

const tutorialFiles = blocksOf('docs/tutorial.md').filter(({ file }) => file)
const PREFIXES = tutorialFiles
  .find(({ file }) => file === 'boiler.ttl')
  .text.match(/^@prefix.*\n/gm)
  .join('')

/** Most examples leave out the prefixes, and those of a protocol leave out the sensor too. */
function modelOf({ language, text }) {
  const raw = language === 'turtle' && text.match(/^(:\w+) a sc:Data.*?sc:runtimeName ("[^"]+")/ms)
  if (!raw) return undefined
  const sensor = `:any sc:source ${raw[1]} ; sc:schema ( [ sc:runtimeName "any" ; sc:from ${raw[2]} ] ) .`
  return (text.includes('@prefix') ? '' : PREFIXES) + text + (text.includes('sc:source') ? '' : sensor)
}

const PACKAGED = [...JSON.parse(textOf('package.json')).files, 'README.md', 'LICENSE']

const anchorsOf = (page) =>
  [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

/** The docs are also read in the installed package, so a link must stay inside what is packed. */
function leadsSomewhere(page, link) {
  const [file, anchor] = link.split('#')
  const target = file ? path.posix.join(path.posix.dirname(page), file) : page
  return (
    PACKAGED.includes(target.split('/')[0]) &&
    fs.existsSync(path.join(ROOT, target)) &&
    (!anchor || anchorsOf(target).includes(anchor))
  )
}

/** Messages and data interleave freely, so each shown line is looked for in either, in order within it. */
function expectLines(shown, { stdout, stderr }) {
  const [data, messages] = [stdout, stderr].map((text) => text.split('\n').filter(Boolean))
  const isExcerpt = shown.includes('…')
  for (const line of shown.filter((each) => each !== '…')) {
    const pattern = new RegExp(
      `^${line.replace(/[^\w…]/gu, (mark) => `\\u{${mark.codePointAt(0).toString(16)}}`).replaceAll('…', '.*')}$`,
      'u',
    )
    const at = data.findIndex((each) => pattern.test(each))
    if (at === 0 || (at > 0 && isExcerpt)) data.splice(0, at + 1)
    else expect(messages, `${line}\nis not in\n${stdout}`).toContainEqual(expect.stringMatching(pattern))
  }
  if (!isExcerpt) expect(data).toEqual([])
}

test.each(pages)(
  '%s: its models are sound, its commands print what it shows, and its links lead somewhere',
  async (page) => {
    const folder = folderWith({
      'bin/streamconnect': `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
    })
    fs.chmodSync(folder.at('bin/streamconnect'), 0o755)
    fs.mkdirSync(folder.at('node_modules'))
    fs.symlinkSync(ROOT, folder.at('node_modules/streamconnect'))
    const env = { ...process.env, PATH: `${folder.at('bin')}${path.delimiter}${process.env.PATH}` }

    for (const { file, text } of tutorialFiles) folder.write(file, text)
    for (const block of blocksOf(page)) {
      const { language, file, text } = block
      if (file) folder.write(file, text)
      const model = modelOf(block)
      if (model) {
        const environment = Object.fromEntries(
          [...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, 'set']),
        )
        expect(await check({ file: folder.at(file ?? 'model.ttl'), text: model }, { environment })).toEqual(
          [],
        )
      }
      for (const session of language === 'console' ? text.split(/^\$ /m).slice(1) : []) {
        const [command, ...shown] = session.trimEnd().split('\n')
        const result = spawnSync(command, {
          shell: true,
          cwd: folder.root,
          env,
          encoding: 'utf8',
          timeout: 50_000,
        })
        expect(result.status, `${command}\n${result.stderr}`).toBe(0)
        expectLines(shown.filter(Boolean), result)
      }
    }

    const prose = textOf(page).replace(/^```.*?^```|`[^`\n]*`/gms, '')
    const links = [...prose.matchAll(/\]\(([^):]+)\)/g)].map(([, link]) => link)
    expect(links.filter((link) => !leadsSomewhere(page, link))).toEqual([])
  },
)

test('the README lists every page', () => {
  expect(pages.filter((page) => page !== 'README.md' && !textOf('README.md').includes(`(${page})`))).toEqual(
    [],
  )
})

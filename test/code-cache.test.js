import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { pathToFileURL } from 'node:url'
import vm from 'node:vm'
import { expect, test } from 'vitest'
import { addCodeCache } from '../scripts/code-cache.mjs'
import { folderWith } from './support/folder.js'

const CHUNK = `import path, { basename as nameOf } from "node:path";
const own = nameOf(import.meta.url) + path.sep;
const lazy = async () => (await import("./lazy.mjs")).default;
export { own as a, lazy };
`

function built() {
  const folder = folderWith({
    'package.json': '{"type":"module"}',
    'core.js': CHUNK,
    'lazy.mjs': 'export default 7',
  })
  addCodeCache(folder.at('core.js'))
  const use = `import { a, lazy } from '${pathToFileURL(folder.at('core.js'))}'; console.log(a, await lazy())`
  return {
    script: folder.at('core.script.js'),
    cache: folder.at(`core.${process.version}-${process.platform}-${process.arch}.cache`),
    run: () =>
      execFileSync(process.execPath, ['--input-type=module', '-e', use], { encoding: 'utf8', env: {} }),
  }
}

test('a chunk keeps its exports, its URL and its imports, and V8 takes its cache', () => {
  const { script, cache, run } = built()
  expect(run()).toBe('core.js/ 7\n')
  const cachedData = fs.readFileSync(cache)
  expect(new vm.Script(fs.readFileSync(script, 'latin1'), { cachedData }).cachedDataRejected).toBe(false)
})

test('it runs with a damaged cache, and with none', () => {
  const { cache, run } = built()
  fs.writeFileSync(cache, fs.readFileSync(cache).fill(0, 64))
  expect(run()).toBe('core.js/ 7\n')
  fs.rmSync(cache)
  expect(run()).toBe('core.js/ 7\n')
})

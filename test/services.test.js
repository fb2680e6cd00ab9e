import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { cachedFolder } from '../scripts/services/cache.mjs'
import { folderWith } from './support/folder.js'

afterEach(() => vi.unstubAllEnvs())

function emptyCache() {
  const { at } = folderWith({ recipe: 'flour' })
  vi.stubEnv('XDG_CACHE_HOME', at('cache'))
  return { recipe: at('recipe'), entries: () => fs.readdirSync(at('cache/streamconnect')) }
}

test('of two that fill the cache at once, both get what the first has made', () => {
  const { recipe, entries } = emptyCache()
  const make = (name) => (folder) => fs.writeFileSync(path.join(folder, name), '')
  const folder = cachedFolder(recipe, (partial) => {
    make('slow')(partial)
    cachedFolder(recipe, make('quick'))
  })
  expect(fs.readdirSync(folder)).toEqual(['quick'])
  expect(entries()).toHaveLength(1)
})

test('a failure leaves nothing in the cache', () => {
  const { recipe, entries } = emptyCache()
  const fail = () => {
    throw new Error('no network')
  }
  expect(() => cachedFolder(recipe, fail)).toThrow('no network')
  expect(entries()).toEqual([])
})

test.each([
  ['--help', 0],
  ['--port', 2],
])('the services answer %s with their usage, and do not start', (argument, expected) => {
  const script = path.join(import.meta.dirname, '../scripts/services/start.mjs')
  const { status, stdout, stderr } = spawnSync(process.execPath, [script, argument], { timeout: 30_000 })
  expect([status, `${stdout}${stderr}`]).toEqual([expected, expect.stringMatching(/^Usage/)])
})

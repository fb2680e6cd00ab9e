import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { load } from '../../src/index.ts'
import { folderWith } from '../support/folder.js'
import { model, PREFIXES, property, RAW_VALUE } from '../support/models.js'
import { findingsOf, finish, runModel, start } from '../support/run.js'
import { livesOf } from './support/lives.js'

const range = (length) => Array.from({ length }, (_, i) => i)
const csv = (...values) => `id,v\n${values.map((v) => `a,${v}\n`).join('')}`
const reading = (path, terms = '', extra = '') =>
  model({
    protocol: `a sc:File ; sc:path "${path}" ${terms}`,
    raw: RAW_VALUE + extra,
    schema: property('v') + extra,
  })
const valuesOf = async (...args) => (await runModel(...args)).events.map(({ v }) => v)

describe('a glob', () => {
  const files = {
    'd/b.csv': csv(3),
    'd/a.csv': csv(1),
    'd/a/x.csv': csv(0),
    'd/.h.csv': csv(9),
    'd/c.txt': csv(4),
  }
  test.each([
    ['d/*.csv', [1, 3]],
    ['d/**/*.csv', [0, 1, 3]],
    ['d/**', [0, 1, 3, 4]],
    ['d/?.{txt,csv}', [1, 3, 4]],
    ['d/[!a].*', [3, 4]],
  ])('%s is read in name order', async (path, values) => {
    expect(await valuesOf(reading(path), files)).toEqual(values)
  })

  test('yields its {name} parts', async () => {
    const names = ['site', 'n'].map((name) => property(name, 'sc:runtimeType xsd:string')).join('')
    const { events } = await runModel(reading('{site}/m-{n}.csv', '', names), { 'x/m-007.csv': csv(1) })
    expect(events).toMatchObject([{ site: 'x', n: '007', v: 1 }])
  })

  test('takes a folder that exists literally', async () => {
    expect(await valuesOf(reading('p [1] {v}/*.csv'), { 'p [1] {v}/a.csv': csv(1) })).toEqual([1])
  })

  test('that matches nothing is an error', () =>
    expect(runModel(reading('*.csv'), {})).rejects.toThrow('no file matches'))

  test('leaves out what the run writes', async () => {
    const folder = folderWith({ 'm.ttl': PREFIXES + reading('*.csv'), 'a.csv': csv(1, 'x') })
    const options = { deadLetters: folder.at('z.csv'), state: folder.at('state') }
    const again = async (more) => start(await load(folder.at('m.ttl')), { ...options, ...more })
    const first = await again()
    expect([(await finish(first)).counters.read, first.fraction()]).toEqual([2, 1])
    const letters = folder.read('z.csv')
    expect(letters).toContain('rejected')

    expect((await finish(await again())).events).toEqual([])
    expect(folder.read('z.csv')).toBe(letters)
    await expect(again({ resetState: true })).rejects.toThrow('among the input files')
  })

  test('may hold the bounds of a window', async () => {
    expect(await findingsOf(reading('{window.start}.csv'))).toEqual([])
  })
})

describe('gzip', () => {
  const packed = gzipSync(csv(...range(30_000)))
  test('is unpacked, member after member', async () => {
    const members = Buffer.concat([gzipSync(csv(1)), gzipSync('a,2\n')])
    expect(await valuesOf(reading('a.gz'), { 'a.gz': members })).toEqual([1, 2])
  })

  test.each([
    ['', packed.subarray(0, -2000), 'is cut short'],
    ['', Buffer.alloc(0), 'is cut short'],
    ['', Buffer.from(packed).fill(7, 5000, 5002), 'is damaged'],
    ['; sc:maxUnpackedSize 1000', packed, 'Raise sc:maxUnpackedSize'],
  ])('stops the run when it cannot be trusted (%#)', (terms, bytes, message) =>
    expect(runModel(reading('a.gz', terms), { 'a.gz': bytes })).rejects.toThrow(message),
  )
})

test('a data set resumes at any record', async () => {
  const files = { 'a.csv': csv(0, 1, 2).trim(), 'b.csv': gzipSync(csv(3, 4)), 'c.csv': csv(5, 6) }
  const state = livesOf(
    await load(folderWith({ 'm.ttl': PREFIXES + reading('*.csv'), ...files }).at('m.ttl')),
  )
  for (let life = 0; life < 9; life++) await state.live({ limit: 1 }).finished
  expect(state.values()).toEqual(range(7))
})

test('a named pipe is read once', async () => {
  const folder = folderWith({ 'm.ttl': PREFIXES + reading('pipe') })
  execFileSync('mkfifo', [folder.at('pipe')])
  const running = start(await load(folder.at('m.ttl')))
  await fs.promises.writeFile(folder.at('pipe'), csv(1, 2))
  expect((await finish(running)).events.map(({ v }) => v)).toEqual([1, 2])
})

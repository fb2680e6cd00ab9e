import fs from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { escapeValue } from '../../adapters/file/names.ts'
import { createSplitSink } from '../../adapters/file/split-sink.ts'
import { planRun } from '../../src/api/run-plan.ts'
import { load, run } from '../../src/index.ts'
import { checkSharedFiles } from '../../src/server/shared-files.ts'
import { cli } from '../support/cli.js'
import { filesIn } from '../support/files.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { findingsOf, loadModel } from '../support/run.js'

const DAY = 86_400_000
const sinkTo = (path, terms = '') => ({ sensor: `sc:sink [ a sc:File ; sc:path "${path}" ; ${terms} ]` })

function project(parts, files) {
  const folder = folderWith({ 'model.ttl': PREFIXES + model(parts), ...files })
  return {
    ...folder,
    run: async (options) => run(await load(folder.at('model.ttl')), options).finished,
    values: () =>
      Object.fromEntries(
        filesIn(folder.at('out')).map((name) => [
          name,
          jsonLines(folder.read(`out/${name}`)).map(({ v }) => v),
        ]),
      ),
  }
}

test('events go to the file of their key and date, from the model or from --sink', async () => {
  const input = { in: `t,id,v\n-1,a,1\n0,a,2\n1,b,3\n2,a,4\n${DAY},a,5\n` }
  const expected = { 'a/1969-12-31': [1], 'a/1970-01-01': [2, 4], 'a/1970-01-02': [5], 'b/1970-01-01': [3] }
  const stated = project(sinkTo('out/{id}/{timestamp:yyyy-MM-dd}'), input)
  await stated.run()
  expect(stated.values()).toEqual(expected)
  const plain = project({}, input)
  await plain.run({ sink: plain.at('out/{id}/{timestamp:yyyy-MM-dd}') })
  expect(plain.values()).toEqual(expected)
})

test('the date is that of the published time, whatever its name', async () => {
  const time = property(
    'at',
    'sc:from "t" ; sc:functionality sc:Timestamp ; sc:runtimeType xsd:dateTime ; sc:timeZone "America/New_York"',
  )
  const folder = project(
    { ...sinkTo("out/{timestamp:yyyy/MM-dd'T'HH}"), schema: time + property('v') },
    { in: 't,id,v\n0,a,1\n' },
  )
  await folder.run()
  expect(folder.values()).toEqual({ '1969/12-31T19': [1] })
})

test('each CSV file has its header, and more files than are open at once get all their rows', async () => {
  const rows = Array.from({ length: 60_000 }, (_, i) => `${i},k${i % 300},${i}\n`)
  const folder = project(sinkTo('out/{id}.csv', 'sc:format [ a sc:Csv ]'), { in: `t,id,v\n${rows.join('')}` })
  await folder.run()
  expect(filesIn(folder.at('out'))).toHaveLength(300)
  for (const key of [0, 150, 299])
    expect(folder.read(`out/k${key}.csv`)).toBe(
      `timestamp,id,v\n${rows.filter((_, i) => i % 300 === key).join('')}`,
    )
})

test('a data set replaces the files that it writes, leaves others, and goes on with them under state', async () => {
  const folder = project(sinkTo('out/{id}'), {
    in: 't,id,v\n1,a,1\n',
    'out/a': '{"v":8}\n',
    'out/z': '{"v":9}\n',
  })
  await folder.run({ state: folder.at('state') })
  fs.appendFileSync(folder.at('in'), '2,a,2\n')
  await folder.run({ state: folder.at('state') })
  expect(folder.values()).toEqual({ a: [1, 2], z: [9] })
})

test('any value stays in its segment, and no two share a name', () => {
  const unit = fc.constantFrom(...'./\\%\0 ~_-2EFhuaé𝒳', '\ud800', '\ufffd', 'null', 'x'.repeat(60))
  const value = fc.option(fc.string({ unit, maxLength: 4 }))
  fc.assert(
    fc.property(fc.uniqueArray(value, { minLength: 50, maxLength: 100 }), (values) => {
      const names = values.map((each) => escapeValue(each, '_'))
      expect(new Set(names.map((name) => Buffer.from(name).toString())).size).toBe(values.length)
      for (const name of names) expect(name).toMatch(/^(?!\.)[^/\\\0~_]{1,80}$/)
    }),
  )
})

test('two values in one name do not meet', async () => {
  const site = property('site', 'sc:runtimeType xsd:string')
  const folder = project(
    {
      ...sinkTo('out/{site}-{id}'),
      raw: RAW_TIME + site + RAW_KEY + RAW_VALUE,
      schema: TIME + property('site') + KEY + property('v'),
    },
    { in: 't,site,id,v\n1,a-b,c,1\n2,a,b-c,2\n3,,../x,3\n' },
  )
  await folder.run()
  expect(folder.values()).toEqual({ 'a%2Db-c': [1], 'a-b-c': [2], '%null-%2E.%2Fx': [3] })
})

test('braces that name no value stay, with a warning', async () => {
  const folder = project(sinkTo('out/{old}/{id}'), { in: 't,id,v\n1,a,1\n' })
  const warnings = []
  await folder.run({ log: { info() {}, warn: (message) => warnings.push(message), error() {} } })
  expect(folder.values()).toEqual({ '{old}/a': [1] })
  expect(warnings).toEqual([expect.stringContaining('{old} names no value')])
})

test.each([
  ['{id}{v}', 'runs into the next value'],
  ['{timestamp:YYYY}', 'a time is written with yyyy'],
  ['{timestamp:yyyy-mm-dd}', 'mm is the minute'],
  ['{timestamp:yyyy/.MM}', 'starts with a dot'],
  ['{v:yyyy}', 'only a time takes a pattern'],
])('check refuses %s', async (path, why) => {
  expect(await findingsOf(model(sinkTo(`out/${path}`)))).toEqual([expect.stringContaining(why)])
})

test.each([
  ['data/a.csv', 'data/{id}.csv', 'the input'],
  ['data/*.csv', 'data/{timestamp:yyyy}.csv', 'the input'],
  ['**/a.csv', 'out/{id}/a.csv', 'the input'],
  ['data/a.csv', '{id}.ttl', 'the model'],
  ['data/a.csv', 'link/{id}.csv', 'the input'],
  ['data/a.csv', 'data/{timestamp:yyyy}.csv', undefined],
  ['data/*.csv', 'data/{id}.jsonl', undefined],
])('reading %s and writing %s clashes with %s', async (input, output, clash) => {
  const folder = project(
    { protocol: `a sc:File ; sc:path "${input}"`, ...sinkTo(output) },
    { 'data/a.csv': 't,id,v\n1,a,1\n' },
  )
  fs.symlinkSync(folder.at('data'), folder.at('link'))
  if (clash) await expect(folder.run()).rejects.toThrow(`can name the same file as ${clash}`)
  else await folder.run()
  expect(folder.read('data/a.csv')).toBe('t,id,v\n1,a,1\n')
})

/** A sink as the runtime drives it, whose committed memo outlives it. */
function byHand(folder) {
  const leaf = { kind: 'leaf', column: 0, depth: 0, type: 'string' }
  const schema = { event: { kind: 'structure', fields: [{ name: 'id', shape: leaf }] } }
  const store = {}
  return {
    parcelOf: (ids) => ({
      rows: { schema, count: ids.length, columns: [ids] },
      filePart: (indexes) => ({ bytes: Buffer.from(indexes.map((i) => `${ids[i]}\n`).join('')) }),
    }),
    start() {
      let value = store.memo
      const save = async () => Object.assign(store, { memo: structuredClone(value) })
      const memo = { get: () => value, set: (next) => (value = next), save }
      const context = { memo, clock: { now: () => 0 }, log: { info() {}, warn: expect.unreachable } }
      return { ...createSplitSink({ path: folder.at('out/{id}'), placeholders: ['id'] }, context), ack: save }
    },
  }
}

test('a write that comes again is not doubled, although it took up other files on its way', async () => {
  const folder = folderWith()
  const { start, parcelOf } = byHand(folder)
  const many = parcelOf(Array.from({ length: 200 }, (_, i) => `k${i}`))
  const first = start()
  await first.write([parcelOf(['k0'])])
  await first.ack()
  await first.write([many])
  await first.close()
  const second = start()
  await second.write([many, parcelOf(['k1'])])
  await second.close()
  expect(['k0', 'k1', 'k199'].map((id) => folder.read(`out/${id}`))).toEqual([
    'k0\nk0\n',
    'k1\nk1\n',
    'k199\n',
  ])
})

test('check --state foretells that a CSV file does not fit the changed model', async () => {
  const sink = sinkTo('out.csv', 'sc:format [ a sc:Csv ]')
  const folder = project(sink, { in: 't,id,v\n1,a,1\n' })
  await folder.run({ state: folder.at('state') })
  const check = async () =>
    (await cli(['check', 'model.ttl', '--state', 'state'], { cwd: folder.root })).stderr
  expect(await check()).not.toContain('other columns')
  folder.write('model.ttl', PREFIXES + model({ ...sink, schema: TIME + KEY }))
  expect(await check()).toContain('out.csv was begun with other columns')
})

test('serve does not let two pipelines write files that can be the same', async () => {
  const findings = async (...paths) => {
    const models = paths.map((path, i) =>
      model({ kind: 'DataStream', ...sinkTo(path) }).replace(/:(raw|s)\b/g, `:$1${i}`),
    )
    return checkSharedFiles(planRun(await loadModel(models.join('')), {}).plan)
  }
  expect(await findings('out/{id}.csv', 'out/all.csv')).toHaveLength(1)
  expect(await findings('out/a-{id}.csv', 'out/b-{id}.csv')).toEqual([])
})

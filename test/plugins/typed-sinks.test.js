import fs from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { retryDeadLetters, UsageError } from '../../src/index.ts'
import { FatalError } from '../../src/plugin.ts'
import { Trust } from '../../src/server/trust.ts'
import { csv, project } from '../state/support.js'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, finish } from '../support/run.js'
import { PLUGIN_PREFIX, probe } from './support.js'
import { database, INDEX, namesOf, readIndexed, typed } from './typed.js'

const TABLE = 'a p:Table ; p:server "tbl://here"'
const file = (format, path = 'out') => `a sc:File ; sc:path "${path}" ; sc:format [ a ${format} ]`
const to = (sink, terms) => PLUGIN_PREFIX + model({ sensor: `sc:sink [ ${sink} ]`, ...terms })

/** A sink of JSON. */
const ALWAYS_DOWN = {
  create: async () => ({
    async open() {},
    write: () => Promise.reject(new FatalError('it is down')),
    async close() {},
  }),
}

function site(turtle, input, encoder) {
  const table = database()
  const it = project(turtle, { in: input })
  const loading = { plugins: [typed(table, encoder), probe({ sink: ALWAYS_DOWN })] }
  const publish = async (options) => finish(await it.start({ onEvent: undefined, ...options }, loading))
  const retry = async () => retryDeadLetters(await it.load(loading), {}, { state: it.state })
  return { ...it, table, publish, retry }
}

const VALUES = {
  text: 'sc:runtimeType xsd:string',
  count: 'sc:runtimeType xsd:long',
  on: 'sc:runtimeType xsd:boolean',
  seen: 'sc:runtimeType xsd:dateTime',
  at: `sc:schema ( ${property('x', 'sc:unit unit:M')} )`,
  all: 'sc:items [ sc:runtimeType xsd:long ]',
}
const WIDE = {
  format: 'a sc:Json',
  raw:
    RAW_TIME +
    RAW_KEY +
    Object.entries(VALUES)
      .map((pair) => property(...pair))
      .join(''),
  schema:
    TIME +
    KEY +
    Object.keys(VALUES)
      .map((name) => property(name, name === 'seen' ? 'sc:runtimeType xsd:dateTime' : ''))
      .join(''),
}

describe('a sink of rows', () => {
  test.each([{ state: false }, {}])('gets typed values, with %o', async (options) => {
    const full =
      '{"t":-5,"id":"a","text":"\\"a\\",\\n\\u0000","count":9007199254740993,"on":true,"seen":"1969-12-31T23:59:59Z","at":{"x":1e17},"all":[9007199254740993,2]}'
    const { table, publish } = site(to(TABLE, WIDE), `${full}\n{"t":1,"id":"b"}`)
    await publish(options)
    expect(table.rows).toEqual([
      {
        timestamp: -5,
        id: 'a',
        text: '"a",\n\0',
        count: 9007199254740993n,
        on: true,
        seen: -1000,
        at_x: 1e17,
        all: [9007199254740993n, 2],
      },
      { timestamp: 1, id: 'b', text: null, count: null, on: null, seen: null, at_x: null, all: null },
    ])
  })

  test('gets no negative zero, which JSON lacks', async () => {
    const { table, publish } = site(to(TABLE), csv('1,a,-0.0', '2,a,-0', '3,a,-0e0'))
    await publish()
    expect(table.rows.map(({ v }) => v)).toEqual([0, 0, 0])
  })

  test('sees the schema when the model is checked, and has no format', async () => {
    const findings = (terms) => findingsOf(to(`${TABLE} ; ${terms}`), { plugins: [typed()] })
    expect(await findings('p:maxColumns 3')).toEqual([])
    expect(await findings('p:maxColumns 2')).toEqual([expect.stringContaining('s has timestamp,id,v')])
    expect(await findings('sc:format [ a sc:Csv ]')).toEqual([expect.stringContaining('sc:format')])
  })

  test('starts with the current schema, and gets a queued event under its own', async () => {
    const { table, publish, remodel, write } = site(to(TABLE, { v: 'sc:unit unit:M' }), csv('1,a,1'))
    table.isDown = true
    await expect(publish()).rejects.toThrow('it is down')
    table.isDown = false
    remodel(to(TABLE, { schema: TIME + property('length', 'sc:from "v" ; sc:unit unit:KiloM') }))
    write('in', csv('1,a,1', '2,a,2'))
    await publish()
    expect(table.opened.map(namesOf)).toEqual([['timestamp', 'length']])
    expect(table.rows).toEqual([
      { timestamp: 1, id: 'a', v: 1 },
      { timestamp: 2, length: 2 },
    ])
    expect(table.schemas.map(({ event }) => event.fields.at(-1).shape.unit)).toEqual(['M', 'KiloM'])
  })

  test('has a row that it refuses kept as JSON, and retried as a row', async () => {
    const { table, publish, retry } = site(to(TABLE), csv('1,a,1', '2,a,2', '3,a,3'))
    table.refuses = ({ v }) => v === 2
    expect((await publish()).letters).toMatchObject([
      { kind: 'undeliverable', reason: 'it breaks a constraint', raw: '{"timestamp":2,"id":"a","v":2}' },
    ])
    table.refuses = () => false
    await retry()
    expect(table.rows).toEqual([1, 3, 2].map((v) => ({ timestamp: v, id: 'a', v })))
  })

  test('leaves hidden values out of the state folder', async () => {
    const schema = TIME + property('id', 'sc:hidden true') + property('v')
    const { publish, read, table } = site(to(TABLE, { schema }), csv('1,not-for-show,1'))
    await publish()
    expect(table.rows).toEqual([{ timestamp: 1, v: 1 }])
    expect(read('state/data.mdb').includes('not-for-show')).toBe(false)
  })

  test("gives --allow-host its schemes' default ports", async () => {
    const it = project(model())
    const { catalogue } = await it.load({ plugins: [typed()] })
    const trust = new Trust(it.root, { allowHost: ['here:7001'] }, catalogue)
    trust.url('tbl://here')
    expect(() => trust.url('tbl+tls://here')).toThrow('--allow-host here:7002')
  })

  test('is named by --sink with a scheme of its own', async () => {
    const { table, publish } = site(model(), csv('1,a,1'))
    await publish({ sink: 'tbl+tls://there' })
    expect(table).toMatchObject({ rows: [{ v: 1 }], settings: { server: 'tbl+tls://there', maxColumns: 20 } })
    await expect(publish({ sink: 'tbl://' })).rejects.toEqual(
      new UsageError('--sink takes tbl://server, not tbl://'),
    )
    await expect(publish({ sink: 'tb://u:secret@x' })).rejects.toThrow(
      /^no sink knows the scheme tb\. [^@]* tbl:\/\/server$/,
    )
  })
})

describe('a queue of JSON and one of columns give the same', () => {
  const maybe = (values) => fc.option(values, { freq: 4 })
  const long = fc.oneof(fc.integer(), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)).map(String)
  const records = fc.record({
    t: fc.integer(),
    id: fc.constantFrom('a', 'é'),
    text: maybe(fc.string({ unit: fc.constantFrom(...'a1,"\n =é😀'), maxLength: 50 })),
    count: maybe(long),
    on: maybe(fc.boolean()),
    seen: maybe(fc.integer().map((seconds) => new Date(1000 * seconds))),
    at: fc.record({
      x: maybe(fc.oneof(fc.constantFrom(1e17, -1e20), fc.double({ noNaN: true, noDefaultInfinity: true }))),
    }),
    all: maybe(fc.array(maybe(long), { maxLength: 3 })),
  })
  const input = fc
    .sample(records, 200)
    .map((record) => JSON.stringify(record))
    .join('\n')

  /** What `sink` gets, of events that were queued for `first` if that is given. */
  async function output(sink, first) {
    const { table, publish, remodel, at } = site(to(first ?? sink, WIDE), input)
    if (first) {
      table.isDown = true
      await expect(publish()).rejects.toThrow('it is down')
      table.isDown = false
      remodel(to(sink, WIDE))
    }
    const { letters, messages } = await publish({ reroute: true })
    expect(letters).toEqual([])
    if (first) expect(messages).toContainEqual(expect.stringContaining('moved 200 events'))
    return sink === TABLE ? table.rows : fs.readFileSync(at('out'))
  }

  const PRINTER = 'a p:Printer'
  test.each([
    ['rows', TABLE, PRINTER],
    ['CSV', file('sc:Csv'), PRINTER],
    ['Avro', file('sc:Avro'), PRINTER],
    ['JSON', file('sc:Json'), TABLE],
  ])('%s', async (_, sink, first) => expect(await output(sink, first)).toEqual(await output(sink)))
})

describe('a file with a footer', () => {
  const INDEXED = file('p:Indexed')
  const valuesIn = ({ at }) => readIndexed(fs.readFileSync(at('out'))).map(({ v }) => v)

  test('is whole after each run, though a torn write took the place of its footer', async () => {
    const it = site(to(INDEXED), csv('1,a,1', '2,a,13'))
    expect((await it.publish()).letters).toMatchObject([{ reason: 'it is unlucky' }])
    expect(valuesIn(it)).toEqual([1])
    it.write('out', it.read('out').replace(/\n.*/, '[{"times'))
    it.write('in', csv('1,a,1', '2,a,13', '3,a,3'))
    for (const _ of ['new events', 'none']) {
      await it.publish()
      expect(valuesIn(it)).toEqual([1, 3])
    }
  })

  test('is whole with no events, and with no state', async () => {
    const it = site(to(INDEXED), csv())
    await it.publish({ state: false })
    expect(valuesIn(it)).toEqual([])
    it.write('in', csv('1,a,1'))
    await it.publish({ state: false })
    expect(valuesIn(it)).toEqual([1])
  })

  test('stays whole when events of another schema are refused', async () => {
    const it = site(to(INDEXED), csv('1,a,1'))
    await it.publish()
    it.remodel(to(INDEXED, { schema: TIME + property('v') }))
    await expect(it.publish()).rejects.toThrow('it was begun with other columns')
    expect(valuesIn(it)).toEqual([1])
  })

  test('is left as it is if another run wrote it', async () => {
    const it = site(to(INDEXED), csv('1,a,1'))
    await it.publish()
    it.remodel(to(INDEXED, { kind: 'DataStream' }))
    await expect(it.publish({ state: it.at('other') })).rejects.toThrow('its format ends in a footer')
    expect(valuesIn(it)).toEqual([1])
  })

  test('is not filled up with zeros if it was emptied during the run', async () => {
    const it = site(to(INDEXED), csv('1,a,13'))
    const onDeadLetter = () => it.write('out', '')
    await expect(it.publish({ onDeadLetter })).rejects.toThrow('another program has cut the file short')
    expect(it.read('out')).toBe('')
  })

  test('follows events that were encoded one by one too', async () => {
    const it = site(to(file('sc:Text')), csv('1,a,1', '2,a,2'))
    const footer = { add: (sum = 0, { length }) => sum + length, bytes: (sum) => Buffer.from(`${sum} bytes`) }
    const encoding = { terms: [], create: async () => ({ encode: ({ v }) => Buffer.from(`${v}`), footer }) }
    await finish(
      await it.start({ onEvent: undefined }, { extensions: [{ formats: { Text: { encoding } } }] }),
    )
    expect(it.read('out')).toBe('1\n2\n4 bytes')
  })

  const broken = () => {
    throw new Error('it broke')
  }
  test.each([
    { encodeRows: broken },
    { footer: { ...INDEX, add: broken } },
    { footer: { ...INDEX, bytes: broken } },
  ])("fails the run in the plugin's name if its encoder throws (%#)", (encoder) =>
    expect(site(to(INDEXED), csv('1,a,1'), encoder).publish()).rejects.toThrow('the plugin typed: it broke'),
  )
})

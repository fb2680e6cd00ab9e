// A protocol that yields typed records and has a URL scheme, through the plugin API alone.
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { sourceSuite } from '../../src/conformance/index.ts'
import { guess, load, readDeadLetters, retryDeadLetters } from '../../src/index.ts'
import { Inbox, typedRecord, typedRows, Unusable } from '../../src/plugin.ts'
import { served } from '../server/support.js'
import { folderWith } from '../support/folder.js'
import { KEY, PREFIXES, property, RAW_KEY, RAW_VALUE, TIME } from '../support/models.js'
import { findingsOf, finish, loadModel, start } from '../support/run.js'
import { METER_PREFIX, meter } from './support.js'

const AT = new Date('2026-03-01T10:00:00Z')
const RAW = property('t', 'sc:runtimeType xsd:dateTime') + RAW_KEY + RAW_VALUE

const meterModel = ({ kind = 'DataSet', terms = '', raw = RAW, schema = TIME + KEY + property('v') } = {}) =>
  `${METER_PREFIX} :raw a sc:${kind} ; sc:protocol [ a m:Meter ] ; sc:schema ( ${raw} ) ${terms} .
   :s sc:source :raw ; sc:schema ( ${schema} ) .`

/** `recordsFor` gets the source's settings and context. */
const yielding = (recordsFor, definition) => ({
  plugins: [
    meter({
      ...definition,
      create: async (settings, context) => ({
        async *read() {
          const records = recordsFor(settings, context)
          yield { chunks: records.map((record, row) => typedRecord(record, { position: { row } })) }
        },
      }),
    }),
  ],
})

const runOver = async (records, terms, options) =>
  finish(
    start(
      await loadModel(
        meterModel(terms),
        {},
        yielding(() => records),
      ),
      options,
    ),
  )

const KINDS_OF_VALUE = {
  record: {
    t: AT,
    count: 2n ** 63n - 1n,
    gap: Number.NaN,
    frame: Buffer.of(1, 255),
    wave: Float32Array.of(1, 2.5),
    motor: { on: true },
  },
  raw:
    property('t', 'sc:runtimeType xsd:dateTime') +
    property('count', 'sc:runtimeType xsd:long') +
    property('gap', 'sc:runtimeType xsd:double') +
    property('frame', 'sc:runtimeType xsd:string') +
    property('wave', 'sc:items [ sc:runtimeType xsd:double ]') +
    property('motor', `sc:schema ( ${property('on', 'sc:runtimeType xsd:boolean')} )`),
  schema: TIME + ['count', 'gap', 'frame', 'wave', 'motor'].map((name) => property(name)).join(''),
  event: `{"timestamp":${+AT},"count":9223372036854775807,"gap":null,"frame":"01ff","wave":[1,2.5],"motor":{"on":true}}`,
}

test('values keep their types and digits with no format', async () => {
  const { record, event, ...terms } = KINDS_OF_VALUE
  expect((await runOver([record], terms)).lines).toEqual([event])
})

test('a counter that outgrows a double is no drift', async () => {
  const records = [1n, 2n ** 60n].map((v) => ({ t: AT, id: 'a', v }))
  const { events, messages } = await runOver(records)
  expect([events.length, messages]).toEqual([2, []])
})

test('a dead letter shows its record as JSON, and a retry reads the same values', async () => {
  const { record, event, raw, schema } = KINDS_OF_VALUE
  const state = folderWith().at('state')
  const strict = { raw: raw + property('absent', 'sc:required true'), schema }
  const { letters } = await runOver([record], strict, { state }).catch(() => readDeadLetters(state))
  expect(letters).toMatchObject([{ position: { row: 0 }, reason: 'absent is missing, and is required' }])
  expect(letters[0].raw).toContain('{"t":"2026-03-01T10:00:00.000Z","count":9223372036854775807,')

  const lines = []
  const corrected = await loadModel(
    meterModel({ raw, schema }),
    {},
    yielding(() => []),
  )
  await retryDeadLetters(corrected, {}, { state, onEvent: ({ json }) => void lines.push(json) })
  expect(lines).toEqual([event])
  expect(readDeadLetters(state).letters).toEqual([])
})

describe('one bad value', () => {
  const recordsOf = (values) => values.map((v) => ({ t: AT, id: 'a', v }))
  const broken = new Unusable('the wire is broken')
  async function observe(records, terms) {
    const { events, letters, messages, counters } = await runOver(records, terms)
    const said = messages.filter((text) => /is (bad|good)/.test(text))
    return { events, letters, said, badValues: counters.badValues }
  }

  test('is null and counted, and is logged at each change of state', async () => {
    const seen = await observe(recordsOf([1, 'open', 'shut', broken, broken, null, 4, 5]))
    expect(seen.events.map(({ v }) => v)).toEqual([1, null, null, null, null, null, 4, 5])
    expect(seen).toMatchObject({ letters: [], badValues: { v: 4 } })
    expect(seen.said).toEqual([
      expect.stringContaining('raw: v is bad, and is taken as missing: "open" is not'),
      'raw: v is bad, and is taken as missing: the wire is broken',
      'raw: v is good again',
    ])
  })

  test('that comes and goes does not flood the log', async () => {
    const { said, badValues } = await observe(recordsOf(Array(100).fill([broken, 1]).flat()))
    expect([said.length, badValues]).toEqual([9, { v: 100 }])
    expect(said[8]).toContain('only counted')
  })

  test('is found in a list and in place of a structure, and only where it is described', async () => {
    const { record, raw, schema } = KINDS_OF_VALUE
    const seen = await observe([{ ...record, wave: [1, broken, 'x'], motor: broken, other: broken }], {
      raw,
      schema,
    })
    expect(seen.events).toMatchObject([{ wave: [1, null, null], frame: '01ff' }])
    expect(seen.badValues).toEqual({ 'wave[]': 1, 'motor.on': 1 })
  })

  test('rejects its record where it is required, or is the time', async () => {
    const raw = property('t', 'sc:runtimeType xsd:dateTime') + RAW_KEY + property('v', 'sc:required true')
    const { letters } = await observe([...recordsOf([1, broken]), { t: 'soon', id: 'a', v: 1 }], { raw })
    expect(letters.map(({ reason }) => reason)).toEqual([
      'v: the wire is broken',
      expect.stringContaining('is missing'),
    ])
  })

  test('leaves the report as it was while there is none', async () => {
    expect((await runOver(recordsOf([1]))).counters).not.toHaveProperty('badValues')
  })

  test('shows in the metrics', async () => {
    const files = {
      'model.ttl': `${PREFIXES}${meterModel({ kind: 'DataStream' })} :s sc:sink [ a sc:Discard ] .`,
    }
    const server = await served(
      files,
      yielding(() => recordsOf([broken, 'open', 1])),
    )
    await expect
      .poll(async () => (await server.ask('/metrics')).text())
      .toContain('streamconnect_bad_values_total{sensor="s",property="v"} 2')
  })

  test('costs no other in a retry', async () => {
    const state = folderWith().at('state')
    const raw = RAW + property('absent', 'sc:required true')
    await expect(runOver(recordsOf(['open', broken]), { raw }, { state })).rejects.toThrow('every record')
    const lines = []
    const corrected = await loadModel(
      meterModel(),
      {},
      yielding(() => []),
    )
    await retryDeadLetters(corrected, {}, { state, onEvent: ({ json }) => void lines.push(JSON.parse(json)) })
    expect(lines).toEqual(Array(2).fill({ timestamp: +AT, id: 'a', v: null }))
  })
})

test('a row gives the events, bad values and dead letters of its record', async () => {
  const raw =
    property('n', 'sc:runtimeType xsd:long ; sc:required true') +
    property('wave', 'sc:items [ sc:runtimeType xsd:double ]') +
    property('motor', `sc:schema ( ${property('any')} )`)
  const model = meterModel({ raw, schema: ['n', 'wave', 'motor'].map((name) => property(name)).join('') })
  let chunksFor
  const create = async (_, { fields }) => ({
    async *read() {
      yield { chunks: chunksFor(fields) }
    },
  })
  const loaded = await loadModel(model, {}, { plugins: [meter({ create })] })
  async function outcomeOf(make) {
    chunksFor = make
    const { lines, letters, counters } = await finish(start(loaded))
    const shown = lines.map((line) => line.replace(/"timestamp":\d+/, ''))
    return [shown, letters, counters.badValues]
  }
  const value = fc.constantFrom(
    1,
    2n ** 62n,
    'x',
    null,
    Number.NaN,
    AT,
    new Unusable('no'),
    [1, 'x'],
    [new Unusable('no')],
  )
  const at = { position: {} }
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(value, value, value)), async (some) => {
      const rows = [[1, [], 1], ...some]
      expect(await outcomeOf((fields) => rows.map((row) => typedRows(fields)(row, at)))).toEqual(
        await outcomeOf(() => rows.map(([n, wave, any]) => typedRecord({ n, wave, motor: { any } }, at))),
      )
    }),
    { numRuns: 30 },
  )
})

test('--input stands in for it with a file of JSON', async () => {
  const input = folderWith({ in: '{"t":"2026-03-01T10:00:00Z","id":"a","v":7}\n' }).at('in')
  expect((await runOver([], {}, { input })).events).toEqual([{ timestamp: +AT, id: 'a', v: 7 }])
})

test('it takes no format, and a protocol of bytes needs one', async () => {
  const withFormat = meterModel({ terms: ';\n sc:format [ a sc:Json ]' })
  expect(await findingsOf(withFormat, yielding())).toEqual([
    '3: sc:format has no effect here, since this protocol yields typed records. Remove it',
  ])
  expect(await findingsOf(meterModel(), yielding(undefined, { typed: false }))).toEqual([
    '2: sc:DataSet needs sc:format, which says how the data is written',
  ])
})

test('one that never ends is no data set', async () => {
  const options = yielding(undefined, { endless: true })
  expect(await findingsOf(meterModel(), options)).toEqual([expect.stringContaining('never ends')])
  expect(await findingsOf(meterModel({ kind: 'DataStream' }), options)).toEqual([])
})

describe('with terms of its own on each property', () => {
  const byRegister = yielding(
    (_, { fields }) => [Object.fromEntries(fields.map(({ name, terms }) => [name, terms.register * 10]))],
    {
      check: (_settings, _finite, _format, fields) =>
        fields.flatMap((field) =>
          field.terms.register ? [] : { field, term: 'register', message: 'which?' },
        ),
    },
  )
  const reading = (terms) => meterModel({ raw: `\n${property('v', terms)}`, schema: property('v') })

  test('it checks them and reads by them', async () => {
    expect(await findingsOf(reading(''), byRegister)).toEqual(['3: which?'])
    const { events } = await finish(start(await loadModel(reading('m:register 4'), {}, byRegister)))
    expect(events).toMatchObject([{ v: 40 }])
  })

  test('a list hands them to its items, and a change of them is noticed', async () => {
    const options = yielding((_, { fields }) => [{ v: [fields[0].terms.register], w: 1 }], {
      propertyTerms: ['register'],
    })
    const model = (register) =>
      meterModel({
        raw:
          property('v', 'm:register 7 ; sc:items [ sc:runtimeType xsd:int ]') +
          property('w', `m:register ${register} ; sc:runtimeType xsd:double`),
        schema: property('v') + property('rise', 'sc:from "w" ; sc:delta [ ]'),
      })
    const state = folderWith().at('state')
    const runWith = async (register) =>
      finish(start(await loadModel(model(register), {}, options), { state }))
    expect((await runWith(1)).events).toMatchObject([{ v: [7] }])
    await expect(runWith(2)).rejects.toThrow('register 2')
  })

  test('a preview follows a change of them', async () => {
    const server = await served({}, byRegister)
    for (const register of [4, 5]) {
      const reply = await server.post('/api/preview', PREFIXES + reading(`m:register ${register}`))
      expect(JSON.stringify(await reply.json())).toContain(`\\"v\\":${register}0`)
    }
  })
})

describe('with a URL scheme', () => {
  const addressed = yielding(({ pin }) => (pin === '4711' ? [{ time: AT, bar: 2.5 }] : []), {
    endless: true,
    url: {
      schemes: { 'meter.tcp': 502 },
      usage: 'meter.tcp://host:port/name',
      terms: ({ url, origin }, { login }) => ({
        terms: { url: origin, pin: login('METER', url).password },
        isStream: true,
      }),
    },
  })
  const url = 'meter.tcp://:4711@127.0.0.1/boiler'

  test('guess writes a model with no format and no credential, which runs', async () => {
    const { turtle } = await guess(url, addressed)
    expect(turtle).not.toMatch(/sc:format|4711/)
    const environment = { METER_PASSWORD: '4711' }
    const loaded = await load({ file: 'model.ttl', text: turtle }, { ...addressed, environment })
    expect(loaded.sensors).toEqual(['boiler'])
    expect((await finish(start(loaded))).events).toEqual([{ timestamp: +AT, bar: 2.5 }])
  })

  test('the server guesses it on an allowed host, at its default port', async () => {
    const ask = async (allowHost) =>
      (await served({}, { ...addressed, allowHost })).post('/api/guess', JSON.stringify({ source: url }), {
        'content-type': 'application/json',
      })
    expect(await (await ask([])).text()).toContain('--allow-host 127.0.0.1:502')
    expect((await (await ask(['127.0.0.1:502'])).json()).turtle).toContain('"bar"')
  })

  test('guess takes what it says of its own values, in the server too', async () => {
    const discover = async () => ({
      properties: [
        {
          name: 'bar',
          type: 'double',
          unit: 'BAR',
          maxValue: 2,
          terms: { register: 4 },
          doubts: ['is it gauge'],
        },
        { name: 'wave', type: 'int', depth: 1 },
      ],
      terms: { pin: '1' },
    })
    const { Meter } = addressed.plugins[0].sources
    const options = yielding(() => [{ bar: 2.5, wave: [1] }], { ...Meter, discover })
    const { turtle, doubts } = await guess('meter.tcp://127.0.0.1/boiler', options)
    expect(turtle).toMatch(/#pin> "1" \].*#register> 4 ;.*unit:BAR/s)
    expect(doubts).toMatchObject([{ message: 'bar: is it gauge' }])
    const loaded = await load({ file: 'model.ttl', text: turtle }, options)
    expect((await finish(start(loaded))).events).toMatchObject([{ bar: null, wave: [1] }])

    const server = await served({}, { ...options, allowHost: ['127.0.0.1:502'] })
    const body = JSON.stringify({ source: 'meter.tcp://127.0.0.1/boiler', name: 'boiler' })
    const reply = await server.post('/api/guess', body, { 'content-type': 'application/json' })
    expect((await reply.json()).turtle).toBe(turtle)
  })

  test("the editor's forms say what it is", async () => {
    const forms = await (await served({}, addressed)).json('/api/forms')
    expect(forms['urn:test:meter#Meter']).toMatchObject({ typed: true, endless: true })
  })
})

describe('the conformance suite', () => {
  let inbox
  const create = async (_, { fields: [{ name, terms }] }) => ({
    async *read({ signal, connected }) {
      connected()
      for await (const registers of inbox.takeUntil(signal))
        yield {
          chunks: registers.map((all) => typedRecord({ [name]: all[terms.register] }, { position: {} })),
        }
    },
  })
  function open() {
    inbox = new Inbox()
    const send = (texts) => texts.map((text) => inbox.push([0, JSON.parse(text).n]))
    return { protocol: 'a m:Meter', propertyTerms: 'm:register 1', send }
  }
  const subject = { plugins: [meter({ create })], prefixes: METER_PREFIX, typed: true, isExact: true, open }
  test.each(sourceSuite(subject))('$name', ({ run }) => run())
})

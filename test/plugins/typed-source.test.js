// A protocol that yields typed records and has a URL scheme, through the plugin API alone.
import { describe, expect, test } from 'vitest'
import { sourceSuite } from '../../src/conformance/index.ts'
import { guess, load, readDeadLetters, retryDeadLetters } from '../../src/index.ts'
import { Inbox, typedRecord } from '../../src/plugin.ts'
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

test('a value of the wrong type costs only its record', async () => {
  const { events, letters } = await runOver([1, 'open', Infinity, 4].map((v) => ({ t: AT, id: 'a', v })))
  expect(events.map(({ v }) => v)).toEqual([1, null, 4])
  expect(letters.map(({ position }) => position.row)).toEqual([1])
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

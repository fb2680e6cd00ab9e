import fs from 'node:fs'
import fc from 'fast-check'
import Papa from 'papaparse'
import { expect, test } from 'vitest'
import { retryDeadLetters } from '../../src/index.ts'
import { FatalError, payloadOf, Unusable } from '../../src/plugin.ts'
import { csv, project } from '../state/support.js'
import { jsonLines } from '../support/folder.js'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, finish, runModel } from '../support/run.js'
import { readContainer } from './support/avro.js'

const T = 1767225600000
const toFile = (format, path = 'out') => `sc:sink [ a sc:File ; sc:path "${path}" ; sc:format [ ${format} ] ]`
const publish = async (it, options, loading) =>
  finish(await it.start({ onEvent: undefined, ...options }, loading))

/** The file that these JSON records become. `values` are the terms of the properties after t and id. */
async function written(format, values, records, sensor = '') {
  const entries = Object.entries(values)
  const raw = RAW_TIME + RAW_KEY + entries.map(([name, terms]) => property(name, terms)).join('')
  const schema = TIME + KEY + entries.map(([name]) => property(name)).join('')
  const lines = records.map((each) =>
    typeof each === 'string' ? each : JSON.stringify({ t: T, id: 'a', ...each }),
  )
  const it = project(model({ format: 'a sc:Json', raw, schema, sensor: sensor + toFile(format) }), {
    in: lines.join('\n'),
  })
  const { letters } = await publish(it, { state: false })
  return { text: it.read('out'), bytes: fs.readFileSync(it.at('out')), letters }
}

const TEXT = 'sc:runtimeType xsd:string'
const NESTED = {
  at: `sc:schema ( ${property('x', 'sc:unit unit:M')} )`,
  all: 'sc:items [ sc:runtimeType xsd:long ]',
}
const NESTED_RECORD = `{"t":${T},"id":"a","at":{"x":-1.5},"all":[9007199254740993,2]}`

test('CSV has a column for each value, and keeps every digit', async () => {
  expect((await written('a sc:Csv', NESTED, [NESTED_RECORD, {}])).text).toBe(
    `timestamp,id,at.x,all\n${T},a,-1.5,"[9007199254740993,2]"\n${T},a,,\n`,
  )
  const terms = 'a sc:Csv ; sc:delimiter ";" ; sc:decimalChar "," ; sc:header false'
  expect((await written(terms, { v: '' }, [{ v: 1.5 }])).text).toBe(`${T};a;1,5\n`)
})

test('text that a spreadsheet would run stays text, in a header too', async () => {
  const texts = ['=1+1', '+1+1', '-1+1', '@SUM(A1)', '\t=1', ' =1', '\r=1', '＝1']
  const { text } = await written(
    'a sc:Csv',
    { '=v': TEXT },
    [...texts, '-5.2', 'a;=1'].map((v) => ({ '=v': v })),
  )
  expect(Papa.parse(text.trimEnd(), { delimiter: ',', newline: '\n' }).data.map((row) => row[2])).toEqual([
    ...['=v', ...texts].map((each) => `'${each}`),
    ...['-5.2', 'a;=1'],
  ])
  expect(text).toContain('"a;=1"')
})

test('any other text comes back as it was, from CSV and from Avro', async () => {
  const texts = fc
    .sample(fc.string({ unit: fc.constantFrom(...'a,;"\n\r é😀') }), 300)
    .map((text) => `x${text}`)
  const records = texts.map((v) => ({ v }))
  const { text } = await written('a sc:Csv', { v: TEXT }, records)
  expect(Papa.parse(text, { header: true, newline: '\n', skipEmptyLines: true }).data).toMatchObject(records)
  expect(await readContainer((await written('a sc:Avro', { v: TEXT }, records)).bytes)).toMatchObject(records)
})

test('CSV spells each number as JavaScript does, with either decimal mark', async () => {
  const doubles = fc.oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.integer().map((n) => n / 1000),
  )
  const numbers = fc.sample(doubles, 2000)
  for (const mark of '.,') {
    const { text } = await written(
      `a sc:Csv ; sc:delimiter "§" ; sc:decimalChar "${mark}" ; sc:header false`,
      { v: 'sc:runtimeType xsd:double' },
      numbers.map((v) => ({ v })),
    )
    expect(text).toBe(numbers.map((v) => `${T}§a§${String(v).replace('.', mark)}\n`).join(''))
  }
})

test('SenML states units from its own registry, and converts those that it lacks', async () => {
  const units = { c: 'DEG_C', f: 'DEG_F', p: 'PSI', share: 'PERCENT', rise: 'DEG_C ; sc:difference true' }
  const values = Object.fromEntries(
    Object.entries(units).map(([name, unit]) => [name, `sc:unit unit:${unit}`]),
  )
  const record = { t: T + 5, id: 'tank 1', c: 20, f: 212, p: 0, share: 45, rise: 2, on: true, none: null }
  const { text } = await written('a sc:SenML', { ...values, on: '', none: '' }, [record])
  expect(jsonLines(text)).toEqual([
    [
      { bver: 26, bn: 's/tank_x20_1/', bt: 1767225600.005, n: 'c', u: 'Cel', v: 20 },
      { n: 'f', u: 'Cel', v: 100 },
      { n: 'p', u: 'Pa', v: 0 },
      { n: 'share', u: '/100', v: 45 },
      { n: 'rise', u: 'K', v: 2 },
      { n: 'on', vb: true },
    ],
  ])
})

test('SenML that was written is read back, and a time that it would misstate is a dead letter', async () => {
  const { text, letters } = await written('a sc:SenML', NESTED, [NESTED_RECORD, { t: 5 }])
  expect(letters).toMatchObject([{ kind: 'undeliverable', raw: expect.stringContaining('"timestamp":5,') }])
  const raw = property('t', 'sc:runtimeType xsd:dateTime ; sc:unit unit:SEC') + property('n') + property('v')
  const { lines } = await runModel(
    model({ format: 'a sc:SenML', raw, schema: TIME + property('n') + property('v') }),
    text,
  )
  expect(lines).toEqual(
    ['at/x","v":-1.5', 'all/0","v":9007199254740993', 'all/1","v":2'].map(
      (end) => `{"timestamp":${T},"n":"s/a/${end}}`,
    ),
  )
})

test('Avro holds nesting, longs, untyped values and names that it does not allow', async () => {
  const values = { ...NESTED, 'Temp °C': '' }
  const { bytes } = await written('a sc:Avro', values, [NESTED_RECORD, { 'Temp °C': 'n/a' }])
  expect(await readContainer(bytes)).toMatchObject([
    { timestamp: BigInt(T), at: { x: -1.5 }, all: [9007199254740993n, 2n], Temp_C: null },
    { at: { x: null }, all: null, Temp_C: 'n/a' },
  ])
  const { events } = await runModel(
    model({ format: 'a sc:Avro', raw: property('Temp °C'), schema: property('Temp °C') }),
    bytes,
  )
  expect(events[1]['Temp °C']).toBe('n/a')
  expect(await readContainer((await written('a sc:Avro', { v: '' }, [])).bytes)).toEqual([])
})

test('a file has one head after a restart, a torn write and a rotation', async () => {
  const it = project(model({ sensor: `${toFile('a sc:Csv')} ; ${toFile('a sc:Avro', 'avro')}` }), {
    in: csv('1,a,1'),
  })
  await publish(it)
  fs.appendFileSync(it.at('out'), 'torn')
  // The start of a block of one record.
  fs.appendFileSync(it.at('avro'), Buffer.of(2))
  it.write('in', csv('1,a,1', '2,a,2'))
  await publish(it)
  expect(it.read('out')).toBe('timestamp,id,v\n1,a,1\n2,a,2\n')
  expect(await readContainer(fs.readFileSync(it.at('avro')))).toMatchObject([{ v: 1 }, { v: 2 }])
  it.write('out', '')
  it.write('in', csv('1,a,1', '2,a,2', '3,a,3'))
  await publish(it)
  expect(it.read('out')).toBe('timestamp,id,v\n3,a,3\n')
})

test('events never go under the header of other columns', async () => {
  const it = project(model({ sensor: toFile('a sc:Csv') }), { in: csv('1,a,1') })
  await publish(it)
  it.remodel(model({ sensor: toFile('a sc:Csv'), schema: TIME + property('v') + KEY }))
  it.write('in', csv('1,a,1', '2,a,2'))
  await expect(publish(it)).rejects.toThrow('it was begun with other columns')
  expect(it.read('out')).toBe('timestamp,id,v\n1,a,1\n')
  fs.rmSync(it.at('out'))
  await publish(it)
  expect(it.read('out')).toBe('timestamp,v,id\n2,2,a\n')
})

/** Stands in for the MQTT sink, so that it can fail or refuse at will. */
function broker() {
  const self = { got: [], isForbidding: false, isRefusing: false }
  const write = async (parcels) => {
    if (self.isForbidding) throw new FatalError('forbidden')
    if (self.isRefusing) return parcels.map((parcel) => ({ parcel, index: 0, reason: 'too large' }))
    self.got.push(
      ...parcels.flatMap((parcel) =>
        [...parcel.ends.keys()].flatMap((i) => payloadOf(parcel, i)?.toString() ?? []),
      ),
    )
    return []
  }
  const create = async () => ({ open: async () => {}, close: async () => {}, write })
  self.extensions = [{ sinks: { MqttSink: { label: ({ topic }) => topic, create } } }]
  return self
}

const toTopic = (topic, format, v) =>
  model({
    v,
    sensor: `sc:sink [ a sc:Mqtt ; sc:url "mqtt://127.0.0.1" ; sc:topic "${topic}" ; sc:format [ a ${format} ] ]`,
  })

test.each([
  ['old', 'sc:SenML', false, '"u":"m"'],
  ['new', 'sc:Csv', false, '"u":"m"'],
  ['new', 'sc:Csv', true, `timestamp,id,v\n${T},a,1`],
])(
  'a queued event keeps its unit, and its format unless it is rerouted (%#)',
  async (topic, format, reroute, text) => {
    const [it, other] = [
      project(toTopic('old', 'sc:SenML', 'sc:unit unit:M'), { in: csv(`${T},a,1`) }),
      broker(),
    ]
    other.isForbidding = true
    await expect(publish(it, {}, other)).rejects.toThrow('forbidden')
    other.isForbidding = false
    it.remodel(toTopic(topic, format, 'sc:unit unit:KiloM'))
    await publish(it, { reroute }, other)
    expect(other.got).toEqual([expect.stringContaining(text)])
  },
)

test('a refused event is shown as JSON, and retried in its format', async () => {
  const [it, other] = [project(toTopic('a', 'sc:Csv'), { in: csv('1,a,1') }), broker()]
  other.isRefusing = true
  expect((await publish(it, {}, other)).letters).toMatchObject([{ raw: '{"timestamp":1,"id":"a","v":1}' }])
  other.isRefusing = false
  await retryDeadLetters(await it.load(other), {}, { state: it.state })
  expect(other.got).toEqual(['timestamp,id,v\n1,a,1'])
})

test("a plugin's format can encode", async () => {
  const encode = ({ v }) => (v < 0 ? new Unusable('too cold') : Buffer.from(`v=${v}`))
  const encoding = { mediaType: 'text/plain', terms: [], create: async () => ({ encode }) }
  const it = project(model({ sensor: toFile('a sc:Text') }), { in: csv('1,a,1', '2,a,-1', '3,a,3') })
  const { letters } = await publish(it, {}, { extensions: [{ formats: { Text: { encoding } } }] })
  expect([it.read('out'), letters]).toMatchObject(['v=1\nv=3\n', [{ reason: 'too cold' }]])
})

test.each([
  [toFile('a sc:Xml'), 'sc:Xml is only read'],
  [toFile('a sc:Csv ; sc:skipRows 1'), "sc:skipRows has no effect in a sink's format"],
  [toFile('a sc:Csv ; sc:decimalChar ","'), 'sc:delimiter must be one character that no number holds'],
  [`${toFile('a sc:Csv')} ; ${toFile('a sc:Json')}`, 'in another format'],
  [toFile('a sc:SenML'), 'SenML has no unit that unit:N-M of "v" converts to'],
])('%s is a model error', async (sensor, message) => {
  expect(await findingsOf(model({ sensor, v: 'sc:unit unit:N-M' }))).toEqual([
    expect.stringContaining(message),
  ])
})

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { formatSuite } from '../../src/conformance/index.ts'
import { parseLine } from '../../src/formats/influxline/parse.ts'
import { project } from '../state/support.js'
import { HIDDEN_KEY, KEY, model, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'

const TEXT = property('text', 'sc:runtimeType xsd:string')
const reading = (raw, time = 'sc:runtimeType xsd:dateTime') =>
  model({
    format: 'a sc:InfluxLine',
    raw: property('time', time) + raw,
    schema: property('timestamp', 'sc:from "time" ; sc:functionality sc:Timestamp') + raw,
  })

test.each(
  formatSuite({
    format: 'a sc:InfluxLine',
    schema: property('n', 'sc:runtimeType xsd:string') + RAW_VALUE,
    sample: '# export\nm,n=Süd v=1.5 1\nm,n=Ost v=-2i\n',
    records: [
      { n: 'Süd', v: 1.5 },
      { n: 'Ost', v: -2 },
    ],
  }),
)('$name', ({ run }) => run())

test('tags, fields and the time are read, and a broken line costs only itself', async () => {
  const raw =
    property('measurement') +
    property('a b') +
    property('n', 'sc:runtimeType xsd:long') +
    property('ok') +
    TEXT
  const lines = [
    String.raw`my\ room,a\ b=x\,y\=z n=9007199254740993i,ok=T,text="say \"hi\", \\ ok" 1700000000123999999`,
    'm n=12abc 1',
    'm text="open 1',
    'm n=7u -1',
  ]
  const { lines: events, letters } = await runModel(reading(raw), lines.join('\r\n'))
  expect(events).toEqual([
    String.raw`{"timestamp":1700000000123,"measurement":"my room","a b":"x,y=z","n":9007199254740993,"ok":true,"text":"say \"hi\", \\ ok"}`,
    '{"timestamp":-1,"measurement":"m","a b":null,"n":7,"ok":null,"text":null}',
  ])
  expect(letters).toMatchObject([
    { position: { line: 2 }, reason: expect.stringContaining('"12abc" is no number') },
    { position: { line: 3 } },
  ])
  const seconds = reading(RAW_VALUE, 'sc:runtimeType xsd:dateTime ; sc:unit unit:SEC')
  expect((await runModel(seconds, 'm v=1 1700000000')).events).toEqual([
    { timestamp: 1_700_000_000_000, v: 1 },
  ])
})

const awkward = fc.string({ unit: fc.constantFrom(...' ,="\\#aé1i\n'), minLength: 1, maxLength: 6 })

test('what is written is read back the same, or is a dead letter', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(
        fc.record({ id: awkward, text: awkward, v: fc.double({ noNaN: true, noDefaultInfinity: true }) }),
        { minLength: 30, maxLength: 60 },
      ),
      async (records) => {
        const sensor = 'sc:sink [ a sc:File ; sc:path "out" ; sc:format [ a sc:InfluxLine ] ]'
        const turtle = model({
          format: 'a sc:Json',
          raw: RAW_TIME + RAW_KEY + RAW_VALUE + TEXT,
          schema: TIME + KEY + property('v') + TEXT,
          sensor,
        })
        const folder = project(turtle, { in: JSON.stringify(records.map((record, t) => ({ t, ...record }))) })
        const { letters } = await folder.run({ onEvent: undefined, state: false })
        const { events } = await folder.run({ state: false })
        const refused = letters
          .filter(({ kind }) => kind === 'undeliverable')
          .map(({ raw }) => JSON.parse(raw).timestamp)
        const back = await runModel(reading(RAW_KEY + RAW_VALUE + TEXT), folder.read('out'))
        expect(back.events).toEqual(events.filter(({ timestamp }) => !refused.includes(timestamp)))
        expect(back.events.length).toBeGreaterThan(0)
      },
    ),
    { numRuns: 10 },
  ))

test('no line makes the parser throw', () =>
  fc.assert(
    fc.property(
      fc.array(fc.oneof(awkward, fc.constantFrom('m v=', '1i', ' 12', 'e9')), { maxLength: 8 }),
      (parts) => {
        const outcome = parseLine(parts.join(''))
        expect(outcome.why ?? outcome.values).not.toHaveLength(0)
      },
    ),
    { numRuns: 3000 },
  ))

test.each([
  [
    {
      schema: TIME + KEY + property('time', 'sc:from "v"'),
      sensor: 'sc:sink [ a sc:Influx ; sc:url "http://h/write?db=d" ]',
    },
    'keeps the name "time"',
  ],
  [
    { schema: TIME + KEY, sensor: 'sc:sink [ a sc:File ; sc:path "o" ; sc:format [ a sc:InfluxLine ] ]' },
    'a value besides the keys',
  ],
  [
    {
      schema: TIME + HIDDEN_KEY + RAW_VALUE,
      sensor: 'sc:sink [ a sc:Influx ; sc:url "http://h/write?db=d" ]',
    },
    'a hidden key is no tag',
  ],
  [{ format: 'a sc:Sosa' }, 'only written'],
])('%j is refused', async (terms, message) => {
  expect(await findingsOf(model(terms))).toEqual([expect.stringContaining(message)])
})

import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { builtInFormats } from '../../src/formats/index.ts'
import { DEFAULT_LIMITS } from '../../src/formats/limits.ts'
import { BatchBuilder } from '../../src/formats/rows/batch-builder.ts'
import { Decoding } from '../../src/runtime/feed/decoding.ts'
import { decodeForRetry } from '../../src/runtime/feed/retry-data.ts'
import { model, property, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'
import { decode, field, outcomes } from './support/decode.js'

const V = field('v', 'double')
const NAME = field('name', 'string')
const at = (text) => Date.parse(`${text}Z`)

async function feedOf(type, fields, terms, checkpoint = {}) {
  const format = { type, header: true, ...DEFAULT_LIMITS, ...terms }
  const builder = new BatchBuilder(fields, format)
  const decoder = await builtInFormats.formats[type].create(format, fields, builder, { now: () => 0 })
  const decoding = new Decoding({ name: 'in', format, fields, keyColumns: [] }, decoder, builder, checkpoint)
  const document = { position: { file: 'in' }, id: 'in' }
  return (bytes, last, arrival = 0) =>
    decoding.decode({ chunks: [{ document, bytes, last }] }, arrival).next().value
}

const rowsOf = ({ batch }) =>
  Array.from(batch.rows, (row) =>
    batch.flaws.has(row) ? 'rejected' : batch.columns.map((column) => column[row]),
  )

const CASES = {
  'a start above the table, which a logger writes again': {
    fields: [field('t', 'dateTime', { preamble: 'Start: (.*)', step: 250 }), V],
    input:
      '# Start: 1970-01-01T00:00:01Z,,\nv,w\n1,0\n2,0,9\n3,0\nv,w\n4,0\n# Start: 1970-01-01T00:00:05Z\nv,w\n5,0\n',
    rows: [[1000, 1], 'rejected', [1500, 3], [1750, 4], [5000, 5]],
  },
  'a step of less than a millisecond, above a table with no header': {
    terms: { header: false, skipRows: 2 },
    fields: [
      field('t', 'dateTime', { preamble: 'T0=(.*)', unit: 'SEC', step: { from: 'dt' } }),
      field('dt', 'double', { preamble: 'dt=(.*)', unit: 'SEC' }),
      V,
    ],
    input: 'T0=1\ndt=0.0007\n5\n6\n7\n8\n',
    rows: [1000, 1000, 1001, 1002].map((time, i) => [time, 0.0007, 5 + i]),
  },
  'a start above the table, and the time since': {
    fields: [
      field('t', 'dateTime', { preamble: 'Start: (.*)', elapsed: { from: 'v' } }),
      field('v', 'double', { unit: 'MIN' }),
    ],
    input: 'Start: 1970-01-01T00:00:01Z\nv,w\n0,0\n,0\n0.5,0\n',
    rows: [[1000, 0], 'rejected', [31_000, 0.5]],
  },
  'a step that is written as a time of day': {
    fields: [
      field('t', 'dateTime', { preamble: 'From (.*)', step: { from: 'name' } }),
      field('name', 'string', { preamble: 'Every (.*)' }),
      V,
    ],
    input: 'From 1970-01-01\nEvery 00:01:05\nv,w\n1,0\n2,0\n',
    rows: [0, 65_000].map((time, i) => [time, '00:01:05', i + 1]),
  },
  "a spreadsheet's days": {
    fields: [field('t', 'dateTime', { unit: 'DAY', epoch: at('1899-12-30T00:00') })],
    input: 't,w\n46159.333333,0\n46160,0\n',
    rows: [[at('2026-05-17T08:00')], [at('2026-05-18T00:00')]],
  },
  'a date in the title, joined to a column': {
    fields: [
      field('day', 'string', { preamble: 'Log of (.*)' }),
      field('t', 'dateTime', { parts: [['day'], ['Clock']] }),
      V,
    ],
    input: 'Log of 2026-05-17\nClock,v\n08:00,1\n',
    rows: [['2026-05-17', at('2026-05-17T08:00'), 1]],
  },
  'a column for each time': {
    terms: { timeColumns: 'HH:mm' },
    fields: [field('t', 'dateTime', { parts: [['day'], ['column']] }), field('value', 'double')],
    input: 'Meter 4\nday;00:00-12:00;12:00-24:00;Total\n2026-05-17;1,5;x;3\n2026-05-18;3;4;7\n',
    rows: [
      [at('2026-05-17T00:00'), 1.5],
      'rejected',
      [at('2026-05-18T00:00'), 3],
      [at('2026-05-18T12:00'), 4],
    ],
  },
  'a midnight that ends the columns of a day, beside a date with no name': {
    terms: { timeColumns: 'h:mm a' },
    fields: [
      field('day', 'string', { column: 0 }),
      field('t', 'dateTime', { parts: [['day'], ['column']], timeFormat: 'yyyy-MM-dd h:mm a' }),
      field('value', 'double'),
    ],
    input: ',8:00 AM,4:00 PM,12:00 AM\n2026-05-17,1,2,3\n',
    rows: ['17T08', '17T16', '18T00'].map((time, i) => ['2026-05-17', at(`2026-05-${time}:00`), i + 1]),
  },
  'a midnight that ends the columns of a day, as one number': {
    terms: { timeColumns: 'Hmm' },
    fields: [
      field('t', 'dateTime', { parts: [['day'], ['column']], timeFormat: 'yyyy-MM-dd Hmm' }),
      field('value', 'double'),
    ],
    input: 'day,800,1600,0\n2026-05-17,1,2,3\n',
    rows: ['17T08', '17T16', '18T00'].map((time, i) => [at(`2026-05-${time}:00`), i + 1]),
  },
  'a date only where it changes, also in a row that is rejected': {
    fields: [field('t', 'dateTime', { parts: [['day'], ['clock']], fillDown: true }), V],
    input: 'day,clock,v\n,07:00,0\n2026-05-17,08:00,1\n,09:00,2\n2026-05-18,08:00\n ,09:00,4\n',
    rows: [
      'rejected',
      [at('2026-05-17T08:00'), 1],
      [at('2026-05-17T09:00'), 2],
      'rejected',
      [at('2026-05-18T09:00'), 4],
    ],
  },
  'rows that end early': {
    terms: { shortRows: true },
    fields: [NAME, V, field('w', 'double')],
    input: 'name,v,w\na,1\nb,2,3\nc\nd,4,5,6\n',
    rows: [['a', 1, Number.NaN], ['b', 2, 3], 'rejected', 'rejected'],
  },
  'no year, with a late record at New Year and a leap day': {
    fields: [field('t', 'dateTime', { timeFormat: 'MMM dd', year: 2023 })],
    input: 't\nDec 31\nJan 01\nDec 30\nFeb 29\nOct 01\nFeb 29\nMar 01\n',
    rows: ['2023-12-31', '2024-01-01', '2023-12-30', '2024-02-29', '2024-10-01', '', '2025-03-01'].map(
      (day) => (day ? [at(`${day}T00:00`)] : 'rejected'),
    ),
  },
  'the repeated hour, newest first': {
    fields: [field('t', 'dateTime', { timeZone: 'Europe/Berlin' })],
    input: `t\n${['03:00', '02:30', '02:00', '02:30', '02:00', '01:30'].map((time) => `2026-10-25 ${time}\n`).join('')}`,
    rows: [4, 3, 2, 1, 0, -1].map((halves) => [at('2026-10-25T00:00') + halves * 1_800_000]),
  },
  'series that each have a start, and a name or none': {
    type: 'Json',
    terms: { records: ['all', 'points'] },
    fields: [
      field('t', 'dateTime', { outer: 1, unit: 'MilliSEC', step: 10 }),
      field('name', 'string', { outer: 1 }),
      field('site', 'string', { outer: 2 }),
      V,
    ],
    input: '{"all":[{"t":5,"points":[{"v":1},{"v":2}]},{"points":[{"v":3}],"t":5,"name":"b"}],"site":"s"}',
    rows: [
      [5, null, 's', 1],
      [15, null, 's', 2],
      [5, 'b', 's', 3],
    ],
  },
  'any name': {
    type: 'Json',
    terms: { records: ['by', '*', 'points'], keyName: 'name' },
    fields: [NAME, V],
    input:
      '{"by":{"count":2,"a":{"points":[{"v":1},{"v":2}]},"b":{"points":[{"v":3}]}}}\n{"by":[{"points":[{"v":4}]}]}',
    rows: [
      ['a', 1],
      ['a', 2],
      ['b', 3],
      ['0', 4],
    ],
  },
  'a member that is really called *': {
    type: 'Json',
    terms: { records: ['*'] },
    fields: [V],
    input: '{"a":[{"v":1}],"*":[{"v":2}],"b":[{"v":3}]}',
    rows: [[2]],
  },
  'an index as the key, beside an object of records': {
    type: 'Json',
    terms: { records: ['all'], keyName: 'name' },
    fields: [NAME, V],
    input: '{"all":[{"x":0,"v":1},{"v":2,"y":{}},{"k":{"v":3}}]}',
    rows: [
      ['0', 1],
      ['1', 2],
      ['k', 3],
    ],
  },
  'any element, after a broken one': {
    type: 'Xml',
    terms: { records: ['log', 'line', '*'], keyName: 'name' },
    fields: [NAME, field('id', 'string', { outer: 1 }), V],
    input: '<log><line><a><v>1</v></a><b><v>&</v></b><c><v>3</v></c><id>L</id></line></log>',
    rows: [['a', 'L', 1], 'rejected', ['c', 'L', 3]],
  },
}

describe.each(Object.entries(CASES))('%s', (_, { type = 'Csv', fields, terms, input, rows }) => {
  const bytes = Buffer.from(input)

  test('wherever the bytes are cut', async () => {
    const cuts = fc.array(fc.nat(bytes.length), { maxLength: 8 })
    const isSame = fc.asyncProperty(cuts, async (some) => {
      const write = await feedOf(type, fields, terms)
      const ends = [...some.toSorted((a, b) => a - b), bytes.length]
      const batches = ends.map((end, i) => write(bytes.subarray(ends[i - 1] ?? 0, end), i === some.length))
      expect(batches.flatMap(rowsOf)).toEqual(rows)
    })
    await fc.assert(isSame, { seed: 1, numRuns: 25 })
  })

  test('after a restart at any record', async () => {
    const first = (await feedOf(type, fields, terms))(bytes, true)
    for (const taken of rows.keys()) {
      const write = await feedOf(
        type,
        fields,
        terms,
        JSON.parse(JSON.stringify(first.progress(taken).checkpoint)),
      )
      expect(rowsOf(write(bytes, true))).toEqual(rows.slice(taken))
    }
  })
})

test('with no sc:year, a time is in the year nearest the clock', async () => {
  const write = await feedOf('Csv', [field('t', 'dateTime', { timeFormat: 'dd.MM.' })])
  const rows = rowsOf(write(Buffer.from('t\n31.12.\n03.01.\n'), true, at('2027-01-02T00:00')))
  expect(rows).toEqual([[at('2026-12-31T00:00')], [at('2027-01-03T00:00')]])
})

test.each([
  [
    'Csv',
    { timeColumns: 'HH:mm' },
    field('name', 'string', { preamble: 'Of (.*)' }),
    'value',
    'Of a\n00:00,12:00\n1,x\n',
  ],
  ['Json', { records: ['*'], keyName: 'name' }, NAME, 'v', '{"b":[{"v":1}],"a":[{"v":"x"}]}'],
])('a dead letter of %s is read again alone, with its name', async (type, terms, name, value, input) => {
  const traces = []
  await decode(type, input, { ...terms, fields: [name, field(value, 'double')], traces })
  const format = { type, header: true, ...DEFAULT_LIMITS, ...terms }
  const feed = { format, fields: [name, field(value, 'string')] }
  const batch = await decodeForRetry(
    feed,
    traces.find(({ again }) => again),
    0,
    builtInFormats,
  )
  expect(rowsOf({ batch })).toEqual([['a', 'x']])
})

test('wide digits, a trailing minus and brackets', async () => {
  const cells = ['１２．５', '－３', '12.5-', '"(1,234.5)"', '(-1)', '1-2', '5.-']
  const read = await outcomes('Csv', `w,v\n${cells.map((cell) => `0,${cell}\n`).join('')}`, { fields: [V] })
  expect(read).toEqual([
    12.5,
    -3,
    -12.5,
    -1234.5,
    ...Array(3).fill(expect.stringContaining('is not a number')),
  ])
})

test('a model takes its step from a line above the table', async () => {
  const raw =
    property('t', 'sc:runtimeType xsd:dateTime ; sc:preamble "Start: (.*)" ; sc:step [ sc:from "every" ]') +
    property('every', 'sc:preamble "Every: (.*) min" ; sc:unit unit:MIN') +
    property('v', 'sc:runtimeType xsd:double')
  const input = 'Start: 1970-01-01T00:00Z\nEvery: 2 min\nv\n1\n2\n'
  const { events } = await runModel(model({ raw, schema: TIME + property('v') }), input)
  expect(events).toEqual([
    { timestamp: 0, v: 1 },
    { timestamp: 120_000, v: 2 },
  ])
})

test.each([
  ['sc:timeFormat "dd.MM."', 'sc:year'],
  ['sc:timeFormat "dd.MM.yyyy" ; sc:year 2020', 'sc:year has no effect'],
  ['sc:runtimeType xsd:dateTime ; sc:preamble "Start"', 'sc:preamble needs a group'],
  ['sc:runtimeType xsd:dateTime ; sc:step "PT0S"', 'above zero'],
  ['sc:runtimeType xsd:dateTime ; sc:step [ sc:from "x" ]', 'names no raw property'],
  ['sc:runtimeType xsd:dateTime ; sc:step [ sc:from "t" ]', 'a unit such as unit:SEC'],
  ['sc:runtimeType xsd:dateTime ; sc:elapsed [ sc:from "x" ]', 'sc:elapsed names no raw property'],
  ['sc:runtimeType xsd:dateTime ; sc:epoch "1899-12-30"', 'sc:epoch has no effect'],
  ['sc:runtimeType xsd:dateTime ; sc:outer 0', 'a whole number from 1'],
])('%s is refused', async (terms, message) => {
  expect((await findingsOf(model({ raw: property('t', terms), schema: TIME }))).join()).toContain(message)
})

test.each([
  ['00:00,01:00,02:00 B,03:00', 'does not fit "02:00 B"'],
  ['10:00,11:00,noon,13:00', 'does not fit "noon"'],
  ['00:00,01:00,02:00,3.00', 'does not fit "3.00"'],
  ['23:00,00:00,01:00,02:00', '"01:00" on follow midnight'],
  ['23:30,00:30,01:30,02:30', '"00:30" on follow midnight'],
  ['01:00,00:00,23:00,22:00', '"23:00" on follow midnight'],
  ['00:00,flag,01:00,flag'],
  ['08:00,16:00,24:00,Meter 2'],
])('what is said of the time columns %s', async (names, warning) => {
  const traces = []
  await decode('Csv', `day,${names}\n2026-05-17,1,2,3,4\n`, {
    traces,
    timeColumns: 'HH:mm',
    fields: [field('t', 'dateTime', { parts: [['day'], ['column']] }), field('value', 'double')],
  })
  const warnings = traces.flatMap((trace) => trace.warning ?? [])
  expect(warnings).toEqual(warning ? [expect.stringContaining(warning)] : [])
})

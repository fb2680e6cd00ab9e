import { expect, test } from 'vitest'
import { model, property, RAW_TIME, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'
import { decode, field, openDecoder, outcomes } from './support/decode.js'

const like = (pattern) => expect.stringMatching(pattern)

test.each([
  '{"v":',
  '{"v":1,',
  '{"v":[',
  '{"v":"ab',
  '{',
  ':1}',
  '"v":1}',
  '{"v":1x}',
  'starting up',
  '[INFO] up',
  '[',
  '  {"v":',
])('the broken line %j costs only itself, first or later', async (broken) => {
  const rows = await decode('Json', `${broken}\n{"v":1}\n${broken}\n{"v":2}\n{"v":3}\n`)
  expect(rows.flatMap(({ cells, line }) => (cells ? [[line, cells[2]]] : []))).toEqual([
    [2, 1],
    [4, 2],
    [5, 3],
  ])
  if (broken[0] !== '[')
    expect(rows.filter(({ reason }) => reason)).toMatchObject(
      [1, 3].map((line) => ({ line, raw: broken.trim() })),
    )
})

test('in a pretty-printed array, each record has its own line and text, and a broken one costs only itself', async () => {
  const rows = await decode('Json', '[\n {\n  "v": "x"\n },\n {\n  "v" 2\n },\n {\n  "v": 3\n }\n]\n')
  expect(rows).toMatchObject([
    { line: 2, raw: '{\n  "v": "x"\n }', reason: like(/not a number/) },
    { line: 5, reason: like(/not valid JSON/) },
    { line: 8, cells: [null, null, 3] },
  ])
})

test('a document that is cut short says so', async () => {
  expect(await outcomes('Json', '[{"v":1},{"v":2}')).toEqual([1, 2, like(/cut short/)])
})

test('records over a limit are rejected by its name, and the rest are read', async () => {
  const input = `[{"id":"${'x'.repeat(50)}"},{"v":1}]\n{"a":[[[1]]]}\n{"v":2}`
  expect(await outcomes('Json', input, { maxRecordSize: 40, maxDepth: 3 })).toEqual([
    like(/sc:maxRecordSize/),
    1,
    like(/^2: .*sc:maxDepth/),
    2,
  ])
})

test('long numbers keep every digit', async () => {
  const fields = [
    field('ns', 'dateTime', { unit: 'NanoSEC' }),
    field('s', 'dateTime', { unit: 'SEC' }),
    field('n', 'long'),
    field('id', 'string'),
    field('x', 'any'),
    field('v', 'double'),
  ]
  const input =
    '{"ns":1767225600123999999,"s":1767225600.123999999,"n":-9223372036854775807,"id":12345678901234567890,"x":9007199254740993,"v":NaN}'
  const [{ cells }] = await decode('Json', input, { fields })
  expect(cells).toEqual([
    1767225600123,
    1767225600123,
    -9223372036854775807n,
    '12345678901234567890',
    9007199254740993n,
    null,
  ])
})

const OUTER = {
  records: ['data', 'rows'],
  fields: [field('v', 'double'), field('site', 'string', { outer: true })],
}

test('records stream when their outer value has come, and wait when it has not', async () => {
  const { write } = await openDecoder('Json', OUTER)
  expect(write('{"site":"a","data":{"rows":[{"v":1},')).toMatchObject([{ cells: [1, 'a'] }])
  expect(write('{"v":2}]}} {"data":{"rows":[{"v":3}]}')).toMatchObject([{ cells: [2, 'a'] }])
  expect(write(',"site":"b"}')).toMatchObject([{ cells: [3, 'b'] }])
})

test('waiting for an outer value is bounded', async () => {
  const input = '{"data":{"rows":[{"v":1},{"v":2}]},"site":"b"}'
  expect(await outcomes('Json', input, { ...OUTER, maxHeldSize: 10 })).toEqual(
    Array(2).fill(like(/sc:maxHeldSize/)),
  )
})

test('a document without the records is rejected, and one with an empty list is not', async () => {
  expect(await decode('Json', '{"error":"quota"}\n{"data":{"rows":[]}}', OUTER)).toMatchObject([
    { raw: '{"error":"quota"}', reason: like(/has no "data" "rows"/) },
  ])
})

test.each([
  ['one record', { records: ['a'] }, '{"a":{"v":1}}', [1]],
  ['an object of records', { records: ['a'] }, '{"a":{"x":{"v":1},"y":{"v":2}}}', [1, 2]],
  ['lists in a list', { records: ['a', 'b'] }, '{"a":[{"b":[{"v":1}]},{"b":[{"v":2}]}]}', [1, 2]],
  ['an index', { records: ['a', 1] }, '{"a":[[{"v":1}],[{"v":2}]]}', [2]],
  ['arrays as records', { fields: [field('v', 'double', { column: 1 })] }, '[[0,1],[0,2]]', [1, 2]],
  [
    'arrays of unequal length',
    { columnar: true },
    '{"t":[1,2],"v":[1]}',
    Array(2).fill(like(/not parallel/)),
  ],
])('finds the records of %s', async (_, options, input, expected) => {
  expect(await outcomes('Json', input, options)).toEqual(expected)
})

test('each item of a list has the nearest unit', async () => {
  const items = (terms) => `sc:items [ sc:schema ( ${property('v', terms)} ) ]`
  const raw = RAW_TIME + property('probes', items('sc:unitFrom "u"'))
  const schema = TIME + property('probes', items('sc:unit unit:DEG_C'))
  const input = '{"t":1,"probes":[{"v":212},{"v":300,"u":"K"},{}],"u":"F"}\n{"t":2,"probes":[{"v":1}]}'
  const { events, letters } = await runModel(model({ format: 'a sc:Json', raw, schema }), input)
  expect(events[0].probes).toEqual([{ v: 100 }, { v: 26.85 }, { v: null }])
  expect(letters).toMatchObject([{ reason: like(/1 has no unit in u/) }])
})

test('SenML adds base values, counts small times from now, and starts afresh with each pack', async () => {
  const fields = [field('t', 'dateTime', { unit: 'SEC' }), field('n', 'string'), field('v', 'double')]
  const input =
    '[{"bn":"a/","bv":0.1,"bt":1767225600.001},{"n":"x","v":0.2,"t":0.006}]\n[{"n":"y","v":1,"t":-5},{"n":"z","x_":1}]'
  expect(await decode('SenML', input, { fields })).toMatchObject([
    { cells: [1767225600007, 'a/x', 0.3] },
    { cells: [-5000, 'y', 1] },
    { reason: like(/"x_" must be understood/) },
  ])
})

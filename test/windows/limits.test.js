import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ExternalSort } from '../../src/runtime/feed/external-sort.ts'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'

const SECOND = 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]'
const SUM = 'sc:aggregate sc:Sum'
const rows = (count, row) => `t,id,v\n${Array.from({ length: count }, (_, i) => `${row(i)},1\n`).join('')}`
const passingKeys = rows(200, (i) => `${i * 1000},key${i}`)

test.each([
  ['a window', { v: SUM, sensor: SECOND }],
  ['a session', { v: SUM, sensor: 'sc:window [ a sc:Session ; sc:gap "PT1S" ]' }],
  ['a reducer', { sensor: 'sc:reduce [ sc:maxSilence "PT1S" ]' }],
])('%s forgets keys that have fallen silent', async (_, { v, sensor }) => {
  const { counters } = await runModel(model({ v, sensor: `${sensor} ; sc:maxKeys 4` }), passingKeys)
  expect(counters.published).toBe(200)
})

test.each([
  ['sc:maxKeys', { v: SUM, sensor: `${SECOND} ; sc:maxKeys 50` }, rows(51, (i) => `0,key${i}`)],
  ['sc:maxKeys', { v: SUM, sensor: `${SECOND} ; sc:watermark sc:PerKey ; sc:maxKeys 50` }, passingKeys],
  ['sc:maxBuffered', { sensor: 'sc:delay "PT1H" ; sc:maxBuffered 50' }, passingKeys],
  ['sc:maxBuffered', { sensor: 'sc:dedupe [ sc:within "PT1H" ] ; sc:maxBuffered 50' }, passingKeys],
  [
    'sc:maxBuffered',
    { sensor: 'sc:window [ a sc:Session ; sc:gap "PT1S" ] ; sc:maxBuffered 50' },
    rows(51, (i) => `${i},a`),
  ],
])('too much state is refused, naming %s (%#)', async (limit, terms, input) => {
  await expect(runModel(model(terms), input)).rejects.toThrow(new RegExp(`more than 50 .*${limit}`))
})

test('an aggregating window keeps no events', async () => {
  const { events } = await runModel(
    model({ v: SUM, sensor: `${SECOND} ; sc:maxBuffered 1` }),
    rows(5000, () => '0,a'),
  )
  expect(events[0].v.sum).toBe(5000)
})

test.each([
  ['sc:window [ a sc:Sliding ; sc:size "P1D" ; sc:advance "PT1S" ]', /86400 windows.*sc:maxWindows/],
  ['sc:window [ a sc:Tumbling ; sc:size "PT0S" ]', /sc:size must be/],
  ['sc:window [ a sc:Counting ; sc:size 2 ] ; sc:onLate sc:Ignore', /sc:onLate has no effect/],
  [`${SECOND} ; sc:onLate sc:Update`, /needs sc:allowedLateness/],
  [`${SECOND} ; sc:allowedLateness "PT1S"`, /sc:allowedLateness has no effect/],
  [`${SECOND} ; sc:idleTimeout "PT1S"`, /sc:idleTimeout has no effect on a data set/],
  ['sc:tolerance "PT1S"', /sc:tolerance has no effect/],
])('%s is a model error', async (sensor, message) => {
  expect(await findingsOf(model({ sensor }))).toEqual([expect.stringMatching(message)])
})

test('sorting on disk gives what sorting in memory does, however little memory it has', () =>
  fc.assert(
    fc.property(
      fc.array(fc.nat(50), { maxLength: 400, size: 'max' }),
      fc.integer({ min: 1, max: 30 }),
      (times, memory) => {
        const items = times.map((time, i) => [time, i])
        const compare = (a, b) => a[0] - b[0] || a[1] - b[1]
        const sort = new ExternalSort(16 * memory)
        for (const [time, i] of items) sort.add(time, 4, (bytes, at) => bytes.writeUInt32LE(i, at))
        const order = Array.from(sort.sorted(), (bytes) => bytes.readUInt32LE())
        expect(order).toEqual(items.toSorted(compare).map(([, i]) => i))
        sort.close()
      },
    ),
    { numRuns: 30 },
  ))

test('a record that is sorted keeps its line and text for its dead letter', async () => {
  const { letters } = await runModel(
    model({ v: 'sc:maxValue 5', sensor: SECOND }),
    't,id,v\n3,a,1\n2,a,9\nx,a,1\n1,a,1\n',
  )
  expect(letters.map(({ position, raw }) => [position.line, raw])).toEqual([
    [4, 'x,a,1'],
    [3, '2,a,9'],
  ])
})

test('sorting keeps long integers, lists, truth values and broken text as they were', async () => {
  const more = property('n', 'sc:runtimeType xsd:long') + property('list', 'sc:items []') + property('on')
  const turtle = (sensor) =>
    model({ format: 'a sc:Json', raw: RAW_TIME + RAW_KEY + more, schema: TIME + KEY + more, sensor })
  const rows = [
    '{"t":1,"id":"\\ud800ü","n":9007199254740993,"list":[1,null,"x"],"on":true}',
    '{"t":2,"id":"a"}',
  ]
  const sorted = await runModel(turtle('sc:order sc:Chronological'), rows.toReversed().join('\n'))
  expect(sorted.lines).toEqual((await runModel(turtle(''), rows.join('\n'))).lines)
  expect(sorted.lines[0]).toContain('9007199254740993')
})

import { expect, test } from 'vitest'
import { guessFromSample } from '../../src/guess/index.ts'
import { guessAndRun } from './support.js'

const [A, B] = ['2026-03-14T10:00:00Z', '2026-03-14T11:00:00Z']
const TIMES = ['2026-03-14T10:00', '2026-03-14T11:00']
const RECORDS = [
  { time: A, v: 1.5 },
  { time: B, v: 2 },
]
const json = (value) => JSON.stringify(value)

test.each([
  ['an array', json(RECORDS)],
  ['JSON Lines', RECORDS.map(json).join('\n')],
  ['indented documents in a row', RECORDS.map((record) => JSON.stringify(record, null, 2)).join('\n')],
  ['a path', json({ generated: B, count: 2, links: [{ page: 1 }], result: { rows: RECORDS } })],
  [
    'numbers in strings',
    json([
      { time: A, v: '1.5' },
      { time: B, v: '2' },
    ]),
  ],
  ['parallel arrays', json({ latitude: 1, hourly: { time: [A, B], v: [1.5, 2] } })],
  ['an object keyed by time', json({ series: { [A]: { v: 1.5 }, [B]: { v: 2 } } })],
  [
    'arrays with a list of names',
    json({
      results: [
        {
          series: [
            {
              columns: ['time', 'v'],
              values: [
                [A, 1.5],
                [B, 2],
              ],
            },
          ],
        },
      ],
    }),
  ],
  ['a list of lists', json([RECORDS])],
  [
    'a date and a time apart',
    json([
      { date: '2026-03-14', time: '10:00', v: 1.5 },
      { date: '2026-03-14', time: '11:00', v: 2 },
    ]),
  ],
  [
    'an offset beside local times',
    json({ utc_offset_seconds: 7200, data: { time: ['2026-03-14T12:00', '2026-03-14T13:00'], v: [1.5, 2] } }),
  ],
  [
    'SenML',
    json([
      { bn: 'probe', bt: 1773482400, u: 'Cel', v: 1.5 },
      { t: 3600, u: 'Cel', v: 2 },
    ]),
  ],
  [
    'XML elements',
    `<?xml version="1.0"?><log><head><n>2</n></head><r><time>${A}</time><v>1.5</v></r><r><time>${B}</time><v>2</v></r></log>`,
  ],
  ['XML attributes', `<log xmlns="urn:x"><day><r time="${A}" v="1.5"/><r time="${B}" v="2"/></day></log>`],
  [
    'XML text with a unit',
    `<a:log xmlns:a="urn:x"><a:r at="${A}"><v unit="m">1.5</v></a:r><a:r at="${B}"><v unit="cm">200</v></a:r></a:log>`,
  ],
  ['XML documents in a row', `<r><time>${A}</time><v>1.5</v></r>\n<r><time>${B}</time><v>2</v></r>`],
])('records in %s', async (_, text) => {
  const { times, column, letters } = await guessAndRun(text)
  expect([times, column('v'), letters]).toEqual([TIMES, [1.5, 2], []])
})

test('one nested reading is flattened, and keeps its lists', async () => {
  const reading = {
    sky: [{ id: 800, text: 'clear' }],
    main: { temp: 280.5 },
    dt: 1773482400,
    sys: { sunrise: 1773460000 },
  }
  const { events } = await guessAndRun(json(reading))
  expect(events).toEqual([
    { timestamp: 1773482400000, sky: reading.sky, main_temp: 280.5, sys_sunrise: 1773460000 },
  ])
})

test('records take their time and their device from the root', async () => {
  const { events, keys } = await guessAndRun(
    json({
      device: 'd1',
      readings: [
        { name: 'a', v: 1 },
        { name: 'b', v: 2 },
      ],
      time: A,
    }),
  )
  expect(events[1]).toEqual({ timestamp: Date.parse(A), device: 'd1', name: 'b', v: 2 })
  expect(keys.sort()).toEqual(['device', 'name'])
})

test('the keys of an object of devices become the key', async () => {
  const { column, keys } = await guessAndRun(json({ p01: RECORDS[0], p02: RECORDS[1] }))
  expect([keys, column('key')]).toEqual([['key'], ['p01', 'p02']])
})

test.each([
  [{ time: A, level: { value: 2, unitCode: 'wmoUnit:km_h-1' } }, 'KiloM-PER-HR'],
  [{ time: A, probe: { Temperature: 2 }, TempUnit: 'F' }, 'DEG_F'],
  [{ time: A, state: '2', attributes: { unit_of_measurement: 'kWh' } }, 'KiloW-HR'],
  [{ time: A, flow: 2, units: { flow: 'L/min' } }, 'L-PER-MIN'],
  [{ daily_units: { v: 'mm' }, daily: { time: [A], v: [2] } }, 'MilliM'],
])('%j is in %s', async (document, unit) => {
  const { units, events } = await guessAndRun(json(document))
  expect(units).toEqual([unit])
  expect(Object.values(events[0])).toContain(2)
})

test('a second series is a doubt, and can be chosen', async () => {
  const text = json({ hourly: RECORDS, daily: [{ time: A, v: 9 }] })
  expect((await guessAndRun(text)).said).toContain('not those at "daily"')
  expect((await guessAndRun(text, { records: ['daily'] })).column('v')).toEqual([9])
})

test('series that nothing tells apart are not mixed', async () => {
  const { column, said } = await guessAndRun(
    json({
      series: [{ points: RECORDS }, { points: [{ time: A, v: 9 }] }],
    }),
  )
  expect(column('v')).toEqual([1.5, 2])
  expect(said).toContain('only the first is read')
})

test('series whose records name their device are all read', async () => {
  const of = (entity_id) => RECORDS.map((record) => ({ entity_id, ...record }))
  const { column } = await guessAndRun(json({ devices: [{ history: of('a') }, { history: of('b') }] }))
  expect(column('entity_id')).toEqual(['a', 'a', 'b', 'b'])
})

test.each([
  json({
    rows: [
      ...RECORDS,
      ...RECORDS.map((record) => ({ ...record, time: record.time.replace('2026', '2027') })),
    ],
  }),
  `<log><rows><time>${A}</time><v>1</v></rows><rows><time>${B}</time><v>2</v></rows><rows><time>${B}</time></rows></log>`,
])('a sample that ends in mid-record is enough, and says so', async (text) => {
  const sample = [{ document: { position: {} }, bytes: Buffer.from(text.slice(0, -22)), isWhole: false }]
  const protocol = '[ a sc:File ; sc:path "x" ]'
  const { turtle, doubts } = await guessFromSample(sample, { name: 'x', kind: 'DataSet', protocol })
  expect(turtle).toMatch(/sc:records .*"rows"/)
  expect(doubts.map(({ message }) => message)).toEqual([expect.stringContaining('only the first')])
})

test('a list of lists is read whole if its records name their device, and otherwise is not mixed', async () => {
  const listed = (name) =>
    json(
      [[1, 2], [], [3]].map((values, i) => values.map((v) => ({ time: v % 2 ? A : B, [name]: `d${i}`, v }))),
    )
  expect((await guessAndRun(listed('device'))).column('v')).toEqual([1, 2, 3])
  const unnamed = await guessAndRun(listed('note'))
  expect(unnamed.column('v')).toEqual([1, 2])
  expect(unnamed.said).toContain('only the first is read')
})

test('a list with no time of its own stays inside the record that has one', async () => {
  const parts = [{ weight: 1 }, { weight: 2 }]
  const { column } = await guessAndRun(json([A, B].map((time) => ({ time, parts }))))
  expect(column('timestamp')).toEqual([A, B].map(Date.parse))
  expect(column('parts')).toEqual([parts, parts])
})

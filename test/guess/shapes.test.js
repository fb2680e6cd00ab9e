// Tables and replies that leave out what a reader can infer.
import { expect, test } from 'vitest'
import { load } from '../../src/index.ts'
import { guessAndRun, lines } from './support.js'

const rows = (count, row) => Array.from({ length: count }, (_, i) => row(i))
const at = (minute) => `2026-05-17T08:${String(minute).padStart(2, '0')}:00Z`
const half = (i) => `${String((i >> 1) % 24).padStart(2, '0')}:${i % 2 ? 30 : '00'}`

test('rows that often end early keep the columns that they lack', async () => {
  const { column, letters } = await guessAndRun(
    lines('time,level,battery', ...rows(9, (i) => `${at(i)},1.${i}${i % 4 ? '' : ',3.6'}`)),
  )
  expect([column('battery').slice(0, 5), letters]).toEqual([[3.6, null, null, null, 3.6], []])
})

test('one short row is rejected, since it may end inside a number', async () => {
  const { events, letters } = await guessAndRun(
    lines('time,level,battery', ...rows(9, (i) => (i === 4 ? `${at(i)},1` : `${at(i)},12.5,3.6`))),
  )
  expect([events.length, letters.length]).toEqual([8, 1])
})

test('columns of units need no names', async () => {
  const { column, units } = await guessAndRun(
    lines('time,flow,,level,', `${at(0)},1,l/s,2,m`, `${at(1)},1,l/s,2,m`, `${at(2)},7.2,m³/h,2,m`),
  )
  expect([column('flow'), units]).toEqual([
    [1, 1, 2],
    ['L-PER-SEC', 'M'],
  ])
})

test.each([
  ['in brackets, beside a date at midnight', (i) => `[${half(i)}]`, 'May 17 2026 12:00AM'],
  ['that end with 00:00', half, '2026-05-17'],
])('half hours %s', async (_, name, day) => {
  const { times } = await guessAndRun(
    lines(`Date,${rows(48, (i) => name(i + 1))}`, `${day},${rows(48, () => 1)}`),
  )
  expect([times.length, times[0], times.at(-1)]).toEqual([48, '2026-05-17T00:30', '2026-05-18T00:00'])
})

test.each([
  ['follow midnight', (i) => half(i + 12)],
  ['may be the periods of a day', (i) => `kWh_${i + 1}`],
])('it is a doubt that columns %s', async (doubt, name) => {
  const { said } = await guessAndRun(lines(`Date,${rows(48, name)}`, `2026-05-17,${rows(48, () => 1)}`))
  expect(said).toContain(doubt)
})

test.each([
  ['Depth', 'time,Depth (m),v', (i) => `${at(Math.floor(i / 3))},${[0.5, 1.5, 3][i % 3]},${i}.5`],
  ['label', 'time,label,v', (i) => `${at(i)},${['attic', 'hall', 'cellar'][i % 3]},${i}.5`],
  ['Station', 'Station,time,v', (i) => `${i % 4 ? '' : `S${i}`},${at(i % 4)},${i}.5`],
])('%s is the key', async (key, header, row) => {
  const { keys, events } = await guessAndRun(lines(header, ...rows(12, row)))
  expect([keys, new Set(events.map((event) => event[key])).size, events.length]).toEqual([[key], 3, 12])
})

test.each([
  ['a date with the name of its month', ['Report for 17 May 2026', 'Time,v', '08:00,1', '08:05,2']],
  ['such a start', ['Start: May 17, 2026 08:00:00', 'Interval: 5 min', 'x,y', '1.5,2', '1.5,3']],
  [
    'a zone alone in a title',
    ['(UTC-05:00) Eastern Time (US & Canada)', 'Time,v', '2026-05-17 04:00,1', '2026-05-17 04:05,1'],
  ],
  ['a count since 1904', ['time,v', '3861849600,1', '3861849900,2']],
  [
    'the date next to the clock',
    ['Due,v,Date,Time', '2026-05-18,1,2026-05-17,08:00', '2026-05-18,1,2026-05-17,08:05'],
  ],
  [
    'UTC, beside the offset of local time',
    ['Date (UTC),Time (UTC),Offset,v', '2026-05-17,08:00,-05:00,1', '2026-05-17,08:05,-05:00,2'],
  ],
  [
    'a start, and seconds from the first step on',
    ['Start: 2026-05-17 07:55:00', 'time,v', '300,1.5', '600,2.5'],
  ],
  [
    'a mix of tabs and spaces',
    ['day\ttime x y\tz', '2026-05-17 08:00 1.5 2.5\t3.5', '2026-05-17 08:05 1.5 2.5\t3.5'],
  ],
  [
    'a row whose last fields are blank',
    ['day time x flag note', '2026-05-17 08:00 1.5  ', '2026-05-17 08:05 1.5  '],
  ],
  ['an object of times', [JSON.stringify({ watts: { [at(0)]: 1, [at(5)]: 2 } })]],
])('%s gives the time', async (_, content) => {
  expect((await guessAndRun(lines(...content))).times).toEqual(['2026-05-17T08:00', '2026-05-17T08:05'])
})

test('arrays take their names from a header with commas, and not from their series', async () => {
  const values = rows(3, (i) => [at(i), i])
  const named = await guessAndRun(JSON.stringify({ header: 'time,level (cm)', values }))
  expect([named.column('level'), named.units]).toEqual([[0, 1, 2], ['CentiM']])
  const { events } = await guessAndRun(JSON.stringify({ all: ['a', 'b'].map((name) => ({ name, values })) }))
  expect(events[4]).toEqual({ timestamp: Date.parse(at(1)), name: 'b', column_2: 1 })
})

const envelope = { createdAt: at(59), took: 0.3, total: 3, offset: 0, limit: 100 }

test('readings in a list under each time are the records, and not the envelope', async () => {
  const data = rows(3, (i) => ({
    time: at(i),
    readings: ['inlet', 'outlet'].map((name) => ({ name, value: i + 0.5, unit: 'degC' })),
  }))
  const { events, keys, units } = await guessAndRun(JSON.stringify({ ...envelope, data }))
  expect([events.length, keys, units]).toEqual([6, ['name'], ['DEG_C']])
  expect(events[3]).toMatchObject({ timestamp: Date.parse(at(1)), name: 'outlet', value: 1.5 })
})

test.each([
  ['list', rows(2, (i) => ({ time: at(i), 'value (W)': i }))],
  ['object', { [at(0)]: 0, [at(1)]: 1 }],
])('a short %s of times is read rather than its envelope', async (_, watts) => {
  const { column, units } = await guessAndRun(JSON.stringify({ ...envelope, watts }))
  expect([column('value'), units]).toEqual([[0, 1], ['W']])
})

test('dates with dots have the day first, though months would then be days', async () => {
  const { times } = await guessAndRun(lines('date,v', '01.01.2026,1', '01.02.2026,2', '01.03.2026,3'))
  expect(times[1]).toBe('2026-02-01T00:00')
})

test.each([
  ['sc:skipAfterHeader 1', ['a,b,c,d', '1,2,3,4', ...rows(12, () => '1.5,2,3,9')]],
  ['sc:skipAfterHeader 2', ['a,b', '1,1', '0,1', '', ...rows(12, () => '1.5,2')]],
  [
    'stand over the wrong values',
    ['time,level (m),battery (V),', ...rows(3, (i) => `${at(i)},1.5,21.5,3.6`)],
  ],
])('a header that may mislead is a doubt: %s', async (doubt, content) => {
  expect((await guessAndRun(lines(...content))).said).toContain(doubt)
})

test('two numbered columns may be the keys together', async () => {
  const body = rows(24, (i) => `${at(Math.floor(i / 6))},${Math.floor(i / 3) % 2},${i % 3},${i}.5`)
  expect((await guessAndRun(lines('time,adr,pos,v', ...body))).keys).toEqual(['adr', 'pos'])
})

test("a unit's number is no unit", async () => {
  expect((await guessAndRun(lines('UnitNo=A', 'time,value', `${at(0)},1.5`, `${at(1)},2.5`))).units).toEqual(
    [],
  )
})

test('a marker that the title states is no value, and no doubt', async () => {
  const { column, said } = await guessAndRun(
    lines('# NODATA Value = -9.99', 'time,pH,temp', `${at(0)},-9.99,-9.5`, `${at(1)},-9.99,-9.99`),
  )
  expect([column('pH'), column('temp'), said]).toEqual([[null, null], [-9.5, null], ''])
})

test('a legend names the columns, and a date in it shows a count from 2000', async () => {
  const { times, units } = await guessAndRun(
    lines(
      '# name 0 = Time [seconds]',
      '# name 1 = Pressure [db]',
      '# start = May 17 2026 08:00:00',
      '# binary no',
      '# end of the header',
      ...rows(3, (i) => `${832_320_000 + 60 * i} 1.5`),
    ),
  )
  expect([times[1], units]).toEqual(['2026-05-17T08:01', ['SEC', 'DeciBAR']])
})

test('JSONP is refused by name', () => expect(guessAndRun('show({"v":1});')).rejects.toThrow('JSONP'))

test('a written model is told where sc:fillDown has no effect', async () => {
  const { turtle } = await guessAndRun(JSON.stringify(rows(2, (i) => ({ time: at(i), v: i }))))
  const text = turtle.replace('sc:runtimeName "v" ;', '$& sc:fillDown true ;')
  await expect(load({ file: 'model.ttl', text })).rejects.toThrow('sc:fillDown has no effect outside a table')
})

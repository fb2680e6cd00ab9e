// What a file states of its units, times and keys is used, or else is a doubt.
import { describe, expect, test } from 'vitest'
import { workbook } from '../formats/support/workbook.js'
import { guessAndRun, lines, series } from './support.js'

const rows = (count, row) => Array.from({ length: count }, (_, i) => row(i))
const at = (minute) => `2026-05-17T08:${String(minute).padStart(2, '0')}:00Z`
const body = (cells) => rows(4, (i) => `${at(i)},${cells}`)
const json = (fields) => JSON.stringify(rows(4, (i) => ({ time: at(i), ...fields })))

describe.each(['Nm3/h', 'in/h', 'FNU', 'ppt', 'slpm', 'mWh'])('the unknown unit %s is a doubt', (unit) => {
  test.each([
    ['in a name', series(`reading [${unit}]`, [1.5, 2.5])],
    ['in a row of units', lines('time,a,b,c', `,°C,${unit},bar`, ...body('1.5,2.5,3.5'))],
    ['beside the value', json({ value: 1.5, unit })],
    ['above the table', lines(`Unit: ${unit}`, 'time,value', ...body('1.5'))],
    ['in a legend', lines(`# q: what flows (${unit})`, 'time,q,r', ...body('1.5,2.5'))],
  ])('%s', async (_, input) => {
    const { said, units, events } = await guessAndRun(input)
    expect(said).toContain(`"${unit}" is no unit that is known`)
    expect(units.filter((each) => !['DEG_C', 'BAR'].includes(each))).toEqual([])
    expect(events.length).toBeGreaterThan(1)
  })
})

test('a unit that a title spells unreadably is a doubt', async () => {
  const { said } = await guessAndRun(lines('Flow in m\ufffd/s', 'time,q', ...body('1.5')))
  expect(said).toContain('is no unit that is known')
})

test.each(['level (avg)', 'level (Outdoor)', 'level (CH1)', 'level (NO2)', 'level (EUR)', 'level [2]'])(
  '%s is no doubt',
  async (name) => {
    expect((await guessAndRun(series(name, [1.5, 2.5]))).said).toBe('')
  },
)

test.each([
  ['baro (inch)', ['IN_HG'], ''],
  ['gas_slpm', [], '"slpm" is no unit'],
  ['mw', [], 'unit:MegaW or unit:MilliW'],
  ['mwh', ['MegaW-HR'], 'not milliwatt hours'],
  ['USE_IN_M3_TOTAL', ['M3'], ''],
])('the unit of %s', async (name, expected, doubt) => {
  const { units, said } = await guessAndRun(json({ [name]: 1.5 }))
  expect(units).toEqual(expected)
  expect(said).toContain(doubt)
})

test.each([
  ['a title', lines('Daily report,,[kWh]', 'time,made,used', ...body('1.5,2.5')), 'unit:KiloW-HR'],
  ['a cell after the names', lines('time,mean,Gauge: 7,Flow in m³/s', ...body('1.5')), 'unit:M3-PER-SEC'],
  [
    'one of two fields',
    `{"unit":"kW","totalUnit":"kWh","rows":${json({ made: 1.5, used: 2.5 })}}`,
    'unit:KiloW or unit:KiloW-HR',
  ],
])('a unit in %s is offered', async (_, input, advice) => {
  expect((await guessAndRun(input)).said).toContain(`add sc:unit ${advice}`)
})

describe('a merged heading', () => {
  const ALL = ['V', 'V', 'V', 'BAR', 'BAR']
  test.each([
    ['over the names', [',Voltage (V),,,Pressure (bar),', 'time,L1,L2,L3,inlet,outlet']],
    ['beside the time', ['time,Voltage (V),,,Pressure (bar),', ',L1,L2,L3,inlet,outlet']],
    ['of bare units', ['time,U1,U2,U3,p1,p2', ',V,,,bar,']],
  ])('%s reaches all its columns', async (_, head) => {
    const all = [...head, ...body('1.5,2.5,3.5,4.5,5.5')]
    const sheet = all.map((line) => line.split(',').map((cell) => Number(cell) || cell || null))
    for (const input of [lines(...all), workbook({ log: sheet })]) {
      const { units, events } = await guessAndRun(input)
      expect(units).toEqual(ALL)
      expect(Object.values(events[0]).slice(1)).toEqual([1.5, 2.5, 3.5, 4.5, 5.5])
    }
  })

  test('over sizes is not the unit of what is counted', async () => {
    const { units } = await guessAndRun(
      lines(',,Count by size (nm),', 'time,total,11.5,12.5', ...body('1,2,3')),
    )
    expect(units).toEqual([])
  })

  test('is not a blank in a row of units', async () => {
    const { units } = await guessAndRun(lines('time,temp,starts,p', ',°C,,bar', ...body('1.5,2,3.5')))
    expect(units).toEqual(['DEG_C', 'BAR'])
  })
})

describe('a column for each hour', () => {
  const table = (name, days) =>
    lines(`date,${rows(24, name)}`, ...days.map((day) => `${day},${rows(24, (i) => i + 0.5)}`))

  test.each([
    [(i) => String(i).padStart(2, '0'), '2026-05-17T00:00', '2026-05-18T23:00'],
    [(i) => `${i + 1}時`, '2026-05-17T01:00', '2026-05-19T00:00'],
    [(i) => `HE${i + 1}`, '2026-05-17T01:00', '2026-05-19T00:00'],
  ])('is a record, from %$', async (name, first, last) => {
    const { times, column } = await guessAndRun(table(name, ['2026/05/17', '2026/05/18']))
    expect([times.length, times[0], times.at(-1)]).toEqual([48, first, last])
    expect(column('value').slice(22, 25)).toEqual([22.5, 23.5, 0.5])
  })

  test('is read beside a date that has no name', async () => {
    const { times } = await guessAndRun(table((i) => `${i + 1}時`, ['2026/05/17', '2026/05/18']).slice(4))
    expect([times.length, times[0], times.at(-1)]).toEqual([48, '2026-05-17T01:00', '2026-05-19T00:00'])
  })

  test('is not 24 channels', async () => {
    const { times } = await guessAndRun(table((i) => i + 1, [at(0), at(1)]))
    expect(times).toEqual(['2026-05-17T08:00', '2026-05-17T08:01'])
  })
})

test('a zone ends the name of the time', async () => {
  const { times } = await guessAndRun(series('v', [1, 2]).replace('time', 'LocalTimeJST').replaceAll('Z', ''))
  expect(times[0]).toBe('2025-12-31T15:00')
})

test('a start that no step follows is named', async () => {
  const { said } = await guessAndRun(lines('Start: 2026-05-17 08:00:00', 'a,b', '1.5,2', '2.5,3', '3.5,4'))
  expect(said).toContain('To count from "2026-05-17 08:00:00"')
})

test('an identifier is a key though its name has a quantity in it', async () => {
  const records = [...rows(50, (i) => `${at(i)},1,${i}.5`), ...rows(5, (i) => `${at(i * 10)},2,${i}.5`)]
  const others = rows(60, (i) => `${at(i).replace('08', '09')},1,${i}.5`)
  expect((await guessAndRun(lines('time,period_id,v', ...records, ...others))).keys).toEqual(['period_id'])
})

describe('records that share a time, and each state a period', () => {
  const sharing = (lines) =>
    JSON.stringify(
      [0, 15, 30].flatMap((minute) =>
        lines.map((line) => ({ time: at(minute), period: 'PT15M', line, load: 1.5 })),
      ),
    )

  test('keep their time if names tell them apart', async () => {
    const { times, keys } = await guessAndRun(sharing(['north', 'south', 'east']))
    expect(times.slice(0, 4)).toEqual([0, 0, 0, 15].map((minute) => at(minute).slice(0, 16)))
    expect(keys).toEqual(['line'])
  })

  test('are otherwise moved on only with a doubt', async () => {
    expect((await guessAndRun(sharing([7, 8, 9]))).said).toContain('remove sc:step')
  })
})

test('1.#QNAN is no value, even in a whole column', async () => {
  const { column } = await guessAndRun(lines('time,a,b', ...body('1.5,1.#QNAN')))
  expect(column('b')).toEqual([null, null, null, null])
})

test.each([
  ['All values are in kWh unless noted.', 'KiloW-HR'],
  ['Water level (cm) at the weir', 'CentiM'],
  ['# Readings are given in degrees Fahrenheit.', 'DEG_F'],
  ['Discharge m3/s at station 4', 'M3-PER-SEC'],
])('the unit in "%s" is offered', async (title, unit) => {
  const { said } = await guessAndRun(lines(title, 'time,north', ...body('1.5')))
  expect(said).toContain(`add sc:unit unit:${unit}`)
})

test.each([
  ['Levels in m', true],
  ['Temperatures in °C', false],
  ['Mounted in a shed at 12 m, logged in minutes', false],
])('beside a column with a unit, "%s" is a doubt: %s', async (title, isDoubt) => {
  const { said } = await guessAndRun(lines(title, 'time,weir,air (°C)', ...body('1.5,2.5')))
  expect(said.includes('names the unit')).toBe(isDoubt)
})

test('a factor that a title states is a doubt', async () => {
  const { said } = await guessAndRun(lines('Values in thousands', 'time,E (kWh)', ...body('1.5')))
  expect(said).toContain('add sc:scale')
})

test('a converted value is not published beside the unit that it came in', async () => {
  const { events } = await guessAndRun(series('value,unit', ['1.5,kW', '2.5,kW', '500,W']))
  expect(events[2]).toEqual({ timestamp: expect.any(Number), value: 0.5 })
})

test.each([
  [
    { body: [{ beg_time: 1700000000, step_time: 300, value: [[1.5], [2.5]] }], time_server: 1700090000 },
    'give "body.beg_time" sc:outer and sc:step [ sc:from "step_time" ]',
  ],
  [{ start: at(0), interval: 60, level: [1.5, 2.5] }, 'sc:columnar true'],
  [{ time: at(0), level: [1, 2, 3, 4, 5, 6] }, 'all get this time'],
  [
    { sent: at(9), a: 1, b: 2, c: 3, r: [1, 2].map((i) => ({ time: `2026-05-17T08:00:0${i}Z`, value: i })) },
    'they have their own in "time"',
  ],
])('a series that gets one time is a doubt: %j', async (reply, doubt) => {
  expect((await guessAndRun(JSON.stringify(reply))).said).toContain(doubt)
})

test('a vector is no series', async () => {
  expect((await guessAndRun(json({ position: [1.5, 2.5, 3.5] }))).said).toBe('')
})

test.each([
  ['00:00,01:00,02:00 B,03:00', 'under "02:00 B" is read as a property'],
  ['23:00,00:00,01:00,02:00', 'from "01:00" on follow midnight'],
])('the time columns %s are a doubt', async (names, doubt) => {
  expect((await guessAndRun(lines(`day,${names}`, '2026-05-17,1,2,3,4'))).said).toContain(doubt)
})

test.each([
  ['window_ms', ['MilliSEC']],
  ['wind_response_ms', ['MilliSEC']],
  ['compressed_mb', []],
  ['thermal_power_k', []],
  ['speed_m_min', ['M-PER-MIN']],
])('a part of the name %s does not lead to a wrong unit', async (name, units) => {
  expect((await guessAndRun(series(name, [1.5, 2.5]))).units).toEqual(units)
})

test.each(['energy_kwh_x1000', 'gas_1000_m3'])('the factor in %s is a doubt', async (name) => {
  expect((await guessAndRun(series(name, [1.5, 2.5]))).said).toContain('add sc:scale')
})

test('a step in two units is not cut short', async () => {
  const { turtle, said } = await guessAndRun(
    lines('Start: 2026-01-01 10:00:00', 'Interval: 2 min 30 s', 'P,U', '1.5,230', '2.5,231', '3.5,232'),
  )
  expect(turtle).not.toContain('unit:MIN')
  expect(said).toContain('add sc:step')
})

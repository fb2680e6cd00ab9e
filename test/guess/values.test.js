import { expect, test } from 'vitest'
import { guessAndRun, lines, series } from './support.js'

const valuesOf = ({ events }) => events.map((event) => Object.values(event)[1])

test.each([
  ['Temp (°F)', 'DEG_F'],
  ['"Temp, °C (SN: 123)"', 'DEG_C'],
  ['Temperature (ºC)', 'DEG_C'],
  ['temp_c', 'DEG_C'],
  ['tempf', 'DEG_F'],
  ['airTempC', 'DEG_C'],
  ['Leistung in kW', 'KiloW'],
  ['energy_kwh', 'KiloW-HR'],
  ['Flow [m3/h]', 'M3-PER-HR'],
  ['Rel Hum (%)', 'PERCENT'],
  ['wind_speed_ms', 'M-PER-SEC'],
  ['latency_ms', 'MilliSEC'],
  ['PM2.5_ug/m3', 'MicroGM-PER-M3'],
  ['Power (MW)', 'MegaW'],
  ['Power (mW)', 'MilliW'],
  ['Pressure (inHg)', 'IN_HG'],
  ['Rain (in)', 'IN'],
  ['power_mw', undefined],
  ['temp_min', undefined],
  ['temp_in', undefined],
  ['phase_c', undefined],
  ['Voltage (A)', undefined],
  ['CO(GT)', undefined],
  ['Level (max)', undefined],
  ['Pressure_L', undefined],
  ['litres_per_min', 'L-PER-MIN'],
])('%s is in %s', async (name, unit) => {
  const result = await guessAndRun(series(name, [1.5]))
  expect([result.units[0], valuesOf(result)]).toEqual([unit, [1.5]])
})

test('units come from a row of them, and from a legend', async () => {
  const text = lines(
    '# p: air pressure (hPa)',
    '# T : warmth (in 0.1 degrees Celsius)',
    'time,v,p,T',
    ',m/s,,',
    '2026-01-01T00:00Z,1,2,35',
  )
  const { units, said, column } = await guessAndRun(text)
  expect([units, column('T')]).toEqual([['M-PER-SEC', 'HectoPA'], [35]])
  expect(said).toContain('sc:scale 0.1 ; sc:unit unit:DEG_C')
})

test.each([
  ['Probe (C)', [1.5], [1.5], 'not coulombs'],
  ['v', [1.5, -9999, 2], [1.5, null, 2], '-9999 is taken to mean "no value"'],
  ['v', [1.5, '-999.90', -9999], [1.5, null, null], '-9999 or -999.9 is taken'],
  ['v', [1.5, '99.00', 2], [1.5, null, 2], '99 is taken'],
  ['v', [1.5, '9.96921e36'], [1.5, null], 'is taken'],
  ['v', [3, -200, 4, 5, 6, 7, 8, -200], [3, null, 4, 5, 6, 7, 8, null], '-200 is taken'],
  ['v', [7000, 9999, 8000, 9999], [7000, 9999, 8000, 9999], '9999 is kept as a reading'],
  ['v', [1.5, 'off', 2], [1.5, null, 2], '"off" among its numbers'],
  ['v', [1.5, '2.5E', 2], [1.5, 2.5, 2], 'mark after a number'],
  ['v', [1.5, '<0.5', 2], ['1.5', '<0.5', '2'], 'kept as text'],
  ['v', ['900 W', '1.2 kW'], ['900 W', '1.2 kW'], 'kept as text'],
  ['v,w', ['"+0011,5",1.5'], ['+0011,5'], 'not read as a number'],
  ['v', [1.5, '٢', 3], ['1.5', '٢', '3'], 'kept as text'],
  ['v', ['007', '120'], ['007', '120'], 'leading zero'],
  ['v', ['"1,234"', '987'], [1234, 987], '1,234 is ambiguous. It is read as 1234'],
])('%s with %j gives %j, and a doubt', async (name, written, expected, doubt) => {
  const result = await guessAndRun(series(name, written))
  expect(valuesOf(result)).toEqual(expected)
  expect(result.said).toContain(doubt)
})

test.each([
  ['direction', [10, 99, 350], [10, 99, 350]],
  ['humidity', [40, 99, 45], [40, 99, 45]],
  ['pressure', [997.5, 999, 1001], [997.5, 999, 1001]],
  ['rssi', [-70, -99, -101], [-70, -99, -101]],
  ['wind direction', ['005', '270'], [5, 270]],
  ['station_id', ['00420', '00421'], ['00420', '00421']],

  ['v', [1.5, '---', 'NaN', '', 'null'], [1.5, null, null, null, null]],
  ['v', ['21.5 °C', '22 °C'], [21.5, 22]],
  ['v', ['45%', '46.5%'], [45, 46.5]],
  ['v', ['"1,234.5"', '"1,000"'], [1234.5, 1000]],
  ['v', ['TRUE', 'false'], [true, false]],
  ['Temp Flag', ['M', 'M'], ['M', 'M']],
  ['address', ['4406826C'], ['4406826C']],
])('%s with %j needs no doubt', async (name, written, expected) => {
  const result = await guessAndRun(series(name, written))
  expect([valuesOf(result).map(String), result.said]).toEqual([expected.map(String), ''])
})

test('a long counter keeps every digit', async () => {
  expect((await guessAndRun(series('v', ['9007199254740993']))).json[0]).toContain(':9007199254740993}')
})

test('whole numbers leave room for decimals', async () => {
  expect((await guessAndRun(series('v', [1, 2]))).turtle).toContain('"v" ; sc:runtimeType xsd:double')
})

test('between semicolons 1.234 is a doubt, unless the mark is given', async () => {
  const text = series('v', ['1.234'], ';')
  expect((await guessAndRun(text)).said).toContain('--decimal comma')
  const told = await guessAndRun(text, { decimalChar: ',' })
  expect([valuesOf(told), told.said]).toEqual([[1234], ''])
})

test.each([
  [['time,device_id,v', '1773500700,a,1', '1773500760,a,2'], ['device_id']],
  [
    ['time,room,v', '1773500700,hall,1', '1773500700,attic,2', '1773500760,hall,1', '1773500760,attic,2'],
    ['room'],
  ],
  [
    ['time,site,metric,v', '1773500700,a,t,1', '1773500700,a,p,2', '1773500700,b,t,1', '1773500700,b,p,2'],
    ['site', 'metric'],
  ],
  [['time,id,status,v', '1773500700,1,ok,1', '1773500760,2,ok,2'], []],
  [['time,device,v', '1773500700,a,1', '1773500760,,2'], []],
])('%j has the keys %j', async (rows, keys) => {
  expect((await guessAndRun(lines(...rows))).keys).toEqual(keys)
})

test('a unit in a column of its own converts the records that differ', async () => {
  const { column, said } = await guessAndRun(series('value,unit', ['20,°C', '212,°F', '21,°C']))
  expect(column('value')).toEqual([20, 100, 21])
  expect(said).toContain('converted to unit:DEG_C')
})

test('values of different quantities keep their units beside them', async () => {
  const { events, units, said } = await guessAndRun(series('value,unit', ['20,°C', '3,bar']))
  expect([events[1], units]).toMatchObject([{ value: 3, unit: 'bar' }, []])
  expect(said).toContain('differs from record to record')
})

test.each([
  ['sun (W m-2)', 'W-PER-M2'],
  ['wind (m s-1)', 'M-PER-SEC'],
  ['dust (ugm-3)', 'MicroGM-PER-M3'],
  ['air (oC)', 'DEG_C'],
])('%s is in %s', async (name, unit) => {
  expect((await guessAndRun(series(name, [1.5]))).units).toEqual([unit])
})

test.each(['air (°C x10)', 'heading (10s deg)', 'energy (1000 kWh)'])(
  '%s has a doubt, and no unit',
  async (name) => {
    const { units, said } = await guessAndRun(series(name, [15]))
    expect(units).toEqual([])
    expect(said).toContain('sc:scale')
  },
)

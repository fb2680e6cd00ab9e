// Made-up files in the shapes that loggers, meters and services export.
import { describe, expect, test } from 'vitest'
import { USUAL } from '../../src/guess/values/spellings.ts'
import { load } from '../../src/index.ts'
import { unitNamed } from '../../src/units/catalogue.ts'
import { folderWith } from '../support/folder.js'
import { finish, start } from '../support/run.js'
import { guessAndRun, lines, series } from './support.js'

const two = (n) => String(n).padStart(2, '0')
const rows = (count, row) => Array.from({ length: count }, (_, i) => row(i))
const at = (minute) => `2026-05-17T08:${two(minute)}:00Z`
const UTC = { timeZone: 'UTC' }

describe('markers', () => {
  test.each([
    ['most of a column', (i) => i > 1],
    ['rare', (i) => i === 7],
  ])('one that is %s is no value', async (_, isMarked) => {
    const { column, letters } = await guessAndRun(
      series(
        'v [m/s]',
        rows(30, (i) => (isMarked(i) ? '#-1' : i + 0.5)),
      ),
    )
    expect(column('v')).toEqual(rows(30, (i) => (isMarked(i) ? null : i + 0.5)))
    expect(letters).toEqual([])
  })

  test('a status in hexadecimal is text, and costs no row', async () => {
    const codes = rows(40, (i) => (i === 9 ? 'A8' : '10'))
    expect((await guessAndRun(series('S2', codes))).column('S2')).toEqual(codes)
  })

  test("a round draw at night, small beside the day's output, is a reading", async () => {
    const output = [-1200, -1200, 21000, 90000, 400000, 900000, 500000, 30000]
    expect((await guessAndRun(series('out', output))).column('out')).toEqual(output)
  })
})

describe('units', () => {
  test('each usual spelling is of a known unit', () => {
    const names = USUAL.split(',').map((entry) => entry.trim().split(' ')[0])
    expect(names.filter((name) => !unitNamed(name))).toEqual([])
  })

  test.each([
    ['I/mA', 'MilliA'],
    ['Active energy Wh (A)', 'W-HR'],
    ['kWh.total', 'KiloW-HR'],
    ['UsageKwh', 'KiloW-HR'],
    ['Wind (meters/Second)', 'M-PER-SEC'],
    ['Force (kN)', 'KiloN'],
    ['Wind (kn)', 'KN'],
    ['Acceleration (g)', 'G'],
    ['Weight (g)', 'GM'],
    ['Cond (mS)', 'MilliS'],
    ['Noise dB(A)', 'DeciB_A'],
    ['Gas [m3]', 'M3'],
    ['Sun [Wh/m2]', 'W-HR-PER-M2'],
    ['PAR (umol m-2 s-1)', 'MicroMOL-PER-M2-SEC'],
    ['Level (m above datum)', 'M'],
    ['Inlet (Â°C)', 'DEG_C'],
    ['水温(℃)', 'DEG_C'],
    ['Мощность (кВт)', 'KiloW'],
    ['Rain_mm_Tot', 'MilliM'],
    ['Charge (mWh)', undefined],
    ['Albedo (N/A)', undefined],
    ['From (HH:MI)', undefined],
    ['price_eur_mwh', undefined],
    ['Phase V', undefined],
  ])('%s is in %s', async (name, unit) => {
    expect((await guessAndRun(series(name, [1.5]))).units).toEqual(unit ? [unit] : [])
  })

  const body = rows(3, (i) => `${at(i)},1${i}.5,2${i}.5`)
  test.each([
    ['a row further down', ['time,a,b', ',Analog,Analog', ',[kW],[V]']],
    ['a row above', ['unit,kW,V', 'time,a,b']],
    ['a table of facts', ['Site,a Units,b Units,Height', 'North,kW,V,12', 'time,a,b']],
    ['a numbered legend', ['# 1. a. Output (kW)', '# 2. b. Supply (V)', 'time,a,b']],
    ['a legend of columns', ['# Col. 1 : Time', '# Col. 2 : a (kW)', '# Col. 3 : b (V)']],
    ['a line under each name', ['a', 'UNIT: kW', 'Offset: 0', 'b', 'UNIT: V', 'time,a,b']],
    ['a section for each channel', ['[Channel 1]', 'Unit=kW', '[Channel 2]', 'Unit=V', '[Data]']],
  ])('in %s', async (_, head) => {
    expect((await guessAndRun(lines(...head, ...body))).units).toEqual(['KiloW', 'V'])
  })

  test('in aligned columns, one of two words stays under its name', async () => {
    const head = ['                time    Temp    Cond', '                       deg C   mS/cm']
    const { units } = await guessAndRun(lines(...head, ...rows(3, (i) => `${at(i)}    21.${i}    40.${i}`)))
    expect(units).toEqual(['DEG_C', 'MilliS-PER-CentiM'])
  })

  test('a column of units is known by what it holds', async () => {
    const { turtle } = await guessAndRun(lines('time,Menge,ME', ...rows(3, (i) => `${at(i)},0.${i},kWh`)))
    expect(turtle).toMatch(/sc:unitFrom "ME".*unit:KiloW-HR/s)
  })

  test('one unit above several columns is a doubt, said once', async () => {
    const { units, doubts } = await guessAndRun(lines('Unit: MWh', 'time,a,b', ...body))
    expect(units).toEqual([])
    expect(doubts.map(({ message }) => message)).toEqual([expect.stringMatching(/^a: .*MegaW-HR.*"b"$/)])
  })

  test("a channel's unit elsewhere in the document", async () => {
    const logs = rows(3, (i) => `<log><time>${at(i)}</time><ch1>1.${i}</ch1><ch2>2.${i}</ch2></log>`)
    const heads = '<ch1_head><unit>m</unit></ch1_head><ch2_head><unit>°C</unit></ch2_head>'
    expect((await guessAndRun(`<file>${heads}<data>${logs.join('')}</data></file>`)).units).toEqual([
      'M',
      'DEG_C',
    ])
  })
})

describe('headers', () => {
  test('names over two aligned lines', async () => {
    const head = ['                        Hi     Low', '                time  Temp    Temp']
    const { events } = await guessAndRun(lines(...head, ...rows(3, (i) => `${at(i)}   5.${i}     3.${i}`)))
    expect(events[1]).toMatchObject({ Hi_Temp: 5.1, Low_Temp: 3.1 })
  })

  test.each([
    ['another separator', 'Date; Time; Flow; Level', ' '],
    ['too few names', 'Date,Time,Flow,Level', ',', ',0,0'],
  ])('with %s than the rows', async (_, header, mark, rest = '') => {
    const body = rows(4, (i) => ['2026-05-17', `08:0${i}:00`, `1.${i}`, `2.${i}`].join(mark) + rest)
    expect((await guessAndRun(lines(header, ...body))).events[1]).toMatchObject({ Flow: 1.1, Level: 2.1 })
  })

  test('above many rows that have no time yet', async () => {
    const early = rows(20, (i) => `${i}s after start,probe,,2${i}.5`)
    const { column } = await guessAndRun(
      lines('time,sensor,oxygen,heat', ...early, ...rows(60, (i) => `${at(i)},probe,9.5,`)),
    )
    expect(column('oxygen')).toEqual(rows(60, () => 9.5))
  })

  test('a version or a date in the title is no record', async () => {
    const title = ['Version,11.5.0,,', ...rows(40, (i) => `Setting ${i},on,,`)]
    const body = rows(9, (i) => `${i},17/05/2026 08:0${i}:00,1.${i},2`)
    const { column, letters } = await guessAndRun(lines(...title, 'Scan,Time,Flow,Mode', ...body))
    expect([column('Flow')[1], letters]).toEqual([1.1, []])
  })

  test('a sentence is no header', async () => {
    const { said } = await guessAndRun(
      lines('# Col. 9 : Level', ...rows(3, (i) => `${at(i)} 1.${i} 2.${i} 3.${i}`)),
    )
    expect(said).toContain('there is no header')
  })

  test.each([
    ['shift_jis', '93fa8e9e2c908589b70a', '水温'],
    ['windows-1251', 'c2f0e5ecff2cd3f0eee2e5edfc0a', 'Уровень'],
  ])('in %s', async (encoding, header, name) => {
    const { column, said } = await guessAndRun(
      Buffer.concat([Buffer.from(header, 'hex'), Buffer.from(`${at(0)},1.5\n`)]),
    )
    expect(column(name)).toEqual([1.5])
    expect(said).toContain(encoding)
  })
})

describe('zones', () => {
  const seasons = ['15.01.2026 12:00;1', '15.07.2026 12:00;2']
  test.each([
    [['Time (CET/CEST);v']],
    [['Time Zone: W. Europe Standard Time', 'Time;v']],
    [['Zeitzone: (UTC+01:00) Amsterdam, Berlin', 'Time;v']],
  ])('%j follows summer time', async (head) => {
    expect((await guessAndRun(lines(...head, ...seasons))).times).toEqual([
      '2026-01-15T11:00',
      '2026-07-15T10:00',
    ])
  })

  test.each([
    ['2026-07-15 12:00:00 +0200 CEST', undefined, '2026-07-15T10:00'],
    ['2026-07-15 12:00:00 EST', undefined, '2026-07-15T17:00'],
    ['2026-07-15 12:00:00 EST', 'Australia/Sydney', '2026-07-15T02:00'],
    ['2026-01-15 12:00:00 CST', 'America/Chicago', '2026-01-15T18:00'],
  ])('%s with the zone %s is %s', async (time, timeZone, expected) => {
    expect((await guessAndRun(lines('time,v', `${time},1`), { timeZone })).times).toEqual([expected])
  })
})

describe('times', () => {
  const v = ['1.5', '2.5', '3.5']
  const HALVES = ['2026-05-17T08:00', '2026-05-17T08:00:00.500Z', '2026-05-17T08:00:01']
  test.each([
    ['a step', ['Start: 2026-05-17 08:00:00', 'Interval: 500 ms', 'a,b', ...v.map((each) => `${each},0`)]],
    ['a rate', ['Start: 2026-05-17 08:00:00', 'Sample rate: 2 Hz', 'a,b', ...v.map((each) => `${each},0`)]],
    [
      'a step, in three lines',
      ['Date\t2026/05/17', 'Time\t08:00:00', 'Delta\t0.5', 'a\tb\tc', ...v.map((each) => `${each}\t0\t0`)],
    ],
    [
      'seconds since',
      ['Started 2026-05-17 08:00:00', 'Time (s),a', ...v.map((each, i) => `${i / 2},${each}`)],
    ],
    [
      'milliseconds beside it',
      [
        'time,ms,a',
        '2026-05-17 08:00:00,0,1.5',
        '2026-05-17 08:00:00,500,2.5',
        '2026-05-17 08:00:01,0,3.5',
        '2026-05-17 08:00:01,500,4.5',
      ],
    ],
    [
      'a column that counts from 0, under more facts than records',
      [
        'Channels\t2\t2',
        'Samples\t3\t3',
        'Date\t2026/05/17\t2026/05/17',
        'Time\t08:00:00\t08:00:00',
        'Gain\t1\t1',
        'Offset\t0\t0',
        'Elapsed\ta\tb',
        ...v.map((each, i) => `${i / 2}\t${each}\t0`),
      ],
    ],
  ])('a start and %s', async (_, file) => {
    const { times, column } = await guessAndRun(lines(...file), UTC)
    expect(times.slice(0, 3).map((time) => time.replace('.000Z', ''))).toEqual(HALVES)
    expect(column('a').slice(0, 3)).toEqual([1.5, 2.5, 3.5])
  })

  test("a series' start and resolution", async () => {
    const points = rows(3, (i) => ({ position: i + 1, quantity: i }))
    const reply = { created: at(59), period: { start: at(0), resolution: 'PT15M', points } }
    expect((await guessAndRun(JSON.stringify(reply))).times).toEqual(
      ['00', '15', '30'].map((minute) => `2026-05-17T08:${minute}`),
    )
  })

  test("a day's numbered periods", async () => {
    const { times } = await guessAndRun(
      lines('date,period,v', ...rows(48, (i) => `2026-05-17,${i + 1},0.5`)),
      UTC,
    )
    expect([times[1], times[47]]).toEqual(['2026-05-17T00:30', '2026-05-17T23:30'])
  })

  const clocks = ['time,v', '08:00:00,1.5', '08:01:00,2.5']
  test.each([
    ['the title', { 'log.csv': lines('Day: 17.05.2026', ...clocks) }],
    ["the file's name", { 'log_20260517.csv': lines(...clocks) }],
  ])('a date in %s', async (_, files) => {
    const { times, keys, said } = await guessAndRun(files, UTC, Object.keys(files)[0])
    expect([times, keys]).toEqual([['2026-05-17T08:00', '2026-05-17T08:01'], []])
    expect(said).toContain('does not move on at midnight')
  })

  test('a date in only some rows holds for those below, and the title does not stand in', async () => {
    const { said, times } = await guessAndRun(
      lines('Read on 20.06.2026', 'date,time,v', '17.05.2026,08:00,1', ...rows(5, (i) => `,09:0${i},2`)),
    )
    expect(said).toContain('an empty cell is taken to repeat')
    expect(times.slice(0, 3)).toEqual(['2026-05-17T08:00', '2026-05-17T09:00', '2026-05-17T09:01'])
  })

  test.each([
    ["a spreadsheet's days", ['time,v', '46159.25,1', '46159.5,2']],
    ['a column for each time', ['day,06:00,12:00,18:00', '2026-05-17,1,2,3']],
    [
      'parts with a decimal point',
      ['Year,Month,Day,Time,v', '2026.0,5.0,17.0,06:00,1', '2026.0,5.0,17.0,12:00,2'],
    ],
    ['hours under a date', ['Report for 2026-05-17', 'Hour,a,b', '6,1,1', '12,2,2']],
    ['no year', ['Log of 2026', 'time,v', 'May 17 06:00,1', 'May 17 12:00,2']],
    [
      'an interval',
      ['period,v', '2026-05-17 06:00 to 2026-05-17 12:00,1', '2026-05-17 12:00 to 2026-05-17 18:00,2'],
    ],
    ['a padded clock of any name', ['date,slot,von,v', '20260517,1,0600,1', '20260517,2,1200,2']],
    [
      'large readings beside it',
      ['when,EC raw', '17/05/2026 06:00,8.864242E+08', '17/05/2026 12:00,1.369833E+09'],
    ],
    ["a device's uptime beside it", ['uptime,ts,v', '1700000001,1778997600,1', '1700021601,1779019200,2']],
  ])('%s', async (_, file) => {
    expect((await guessAndRun(lines(...file), UTC)).times.slice(0, 2)).toEqual([
      '2026-05-17T06:00',
      '2026-05-17T12:00',
    ])
  })

  test('a compact date and a number are two columns', async () => {
    const { times, column } = await guessAndRun(lines('20260517,12', '20260518,14811'), UTC)
    expect([times[1], column('column_2')]).toEqual(['2026-05-18T00:00', [12, 14811]])
  })

  test('the time that comes by the clock wins over that of storing', async () => {
    const body = rows(12, (i) => `2026-05-17T09:${two(Math.floor((i * i) / 3))}:${two(i)}Z,${at(5 * i)},1`)
    expect((await guessAndRun(lines('Timestamp,SlotUTC,v', ...body))).times[1]).toBe('2026-05-17T08:05')
  })

  test.each([
    [
      'times that run through midnight',
      ['time,v', ...rows(8, (i) => `04/0${i < 4 ? 5 : 6}/2026 ${two((20 + i) % 24)}:00,1`)],
    ],
    [
      'a plain date in the title',
      ['Test of 5 April 2026', 'time,v', '04/05/2026 20:00,1', '04/05/2026 21:00,1'],
    ],
  ])('%s settle day and month', async (_, file) => {
    const { times, said } = await guessAndRun(lines(...file), UTC)
    expect([times[0], said]).toEqual(['2026-04-05T20:00', ''])
  })

  test('the end of an interval, or the same time in another zone, is no doubt', async () => {
    const body = rows(4, (i) => `${at(i)},2026-05-17 10:0${i}:00,${at(i + 1)},1`)
    expect((await guessAndRun(lines('time,local time,Do,v', ...body))).said).toBe('')
  })
})

describe('keys', () => {
  test('a second instrument', async () => {
    const body = [
      [1, 1],
      [2, 1],
      [3, 1],
      [3, 2],
    ].flatMap(([site, n]) => rows(8, (i) => `${at(i)},${site},${n},${i}.5`))
    expect((await guessAndRun(lines('time,Site ID,POC,v', ...body))).keys).toEqual(['Site_ID', 'POC'])
  })

  test('the names in a snapshot', async () => {
    expect(
      (await guessAndRun(lines('time,Bus,v', ...rows(9, (i) => `${at(0)},B${i}x,${i}.5`)))).keys,
    ).toEqual(['Bus'])
  })

  test('what says which quantity a value is', async () => {
    const body = rows(8, (i) => `${at(i)},${i % 2 ? 'Noise,7.5,mV' : 'Depth,2.5,m'}`)
    const { keys, said } = await guessAndRun(lines('time,Description,Data,Units', ...body))
    expect(keys).toEqual(['Description'])
    expect(said).toContain('its unit differs')
  })

  test("a total under the first row's time is not passed over in silence", async () => {
    const { said } = await guessAndRun(lines('time,v', ...rows(50, (i) => `${at(i)},1.5`), `${at(0)},75`))
    expect(said).toContain('two records share their time')
  })

  test('every series is read, under its name', async () => {
    const points = (v) => rows(2, (i) => ({ time: at(i), v }))
    const { events } = await guessAndRun(JSON.stringify({ north: points(1), south: points(2) }))
    expect(events.map(({ key, v }) => `${key} ${v}`)).toEqual(['north 1', 'north 1', 'south 2', 'south 2'])
  })
})

test('a model guessed from semicolons and decimal commas reads the same log with commas and points', async () => {
  const { turtle } = await guessAndRun(lines('time;v', `${at(0)};0,5`, `${at(1)};1,234`))
  const folder = folderWith({
    'model.ttl': turtle.replace(/sc:path ".*"/, 'sc:path "in"'),
    in: series('v', [0.5, 1.234]),
  })
  const { events } = await finish(start(await load(folder.at('model.ttl'))))
  expect(events.map(({ v }) => v)).toEqual([0.5, 1.234])
})

test.each([
  ['nanoseconds', '000000000'],
  ['seconds', ''],
])("InfluxDB's line protocol in %s", async (_, zeros) => {
  const file = rows(
    4,
    (i) => `pump,line=${i % 2} flow_lpm=${i}.5,starts=${i}i ${1779004800 + 60 * (i >> 1)}${zeros}`,
  )
  const { events, keys, units, said } = await guessAndRun(lines(...file))
  expect(events[3]).toEqual({
    timestamp: Date.parse(at(1)),
    line: '1',
    measurement: 'pump',
    flow_lpm: 3.5,
    starts: 3,
  })
  expect([keys, units.at(-1), said]).toEqual([['line'], 'L-PER-MIN', ''])
})

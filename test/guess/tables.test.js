import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { dateTime, workbook } from '../formats/support/workbook.js'
import { guessAndRun, lines, series } from './support.js'

const [A, B] = ['2026-03-14 10:00', '2026-03-14 11:00']
const TIMES = ['2026-03-14T10:00', '2026-03-14T11:00']

test.each([
  ['commas', ['time,v', `${A},1.5`, `${B},2`]],
  ['blanks after commas', ['time, v, w', `${A}, 1.5, 3`, `${B}, 2, 4`]],
  ['semicolons and decimal commas', ['time;v;w', `${A};1,5;3,25`, `${B};2;4,5`]],
  ['tabs', ['time\tv', `${A}\t1.5`, `${B}\t2`]],
  ['bars', ['time|v', `${A}|1.5`, `${B}|2`]],
  ['aligned columns', ['date       time     v', `${A}  1.5`, `${B}    2`]],
  ['blanks, and one name for date and time', ['stamp v', `${A} 1.5`, `${B} 2`]],
  ['an announced delimiter', ['sep=:', 'time:v', `"${A}":1.5`, `"${B}":2`]],
  ['a title', ['Boiler house 2', 'Exported 2026-03-15', '', 'time,v', `${A},1.5`, `${B},2`]],
  [
    'a title as wide as the table',
    ['Site,7,', 'Start,2026-03-14,', ',,', 'time,v,w', `${A},1.5,1`, `${B},2,1`],
  ],
  ['a title that starts with a time', ['2026-03-15 08:00,export', 'time,v', `${A},1.5`, `${B},2`]],
  [
    'a table of facts above',
    ['Source,Latitude,Height', 'model,39.7,1820', 'time,v,w', `${A},1.5,1`, `${B},2,1`],
  ],
  [
    'facts above, and notes beside the first rows',
    ['Name;Number;Net', 'Lund;53;1', '', 'time;v;flag;;Notes:', `${A};1.5;G`, `${B};2;G`],
  ],
  ['comments', ['# made by a logger', '# time, in UTC', 'time,v', `${A},1.5`, '# restart', `${B},2`]],
  ['a header in a comment', ['% logger 7', '% time,v', `${A},1.5`, `${B},2`]],
  ['a column called #', ['#,time,v', `1,${A},1.5`, `2,${B},2`]],
  ['values that start with #', ['pump,time,v', `#1,${A},1.5`, `#2,${B},2`]],
  [
    'units and statistics',
    ['LOG,mast,X1,4711', 'time,no,v,w', 'TS,RN,Deg C,m/s', ',,Avg,Max', `${A},0,1.5,3`, `${B},1,2,4`],
  ],
  [
    'annotations above an empty first column',
    [
      '#group,false,false,true',
      '#datatype,dateTime,double,string',
      ',_time,v,_field',
      `,${A},1.5,t`,
      `,${B},2,t`,
    ],
  ],
  ['an unnamed column of times', [',v', `${A},1.5`, `${B},2`]],
  ['row names', ['"time","v"', `"1","${A}",1.5`, `"2","${B}",2`]],
  ['a repeated header', ['time,v', `${A},1.5`, 'time,v', `${B},2`]],
  ['empty rows', ['time,v', ',', `${A},1.5`, '', `${B},2`, ',']],
  ['a delimiter at the end of each record', ['time,v', `${A},1.5,`, `${B},2,`]],
  ['a footer', ['time,v', `${A},1.5`, `${B},2`, '', 'Total,3.5', 'End of report']],
  ['mostly text', ['time,place,note,v', `${A},North yard,all is well,1.5`, `${B},South gate,"wet, cold",2`]],
])('a table with %s', async (_, rows) => {
  const { times, column, letters } = await guessAndRun(lines(...rows))
  expect([times, column('v'), letters]).toEqual([TIMES, [1.5, 2], []])
})

test.each([
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['Windows-1252 and CR', (text) => Buffer.from(text.replaceAll('\n', '\r'), 'latin1')],
])('text in %s', async (_, encode) => {
  const { column, units } = await guessAndRun(encode(series('Wärme (°C)', [1.5, 2])))
  expect([column('Wärme'), units]).toEqual([[1.5, 2], ['DEG_C']])
})

test('with no header, columns are numbered and the user is told', async () => {
  const { times, column, said } = await guessAndRun(lines('Logger 7', `${A},1.5`, `${B},2`))
  expect([times, column('column_2')]).toEqual([TIMES, [1.5, 2]])
  expect(said).toMatch(/no header.*\n.*"Logger 7"/)
})

test('names that take two lines are joined', async () => {
  const rows = [
    '\t\tTemp\tHi\tLow\tOut',
    'Date\tTime\tOut\tTemp\tTemp\tHum',
    '3/14/26\t10:00 a\t1.5\t2\t1\t80',
    '3/14/26\t1:00 p\t2.5\t3\t2\t81',
  ]
  const { events, times } = await guessAndRun(lines(...rows))
  expect(times).toEqual(['2026-03-14T10:00', '2026-03-14T13:00'])
  expect(events[0]).toMatchObject({ Temp_Out: 1.5, Hi_Temp: 2, Low_Temp: 1, Out_Hum: 80 })
})

test('a name that comes twice gives two properties', async () => {
  const { events } = await guessAndRun(lines('time,v,flag,w,flag', `${A},1,a,2,b`))
  expect(Object.values(events[0]).slice(1)).toEqual([1, 'a', 2, 'b'])
})

test('a remark after some rows costs none of them', async () => {
  const rows = [
    'yyyy  mm  tmax  rain',
    '          degC    mm',
    '2026   1   7.5  80.1',
    '2026   2   8.5*  ---',
    '2026   3  11.0  40.2',
    '2026   4  14.0  31.0  Provisional',
  ]
  const { times, column, units } = await guessAndRun(lines(...rows))
  expect(units).toEqual(['DEG_C', 'MilliM'])
  expect(times.at(-1)).toBe('2026-04-01T00:00')
  expect([column('tmax'), column('rain')]).toEqual([
    [7.5, 8.5, 11, 14],
    [80.1, null, 40.2, 31],
  ])
})

test('a broken row is rejected rather than skipped, and the user is told', async () => {
  const { letters, said } = await guessAndRun(lines('time,v', `${A},1`, `${B},2`, '2026-03-1'))
  expect(letters).toHaveLength(1)
  expect(said).toMatch(/1 of the sample's 3 records will be rejected.*line 4/)
})

test('bare values', async () => {
  const { column, turtle, said } = await guessAndRun(lines('21,5', '22'))
  expect(column('value')).toEqual([21.5, 22])
  expect(turtle).toContain('a sc:Text')
  expect(said).toContain('stamped as they arrive')
})

test('a glob of packed files, with a name from the path as the key', async () => {
  const files = { 'a/1.csv.gz': gzipSync(series('v', [1])), 'b/1.csv.gz': gzipSync(series('v', [2.5])) }
  const { column, keys } = await guessAndRun(files, {}, '{site}/*.csv.gz')
  expect([keys, column('site'), column('v')]).toEqual([['site'], ['a', 'b'], [1, 2.5]])
})

test('of a workbook, the sheet with the most readings is read', async () => {
  const sheet = (...values) => [['time', 'v'], ...values.map((value, i) => [dateTime(46095 + i / 2), value])]
  const book = workbook({ About: [['Logger', 7]], Short: sheet(9), Long: sheet(1.5, 2) })
  const { times, column, said } = await guessAndRun(book)
  expect([times, column('v')]).toEqual([
    ['2026-03-14T00:00', '2026-03-14T12:00'],
    [1.5, 2],
  ])
  expect(said).toContain('and not "Short"')
  expect((await guessAndRun(book, { sheet: 'Short' })).column('v')).toEqual([9])
})

test.each([
  ['', /empty/],
  ['no\nnumbers\nhere, at all\n', /no row with a number/],
  ['<!DOCTYPE html><html></html>', /web page/],
  ['{"a": nope}', /not valid JSON/],
  ['[]', /no records/],
  [Buffer.from([1, 2, 3, 4, 5, 6, 7]), /not text/],
  ['PK\x03\x04 and no more', /no workbook/],
])('%j is refused with its cause', (content, message) =>
  expect(guessAndRun(content)).rejects.toThrow(message),
)

test.each([
  [3, 'line 1, with "time,heat". It is not read'],
  [40, 'line 42, with "time,damp". Its rows would be read under the wrong names'],
])('a second table after %i rows is a doubt', async (length, doubt) => {
  const values = Array.from({ length }, (_, i) => i)
  expect((await guessAndRun(series('heat', values) + series('damp', values))).said).toContain(doubt)
})

test('a total under rows without a time is no reading', async () => {
  const { column, said } = await guessAndRun(lines('step,a,b', '1,2,3', '2,4,5', '3,1,1', 'Total,7,9'))
  expect(column('a')).toEqual([2, 4, 1])
  expect(said).toContain('a footer of 1 line')
})

test('tenths of an unknown unit are a doubt', async () => {
  expect((await guessAndRun(`# T = warmte (in 0.1 graad)\n${series('T', [164])}`)).said).toContain(
    'sc:scale 0.1',
  )
})

test('files that the sample leaves out are a doubt', async () => {
  const files = Object.fromEntries(Array.from({ length: 201 }, (_, i) => [`${i}.csv`, series('v', [i])]))
  expect((await guessAndRun(files, {}, '*.csv')).said).toContain('only the first 200 files')
})

import { expect, test } from 'vitest'
import { model, property, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'
import { decode, FIELDS, field, openDecoder, outcomes } from './support/decode.js'

const like = (pattern) => expect.stringMatching(pattern)
const CLEAN = 't,id,v\n1,Süd€,21.5\n2,Süd€,-3\n'

test.each([
  ['CR alone', CLEAN.replaceAll('\n', '\r')],
  ['UTF-16 with no mark', Buffer.from(CLEAN, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
  ['Windows-1252', Buffer.from(CLEAN.replaceAll('€', '\x80'), 'latin1')],
  ['a stated encoding', Buffer.from(CLEAN.replaceAll('€', '\xa4'), 'latin1'), { encoding: 'iso-8859-15' }],
  ['a sep= line and decimal commas', 'sep=|\nt|id|v\n1|Süd€|21,5\n2|Süd€|-3\n'],
  ['aligned columns', '  t  id      v\n  1  Süd€ 21.5 \n  2\tSüd€   -3\n'],
  ['a title with a stray quote', `"Boiler house\n\n${CLEAN}`],
  ['a row of units', CLEAN.replace('\n', '\nms,,°C\n,,Avg\n')],
  ['comments', `# made by "us\n#${CLEAN}# the "end\n`],
  ['a footer', `${CLEAN}\nRows,2\nEnd\n\n`, { skipFooter: 2 }],
  ['two files joined', 'Log\nt,id,v\nms,,K\n1,Süd€,21.5\n\ufeffLog\nV,ID,T\nK,,ms\n-3,Süd€,2\n\x1a'],
  ['row names', 't,id,v\n"7",1,Süd€,21.5\n"8",2,Süd€,-3\n'],
  ['empty surplus fields', 't,id,v,,\n1,Süd€,21.5\n2,Süd€,-3,,,,\n'],
  ['no header, and a comment', '# log\n1;Süd€;21,5\n2;Süd€;-3\n', { header: false }],
  ["a spreadsheet's text formulas", CLEAN.replaceAll('Süd€', '="Süd€"')],
])('reads like a clean file: %s', async (_, input, options) => {
  expect((await decode('Csv', [input], options)).map(({ cells }) => cells)).toEqual([
    [1, 'Süd€', 21.5],
    [2, 'Süd€', -3],
  ])
})

const column = (delimiter, ...cells) =>
  ['t,id,v', ...cells.map((cell) => `1,a,@${cell}`)]
    .map((line) => line.replace(/^(\w+),(\w+),@?/, `$1${delimiter}$2${delimiter}`))
    .join('\n')
const AMBIGUOUS = like(/is ambiguous: it could be 1.234 or 1234. Set sc:decimalChar/)

test.each([
  [column(';', '1.234', '2,5'), { isAtRest: true }, [1234, 2.5]],
  [column(';', '1.234', '2.5'), { isAtRest: true }, [1.234, 2.5]],
  [column(';', '1.234', '2,5', '1.234'), {}, [AMBIGUOUS, 2.5, 1234]],
  [column(';', '1,234'), { isAtRest: true }, [AMBIGUOUS]],
  [column(';', '1,5', '2.5', '1,234'), {}, [1.5, 2.5, AMBIGUOUS]],
  [column(',', '1.234', '"1,234"', '0.5', '"1,234"'), {}, [1.234, AMBIGUOUS, 0.5, 1234]],
  [
    column(';', '1.234,5', '1 234,5', "1'234", '−2,5', '1,2,3'),
    {},
    [1234.5, 1234.5, 1234, -2.5, like(/not a number/)],
  ],
  [column(';', '1,234', '21.5'), { decimalChar: ',' }, [1.234, like(/with the decimal mark ","/)]],
  [column(';', '1.234'), { groupChar: '.' }, [1234]],
])('numbers in %j with %j', async (input, options, expected) => {
  expect(await outcomes('Csv', input, options)).toEqual(expected)
})

test('between tabs, a lone 1.234 is a decimal, with a warning', async () => {
  const { events, messages } = await runModel(model(), 't\tid\tv\n1\ta\t1.234\n2\ta\t2.345\n')
  expect(events.map(({ v }) => v)).toEqual([1.234, 2.345])
  expect(messages).toEqual([like(/read as decimals.*sc:decimalChar/)])
})

test('a surplus field in the first row is not taken for a row name', async () => {
  const fields = [FIELDS[0], FIELDS[2]]
  expect(await outcomes('Csv', 't,v\n1,21,5\n2,22\n', { fields })).toEqual([
    like(/^2: the row has 3 fields/),
    22,
  ])
})

test.each([
  ['is never closed', '1,"a,1\n2,a,2\n3,a,3\n', {}],
  ['is closed by a later field', '1,"a,1\n2,"a",2\n3,a,3\n', {}],
  ['is open past the limit', '1,"a,1\n2,a,2\n3,a,3\n', { maxRecordLines: 2 }],
])('a quote that %s costs only its line', async (_, rows, options) => {
  expect(await outcomes('Csv', `t,id,v\n${rows}`, options)).toEqual([like(/^2: a quote is not closed/), 2, 3])
})

test('an endless line is refused at the limit, and the next one is read', async () => {
  const { write } = await openDecoder('Csv', { maxRecordSize: 100 })
  expect(write(`t,id,v\n${'x'.repeat(101)}`)).toMatchObject([{ line: 2, reason: like(/sc:maxRecordSize/) }])
  expect(write(`${'x'.repeat(1000)}\n1,a,1\n`)).toMatchObject([{ line: 3, cells: [1, 'a', 1] }])
})

test('a row with too many columns names the limit', async () => {
  expect(await outcomes('Csv', 't,id,v\n1,a,1,,,\n', { maxColumns: 4 })).toEqual([like(/sc:maxColumns/)])
})

test.each([
  ['Csv', 't;id;v\r1;a;2,5\r'],
  ['Csv', '1 a 2.5\n', { header: false }],
  ['Csv', Buffer.from('t,id,v\n1,a,2.5\n', 'utf16le')],
  ['Json', '[{"t":1,"id":"a","v":2.5}'],
  ['Xml', '<log><r><t>1</t><id>a</id><v>2.5</v></r>', { records: ['log', 'r'] }],
])('a live %s record comes out as soon as it is whole: %j', async (type, input, options) => {
  expect((await openDecoder(type, options)).write(input)).toMatchObject([{ cells: [1, 'a', 2.5] }])
})

test('a name that two columns have must be chosen by position', async () => {
  expect(await outcomes('Csv', 't,id,v,v\n1,a,1,2\n')).toEqual([like(/columns 2 .* and 3 .*sc:column/)])
  const fields = [FIELDS[0], field('v', 'double', { column: 3 })]
  expect(await outcomes('Csv', 't,id,v,v\n1,a,1,2\n', { fields })).toEqual([2])
})

test('a bare payload may have a decimal comma, a unit or a closing zero', async () => {
  const fields = [field('value', 'double', { pattern: '^([^ ]+)( °C)?$' })]
  expect(await outcomes('Text', '21,5 °C\r\n\r\n7\0', { fields })).toEqual([21.5, 7])
})

test.each([
  ['a sc:Csv ; sc:encoding "utf-9"', '', /not a known encoding/],
  ['a sc:Csv ; sc:header false', 'sc:namePattern "v*"', /no effect in a table without a header/],
  ['a sc:Csv', 'sc:outer true', /sc:outer has no effect/],
  ['a sc:Csv', 'sc:pattern "a+"', /needs a group/],
  ['a sc:Csv', 'sc:timeZone "Europe/Berlim"', /"Europe\/Berlin"/],
  ['a sc:Csv', 'sc:timeZone "+02:00" ; sc:unit unit:SEC', /sc:localEpoch/],
  ['a sc:Csv', 'sc:unitFrom "u"', /set the sc:unit to publish it in/],
  ['a sc:Json ; sc:keyName "k"', '', /names no raw property/],
])('check refuses [ %s ] with %j', async (format, terms, message) => {
  const turtle = model({ format, raw: RAW_TIME + property('v', terms), schema: TIME + property('v') })
  expect(await findingsOf(turtle)).toEqual([like(message)])
})

test('with no header and one property, a comma is not guessed to be a decimal mark', async () => {
  const options = { header: false, fields: [field('v', 'double')] }
  expect(await outcomes('Csv', '21,55\n', options)).toEqual([like(/one number or two/)])
  expect(await outcomes('Csv', '21,55\n', { ...options, decimalChar: ',' })).toEqual([21.55])
  expect(await outcomes('Csv', '21.5,55\n', options)).toEqual([21.5])
})

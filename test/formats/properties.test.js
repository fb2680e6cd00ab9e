import fc from 'fast-check'
import Papa from 'papaparse'
import { expect, test } from 'vitest'
import { createCellReader } from '../../src/formats/cells/cell-reader.ts'
import { Notation } from '../../src/formats/cells/notation.ts'
import { csvRows } from '../../src/formats/csv/sample.ts'
import { createJsonEncoder } from '../../src/formats/json/encoder.ts'
import { decode, FIELDS, field } from './support/decode.js'
import { dateTime, workbook } from './support/workbook.js'

const textOf = (units, maxLength = 30) =>
  fc.string({ unit: fc.constantFrom(...units), maxLength, size: 'max' })

const ENDS = ['\n', '\n', '\r\n', '\r', ' ', 'ü€', '\ufeff']
const CSV = [
  ...ENDS,
  't,id,v\n',
  't;id;v\r\n',
  '1,a,2.5\n',
  '2;b;1,5\r\n',
  '3;b;1.234\n',
  '4,"a\r\nb",1\n',
  '"',
  ',',
  '#',
  '7',
]
const JSON_UNITS = [
  ...ENDS,
  '{"t":1,"id":"ü","v":2}',
  '{"t":1,"v":12345678901234567890}\n',
  '{"t":',
  '{"r":[',
  '],"id":"x"}',
  ...'{}[],:"\\7',
]
const XML = [
  ...ENDS,
  '<log>',
  '</log>',
  '<r><t>1</t><id>ü</id><v>2</v></r>',
  '<r>',
  '</r>',
  '<id>x</id>',
  '<![CDATA[',
  ']]>',
  '<!--',
  '-->',
  '&amp;',
  ...'<>&',
]
const SMALL = { maxRecordSize: 24, maxRecordLines: 3, maxDepth: 3, maxHeldSize: 60, maxColumns: 4 }
const OUTER = [FIELDS[0], field('id', 'string', { outer: true }), FIELDS[2]]

const CASES = [
  ['Csv', {}, 't,id,v\n', CSV],
  ['Csv', { isAtRest: true }, 't;id;v\r', CSV],
  ['Csv', { skipRows: 1, skipAfterHeader: 1, skipFooter: 2, commentPrefix: '#' }, '', CSV],
  ['Csv', { header: false }, '', CSV],
  ['Text', { fields: [field('value', 'double')] }, '', [...ENDS, '1', '2.5', ',', '00000000000']],
  ['Json', {}, '', JSON_UNITS],
  ['Json', {}, '[\n', JSON_UNITS],
  ['Json', { records: ['r'], fields: OUTER }, '{"r":[', JSON_UNITS],
  ['Json', { keyName: 'id' }, '{"k":', JSON_UNITS],
  ['Json', { columnar: true }, '{"t":[1,2],"v":[3,4]}', JSON_UNITS],
  ['SenML', { fields: [field('v', 'double')] }, '[{"bv":1,"v":1},', JSON_UNITS],
  ['Xml', { records: ['log', 'r'], fields: OUTER }, '<log>', XML],
  ['Xml', {}, '', XML],
]

const cut = (bytes, sizes) => {
  const pieces = []
  for (let at = 0; at < bytes.length; at += pieces.at(-1).length)
    pieces.push(bytes.subarray(at, at + sizes[pieces.length % sizes.length]))
  return pieces
}
const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 })

test.each(CASES)('%s %j gives the same rows wherever its bytes are cut', (type, options, head, units) => {
  const encoding = fc.constantFrom('utf8', 'utf8', 'latin1', 'utf16le')
  const limits = fc.constantFrom({}, SMALL)
  return fc.assert(
    fc.asyncProperty(textOf(units), encoding, limits, sizes, async (text, encoding, limits, sizes) => {
      const bytes = Buffer.from(head + text, encoding)
      const whole = await decode(type, [bytes], { ...options, ...limits })
      expect(await decode(type, cut(bytes, sizes), { ...options, ...limits })).toEqual(whole)
      expect(await decode(type, cut(bytes, [1]), { ...options, ...limits })).toEqual(whole)
    }),
    { numRuns: 150 },
  )
})

test.each(CASES)('no bytes crash %s %j', (type, options, head) =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom('', head),
      fc.uint8Array({ maxLength: 300, size: 'max' }),
      async (start, bytes) => {
        for (const { line } of await decode(type, [start, bytes], options)) expect(line).toBeGreaterThan(0)
      },
    ),
  ),
)

test('a workbook, damaged anywhere, gives the same rows wherever it is cut, and never a crash', () => {
  const sound = workbook({
    Data: [
      ['t', 'id', 'v'],
      [1, 'a', 2],
      [2, 'b', dateTime(4)],
    ],
  })
  return fc.assert(
    fc.asyncProperty(fc.nat(sound.length - 1), fc.nat(255), sizes, async (at, byte, sizes) => {
      const bytes = Buffer.from(sound).fill(byte, at, at + 1)
      expect(await decode('Xlsx', cut(bytes, sizes))).toEqual(await decode('Xlsx', [bytes]))
    }),
    { numRuns: 200 },
  )
})

test('the tokenizer splits a table as papaparse does', () => {
  const table = fc.array(fc.array(textOf([...'ab1ü,;|" \n', '\r\n'], 5), { minLength: 2, maxLength: 4 }), {
    minLength: 1,
  })
  const dialect = fc.record({
    delimiter: fc.constantFrom(...',;\t|'),
    newline: fc.constantFrom('\n', '\r\n', '\r'),
    quotes: fc.boolean(),
  })
  fc.assert(
    fc.property(table, dialect, (rows, dialect) => {
      const text = Papa.unparse(rows, dialect)
      expect(csvRows(Buffer.from(text), dialect).map(({ cells }) => cells)).toEqual(
        Papa.parse(text, dialect).data,
      )
    }),
    { numRuns: 1000 },
  )
})

test('a cell reads the same from bytes as from text', () => {
  const fields = [
    ...['double', 'int', 'long', 'string', 'any', 'boolean', 'dateTime'].map((type) => field('v', type)),
    ...['SEC', 'MilliSEC'].map((unit) => field('v', 'dateTime', { unit })),
    field('v', 'double', { missingValue: [-9, 'e'] }),
  ]
  const readers = fields.map((each) => createCellReader(each, {}))
  const cell = fc.oneof(
    textOf([...'0199.,-+e'], 6),
    textOf([...'01234567899999.'], 20),
    fc.double().map(String),
  )
  fc.assert(
    fc.property(cell, fc.constantFrom('.', ',', undefined), (text, decimalChar) => {
      fc.pre(text !== '')
      const notation = () => new Notation({ decimalChar }, 'decimal')
      for (const { read, readBytes } of readers)
        expect(readBytes(Buffer.from(text), 0, text.length, notation())).toEqual(read(text, notation()))
    }),
    { numRuns: 2000 },
  )
})

test('JSON values come out as JSON.parse reads them, however they are laid out', () => {
  const records = fc.array(
    fc.record({
      id: fc.string({ unit: 'binary' }),
      other: fc.jsonValue({ maxDepth: 3 }),
      v: fc.double({ noNaN: true, noDefaultInfinity: true }),
    }),
  )
  return fc.assert(
    fc.asyncProperty(
      records,
      fc.constantFrom(0, 2),
      fc.constantFrom('', '\n', 'array'),
      async (list, indent, between) => {
        const write = (value) => JSON.stringify(value, null, indent)
        const text = between === 'array' ? write(list) : list.map(write).join(between)
        const rows = await decode('Json', text, { fields: FIELDS.slice(1) })
        expect(rows.map(({ cells }) => cells)).toEqual(list.map(({ id, v }) => [id, v + 0]))
      },
    ),
  )
})

test('the encoder writes what JSON.stringify writes', () => {
  const leaf = (column, type, depth = 0) => ({ kind: 'leaf', column, depth, type })
  const number = fc.option(fc.double({ noNaN: true, noDefaultInfinity: true }))
  const row = fc.tuple(number, fc.option(fc.string({ unit: 'binary' })), fc.array(number))
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary' }),
      fc.array(row),
      fc.constantFrom(1, 100),
      (suffix, some, times) => {
        const rows = new Array(times).fill(some).flat()
        const name = `n${suffix}`
        const inner = { kind: 'structure', fields: [{ name, shape: leaf(1, 'string') }] }
        const list = { kind: 'list', items: leaf(2, 'double', 1) }
        const fields = Object.entries({ v: leaf(0, 'double'), inner, list }).map(([name, shape]) => ({
          name,
          shape,
        }))
        const columns = [0, 1, 2].map((column) => rows.map((cells) => cells[column]))
        const { bytes } = createJsonEncoder({ kind: 'structure', fields })({
          columns,
          rows: Uint32Array.from(rows.keys()),
        })
        const lines = rows.map(
          ([v, text, list]) => `${JSON.stringify({ v, inner: { [name]: text }, list })}\n`,
        )
        expect(bytes.toString()).toBe(lines.join(''))
      },
    ),
  )
})

import { expect, test } from 'vitest'
import { sheetRows } from '../../src/formats/xlsx/sample.ts'
import { model, property, RAW_KEY, RAW_TIME } from '../support/models.js'
import { runModel } from '../support/run.js'
import { outcomes } from './support/decode.js'
import { date, dateTime, percentage, time, withUnit, workbook } from './support/workbook.js'

const like = (pattern) => expect.stringMatching(pattern)
const HEADER = ['t', 'id', 'v']

test('cells become text by their type and format', async () => {
  const inline = { xml: 't="inlineStr"><is><r><t>a</t></r><r><t>_x000A_b</t></r></is>' }
  const row = [dateTime(46023.010416666664), date(46023), time(0.75), withUnit(2.5), null, '007', inline]
  const [{ rows }] = await sheetRows(workbook({ Data: [row] }))
  expect(rows).toEqual([
    { line: 1, cells: ['2026-01-01 00:15:00', '2026-01-01', '18:00:00', '2.5', '', '007', 'a\nb'] },
  ])
  const [mac] = await sheetRows(workbook({ Data: [[date(44561)]] }, { date1904: true }))
  expect(mac.rows[0].cells).toEqual(['2026-01-01'])
})

test('the sheet is the one that is named, else the first with the header', async () => {
  const book = workbook({
    Notes: [['Read me']],
    A: [['Title'], [], HEADER, [1, 'a, b', 1.234], [2], [3, 'a', '1,234']],
    B: [HEADER, [1, 'a', 9]],
  })
  expect(await outcomes('Xlsx', [book])).toEqual([1.234, null, like(/^6: v: "1,234"/)])
  expect(await outcomes('Xlsx', [book], { sheet: 'b' })).toEqual([9])
  expect(await outcomes('Xlsx', [book], { sheet: 'C' })).toEqual([
    like(/no sheet "C", but "Notes", "A" and "B"/),
  ])
  expect(await outcomes('Xlsx', [book], { skipRows: 2, skipFooter: 2, sheet: 'A' })).toEqual([1.234])
})

test('a long sheet comes through whole, in several batches', async () => {
  const rows = Array.from({ length: 3000 }, (_, i) => [i, 'a', i])
  const { events } = await runModel(model({ format: 'a sc:Xlsx' }), workbook({ Data: [HEADER, ...rows] }))
  expect(events.map(({ v }) => v)).toEqual([...rows.keys()])
})

test.each([
  [{ maxUnpackedSize: 200 }, (book) => book, /sc:maxUnpackedSize/],
  [{ maxHeldSize: 100 }, (book) => book, /sc:maxHeldSize/],
  [{}, (book) => book.subarray(0, 300), /cut short/],
  [{}, () => Buffer.from([0xd0, 0xcf, 0x11, 0xe0]), /old .xls/],
])('a workbook that cannot be read says why: %j %#', async (options, damage, reason) => {
  const book = damage(workbook({ Data: [HEADER, [1, 'a', 1]] }))
  expect(await outcomes('Xlsx', [book], options)).toEqual([like(reason)])
})

test.each([
  ['sc:unit unit:PERCENT', [45, 7, 45]],
  ['sc:unit unit:PERCENT ; sc:scale 100', [45, 7, 4500]],
  ['sc:unit unit:FRACTION', [0.45, 0.07, 45]],
])('cells that are shown as percentages are read with %s', async (terms, expected) => {
  const book = workbook({
    Data: [HEADER, [1, 'a', percentage(0.45)], [2, 'a', percentage(0.07)], [3, 'a', 45]],
  })
  const { events } = await runModel(
    model({ format: 'a sc:Xlsx', raw: RAW_TIME + RAW_KEY + property('v', terms) }),
    book,
  )
  expect(events.map(({ v }) => v)).toEqual(expected)
})

test('a percentage that is read with no unit is warned of', async () => {
  const book = workbook({ Data: [HEADER, [1, 'a', percentage(0.45)]] })
  const { messages } = await runModel(
    model({ format: 'a sc:Xlsx', raw: RAW_TIME + RAW_KEY + property('v') }),
    book,
  )
  expect(messages.join()).toContain('v is shown as 45% and read as 0.45')
})

test('the parts of a workbook are found by their relationships', async () => {
  const relations = (...pairs) =>
    `<Relationships>${pairs.map(([type, target], i) => `<Relationship Id="r${i}" Type="x/${type}" Target="${target}"/>`).join('')}</Relationships>`
  const rearrange = (parts) => ({
    '_rels/.rels': relations(['officeDocument', 'book/Main.xml']),
    'book/Main.xml': parts['xl/workbook.xml'],
    'book/_rels/Main.xml.rels': relations(
      ['worksheet', '../sheet.xml'],
      ['sharedStrings', '/texts.xml'],
      ['styles', 'looks.xml'],
    ),
    'sheet.xml': parts['xl/worksheets/s0.xml'],
    'texts.xml': parts['xl/sharedStrings.xml'],
    'book/looks.xml': parts['xl/styles.xml'],
  })
  const [{ rows }] = await sheetRows(workbook({ Data: [['text', date(46023)]] }, { rearrange }))
  expect(rows[0].cells).toEqual(['text', '2026-01-01'])
})

test('no number of a sheet with a wrong checksum is published', async () => {
  const book = workbook({ Data: [HEADER, [1, 'a', 2.5]] }, { level: 0 })
  book.write('6', book.indexOf('2.5'))
  expect(await outcomes('Xlsx', [book])).toEqual([like(/checksum/)])
})

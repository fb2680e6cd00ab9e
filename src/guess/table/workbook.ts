import { messageOf, UsageError } from '../../core/errors.ts'
import { listOf, show } from '../../core/text.ts'
import { sheetRows } from '../../formats/xlsx/sample.ts'
import type { SampledDocument } from '../../runtime/sample.ts'
import { type Hints, question, type Survey } from '../survey.ts'
import { best } from '../tally.ts'
import { isTimeText, isValueText } from './cells.ts'
import { surveyTable } from './columns.ts'
import type { Row } from './layout.ts'

const MOST_ROWS = 100_000

function padded(rows: readonly { line: number; cells: string[] }[]): Row[] {
  const width = rows.reduce((most, { cells }) => Math.max(most, cells.findLastIndex(Boolean) + 1), 0)
  return rows
    .filter(({ cells }) => cells.some(Boolean))
    .map(({ line, cells }) => ({
      line,
      text: cells.join(' '),
      cells: Array.from({ length: width }, (_, i) => cells[i]?.trim() ?? ''),
    }))
}

const timedRows = (rows: readonly Row[]) => rows.filter(({ cells }) => cells.some(isTimeText)).length

/** Takes the sheet with the most readings. */
export async function surveyWorkbook({ bytes, isWhole }: SampledDocument, hints: Hints): Promise<Survey> {
  if (!isWhole) throw new UsageError('the workbook is too large to sample. Save its first rows as a copy')
  const read = await sheetRows(bytes, MOST_ROWS).catch((error) => {
    const why = error instanceof RangeError ? 'it is damaged' : messageOf(error)
    throw new UsageError(`the sample is a zip file, and no workbook that can be read: ${why}`)
  })
  const sheets = read.map(({ name, rows }) => ({
    name,
    rows: padded(rows),
    isWhole: rows.length < MOST_ROWS,
  }))
  const sheet = best(
    sheets.filter(({ name }) => name === (hints.sheet ?? name)),
    ({ rows }) => 10 * timedRows(rows) + rows.filter(({ cells }) => cells.some(isValueText)).length,
  )
  const names = (some: typeof sheets) => listOf(some.map(({ name }) => show(name)))
  if (!sheet) throw new UsageError(`the workbook has no sheet ${show(hints.sheet)}, but ${names(sheets)}`)

  const survey = surveyTable('Xlsx', [sheet])
  const { terms, doubts } = survey.format
  if (!sheet.isWhole)
    doubts.push(
      `only the first ${MOST_ROWS} rows were looked at. A sentinel or a footer after that is not known`,
    )
  const rivals = sheets.filter(
    (other) => other !== sheet && timedRows(other.rows) > timedRows(sheet.rows) / 10,
  )
  if (rivals.length > 0 && !hints.sheet)
    doubts.push(
      question('sheet', `only the sheet ${show(sheet.name)} is read, and not ${names(rivals)}`, {
        withFlag: '. Choose with --sheet',
        inForm: '. Give the sheet that you want',
      }),
    )
  return {
    ...survey,
    format: { terms: { sheet: sheets.length > 1 ? sheet.name : undefined, ...terms }, doubts },
  }
}

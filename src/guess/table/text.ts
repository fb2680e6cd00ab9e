// Delimited text and bare values: finds the delimiter, and hands the rows on.
import { UsageError } from '../../core/errors.ts'
import { csvRows } from '../../formats/csv/sample.ts'
import { announcedDelimiter, DELIMITERS } from '../../formats/csv/settings.ts'
import type { Survey } from '../survey.ts'
import { best, commonest, shareOf } from '../tally.ts'
import { isNumberText } from '../values/numbers.ts'
import { isTimeText, isValueText } from './cells.ts'
import { surveyTable } from './columns.ts'
import type { Row } from './layout.ts'

export interface TextDocument {
  readonly text: string
  readonly isWhole: boolean
}

const COMMENT = /^(#|%|\/\/|!|\*|;(?=[^;]*$))/
/** A spreadsheet's error, or a value such as #12. */
const NO_COMMENT = /^#([A-Z/0]+[!?]|N\/A|\d{1,3}[,;\t])/
const ENOUGH_FOR_DELIMITER = 1 << 18

const split = (text: string, delimiter: string) => csvRows(Buffer.from(text), { delimiter })

export const wholeLines = ({ text, isWhole }: TextDocument) =>
  isWhole ? text : text.slice(0, Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1)

/** The right delimiter gives rows of one width, whose cells are values. */
function fitOf(text: string, delimiter: string): number {
  const all = split(text, delimiter).filter(
    (row) => /\d/.test(row.text) && (!COMMENT.test(row.text) || NO_COMMENT.test(row.text)),
  )
  const rows = all.slice(Math.floor(all.length / 3)).slice(0, 300)
  const width = commonest(rows.map(({ cells }) => cells.length)) ?? 0
  if (width < 2) return 0
  const cells = rows.flatMap((row) => row.cells.map((cell) => cell.trim())).filter(Boolean)
  const isRegular =
    shareOf(rows, (row) => row.cells.length === width) + shareOf(rows, (row) => row.cells[1] !== undefined)
  const holdsOther = shareOf(
    cells,
    (cell) => /[\t;|]/.test(cell) || (delimiter === ' ' && /,$|,.*,/.test(cell)),
  )
  const isUnsplit =
    shareOf(rows, (row) => row.cells.some((cell) => /\.\d+ +-?\d+\.\d+( |$)/.test(cell))) > 0.9
  // Blanks and commas also stand inside values.
  const trust = { ' ': 0.7, ',': 0.9 }[delimiter] ?? 1
  return (
    isRegular *
    (0.5 + shareOf(cells, isValueText)) *
    (1 - holdsOther) *
    trust *
    (isUnsplit && delimiter === '\t' ? 0.6 : 1)
  )
}

function delimiterOf(text: string): string {
  const head = text.slice(0, ENOUGH_FOR_DELIMITER)
  const announced = announcedDelimiter(/^.*/.exec(head)?.[0] ?? '')
  if (announced) return announced
  const fits = new Map(DELIMITERS.map((each) => [each, fitOf(head, each)]))
  return best([',', ...DELIMITERS], (each) => fits.get(each) ?? 0) as string
}

function rowsOf(text: string, delimiter: string): Row[] {
  const rows = split(text, delimiter).filter((row) => row.text.trim() && !announcedDelimiter(row.text))
  return rows.map(({ line, cells, text }) => {
    const mark = NO_COMMENT.test(text) ? undefined : COMMENT.exec(text)?.[0]
    // In "#,a,b" the mark is a column's name.
    const isComment = mark && (delimiter === ' ' || cells[0]?.trim() !== mark)
    const own = isComment ? (split(text.slice(mark.length), delimiter)[0]?.cells ?? []) : cells
    return { line, text, cells: own.map((cell) => cell.trim()), commentPrefix: isComment ? mark : undefined }
  })
}

function surveyBareValues(documents: readonly string[]): Survey | undefined {
  const lines = documents.flatMap((text, origin) =>
    text
      .split(/[\r\n]+/)
      .map((line) => ({ value: line.replaceAll('\0', '').trim(), origin }))
      .filter(({ value }) => value),
  )
  if (lines.length === 0) throw new UsageError('the sample holds nothing but blanks, or no whole line')
  const isNumber = (text: string) => isNumberText(text) && !/,.*[.,]|\d \d|^\d{8,},/.test(text)
  const isOneValue = (text: string) => isNumber(text) || (!/[,;|\t]|\s.*\d/.test(text) && !isTimeText(text))
  const hasHeading = lines[1]?.origin === lines[0].origin && !/^[+-]?\.?\d/.test(lines[0].value)
  if (hasHeading || shareOf(lines, ({ value }) => isOneValue(value)) < 0.9) return undefined
  return {
    type: 'Text',
    format: { terms: {}, doubts: [] },
    columns: [{ path: ['value'], label: 'value', values: lines.map(({ value }) => value) }],
    remarks: [],
    origins: lines.map(({ origin }) => origin),
  }
}

/** One name over numbers such as 21,5, which are then not two columns. */
function isOneColumn(text: string): boolean {
  const [name, ...lines] = text
    .slice(0, ENOUGH_FOR_DELIMITER)
    .trim()
    .split(/[\r\n]+/)
  return !/[,;|\t]|^[\d\s.+-]*$/.test(name) && lines.every((line) => /^[+-]?\d+([.,]\d+)?\s*$/.test(line))
}

export function surveyText(documents: readonly TextDocument[]): Survey {
  const texts = documents.map(wholeLines)
  const bare = surveyBareValues(texts)
  if (bare) return bare
  const all = texts.join('\n')
  const delimiter = isOneColumn(all) ? ';' : delimiterOf(all)
  const tables = texts.map((text, i) => ({ rows: rowsOf(text, delimiter), isWhole: documents[i].isWhole }))
  const survey = surveyTable('Csv', tables)
  return { ...survey, format: { ...survey.format, terms: { delimiter, ...survey.format.terms } } }
}

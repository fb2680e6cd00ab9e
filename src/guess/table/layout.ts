// Tells the rows of a table apart: titles, the header, captions such as units, records and a footer.
import { UsageError } from '../../core/errors.ts'
import { wordsOf } from '../names.ts'
import { best, commonest, distinct, shareOf, spread } from '../tally.ts'
import { TIME_WORD } from '../time/candidates.ts'
import { isMissingWord } from '../values/numbers.ts'
import { unitCalled } from '../values/spellings.ts'
import { isUnitText } from '../values/unit-texts.ts'
import { isTimeText, isValueText } from './cells.ts'

export interface Row {
  readonly line: number
  readonly text: string
  /** Trimmed, and without the comment prefix. */
  readonly cells: readonly string[]
  readonly commentPrefix?: string
}

export interface Layout {
  readonly width: number
  /** The index of the first record among the rows. */
  readonly start: number
  readonly header?: Row
  /** The row over the header, where each name takes two lines. */
  readonly upperHeader?: Row
  readonly captions: readonly Row[]
  /** The header and the rows next to it, whose cells may be merged. */
  readonly headings?: readonly Row[]
  /** A row of units that stands above the header. */
  readonly upperUnits?: Row
  isRecord(row: Row): boolean
}

const MOST_HEADER_ROWS = 12
const MOST_TITLE_ROWS = 200
/** A setting, a section's name or a sentence, which blanks would split like a row of names. */
const PROSE = /^\s*\[[^\]]*\]\s*$|^[^,;|\t=]*(=| : )[^,;|\t]*$|^[^;|\t]*( \p{Ll}+){4}\.\s*$/u

export const filledWidth = ({ cells }: Row) => cells.findLastIndex(Boolean) + 1

const hasValues = ({ cells }: Row) => shareOf(cells.filter(Boolean), isValueText) >= 0.5

/** A record has times and numbers where most rows have them. */
function recordTest(body: readonly Row[], width: number): Layout['isRecord'] {
  const where = (test: (cell: string) => boolean, rows: readonly Row[]) =>
    Array.from({ length: width }, (_, i) => i).filter((i) => {
      const cells = rows.map((row) => row.cells[i]).filter((cell) => cell && !isMissingWord(cell))
      return shareOf(cells, test) >= 0.5
    })
  const times = where(isTimeText, body).filter((i) => shareOf(body, ({ cells }) => cells[i]) > 0.5)
  const typed = where(isValueText, body)
  // Where rows start with a number, one that starts with a word is a total or a title.
  const isWord = (cell = '') => /^\p{L}\D*\d?$/u.test(cell) && !isMissingWord(cell)
  const startsWithNumber =
    width > 2 &&
    (typed[0] === 0 || body.every(({ cells }) => !cells[0])) &&
    body.filter(({ cells }) => isWord(cells[0])).length < 2
  return ({ cells, commentPrefix }) => {
    if (commentPrefix || cells.length < Math.min(width, 2)) return false
    if (times.length > 0) return times.some((i) => isTimeText(cells[i] ?? ''))
    if (startsWithNumber && isWord(cells[0])) return false
    const filled = typed.map((i) => cells[i]).filter((cell) => cell && !isMissingWord(cell))
    return cells.length > width / 2 && shareOf(filled, isValueText) > 0.5
  }
}

/** Names are words, differ from one another, and are not units. */
function likenessToNames({ cells }: Row, width: number): number {
  const weightOf = (cell: string) =>
    isValueText(cell)
      ? 0.1
      : /^\d/.test(cell)
        ? 0.5
        : isUnitText(cell) && !/^(year|month|day|hour|minute)$/i.test(cell)
          ? 0.4
          : /\p{L}/u.test(cell)
            ? 1
            : 0.3
  const weight = distinct(cells.filter(Boolean)).reduce((sum, cell) => sum + weightOf(cell), 0)
  return weight / width + (cells.some((cell) => TIME_WORD.test(wordsOf(cell))) ? 0.3 : 0)
}

export const isHeading = (row: Row, { isRecord, width }: Pick<Layout, 'isRecord' | 'width'>) =>
  !row.commentPrefix && !isRecord(row) && row.cells.length >= width - 1 && likenessToNames(row, width) > 0.7

/** It has a cell for each column, and most are units. One alone must follow the word for it. */
function holdsUnits({ cells }: Row, header: Row): boolean {
  const filled = cells.filter(Boolean)
  const units = filled.filter((cell) => unitCalled(cell)).length
  const saysSo = cells.slice(0, 2).some((cell) => /\b(units?|einheit(en)?)\b/.test(wordsOf(cell)))
  const isAsWide = cells.length >= filledWidth(header) && cells.length <= header.cells.length + 1
  return (
    isAsWide &&
    (saysSo
      ? units > 0 && (units > 1 || filled.length <= 3) && filled.length >= header.cells.length / 2
      : units > Math.min(Math.max(1, filled.length * 0.6), Math.max(4, filled.length * 0.3)))
  )
}

/** The first of several records in a row, since a title may look like one. */
function startOf(
  rows: readonly Row[],
  isRecord: Layout['isRecord'],
  typical: readonly Row[],
  width: number,
): number {
  const shapeOf = ({ cells }: Row) => {
    const at = cells.findIndex(isTimeText)
    return `${cells.length > width + 1 || cells.length <= width / 3} ${at} ${/[^\p{L}\d]/u.exec(cells[at] ?? '')}`
  }
  const shapes = new Set(typical.map(shapeOf))
  const isTypical = (row: Row) => isRecord(row) && shapes.has(shapeOf(row))
  // A title may hold a date or a version. Right above the records, an odd row is rather a broken one.
  let first = rows.findIndex(isTypical)
  if (first < 0) first = rows.findIndex(isRecord)
  while (first > 0 && isRecord(rows[first - 1])) first--
  const top = rows.slice(0, first + 30)
  const heading = top.findLastIndex(
    (row, i) =>
      i > first &&
      isHeading(row, { isRecord, width }) &&
      !top.slice(0, i).some(({ text }) => text === row.text) &&
      rows.slice(i).filter(isRecord).length >= i - first,
  )
  return heading > 0 ? rows.findIndex((row, i) => i > heading && isRecord(row)) : first
}

const isValued = (row: Row) => !row.commentPrefix && row.cells.some(isValueText)

/** Facts above a short table may outnumber its records. Each starts with a word, and the records do not. */
function withoutFacts(rows: readonly Row[]): readonly Row[] {
  const isFact = (row: Row) => /^\p{L}/u.test(row.cells[0]) && !isTimeText(row.cells[0])
  const first = rows.findIndex((row) => isValued(row) && !isFact(row))
  const rest = rows.slice(first)
  return first > 0 && !isValued(rows[first - 1]) && !rest.filter(isValued).some(isFact) ? rest : rows
}

export function layoutOf(rows: readonly Row[]): Layout {
  const valued = withoutFacts(rows).filter(isValued)
  if (valued.length === 0) throw new UsageError('the sample has no row with a number or a time')
  const later = spread(valued.slice(Math.floor((valued.length + 2) / 4)), 300)
  const timed = later.filter(({ cells }) => cells.some(isTimeText))
  const typical = timed.length > later.length / 3 ? timed : later
  const width = commonest(typical.map(({ cells }) => cells.length).reverse()) as number
  const isRecord = recordTest(
    typical.filter(({ cells }) => cells.length === width),
    width,
  )
  const start = startOf(rows, isRecord, typical, width)
  if (start < 0) throw new UsageError('the rows of the sample have too little in common to be a table')

  const used = typical.reduce((most, row) => Math.max(most, Math.min(width, filledWidth(row))), 1)
  // Rows that lack their time may stand between the header and the first record.
  const isCutOff = (row: Row) =>
    row.cells.length === width && !row.commentPrefix && row.cells.some(isValueText)
  let end = start
  while (end > 0 && start - end < MOST_TITLE_ROWS && isCutOff(rows[end - 1])) end--
  if (start - end < MOST_HEADER_ROWS / 2) end = start
  const above = rows.slice(Math.max(0, end - MOST_HEADER_ROWS), end)
  const isAsWide = (row: Row) =>
    !PROSE.test(row.text.slice(0, 500)) &&
    row.cells.length >= used - 1 &&
    row.cells.filter(Boolean).length >= Math.min(used, Math.max(1.5, used / 2))
  const scoreOf = (row: Row) =>
    likenessToNames(row, Math.max(used, filledWidth(row))) -
    (row.cells.length === width || filledWidth(row) === used ? 0 : 0.35) -
    0.03 * (above.length - above.indexOf(row))
  const isHeader = (row: Row) =>
    row.commentPrefix
      ? scoreOf(row) > 0.3 && (row.cells.length === width || filledWidth(row) === used)
      : scoreOf(row) > 0

  const possible = above.filter(isAsWide).filter(isHeader)
  // A header with a row of values under it, and another header under that, belongs to a table of facts.
  const facts = above.findLast((row) => !row.commentPrefix && hasValues(row))
  const lower = possible.filter(
    (row) => row.line > (facts?.line ?? 0) && (!facts || likenessToNames(row, filledWidth(row)) > 0.75),
  )
  const likely = lower.length > 0 ? lower : possible
  const uncommented = likely.filter((row) => !row.commentPrefix && scoreOf(row) > 0.65)
  const header =
    best(uncommented.length > 0 ? uncommented : likely, scoreOf) ??
    above
      .slice(-1)
      .find(
        (row) => row.cells.length === width && !row.commentPrefix && !row.cells[0] && row.cells.some(Boolean),
      )
  if (!header) return { width, start, captions: [], isRecord }

  const over = above[above.indexOf(header) - 1]
  const names = header.cells.filter(Boolean)
  const isAligned = (row: Row) =>
    !/[,;|\t]/.test(row.text + header.text) && row.line === header.line - 1 && /\S {2,}\S/.test(row.text)
  const hasTwoLines =
    distinct(names).length < names.length &&
    over &&
    !over.cells.some(isTimeText) &&
    !/[-=*]{3}/.test(over.text) &&
    distinct(over.cells.filter(Boolean)).length + Number(over.cells.filter(Boolean).length < 3) > 1 &&
    (over.cells.length === header.cells.length || isAligned(over))
  const upperUnits = above.slice(0, above.indexOf(header)).findLast((row) => holdsUnits(row, header))
  const below = above.slice(above.indexOf(header) + 1)
  // A row with numbers may be a broken record, which is to be rejected rather than passed over.
  const broken = below.findIndex(hasValues)
  const captions = broken < 0 ? below : below.slice(0, broken)
  const headings = [over ?? [], header, captions]
    .flat()
    .filter(({ cells }) => cells.length === header.cells.length && !cells.some(isValueText))
  const upperHeader = hasTwoLines ? over : undefined
  return { width, start, header, upperHeader, captions, headings, upperUnits, isRecord }
}

// Whether text is a number, and how a document writes them.
import { AMBIGUOUS, ANY_NOTATION, Notation, plainlySigned } from '../../formats/cells/notation.ts'
import { parseDecimal } from '../../scalars/casts.ts'
import { type Hints, question, type Survey } from '../survey.ts'
import { distinct, shareOf } from '../tally.ts'

export const isNumberText = (text: string) =>
  !Number.isNaN(parseDecimal(text)) || !Number.isNaN(parseDecimal(ANY_NOTATION.normalise(text) as string))

/** Every decoder takes these for no value. */
export const isAlwaysMissing = (text: string) => /^(nan|na|#?n\/a)$/i.test(text)

export const isMissingWord = (text: string) =>
  isAlwaysMissing(text) ||
  /^([-–—.*/?_]+|-nan|-?1[.,]#(QNAN|IND)0*|null|none|nil|\\N|missing|unknown|unavailable|not available|no ?data|undefined|MM?)$/i.test(
    text,
  )

/** Takes the number out of text such as `21.5 °C`, `T=21.5` or `21.5*`. */
export function partsOf(text: string) {
  if (/\d-$/.test(text)) return undefined
  const [, before = '', number, after] = /^(\D{1,20}[=:] ?)?([+-]?[\d.,]*\d) ?(\D.{0,11})?$/.exec(text) ?? []
  return number !== undefined && isNumberText(number) ? { before, number, after: after ?? '' } : undefined
}

const EARLY = 20

/** Each document has a number near its start that can be read in only one way, in a column of nothing but numbers. */
function showsMarkEarly({ columns, origins }: Survey): boolean {
  const isValue = (value: unknown) => value === null || isNumberText(String(value))
  const numeric = columns.filter(({ values }) => values.slice(0, EARLY).every(isValue))
  const shows = (text: string) => /[.,]/.test(text) && isNumberText(text) && !AMBIGUOUS.test(text)
  return distinct(origins).every((origin) => {
    const [from, to] = [origins.indexOf(origin), origins.lastIndexOf(origin) + 1]
    return numeric.some(({ values }) =>
      values
        .slice(from, Math.min(to, from + EARLY))
        .map(String)
        .some(shows),
    )
  })
}

/** States the decimal mark where a decoder needs to be told, and gives the reader of numbers that follows from it. */
export function settleNotation(
  survey: Survey,
  hints: Hints & { readonly kind?: string },
): (text: string) => number {
  const { type, format, columns } = survey
  if (type === 'Json' || type === 'SenML' || type === 'InfluxLine') return parseDecimal
  const { terms, doubts } = format
  const texts = columns
    .filter(({ isSupplied }) => !isSupplied)
    .map(({ values }) =>
      distinct(values).map((value) => partsOf(String(value))?.number ?? plainlySigned(String(value))),
    )
    .filter((column) => shareOf(column, isNumberText) > 0.5)
    .map((column) => column.filter((text) => /[.,]/.test(text) && isNumberText(text)))
  const marks = distinct(
    texts.flat().map((text) => {
      const notation = new Notation({}, 'refuse')
      notation.observe(text)
      return notation.decimalChar
    }),
  )
  const example =
    texts.flat().find((text) => AMBIGUOUS.test(text) && text.includes(',')) ??
    texts.flat().find((text) => AMBIGUOUS.test(text))
  let mark = hints.decimalChar ?? (marks.length === 1 ? marks[0] : undefined)
  const isPlain = (terms.delimiter ?? ',') === ','

  if (!mark && marks.length > 1 && terms.delimiter === ',') {
    mark = terms.decimalChar = '.'
    doubts.push('some numbers have a decimal point, so a value such as "11,5" is not read as a number')
  } else if (!mark && marks.length > 1) {
    doubts.push(
      'some numbers have a decimal point and others a decimal comma. One such as 1.234 will be rejected',
    )
  } else if (!mark && example && !(isPlain && example.includes('.'))) {
    mark = example.includes(',') && terms.delimiter === ';' ? ',' : '.'
    const readings = [example.replace(',', '.'), example.replace(/[.,]/, '')]
    const [taken, other] = example.includes(mark) ? readings : readings.reverse()
    const otherMark = mark === '.' ? 'comma' : 'point'
    doubts.push(
      question('decimalChar', `${example} is ambiguous. It is read as ${taken}; if it is ${other}`, {
        withFlag: `, give --decimal ${otherMark}`,
        inForm: `, give the ${otherMark} as the decimal mark`,
      }),
    )
  }
  // Stated, it would turn 1.234 into 1234 once the same log is saved with points.
  const isDetected =
    type === 'Csv' &&
    hints.kind === 'DataSet' &&
    !hints.decimalChar &&
    marks.length === 1 &&
    terms.header !== false &&
    showsMarkEarly(survey)
  if (!isDetected && (mark === ',' || !isPlain || example?.includes(','))) terms.decimalChar = mark
  // A workbook takes no thousands separator in text unless it is told.
  if (type === 'Xlsx' && mark && texts.flat().some((text) => text.includes(mark === '.' ? ',' : '.')))
    terms.groupChar = mark === '.' ? ',' : '.'

  const notation = new Notation({ decimalChar: mark }, 'decimal')
  return (text) => {
    const plain = notation.normalise(text)
    return typeof plain === 'string' ? parseDecimal(plain) : Number.NaN
  }
}

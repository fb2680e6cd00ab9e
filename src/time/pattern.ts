// Unicode (LDML) date patterns, compiled once into a regular expression.

import { Unusable } from '../core/errors.ts'
import { escapeRegExp } from '../core/text.ts'
import { type ClockReading, DAY, startOfDate, timeOfDay } from './civil.ts'
import { hourOfDay, millisecondsOf } from './iso.ts'
import { monthNamed, offsetNamed } from './names.ts'

export type TimeParser = (text: string) => ClockReading | undefined

const [YEAR, MONTH, DATE, DAY_OF_YEAR, HOUR, MINUTE, SECOND, MILLISECOND, HALF, OFFSET, UNUSED] =
  Array(11).keys()

interface Field {
  readonly slot: number
  /** The most digits of a number, or the expression for anything else. */
  readonly spelling: number | string
  readonly read: (text: string) => number
}

const WORD = String.raw`\p{L}+\.?`
const ZONE = String.raw`(?:UTC|GMT)?[+\-\u2212]\d\d?(?::?\d\d)?|[A-Z]{1,5}`
const MISTAKES: Readonly<Record<string, string>> = {
  Y: 'Y is the year of a week. Write yyyy for the year',
  T: "put the letter T in single quotes: 'T'",
  f: 'write S for each digit of a fraction of a second',
}

const digits = (slot: number, spelling: number, read: Field['read'] = Number) => ({ slot, spelling, read })

function symbolOf(letter: string, count: number, readOffset: typeof offsetNamed): Field | undefined {
  if ('yu'.includes(letter)) {
    if (count !== 2) return { slot: YEAR, spelling: String.raw`\d{4}`, read: Number }
    return { slot: YEAR, spelling: String.raw`\d\d`, read: (text) => +text + (+text < 69 ? 2000 : 1900) }
  }
  if ('ML'.includes(letter))
    return count > 2 ? { slot: MONTH, spelling: WORD, read: monthNamed } : digits(MONTH, 2)
  if ('XxZOz'.includes(letter)) return { slot: OFFSET, spelling: ZONE, read: readOffset }
  return {
    d: digits(DATE, 2),
    D: digits(DAY_OF_YEAR, 3),
    H: digits(HOUR, 2),
    h: digits(HOUR, 2),
    K: digits(HOUR, 2),
    k: digits(HOUR, 2, (text) => (text === '24' ? 0 : +text)),
    m: digits(MINUTE, 2),
    s: digits(SECOND, 2),
    S: digits(MILLISECOND, 12, millisecondsOf),
    a: {
      slot: HALF,
      spelling: String.raw`[AP](?:\.?\s?M\.?)?`,
      read: (text: string) => Number(/^p/i.test(text)),
    },
    E: { slot: UNUSED, spelling: WORD, read: () => 0 },
  }[letter]
}

function whyIncomplete(letters: string, isPartial: boolean): string | undefined {
  const has = (symbols: RegExp) => symbols.test(letters)
  if (has(/D/) && has(/[MLd]/)) return 'D is the day of the year. Write dd for the day of the month'
  const lacksDay = !has(/[dD]/) && (has(/[Hhk]/) || !has(/[yu]/))
  if (isPartial ? !letters : lacksDay || !has(/[DML]/) || (has(/D/) && !has(/[yu]/)))
    return 'it needs a year, a month (M; m is the minute) and a day. Join several columns with sc:parts'
  if (has(/[hK]/) !== has(/a/))
    return 'h is the hour from 1 to 12, and goes with a for AM or PM. HH is 0 to 23'
  if (has(/S/) && !has(/s/)) return 'S is a fraction of a second. Write ss for the seconds'
  return undefined
}

const literally = (text: string) => escapeRegExp(text).replace(/\s+/g, String.raw`\s+`)

/** What a time with no year is read in. It is a leap year, so that it has every day. */
export const ANY_YEAR = 2000

export const lacksYear = (pattern?: string) =>
  pattern !== undefined && !/[yu]/.test(pattern.replace(/'[^']*'/g, ''))

/** A parser for the pattern, or what is wrong with it. One that `isPartial` needs no date. */
export function compilePattern(
  pattern: string,
  readOffset = offsetNamed,
  isPartial = false,
): TimeParser | Unusable {
  const pieces: string[] = pattern.match(/([a-zA-Z])\1*|'(?:[^']|'')*'|['[\]]|[^a-zA-Z'[\]]+/g) ?? []
  if (pieces.includes("'")) return new Unusable('a single quote is not closed')
  const depths = pieces.map((_, i) =>
    pieces.slice(0, i + 1).reduce((sum, piece) => sum + Number(piece === '[') - Number(piece === ']'), 0),
  )
  if (depths.some((depth) => depth < 0) || depths.at(-1))
    return new Unusable(
      '[ and ] go around an optional part, and do not pair up. Put plain text in single quotes',
    )
  const isSymbol = (piece = '') => /^[a-zA-Z]/.test(piece)
  const isNumber = (piece = '') => /^([yudDHhKkmsS]|[ML]{1,2}$)/.test(piece)
  const symbols: Field[] = []
  let source = ''
  for (const [i, piece] of pieces.entries()) {
    if (!isSymbol(piece)) {
      const text = piece === "''" ? "'" : piece.replace(/^'|'$/g, '').replaceAll("''", "'")
      source += piece === '[' ? '(?:' : piece === ']' ? ')?' : literally(text)
      continue
    }
    const symbol = symbolOf(piece[0], piece.length, readOffset)
    if (!symbol)
      return new Unusable(MISTAKES[piece[0]] ?? `${piece} is not supported. Put plain text in single quotes`)
    if (symbols.some(({ slot }) => slot === symbol.slot))
      return new Unusable(`${piece} repeats a field. M is the month and m the minute`)
    if (depths[i] > 0 && symbol.slot <= DAY_OF_YEAR) return new Unusable(`${piece} cannot be optional`)
    symbols.push(symbol)
    // Numbers that touch can be told apart only by their widths.
    const isFixed = isNumber(pieces[i + 1]) || (isNumber(pieces[i - 1]) && symbol.slot !== MILLISECOND)
    const width = isFixed && piece.length > 1 ? piece.length : `1,${symbol.spelling}`
    const spelling = typeof symbol.spelling === 'string' ? symbol.spelling : `\\d{${width}}`
    // Hmm on its own is one number, which loggers write as 5 for 00:05.
    const isCount = (at: number) =>
      pieces[at] === 'H' && pieces[at + 1] === 'mm' && !isNumber(pieces[at - 1]) && !isNumber(pieces[at + 2])
    source += `(${isCount(i) ? String.raw`\d{0,2}` : isCount(i - 1) ? String.raw`\d\d|(?<!\d)\d` : spelling})`
  }
  const why = whyIncomplete(pieces.filter(isSymbol).join(''), isPartial)
  return why ? new Unusable(why) : createParser(new RegExp(`^${source}$`, 'iu'), symbols)
}

function createParser(expression: RegExp, symbols: readonly Field[]): TimeParser {
  const has = (wanted: number) => symbols.some(({ slot }) => slot === wanted)
  const [hasDayOfYear, hasHalf] = [DAY_OF_YEAR, HALF].map(has)
  const offsetGroup = symbols.findIndex(({ slot }) => slot === OFFSET) + 1
  const values = new Float64Array(UNUSED + 1)
  values[YEAR] = ANY_YEAR
  values[MONTH] = values[DATE] = 1
  return (text) => {
    const match = expression.exec(text)
    if (!match) return undefined
    for (let i = 0; i < symbols.length; i++)
      values[symbols[i].slot] = match[i + 1] ? symbols[i].read(match[i + 1]) : 0
    let date = startOfDate(values[YEAR], values[MONTH], values[DATE])
    if (hasDayOfYear) {
      date += (values[DAY_OF_YEAR] - 1) * DAY
      if (values[DAY_OF_YEAR] < 1 || date >= startOfDate(values[YEAR] + 1, 1, 1)) return undefined
    }
    const hour = hasHalf && values[HOUR] !== 24 ? hourOfDay(values[HOUR], values[HALF] === 1) : values[HOUR]
    const local = date + timeOfDay(hour, values[MINUTE], values[SECOND], values[MILLISECOND])
    if (Number.isNaN(local + values[OFFSET])) return undefined
    return { local, offset: offsetGroup && match[offsetGroup] ? values[OFFSET] : undefined }
  }
}

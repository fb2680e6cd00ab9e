import { decodeText } from '../../core/encoding.ts'
import { Unusable } from '../../core/errors.ts'
import type { FormatSettings, NumberNotation, RawField } from '../../core/format.ts'
import { isFloat, isInteger, isNumeric, type Scalar } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import { CASTS, NOT_AVAILABLE, parseDecimal } from '../../scalars/casts.ts'
import { createMatcher } from '../../scalars/patterns.ts'
import { FIRST_TIME, LAST_TIME } from '../../time/civil.ts'
import { plainNumber, plainTime } from './bytes.ts'
import { type ColumnReader, readDecimals, readingTexts, readingWholes, readTimes } from './plain-columns.ts'
import { TextCache } from './text-cache.ts'
import { createTimeCast, type RepeatedTime, type YearlessTime } from './times.ts'

export type Reading = Scalar | null | RepeatedTime | YearlessTime | Unusable

/** Turns what a decoder found for one raw field into a value of the field's type. */
export interface CellReader {
  /** Reads the plain cells of a whole run, if they are of this kind or of none. */
  readonly column?: Pick<Plain, 'kind' | 'all'>
  read(value: unknown, notation?: NumberNotation): Reading
  /** Gives what `read` gives for the same text. */
  readBytes(bytes: Buffer, from: number, to: number, notation?: NumberNotation): Reading
}

/** The fast paths for a field's plainest spelling. */
interface Plain {
  readonly kind: 'string' | 'number'
  /** The number that one cell spells, else NaN. */
  one?(bytes: Buffer, from: number, to: number, mark?: number): number
  readonly all: ColumnReader
}

const wholes = (least: number, most: number, factor = 1): Plain => ({
  kind: 'number',
  one(bytes, from, to) {
    const value = factor * plainNumber(bytes, from, to, -1)
    return value >= least && value <= most ? value : Number.NaN
  },
  all: readingWholes(least, most, factor),
})

function plainReaders({ type, terms }: RawField, texts: TextCache): Plain | undefined {
  if (terms.pattern) return undefined
  if (type === 'string') return { kind: 'string', all: readingTexts(texts) }
  if (isFloat(type)) return { kind: 'number', one: plainNumber, all: readDecimals }
  if (isInteger(type)) return type === 'int' ? wholes(-(2 ** 31), 2 ** 31 - 1) : wholes(-Infinity, Infinity)
  if (type !== 'dateTime' || terms.timeFormat || terms.timeZone || terms.epoch) return undefined
  if (!terms.unit) return { kind: 'string', one: plainTime, all: readTimes }
  const factor = { MilliSEC: 1, SEC: 1000 }[terms.unit]
  return factor ? wholes(FIRST_TIME, LAST_TIME, factor) : undefined
}

export function createCellReader(
  field: RawField,
  format: Pick<FormatSettings, 'missingValue'>,
  isKey = false,
): CellReader {
  const { type, terms } = field
  const sentinels = [...(terms.missingValue ?? []), ...(format.missingValue ?? [])].map(String)
  const isText = type === 'string' || type === 'any'
  const isNumber = isNumeric(type)
  const sentinelNumbers = sentinels.map(parseDecimal).filter(Number.isFinite)
  const pattern = terms.pattern ? createMatcher(terms.pattern) : undefined
  const cast = type === 'dateTime' ? createTimeCast(terms) : CASTS[type]

  function isSpelledMissing(value: Scalar): boolean {
    if (typeof value === 'number') return !Number.isFinite(value)
    if (isText && sentinels.length === 0) return false
    const text = String(value).trim()
    return sentinels.includes(text) || (!isText && NOT_AVAILABLE.test(text))
  }

  function isSentinelNumber(value: Scalar): boolean {
    if (sentinelNumbers.length === 0) return false
    return sentinelNumbers.includes(typeof value === 'number' ? value : parseDecimal(String(value).trim()))
  }

  function read(given: unknown, notation?: NumberNotation): Reading {
    if (given === null || given === undefined) return null
    if (typeof given === 'object')
      return new Unusable(`is ${Array.isArray(given) ? 'a list' : 'an object'}, not one value`)
    let value = given as Scalar
    if (isSpelledMissing(value)) return null
    if (pattern) {
      const match = pattern(String(value).trim())
      if (match instanceof Unusable) return match
      if (!match)
        return isSentinelNumber(value) ? null : new Unusable(`does not match ${show(terms.pattern)}`)
      value = match[1]
      if (value === undefined || isSpelledMissing(value)) return null
    }
    // A value of no stated type may yet become a number in a sensor, which knows only the decimal point.
    if (
      notation &&
      typeof value === 'string' &&
      (isNumber || (type === 'any' && notation.decimalChar === ','))
    ) {
      const number = isNumber || /[.,]/.test(value) ? notation.normalise(value.trim()) : value
      if (typeof number === 'string') value = number
      else if (isNumber) return number
    }
    return isSentinelNumber(value) ? null : cast(value)
  }

  const texts = new TextCache(isKey)
  const readers = plainReaders(field, texts)
  const plain =
    type === 'dateTime' && sentinels.length > 0 && terms.unit !== 'MilliSEC' ? undefined : readers?.one
  function readBytes(bytes: Buffer, from: number, to: number, notation?: NumberNotation): Reading {
    if (from === to) return null
    const value = plain ? plain(bytes, from, to, notation?.plainMark) : Number.NaN
    if (!Number.isNaN(value)) return isSentinelNumber(value) ? null : value
    return read((isText ? texts.get(bytes, from, to) : undefined) ?? decodeText(bytes, from, to), notation)
  }

  const hasSentinels = isNumber ? sentinelNumbers.length > 0 : sentinels.length > 0
  return { read, readBytes, column: hasSentinels ? undefined : readers }
}

import { Unusable } from '../../core/errors.ts'
import type { FormatSettings, NumberNotation, RawField } from '../../core/format.ts'
import { isFloat, isInteger, isNumeric, type Scalar } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import { CASTS, parseDecimal } from '../../scalars/casts.ts'
import { FIRST_TIME, isInTimeRange, LAST_TIME } from '../../time/civil.ts'
import { decodeText } from '../bytes/encoding.ts'
import { plainNumber, plainTime, TextCache } from './bytes.ts'
import { type ColumnReader, readDecimals, readingTexts, readingWholes, readTimes } from './plain-columns.ts'
import { createTimeCast, type RepeatedTime } from './times.ts'

export type Reading = Scalar | null | RepeatedTime | Unusable

/** Turns what a decoder found for one raw field into a value of the field's type. */
export interface CellReader {
  /** Reads the plain cells of a whole run, if they are of this kind or of none. */
  readonly column?: { readonly kind: 'string' | 'number'; readonly read: ColumnReader }
  read(value: unknown, notation?: NumberNotation): Reading
  /** Gives what `read` gives for the same text. */
  readBytes(bytes: Buffer, from: number, to: number, notation?: NumberNotation): Reading
}

type PlainReader = (bytes: Buffer, from: number, to: number, mark?: number) => number

const NOT_AVAILABLE = /^(|nan|na|#?n\/a)$/i

const wholeNumber =
  (isAllowed: (value: number) => boolean): PlainReader =>
  (bytes, from, to) => {
    const value = plainNumber(bytes, from, to, -1)
    return isAllowed(value) ? value : Number.NaN
  }

/** The number that bytes spell in the plainest way for this field, else NaN. */
function plainReader({ type, terms }: RawField): PlainReader | undefined {
  if (terms.pattern) return undefined
  if (isFloat(type)) return plainNumber
  if (isInteger(type)) return wholeNumber((value) => type !== 'int' || (value | 0) === value)
  if (type !== 'dateTime' || terms.timeFormat || terms.timeZone) return undefined
  if (!terms.unit) return plainTime
  if (terms.unit === 'MilliSEC') return wholeNumber(isInTimeRange)
  const seconds = wholeNumber((value) => isInTimeRange(value * 1000))
  return terms.unit === 'SEC' ? (bytes, from, to) => 1000 * seconds(bytes, from, to) : undefined
}

function columnReader({ type, terms }: RawField, texts: TextCache): CellReader['column'] {
  if (type === 'string') return { kind: 'string', read: readingTexts(texts) }
  if (isFloat(type)) return { kind: 'number', read: readDecimals }
  const largest = type === 'int' ? 2 ** 31 - 1 : Infinity
  if (isInteger(type)) return { kind: 'number', read: readingWholes(-largest, largest) }
  if (type !== 'dateTime' || terms.timeFormat || terms.timeZone) return undefined
  if (!terms.unit) return { kind: 'string', read: readTimes }
  const factor = { MilliSEC: 1, SEC: 1000 }[terms.unit]
  return factor ? { kind: 'number', read: readingWholes(FIRST_TIME, LAST_TIME, factor) } : undefined
}

export function createCellReader(field: RawField, format: Pick<FormatSettings, 'missingValue'>): CellReader {
  const { type, terms } = field
  const sentinels = [...(terms.missingValue ?? []), ...(format.missingValue ?? [])].map(String)
  const isText = type === 'string' || type === 'any'
  const isNumber = isNumeric(type)
  const sentinelNumbers = sentinels.map(parseDecimal).filter(Number.isFinite)
  const pattern = terms.pattern ? new RegExp(terms.pattern) : undefined
  const cast = type === 'dateTime' ? createTimeCast(terms) : CASTS[type]

  function isSpelledMissing(value: Scalar): boolean {
    if (typeof value === 'number' || (isText && sentinels.length === 0)) return false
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
      const match = pattern.exec(String(value).trim())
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

  const plain =
    type === 'dateTime' && sentinels.length > 0 && terms.unit !== 'MilliSEC' ? undefined : plainReader(field)
  const texts = new TextCache()
  function readBytes(bytes: Buffer, from: number, to: number, notation?: NumberNotation): Reading {
    if (from === to) return null
    const value = plain ? plain(bytes, from, to, notation?.plainMark) : Number.NaN
    if (!Number.isNaN(value)) return isSentinelNumber(value) ? null : value
    return read((isText ? texts.get(bytes, from, to) : undefined) ?? decodeText(bytes, from, to), notation)
  }

  const hasSentinels = isNumber ? sentinelNumbers.length > 0 : sentinels.length > 0
  return { read, readBytes, column: hasSentinels || pattern ? undefined : columnReader(field, texts) }
}

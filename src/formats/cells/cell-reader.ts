import { Unusable } from '../../core/errors.ts'
import type { FormatSettings, RawField } from '../../core/format.ts'
import { isFloat, isInteger, type Scalar } from '../../core/schema.ts'
import { isInTimeRange } from '../../time/civil.ts'
import { createEpochParser } from '../../time/epoch.ts'
import { decodeText } from '../encoding.ts'
import { createTextCache, plainNumber, plainUtcTime } from './bytes.ts'
import { CASTS, checkTime, parseDecimal } from './scalars.ts'

export type Reading = Scalar | null | Unusable

/** Turns what a decoder found for one raw field into a value of the field's type. */
export interface CellReader {
  read(value: unknown): Reading
  /** Gives what `read` gives for the same text. */
  readBytes(bytes: Buffer, from: number, to: number): Reading
}

const NOT_AVAILABLE = /^(|nan|na|n\/a)$/i

function createTimeCast({ terms }: RawField): (value: Scalar) => Scalar | Unusable {
  if (terms.unit) {
    const parse = createEpochParser(terms.unit)
    return (value) =>
      checkTime(parse(typeof value === 'number' ? value : String(value).trim()), 'is not a count')
  }
  return (value) => {
    const time = CASTS.dateTime(value)
    if (!(time instanceof Unusable) || Number.isNaN(parseDecimal(String(value)))) return time
    return new Unusable(
      'is a number. If it counts from 1970, state its sc:unit, such as unit:SEC or unit:MilliSEC',
    )
  }
}

/** The number that bytes spell in the plainest way for this field, else NaN. */
function plainReader({
  type,
  terms,
}: RawField): ((bytes: Buffer, from: number, to: number) => number) | undefined {
  if (isFloat(type)) return plainNumber
  const wholeNumber =
    (isAllowed: (value: number) => boolean) => (bytes: Buffer, from: number, to: number) => {
      const value = plainNumber(bytes, from, to)
      return Number.isInteger(value) && isAllowed(value) ? value : Number.NaN
    }
  if (isInteger(type)) return wholeNumber((value) => type !== 'int' || (value | 0) === value)
  if (type !== 'dateTime') return undefined
  if (!terms.unit) return plainUtcTime
  return terms.unit === 'MilliSEC' ? wholeNumber(isInTimeRange) : undefined
}

export function createCellReader(field: RawField, format: FormatSettings): CellReader {
  const sentinels = [...(field.terms.missingValue ?? []), ...(format.missingValue ?? [])].map(String)
  const isText = field.type === 'string' || field.type === 'any'
  const sentinelNumbers = sentinels.map(parseDecimal).filter(Number.isFinite)
  const cast = field.type === 'dateTime' ? createTimeCast(field) : CASTS[field.type]

  function isMissing(value: Scalar): boolean {
    if (typeof value === 'number') return sentinelNumbers.includes(value)
    if (isText && sentinels.length === 0) return false
    const text = String(value).trim()
    if (sentinels.includes(text) || (!isText && NOT_AVAILABLE.test(text))) return true
    return sentinelNumbers.length > 0 && sentinelNumbers.includes(parseDecimal(text))
  }

  function read(value: unknown): Reading {
    if (value === null || value === undefined) return null
    if (typeof value === 'object')
      return new Unusable(`is ${Array.isArray(value) ? 'a list' : 'an object'}, not one value`)
    return isMissing(value as Scalar) ? null : cast(value as Scalar)
  }

  const hasSpelledSentinel = field.type === 'dateTime' && sentinels.length > 0
  const plain = hasSpelledSentinel ? undefined : plainReader(field)
  const cachedText = createTextCache()
  function readBytes(bytes: Buffer, from: number, to: number): Reading {
    if (from === to) return null
    const value = plain ? plain(bytes, from, to) : Number.NaN
    if (Number.isNaN(value)) return read(cachedText(bytes, from, to) ?? decodeText(bytes, from, to))
    return sentinelNumbers.length > 0 && sentinelNumbers.includes(value) ? null : value
  }

  return { read, readBytes }
}

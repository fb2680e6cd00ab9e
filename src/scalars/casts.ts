import { Unusable } from '../core/errors.ts'
import type { Scalar, ValueType } from '../core/schema.ts'
import { isInTimeRange } from '../time/civil.ts'
import { parseIso } from '../time/iso.ts'

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$/
const WHOLE = /^([+-]?\d{1,30})(\.0*)?$/
const TRUTH = new Map<string, boolean>([
  ...['true', '1', 'yes', 'on'].map((word) => [word, true] as const),
  ...['false', '0', 'no', 'off'].map((word) => [word, false] as const),
])

/** How programs spell a number that they do not have. An infinite reading is no reading either. */
export const NOT_AVAILABLE = /^(|na|#?n\/a|[+-]?(nan|inf|infinity|\u221e|1\.#(inf|ind|qnan)0*))$/i

/** NaN if the text is not a decimal number. `Number` alone would take `0x10` and the empty string. */
export const parseDecimal = (text: string) => (DECIMAL.test(text) ? Number(text) : Number.NaN)

function toDouble(value: Scalar): number | Unusable {
  if (typeof value === 'boolean') return new Unusable('is not a number')
  const number = typeof value === 'string' ? parseDecimal(value.trim()) : Number(value)
  if (Number.isFinite(number)) return number + 0
  return new Unusable(Number.isNaN(number) ? 'is not a number' : 'is too large for a double')
}

const toInteger = (bits: number) => (value: Scalar) => {
  const digits = typeof value === 'string' ? WHOLE.exec(value.trim())?.[1] : undefined
  const whole = digits ? BigInt(digits) : typeof value === 'bigint' ? value : toDouble(value)
  if (whole instanceof Unusable) return whole
  if (typeof whole === 'number' && !Number.isSafeInteger(whole)) {
    return new Unusable(Number.isInteger(whole) ? 'is too large to be exact' : 'is not a whole number')
  }
  if (whole < -(2 ** (bits - 1)) || whole >= 2 ** (bits - 1))
    return new Unusable(`does not fit in ${bits} bits`)
  return Number.isSafeInteger(Number(whole)) ? Number(whole) : whole
}

export const checkTime = (time: number, why: string) =>
  isInTimeRange(time)
    ? time + 0
    : new Unusable(Number.isNaN(time) ? why : 'is outside the years 0 to 9999. Check its unit')

/** For each type, how a value of any type becomes one of it. */
export const CASTS: Readonly<Record<ValueType, (value: Scalar) => Scalar | Unusable>> = {
  any: (value) => (typeof value === 'number' ? toDouble(value) : value),
  string: String,
  boolean: (value) => TRUTH.get(String(value).trim().toLowerCase()) ?? new Unusable('is not true or false'),
  double: toDouble,
  float: toDouble,
  decimal: toDouble,
  int: toInteger(32),
  long: toInteger(64),
  integer: toInteger(100),
  dateTime: (value) => checkTime(parseIso(String(value).trim()), 'is not an ISO 8601 time'),
}

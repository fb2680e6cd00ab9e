// Fast paths from bytes to values. Each takes only the plainest spelling, and leaves the rest to the text path.
import { POWERS } from '../../core/powers.ts'
import { startOfDate } from '../../time/civil.ts'
import { COLON, MINUS, PLUS, POINT, SPACE, ZERO } from '../bytes/ascii.ts'

const [T, Z] = Buffer.from('TZ')
const EXACT_DIGITS = 15

/** A decimal of up to 15 digits, or NaN. One division of two exact numbers rounds as `Number` does. */
export function plainNumber(bytes: Uint8Array, from: number, to: number, point = POINT): number {
  const first = bytes[from]
  const start = first === MINUS || first === PLUS ? from + 1 : from
  let digits = 0
  let pointAt = -1
  let isPlain = true
  for (let i = start; i < to && isPlain; i++) {
    const digit = bytes[i] - ZERO
    if (digit >= 0 && digit <= 9) digits = digits * 10 + digit
    else if (bytes[i] === point && pointAt < 0) pointAt = i
    else isPlain = false
  }
  const count = to - start - (pointAt < 0 ? 0 : 1)
  const fits = isPlain && count >= 1 && count <= EXACT_DIGITS
  // With one way out, and that a division, the result is never boxed.
  const size = digits / (fits ? POWERS[pointAt < 0 ? 0 : to - pointAt - 1] : Number.NaN)
  return first === MINUS ? 0 - size : size
}

/** Far below zero unless both are digits, so that any sum with it is too. It keeps the arithmetic in integers. */
function pairAt(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - ZERO
  const ones = bytes[at + 1] - ZERO
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? 10 * tens + ones : -1_000_000
}

/** `2026-01-01T00:00:` as UTC, else NaN. */
export function plainMinute(bytes: Uint8Array, at: number): number {
  const isPlain =
    bytes[at + 4] === MINUS &&
    bytes[at + 7] === MINUS &&
    (bytes[at + 10] === T || bytes[at + 10] === SPACE) &&
    bytes[at + 13] === COLON
  const year = 100 * pairAt(bytes, at) + pairAt(bytes, at + 2)
  const hour = pairAt(bytes, at + 11)
  const minute = pairAt(bytes, at + 14)
  if (!isPlain || (year | hour | minute) < 0 || hour > 23 || minute > 59) return Number.NaN
  return startOfDate(year, pairAt(bytes, at + 5), pairAt(bytes, at + 8)) + 60_000 * (60 * hour + minute)
}

/** The milliseconds into the minute of `2026-01-01T00:00:00Z`, with or without milliseconds and the Z. Else negative. */
export function plainSeconds(bytes: Uint8Array, at: number, to: number): number {
  const length = to - at - (bytes[to - 1] === Z ? 1 : 0)
  if ((length !== 19 && length !== 23) || bytes[at + 16] !== COLON) return -1
  const second = pairAt(bytes, at + 17)
  if (length === 19) return second < 60 ? 1000 * second : -1
  const tenths = bytes[at + 20] - ZERO
  const isPlain = second < 60 && bytes[at + 19] === POINT && tenths >= 0 && tenths <= 9
  return isPlain ? 1000 * second + 100 * tenths + pairAt(bytes, at + 21) : -1
}

export function plainTime(bytes: Uint8Array, at: number, to: number): number {
  const seconds = plainSeconds(bytes, at, to)
  return seconds < 0 ? Number.NaN : plainMinute(bytes, at) + seconds
}

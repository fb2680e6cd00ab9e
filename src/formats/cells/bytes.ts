// Fast paths from bytes to values. Each takes only the plainest spelling, and leaves the rest to the text path.
import { startOfDate, timeOfDay } from '../../time/civil.ts'

const [PLUS, MINUS, POINT, ZERO, COLON, SPACE, T, Z] = Buffer.from('+-.0: TZ')
export const EXACT_DIGITS = 15
export const POWERS = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`))

/** A decimal of up to 15 digits, or NaN. One division of two exact numbers rounds as `Number` does. */
export function plainNumber(bytes: Uint8Array, from: number, to: number, point = POINT): number {
  const first = bytes[from]
  const start = first === MINUS || first === PLUS ? from + 1 : from
  let digits = 0
  let pointAt = -1
  for (let i = start; i < to; i++) {
    const digit = bytes[i] - ZERO
    if (digit >= 0 && digit <= 9) digits = digits * 10 + digit
    else if (bytes[i] === point && pointAt < 0) pointAt = i
    else return Number.NaN
  }
  const count = to - start - (pointAt < 0 ? 0 : 1)
  if (count < 1 || count > EXACT_DIGITS) return Number.NaN
  const size = pointAt < 0 ? digits : digits / POWERS[to - pointAt - 1]
  return first === MINUS ? 0 - size : size
}

/** Far below zero unless both are digits, so that any sum with it is too. It keeps the arithmetic in integers. */
function pairAt(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - ZERO
  const ones = bytes[at + 1] - ZERO
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? 10 * tens + ones : -1_000_000
}

/** `2026-01-01T00:00:00Z`, with or without milliseconds and the Z, as UTC. Else NaN. */
export function plainTime(bytes: Uint8Array, at: number, to: number): number {
  const length = to - at - (bytes[to - 1] === Z ? 1 : 0)
  const hasMilliseconds = length === 23 && bytes[at + 19] === POINT
  const isPlain =
    (hasMilliseconds || length === 19) &&
    bytes[at + 4] === MINUS &&
    bytes[at + 7] === MINUS &&
    (bytes[at + 10] === T || bytes[at + 10] === SPACE) &&
    bytes[at + 13] === COLON &&
    bytes[at + 16] === COLON
  if (!isPlain) return Number.NaN
  const year = 100 * pairAt(bytes, at) + pairAt(bytes, at + 2)
  const hour = pairAt(bytes, at + 11)
  const minute = pairAt(bytes, at + 14)
  const second = pairAt(bytes, at + 17)
  const millisecond = hasMilliseconds ? 100 * (bytes[at + 20] - ZERO) + pairAt(bytes, at + 21) : 0
  if ((year | hour | minute | second | millisecond) < 0 || millisecond > 999) return Number.NaN
  const date = startOfDate(year, pairAt(bytes, at + 5), pairAt(bytes, at + 8))
  return date + timeOfDay(hour, minute, second, millisecond)
}

const CACHE_SLOTS = 4096
const LONGEST_CACHED = 32

/** Gives short ASCII text without decoding it again when it recurs, as device names do. */
export function createTextCache(): (bytes: Buffer, from: number, to: number) => string | undefined {
  const slots: (string | undefined)[] = []
  return (bytes, from, to) => {
    if (to - from > LONGEST_CACHED) return undefined
    let hash = 0
    for (let i = from; i < to; i++) {
      if (bytes[i] > 127) return undefined
      hash = (hash * 31 + bytes[i]) | 0
    }
    if (slots.length === 0) slots.length = CACHE_SLOTS
    const slot = hash & (CACHE_SLOTS - 1)
    const known = slots[slot]
    let matches = known?.length === to - from
    for (let i = from; matches && i < to; i++) matches = known?.charCodeAt(i - from) === bytes[i]
    if (!matches) slots[slot] = bytes.toString('latin1', from, to)
    return slots[slot]
  }
}

// Fast paths from bytes to values. Each takes only the plainest spelling, and leaves the rest to the text path.
import { startOfDate, timeOfDay } from '../../time/civil.ts'

const [PLUS, MINUS, POINT, ZERO, COLON, SPACE, T, Z] = Buffer.from('+-.0: TZ')
const EXACT_DIGITS = 15
const POWERS = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`))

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

function digitsAt(bytes: Uint8Array, from: number, count: number): number {
  let value = 0
  for (let i = from; i < from + count; i++) {
    const digit = bytes[i] - ZERO
    if (digit < 0 || digit > 9) return Number.NaN
    value = value * 10 + digit
  }
  return value
}

/** `2026-01-01T00:00:00Z`, with or without milliseconds, or NaN. */
export function plainUtcTime(bytes: Uint8Array, at: number, to: number): number {
  const hasMilliseconds = to - at === 24 && bytes[at + 19] === POINT
  const isPlain =
    (hasMilliseconds || to - at === 20) &&
    bytes[to - 1] === Z &&
    bytes[at + 4] === MINUS &&
    bytes[at + 7] === MINUS &&
    (bytes[at + 10] === T || bytes[at + 10] === SPACE) &&
    bytes[at + 13] === COLON &&
    bytes[at + 16] === COLON
  if (!isPlain) return Number.NaN
  const date = startOfDate(digitsAt(bytes, at, 4), digitsAt(bytes, at + 5, 2), digitsAt(bytes, at + 8, 2))
  const millisecond = hasMilliseconds ? digitsAt(bytes, at + 20, 3) : 0
  const [hour, minute] = [digitsAt(bytes, at + 11, 2), digitsAt(bytes, at + 14, 2)]
  return date + timeOfDay(hour, minute, digitsAt(bytes, at + 17, 2), millisecond)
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

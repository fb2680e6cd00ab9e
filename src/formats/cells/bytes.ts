// Fast paths from bytes to values. Each takes only the plainest spelling, and leaves the rest to the text path.
import { startOfDate } from '../../time/civil.ts'
import { COLON, MINUS, PLUS, POINT, SPACE, ZERO } from '../bytes/ascii.ts'

const [T, Z] = Buffer.from('TZ')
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

const CACHE_SLOTS = 4096
const LONGEST_CACHED = 32

/** Gives short ASCII text without decoding it again when it recurs, as device names do. */
export class TextCache {
  private texts: string[] = []
  /** The bytes of each slot's text, which compare faster than its characters. */
  private spellings = new Uint8Array(0)

  get(bytes: Buffer, from: number, to: number): string | undefined {
    const length = to - from
    if (length > LONGEST_CACHED) return undefined
    if (this.texts.length === 0) this.allocate()
    let hash = 0
    for (let i = from; i < to; i++) hash = (Math.imul(hash, 31) + bytes[i]) | 0
    const slot = hash & (CACHE_SLOTS - 1)
    const { texts, spellings } = this
    const start = slot * LONGEST_CACHED
    let same = 0
    while (same < length && spellings[start + same] === bytes[from + same]) same++
    if (same === length && texts[slot].length === length) return texts[slot]
    for (let i = from; i < to; i++) if (bytes[i] > 127) return undefined
    for (let i = 0; i < length; i++) spellings[start + i] = bytes[from + i]
    texts[slot] = bytes.toString('latin1', from, to)
    return texts[slot]
  }

  private allocate(): void {
    this.texts = new Array(CACHE_SLOTS).fill('')
    this.spellings = new Uint8Array(CACHE_SLOTS * LONGEST_CACHED)
  }
}

// Numbers as the bytes that `JSON.stringify` gives, several times faster than by way of a string.
// Each function gives the place after what it wrote. A whole word may be stored where less is meant.
import { POWERS } from '../../core/powers.ts'
import { MINUS, POINT, ZERO } from '../bytes/ascii.ts'

/** The room that `putDouble` needs. */
export const LONGEST_NUMBER = 40

const MILLION = 1e6
/** Below this, JSON has an exponent. */
const SMALLEST_PLAIN = 1e-6
const NULL = Buffer.from('null').readUInt32LE()

/** For each number below 1000, up to four characters as one word, and then how many they are. */
function tableOf(spell: (value: number) => string): Int32Array {
  const table = new Int32Array(2000)
  for (let value = 0; value < 1000; value++) {
    const text = spell(value)
    for (let i = 0; i < text.length; i++) table[2 * value] |= text.charCodeAt(i) << (8 * i)
    table[2 * value + 1] = text.length
  }
  return table
}

const LEADING = tableOf((value) => `${value}`)
const TRIPLES = tableOf((value) => `${1000 + value}`.slice(1))
const THOUSANDTHS = tableOf((value) => `${value / 1000}`.slice(1))

function putTriple(view: DataView, at: number, value: number): number {
  view.setInt32(at, TRIPLES[2 * value], true)
  return at + 3
}

function putSix(view: DataView, at: number, value: number): number {
  const thousands = (value / 1000) | 0
  return putTriple(view, putTriple(view, at, thousands), value - 1000 * thousands)
}

function putLeading(view: DataView, at: number, value: number): number {
  view.setInt32(at, LEADING[2 * value], true)
  return at + LEADING[2 * value + 1]
}

/** Up to nine digits. */
function putInteger(view: DataView, at: number, value: number): number {
  if (value < 1000) return putLeading(view, at, value)
  const thousands = (value / 1000) | 0
  if (thousands < 1000) return putTriple(view, putLeading(view, at, thousands), value - 1000 * thousands)
  const millions = (thousands / 1000) | 0
  return putSix(view, putLeading(view, at, millions), value - MILLION * millions)
}

/** Up to 15 digits, such as a timestamp's. */
function putWhole(view: DataView, at: number, value: number): number {
  const millions = Math.floor(value / MILLION) | 0
  const rest = (value - millions * MILLION) | 0
  return millions > 0 ? putSix(view, putInteger(view, at, millions), rest) : putInteger(view, at, rest)
}

function withoutZeros(view: DataView, end: number): number {
  let at = end
  while (view.getUint8(at - 1) === ZERO) at--
  return view.getUint8(at - 1) === POINT ? at - 1 : at
}

/**
 * A number that 15 digits spell, as they do any converted value, is written from those as an integer.
 * No other decimal of 15 digits is the same double.
 */
function putLong(view: DataView, from: number, column: Float64Array, row: number): number {
  const size = Math.abs(column[row])
  if (size < 1e15 && Math.floor(size) === size) return putWhole(view, from, size)
  let places = 15
  while (places > 0 && size >= POWERS[15 - places]) places--
  const digits = Math.floor(size * POWERS[places] + 0.5)
  if (!(size >= SMALLEST_PLAIN && size < 1e15 && digits / POWERS[places] === size)) {
    if (Number.isNaN(size)) view.setUint32(from, NULL, true)
    return Number.isNaN(size) ? from + 4 : putAscii(view, from, `${size}`)
  }
  const whole = Math.floor(size)
  let at = putWhole(view, from, whole)
  view.setUint8(at++, POINT)
  const decimals = (digits - whole * POWERS[places]) * POWERS[15 - places]
  const high = Math.floor(decimals / 1e12)
  const middle = Math.floor(decimals / MILLION)
  at = putSix(view, putTriple(view, at, high | 0), (middle - high * MILLION) | 0)
  return withoutZeros(view, putSix(view, at, (decimals - middle * MILLION) | 0))
}

function putAscii(view: DataView, at: number, text: string): number {
  for (let i = 0; i < text.length; i++) view.setUint8(at + i, text.charCodeAt(i))
  return at + text.length
}

/** NaN is written as null. It takes the column, since a double that is passed alone gets boxed. */
export function putDouble(view: DataView, from: number, column: Float64Array, row: number): number {
  const value = column[row]
  let at = from
  if (value < 0) view.setUint8(at++, MINUS)
  // Most readings have at most three decimals, and need only small integers.
  const thousandths = Math.floor(Math.abs(value) * 1000 + 0.5)
  if (!(thousandths < 2e9 && thousandths / 1000 === Math.abs(value))) return putLong(view, at, column, row)
  const whole = ((thousandths | 0) / 1000) | 0
  const decimals = (thousandths | 0) - 1000 * whole
  at = putInteger(view, at, whole)
  view.setInt32(at, THOUSANDTHS[2 * decimals], true)
  return at + THOUSANDTHS[2 * decimals + 1]
}

// Numbers as the bytes that `JSON.stringify` gives, several times faster than by way of a string.
// Each function gives the place after what it wrote. A whole word may be stored where less is meant.
import { MINUS, POINT, ZERO } from '../bytes/ascii.ts'

/** The room that `putDouble` needs. */
export const LONGEST_NUMBER = 40

const MILLION = 1e6
/** Below this, JSON has an exponent. */
const SMALLEST_PLAIN = 1e-6
const POWERS = Float64Array.from({ length: 16 }, (_, power) => Number(`1e${power}`))
const NULL = Buffer.from('null').readUInt32LE()

/** The digits of 000 to 999, each as the low three bytes of a word. */
const TRIPLES = Int32Array.from({ length: 1000 }, (_, n) =>
  Buffer.from(`${n}`.padStart(3, '0')).readUIntLE(0, 3),
)

function putTriple(view: DataView, at: number, value: number): number {
  view.setInt32(at, TRIPLES[value], true)
  return at + 3
}

function putSix(view: DataView, at: number, value: number): number {
  const thousands = (value / 1000) | 0
  return putTriple(view, putTriple(view, at, thousands), value - 1000 * thousands)
}

function putLeading(view: DataView, at: number, value: number): number {
  const zeros = Number(value < 10) + Number(value < 100)
  view.setInt32(at, TRIPLES[value] >> (8 * zeros), true)
  return at + 3 - zeros
}

/** Up to nine digits. */
function putInteger(view: DataView, at: number, value: number): number {
  if (value < 1000) return putLeading(view, at, value)
  const thousands = (value / 1000) | 0
  if (thousands < 1000) return putTriple(view, putLeading(view, at, thousands), value - 1000 * thousands)
  const millions = (thousands / 1000) | 0
  return putSix(view, putLeading(view, at, millions), value - MILLION * millions)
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
  let places = 15
  while (places > 0 && size >= POWERS[15 - places]) places--
  const digits = Math.floor(size * POWERS[places] + 0.5)
  if (!(size >= SMALLEST_PLAIN && size < 1e15 && digits / POWERS[places] === size)) {
    if (Number.isNaN(size)) view.setUint32(from, NULL, true)
    return Number.isNaN(size) ? from + 4 : putAscii(view, from, `${size}`)
  }
  const whole = Math.floor(size)
  const millions = Math.floor(whole / MILLION) | 0
  const rest = (whole - millions * MILLION) | 0
  let at = millions > 0 ? putSix(view, putInteger(view, from, millions), rest) : putInteger(view, from, rest)
  if (whole === size) return at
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
  at = putInteger(view, at, whole)
  view.setUint8(at, POINT)
  return withoutZeros(view, putTriple(view, at + 1, (thousandths | 0) - 1000 * whole))
}

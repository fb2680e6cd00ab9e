// The values of one part of a formula for some rows, with an account of their binary noise.

import type { Scalar } from '../core/schema.ts'
import { roundToDigits } from '../units/rounding.ts'

export interface Vector {
  /** NaN for a missing value of any type. True is 1, and false and any text are 0. */
  readonly values: Float64Array
  /**
   * The size of the largest number whose last bits went into the value, and 0 if it is exact.
   * It tells binary noise from data: 21.3 °C − 20.1 °C has the noise of 294 K.
   */
  readonly scales: Float64Array
  /** A text, or an integer too long for a double. */
  readonly cells: (string | bigint | null)[]
  /** Until some row has had one, a loop need not look at the cells. */
  hasCells: boolean
  /** It is the same in every row. */
  readonly isConstant: boolean
}

export const NOISE = 4 * Number.EPSILON

export const createVector = (size: number, isConstant = false): Vector => ({
  values: new Float64Array(size),
  scales: new Float64Array(size),
  cells: new Array(size).fill(null),
  hasCells: false,
  isConstant,
})

// biome-ignore lint/complexity/useMathMinMax: this is quicker, since it minds neither NaN nor the sign of zero
export const larger = (a: number, b: number) => (a > b ? a : b)

/** 0 for missing, 1 for false and 2 for true. */
export const truthIndex = (value: number) => (value + 1) | 0

/** Sets a number, given the scale that it inherits from its operands. */
export function put({ values, scales }: Vector, i: number, value: number, inherited: number): void {
  const size = Math.abs(value)
  if (size < Infinity) {
    const scale = inherited === 0 && Number.isSafeInteger(value) ? 0 : larger(inherited, size)
    // What is left of a cancellation must not pass for a divisor, or for a negative square.
    values[i] = size <= NOISE * scale ? 0 : value
    scales[i] = scale
  } else {
    values[i] = Number.NaN
    scales[i] = 0
  }
}

export function putScalar(out: Vector, i: number, value: Scalar | null): void {
  put(out, i, typeof value === 'string' ? 0 : Number(value ?? Number.NaN), 0)
  const isCell =
    typeof value === 'string' || (typeof value === 'bigint' && !Number.isSafeInteger(out.values[i]))
  out.cells[i] = isCell ? value : null
  out.hasCells ||= isCell
}

/** A number that is only noise away from a short decimal is that decimal. */
export function settled({ values, scales }: Vector, i: number): number {
  if (scales[i] === 0) return values[i]
  const short = roundToDigits(values[i], 13, scales[i])
  return Math.abs(short - values[i]) <= NOISE * scales[i] ? short : values[i]
}

/** The number, if it is known to be whole in every digit. */
export function wholeAt(vector: Vector, i: number): number | bigint | null {
  const value = (vector.cells[i] as bigint | null) ?? settled(vector, i)
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? value : null
}

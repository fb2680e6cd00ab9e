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
}

export const NOISE = 4 * Number.EPSILON

export const createVector = (size: number): Vector => ({
  values: new Float64Array(size),
  scales: new Float64Array(size),
  cells: new Array(size).fill(null),
})

/** Sets a number, given the scale that it inherits from its operands. */
export function put({ values, scales }: Vector, i: number, value: number, inherited: number): void {
  const size = Math.abs(value)
  const scale = inherited === 0 && Number.isSafeInteger(value) ? 0 : Math.max(inherited, size)
  // What is left of a cancellation must not pass for a divisor, or for a negative square.
  values[i] = size < Infinity ? (size <= NOISE * scale ? 0 : value) : Number.NaN
  scales[i] = size < Infinity ? scale : 0
}

export function putScalar(out: Vector, i: number, value: Scalar | null): void {
  put(out, i, typeof value === 'string' ? 0 : Number(value ?? Number.NaN), 0)
  const isLong = typeof value === 'bigint' && !Number.isSafeInteger(out.values[i])
  out.cells[i] = isLong || typeof value === 'string' ? value : null
}

export function copy(out: Vector, i: number, from: Vector): void {
  out.values[i] = from.values[i]
  out.scales[i] = from.scales[i]
  out.cells[i] = from.cells[i]
}

/** A number that is only noise away from a short decimal is that decimal. */
export function settled({ values, scales }: Vector, i: number): number {
  const short = roundToDigits(values[i], 13, scales[i])
  return Math.abs(short - values[i]) <= NOISE * scales[i] ? short : values[i]
}

/** The number, if it is known to be whole in every digit. */
export function wholeAt(vector: Vector, i: number): number | bigint | null {
  const value = (vector.cells[i] as bigint | null) ?? settled(vector, i)
  return typeof value === 'bigint' || Number.isSafeInteger(value) ? value : null
}

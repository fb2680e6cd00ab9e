// The circular mean: the direction of the sum of unit vectors.
import { createRounder, roundToDigits } from '../../../units/rounding.ts'

export type Direction = [sines: number, cosines: number]

export interface Circle {
  /** A whole turn in the values' unit. */
  readonly turn: number
  readonly resolution?: number
}

/** Per value. A shorter sum is rounding error. */
const SHORTEST_SUM = 1e-12

export function addDirection(into: Direction, value: number, { turn }: Circle): void {
  const radians = ((value % turn) / turn) * 2 * Math.PI
  into[0] += Math.sin(radians)
  into[1] += Math.cos(radians)
}

/** From 0 up to, and never at, a whole turn. Directions that cancel have no mean. */
export function meanDirection(
  [sines, cosines]: Direction,
  count: number,
  { turn, resolution }: Circle,
): number | null {
  if (Math.hypot(sines, cosines) <= SHORTEST_SUM * count) return null
  const signed = roundToDigits((Math.atan2(sines, cosines) / (2 * Math.PI)) * turn, 13, turn)
  const mean = signed < 0 ? roundToDigits(signed + turn, 13, turn) : signed
  const rounded = resolution ? createRounder(resolution)(mean) : mean
  return rounded < turn ? rounded : 0
}

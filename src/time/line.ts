import { withoutNoise } from '../units/rounding.ts'

type Point = readonly [time: number, value: number, ...unknown[]]

/** The value at a time on the straight line between two readings. */
export function valueOnLine([fromTime, from]: Point, [toTime, to]: Point, time: number): number {
  if (time <= fromTime) return from
  if (time >= toTime) return to
  const value = from + ((to - from) * (time - fromTime)) / (toTime - fromTime)
  return withoutNoise(value, Math.max(Math.abs(from), Math.abs(to)))
}

import { withoutNoise } from '../units/rounding.ts'

/** Of an even number of values, the mean of the middle two. */
export function medianOf(values: readonly number[]): number | null {
  if (values.length === 0) return null
  const sorted = Float64Array.from(values).sort()
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]]
  return low === high ? low : withoutNoise(low / 2 + high / 2, Math.max(Math.abs(low), Math.abs(high)))
}

import type { Cell, Scalar } from '../core/schema.ts'
import { withoutNoise } from '../units/rounding.ts'

/** All that the aggregates need of one property's values in one window. Plain data. */
export interface Accumulator {
  count: number
  sum: number
  /** What rounding has dropped from `sum` (Neumaier). */
  lost: number
  /** The running mean and the sum of squared distances from it (Welford), which do not cancel. */
  mean: number
  squares: number
  min: Scalar
  max: Scalar
  first: Scalar
  firstTime: number
  last: Scalar
  lastTime: number
}

export const startAccumulator = (value: Scalar, time: number): Accumulator => ({
  count: 1,
  sum: Number(value),
  lost: 0,
  mean: Number(value),
  squares: 0,
  min: value,
  max: value,
  first: value,
  firstTime: time,
  last: value,
  lastTime: time,
})

function addToSum(into: Accumulator, number: number): void {
  const sum = into.sum + number
  into.lost += Math.abs(into.sum) >= Math.abs(number) ? into.sum - sum + number : number - sum + into.sum
  into.sum = sum
}

export function accumulate(into: Accumulator, value: Scalar, time: number): void {
  const number = Number(value)
  addToSum(into, number)
  const distance = number - into.mean
  into.mean += distance / ++into.count
  into.squares += distance * (number - into.mean)
  if (value < into.min) into.min = value
  if (value > into.max) into.max = value
  if (time < into.firstTime) {
    into.first = value
    into.firstTime = time
  }
  if (time >= into.lastTime) {
    into.last = value
    into.lastTime = time
  }
}

/** Takes in the values of a later stretch of time, as when an event bridges two sessions. */
export function mergeAccumulators(into: Accumulator, later: Accumulator): void {
  const count = into.count + later.count
  const distance = later.mean - into.mean
  into.squares += later.squares + (distance * distance * into.count * later.count) / count
  into.mean += (distance * later.count) / count
  into.count = count
  addToSum(into, later.sum)
  into.lost += later.lost
  if (later.min < into.min) into.min = later.min
  if (later.max > into.max) into.max = later.max
  into.last = later.last
  into.lastTime = later.lastTime
}

const total = ({ sum, lost }: Accumulator) => sum + lost

/** A result is free of the noise of the largest value that went into it. */
function clean(result: number, { min, max }: Accumulator): Cell {
  if (!Number.isFinite(result)) return null
  if (Number.isInteger(result)) return result
  return withoutNoise(result, Math.max(Math.abs(result), Math.abs(Number(min)), Math.abs(Number(max))))
}

/** In the order in which they are published. */
export const AGGREGATES = {
  mean: (values: Accumulator) => clean(total(values) / values.count, values),
  min: (values: Accumulator) => values.min,
  max: (values: Accumulator) => values.max,
  sum: (values: Accumulator) => clean(total(values), values),
  count: (values: Accumulator) => values.count,
  first: (values: Accumulator) => values.first,
  last: (values: Accumulator) => values.last,
  stdDev: (values: Accumulator) => clean(Math.sqrt(values.squares / (values.count - 1)), values),
} satisfies Record<string, (values: Accumulator) => Cell>

export type Aggregate = keyof typeof AGGREGATES

export function resultOf(aggregate: Aggregate, values: Accumulator | null): Cell {
  if (values) return AGGREGATES[aggregate](values)
  return aggregate === 'count' ? 0 : null
}

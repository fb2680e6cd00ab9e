import type { Cell, Scalar } from '../../../core/schema.ts'
import { withoutNoise } from '../../../units/rounding.ts'

/**
 * All that the aggregates need of one property's values in one window. An array rather than an object,
 * since V8 keeps an array's numbers side by side and an object's each in a box, which tells with many keys.
 */
export type Accumulator = [
  count: number,
  sum: number,
  /** What rounding has dropped from the sum (Neumaier). With it, a sum of whole numbers is exact. */
  lost: number,
  /** The running mean and the sum of squared distances from it (Welford), which do not cancel. */
  mean: number,
  squares: number,
  min: Scalar,
  max: Scalar,
  first: Scalar,
  firstTime: number,
  last: Scalar,
  lastTime: number,
  /** Where the values are too long for a double, the running mean is counted from the first of them. */
  origin?: bigint,
]

const [COUNT, SUM, LOST, MEAN, SQUARES, MIN, MAX, FIRST, FIRST_TIME, LAST, LAST_TIME, ORIGIN] = [
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11,
] as const

/** Of one that has no origin. */
export const ACCUMULATOR_LENGTH = ORIGIN

/** What a 64-bit integer loses as a double. */
const remainderOf = (value: Scalar) => (typeof value === 'bigint' ? Number(value - BigInt(Number(value))) : 0)

export function startAccumulator(value: Scalar, time: number): Accumulator {
  const number = Number(value)
  return typeof value === 'bigint'
    ? [1, number, remainderOf(value), 0, 0, value, value, value, time, value, time, value]
    : [1, number, 0, number, 0, value, value, value, time, value, time]
}

/** A value as the running mean counts it. */
function fromOrigin(values: Accumulator, value: Scalar): number {
  if (values.length <= ORIGIN) return Number(value)
  const origin = values[ORIGIN] as bigint
  return typeof value === 'bigint' ? Number(value - origin) : Number(value) - Number(origin)
}

function addToSum(into: Accumulator, number: number): void {
  const before = into[SUM]
  const sum = before + number
  into[LOST] += Math.abs(before) >= Math.abs(number) ? before - sum + number : number - sum + before
  into[SUM] = sum
}

export function accumulate(into: Accumulator, value: Scalar, time: number): void {
  addToSum(into, Number(value))
  into[LOST] += remainderOf(value)
  const number = fromOrigin(into, value)
  const distance = number - into[MEAN]
  into[MEAN] += distance / ++into[COUNT]
  into[SQUARES] += distance * (number - into[MEAN])
  if (value < into[MIN]) into[MIN] = value
  if (value > into[MAX]) into[MAX] = value
  if (time < into[FIRST_TIME]) {
    into[FIRST] = value
    into[FIRST_TIME] = time
  }
  if (time >= into[LAST_TIME]) {
    into[LAST] = value
    into[LAST_TIME] = time
  }
}

/**
 * The same for an accumulator at `at` in a typed array, which is all zeros before its first value. It takes a row,
 * since V8 boxes each double that is passed.
 */
export function accumulateAt(
  into: Float64Array,
  at: number,
  values: Float64Array,
  times: Float64Array,
  row: number,
): void {
  const value = values[row]
  const time = times[row]
  if (into[at + COUNT] === 0) {
    into[at + COUNT] = 1
    into[at + SUM] = into[at + MEAN] = into[at + MIN] = into[at + MAX] = value
    into[at + FIRST] = into[at + LAST] = value
    into[at + FIRST_TIME] = into[at + LAST_TIME] = time
    return
  }
  const before = into[at + SUM]
  const sum = before + value
  into[at + LOST] += Math.abs(before) >= Math.abs(value) ? before - sum + value : value - sum + before
  into[at + SUM] = sum
  const distance = value - into[at + MEAN]
  into[at + MEAN] += distance / ++into[at + COUNT]
  into[at + SQUARES] += distance * (value - into[at + MEAN])
  if (value < into[at + MIN]) into[at + MIN] = value
  if (value > into[at + MAX]) into[at + MAX] = value
  if (time < into[at + FIRST_TIME]) {
    into[at + FIRST] = value
    into[at + FIRST_TIME] = time
  }
  if (time >= into[at + LAST_TIME]) {
    into[at + LAST] = value
    into[at + LAST_TIME] = time
  }
}

/** Takes in the values of a later stretch of time, as when an event bridges two sessions. */
export function mergeAccumulators(into: Accumulator, later: Accumulator): void {
  const count = into[COUNT] + later[COUNT]
  const distance = fromOrigin(into, later[ORIGIN] ?? 0) + later[MEAN] - into[MEAN]
  into[SQUARES] += later[SQUARES] + (distance * distance * into[COUNT] * later[COUNT]) / count
  into[MEAN] += (distance * later[COUNT]) / count
  into[COUNT] = count
  addToSum(into, later[SUM])
  into[LOST] += later[LOST]
  if (later[MIN] < into[MIN]) into[MIN] = later[MIN]
  if (later[MAX] > into[MAX]) into[MAX] = later[MAX]
  into[LAST] = later[LAST]
  into[LAST_TIME] = later[LAST_TIME]
}

const total = (values: Accumulator) => values[SUM] + values[LOST]

/** A result is free of the noise of the largest value that went into it. */
function clean(result: number, values: Accumulator): Cell {
  if (!Number.isFinite(result)) return null
  if (Number.isInteger(result)) return result
  const largest = Math.max(Math.abs(result), Math.abs(Number(values[MIN])), Math.abs(Number(values[MAX])))
  return withoutNoise(result, largest)
}

export const PLAIN_AGGREGATES = {
  mean: (values) => clean(total(values) / values[COUNT], values),
  min: (values) => values[MIN],
  max: (values) => values[MAX],
  sum: (values) => clean(total(values), values),
  count: (values) => values[COUNT],
  first: (values) => values[FIRST],
  last: (values) => values[LAST],
  stdDev: (values) => clean(Math.sqrt(values[SQUARES] / (values[COUNT] - 1)), values),
} satisfies Record<string, (values: Accumulator) => Cell>

export type PlainAggregate = keyof typeof PLAIN_AGGREGATES

function wholeSum(values: Accumulator): Cell {
  const sum = total(values)
  return Number.isSafeInteger(sum) ? sum : BigInt(values[SUM]) + BigInt(values[LOST])
}

/** `areWhole` says that the values are integers, whose sum keeps every digit. */
export function resultOf(aggregate: PlainAggregate, values: Accumulator | null, areWhole = false): Cell {
  if (!values) return aggregate === 'count' ? 0 : null
  return areWhole && aggregate === 'sum' ? wholeSum(values) : PLAIN_AGGREGATES[aggregate](values)
}

import type { Column } from '../../../core/batch.ts'
import type { Event } from '../../../core/keyed-agent.ts'
import type { Cell, Scalar } from '../../../core/schema.ts'
import {
  type Accumulator,
  accumulate,
  mergeAccumulators,
  PLAIN_AGGREGATES,
  type PlainAggregate,
  resultOf,
  startAccumulator,
} from './accumulator.ts'
import { addDirection, type Circle, type Direction, meanDirection } from './direction.ts'
import type { Point } from './trace.ts'
import { addPoint, mergeTraces, type Trace, timeWeightedMean } from './trace.ts'

export type Aggregate = PlainAggregate | 'circularMean' | 'timeWeightedMean'

/** In the order in which they are published. */
export const AGGREGATES = [
  ...Object.keys(PLAIN_AGGREGATES),
  'circularMean',
  'timeWeightedMean',
] as Aggregate[]

/** What an aggregating window publishes. Its columns are the timestamp, `kept`, each aggregate, the flags. */
export interface Aggregation {
  readonly timeColumn: number
  /** Keys and constants, the same for all of a key's events. */
  readonly kept: readonly number[]
  readonly aggregated: readonly {
    readonly column: number
    readonly aggregates: readonly Aggregate[]
    readonly areWhole?: boolean
    /** For a circular mean. */
    readonly circle?: Circle
    readonly isTimeWeighted?: true
  }[]
  readonly flagColumn?: number
}

/** A window's content without its events. Plain data. */
export interface Summary {
  count: number
  kept: Cell[]
  accumulators: (Accumulator | null)[]
  /** As the accumulators, for the properties that need them. */
  directions?: Record<number, Direction>
  traces?: Record<number, Trace>
  flags: string[]
  /** As the accumulators: the aggregates that were added to the model after it had begun. */
  unknown?: Record<number, Aggregate[]>
}

export const startSummary = ({ kept, aggregated }: Aggregation, event: Event): Summary => ({
  count: 0,
  kept: kept.map((column) => event.get(column)),
  accumulators: aggregated.map(() => null),
  flags: [],
})

function directionOf(summary: Summary, index: number): Direction {
  summary.directions ??= {}
  summary.directions[index] ??= [0, 0]
  return summary.directions[index]
}

function traceOf(summary: Summary, index: number): Trace {
  summary.traces ??= {}
  summary.traces[index] ??= { points: [] }
  return summary.traces[index]
}

/** No event is expected at or before `settled`. */
export function addToSummary(
  { timeColumn, aggregated, flagColumn }: Aggregation,
  summary: Summary,
  event: Event,
  settled: number,
): void {
  const { row } = event
  const time = event.doubles(timeColumn)?.[row] ?? (event.get(timeColumn) as number)
  summary.count++
  for (let i = 0; i < aggregated.length; i++) {
    const { column, circle, isTimeWeighted } = aggregated[i]
    const accumulator = summary.accumulators[i]
    const doubles = event.doubles(column)
    if (doubles && accumulator && !circle && !isTimeWeighted) {
      if (!Number.isNaN(doubles[row])) accumulate(accumulator, doubles[row], time)
      continue
    }
    const value = event.get(column) as Scalar | null
    if (value === null) continue
    if (accumulator) accumulate(accumulator, value, time)
    else summary.accumulators[i] = startAccumulator(value, time)
    if (circle) addDirection(directionOf(summary, i), Number(value), circle)
    if (isTimeWeighted) addPoint(traceOf(summary, i), event.time, Number(value), settled)
  }
  if (flagColumn === undefined) return
  for (const name of event.get(flagColumn) as string[])
    if (!summary.flags.includes(name)) summary.flags.push(name)
}

/** A batch's times, and the values of each aggregated property. */
interface Doubles {
  readonly times: Float64Array
  readonly values: readonly Float64Array[]
}

/** Unless a summary needs more of an event than doubles in its accumulators. */
export function doublesOf(aggregation: Aggregation, columns: readonly Column[]): Doubles | undefined {
  const { timeColumn, aggregated, flagColumn } = aggregation
  if (flagColumn !== undefined || aggregated.some((each) => each.circle || each.isTimeWeighted))
    return undefined
  const times = columns[timeColumn]
  const values = aggregated.map(({ column }) => columns[column])
  const areDoubles = times instanceof Float64Array && values.every((each) => each instanceof Float64Array)
  return areDoubles ? { times, values } : undefined
}

/** As `addToSummary`. It leaves an event that brings a property's first value, and then gives false. */
export function addDoubles({ times, values }: Doubles, summary: Summary, row: number): boolean {
  const { accumulators } = summary
  for (let i = 0; i < values.length; i++) if (!accumulators[i] && !Number.isNaN(values[i][row])) return false
  for (let i = 0; i < values.length; i++) {
    const value = values[i][row]
    if (!Number.isNaN(value)) accumulate(accumulators[i] as Accumulator, value, times[row])
  }
  summary.count++
  return true
}

export function mergeSummaries(into: Summary, later: Summary): void {
  into.count += later.count
  into.flags = [...new Set([...into.flags, ...later.flags])]
  for (const [i, accumulator] of later.accumulators.entries()) {
    const own = into.accumulators[i]
    if (own && accumulator) mergeAccumulators(own, accumulator)
    else into.accumulators[i] = own ?? accumulator
    for (const [axis, sum] of later.directions?.[i]?.entries() ?? []) directionOf(into, i)[axis] += sum
    if (later.unknown?.[i])
      into.unknown = { ...into.unknown, [i]: [...(into.unknown?.[i] ?? []), ...later.unknown[i]] }
    if (later.traces?.[i]) mergeTraces(traceOf(into, i), later.traces[i])
  }
}

/** `time` is the event's timestamp, and the last value holds until `end`. */
export function summaryCells(
  { aggregated, flagColumn }: Aggregation,
  summary: Summary,
  time: number,
  end: number,
  openingOf?: (index: number) => Point | undefined,
): Cell[] {
  const cells: Cell[] = [time, ...summary.kept]
  for (let i = 0; i < aggregated.length; i++) {
    const { aggregates, areWhole, circle } = aggregated[i]
    const values = summary.accumulators[i]
    for (const aggregate of aggregates) {
      if (summary.unknown?.[i]?.includes(aggregate)) cells.push(null)
      else if (aggregate === 'timeWeightedMean')
        cells.push(timeWeightedMean(summary.traces?.[i], end, openingOf?.(i)))
      else if (aggregate === 'circularMean')
        cells.push(values && meanDirection(directionOf(summary, i), values[0], circle as Circle))
      else cells.push(resultOf(aggregate, values, areWhole))
    }
  }
  if (flagColumn !== undefined) cells.push([...summary.flags])
  return cells
}

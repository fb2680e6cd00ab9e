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
import type { Metering } from './increase.ts'
import {
  addPoint,
  mergeTraces,
  type Point,
  type Signal,
  type Surroundings,
  type Trace,
  timeInState,
  timeWeightedMean,
} from './trace.ts'

const FURTHER_AGGREGATES = ['circularMean', 'timeWeightedMean', 'timeInState', 'increase', 'median'] as const

export type Aggregate = PlainAggregate | (typeof FURTHER_AGGREGATES)[number]

/** In the order in which they are published. */
export const AGGREGATES = [...Object.keys(PLAIN_AGGREGATES), ...FURTHER_AGGREGATES] as Aggregate[]

/** Every plain aggregate can be had from what any other has saved. */
export const needsOwnState = (aggregate: Aggregate) => !(aggregate in PLAIN_AGGREGATES)

export interface Aggregated extends Signal {
  readonly column: number
  readonly aggregates: readonly Aggregate[]
  readonly areWhole?: boolean
  /** For a circular mean. */
  readonly circle?: Circle
  /** It has a time-weighted mean or times in state. */
  readonly isTimeWeighted?: true
  /** For an increase. */
  readonly metering?: Metering
}

/** What an aggregating window publishes. Its columns are the timestamp, `kept`, each aggregate, the flags. */
export interface Aggregation {
  readonly timeColumn: number
  /** Keys and constants, the same for all of a key's events. */
  readonly kept: readonly number[]
  readonly aggregated: readonly Aggregated[]
  readonly maxGap?: number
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

export const keptOf = ({ kept }: Aggregation, event: Event) => kept.map((column) => event.get(column))

export const startSummary = ({ aggregated }: Aggregation, kept: Cell[]): Summary => ({
  count: 0,
  kept,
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

export function pointOf({ column, states }: Aggregated, event: Event): Point | undefined {
  const value = event.get(column) as Scalar | null
  return value === null ? undefined : [event.time, states ? value : Number(value)]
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
    if (isTimeWeighted)
      addPoint(traceOf(summary, i), pointOf(aggregated[i], event) as Point, aggregated[i], settled)
  }
  if (flagColumn === undefined) return
  for (const name of event.get(flagColumn) as string[])
    if (!summary.flags.includes(name)) summary.flags.push(name)
}

/** A batch's times, and the values of each aggregated property. */
export interface Doubles {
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

/** The time that a window covers, and what its key knows from outside it, by the index of each aggregated property. */
export interface Extent {
  readonly start: number
  readonly end: number
  neighboursOf?(index: number): Pick<Surroundings, 'before' | 'after'>
  increaseOf?(index: number): number | null
}

/** `time` is the event's timestamp. */
export function summaryCells(
  { aggregated, flagColumn }: Aggregation,
  summary: Summary,
  time: number,
  extent: Extent,
  medians?: ReadonlyMap<number, number | null>,
): Cell[] {
  const cells: Cell[] = [time, ...summary.kept]
  const around = (index: number) => ({ ...extent, ...extent.neighboursOf?.(index) })
  for (let i = 0; i < aggregated.length; i++) {
    const property = aggregated[i]
    const [values, trace] = [summary.accumulators[i], summary.traces?.[i]]
    for (const aggregate of property.aggregates) {
      const first = cells.length
      if (aggregate === 'timeInState') cells.push(...timeInState(property, around(i), trace))
      else if (aggregate === 'timeWeightedMean') cells.push(timeWeightedMean(property, around(i), trace))
      else if (aggregate === 'increase') cells.push(extent.increaseOf?.(i) ?? null)
      else if (aggregate === 'median') cells.push(medians?.get(i) ?? null)
      else if (aggregate === 'circularMean')
        cells.push(values && meanDirection(directionOf(summary, i), values[0], property.circle as Circle))
      else cells.push(resultOf(aggregate, values, property.areWhole))
      if (summary.unknown?.[i]?.includes(aggregate)) cells.fill(null, first)
    }
  }
  if (flagColumn !== undefined) cells.push([...summary.flags])
  return cells
}

import type { Event } from '../core/keyed-agent.ts'
import type { Cell, Scalar } from '../core/schema.ts'
import {
  type Accumulator,
  type Aggregate,
  accumulate,
  mergeAccumulators,
  resultOf,
  startAccumulator,
} from './accumulator.ts'

/** What an aggregating window publishes. Its columns are the timestamp, `kept`, each aggregate, the flags. */
export interface Aggregation {
  readonly timeColumn: number
  /** Keys and constants, the same for all of a key's events. */
  readonly kept: readonly number[]
  readonly aggregated: readonly {
    readonly column: number
    readonly aggregates: readonly Aggregate[]
    readonly areWhole?: boolean
  }[]
  readonly flagColumn?: number
}

/** A window's content without its events. Plain data. */
export interface Summary {
  count: number
  kept: Cell[]
  accumulators: (Accumulator | null)[]
  flags: string[]
}

export const startSummary = ({ kept, aggregated }: Aggregation, event: Event): Summary => ({
  count: 0,
  kept: kept.map((column) => event.get(column)),
  accumulators: aggregated.map(() => null),
  flags: [],
})

export function addToSummary(
  { timeColumn, aggregated, flagColumn }: Aggregation,
  summary: Summary,
  event: Event,
): void {
  const time = event.get(timeColumn) as number
  summary.count++
  for (let i = 0; i < aggregated.length; i++) {
    const value = event.get(aggregated[i].column) as Scalar | null
    if (value === null) continue
    const accumulator = summary.accumulators[i]
    if (accumulator) accumulate(accumulator, value, time)
    else summary.accumulators[i] = startAccumulator(value, time)
  }
  if (flagColumn === undefined) return
  for (const name of event.get(flagColumn) as string[])
    if (!summary.flags.includes(name)) summary.flags.push(name)
}

export function mergeSummaries(into: Summary, later: Summary): void {
  into.count += later.count
  into.flags = [...new Set([...into.flags, ...later.flags])]
  for (const [i, accumulator] of later.accumulators.entries()) {
    const own = into.accumulators[i]
    if (own && accumulator) mergeAccumulators(own, accumulator)
    else into.accumulators[i] = own ?? accumulator
  }
}

export function summaryCells(
  { aggregated, flagColumn }: Aggregation,
  summary: Summary,
  time: number,
): Cell[] {
  const cells: Cell[] = [time, ...summary.kept]
  for (const [i, { aggregates, areWhole }] of aggregated.entries()) {
    for (const aggregate of aggregates) cells.push(resultOf(aggregate, summary.accumulators[i], areWhole))
  }
  if (flagColumn !== undefined) cells.push([...summary.flags])
  return cells
}

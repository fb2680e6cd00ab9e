// What a key remembers across its time windows for the aggregates that look between readings.
import type { Event } from '../../core/keyed-agent.ts'
import type { Assigner } from '../../time/assigners.ts'
import type { Progress } from '../delta/counter.ts'
import { addReading, createIncrease, forgetRampsBefore, type Meter } from './aggregates/increase.ts'
import { type Aggregation, type Extent, pointOf } from './aggregates/summary.ts'
import { firstFrom, forgetBefore, lastBefore, type Neighbours, noteNeighbour } from './neighbours.ts'

export interface OverTime {
  lastValues?: Neighbours
  meters?: Record<number, Meter>
}

/** Undefined if no aggregate looks between readings. */
export function createOverTime({ aggregated, maxGap = Infinity }: Aggregation, assigner: Assigner) {
  const traced = [...aggregated.entries()].filter(([, { isTimeWeighted }]) => isTimeWeighted)
  const linear = traced.filter(([, { isLinear }]) => isLinear).map(([index]) => index)
  const metered = [...aggregated.entries()].flatMap(([index, { metering }]) =>
    metering ? { index, column: metering.column } : [],
  )
  if (traced.length + metered.length === 0) return undefined
  const increases = aggregated.map(({ metering }) => metering && createIncrease(metering))

  return {
    /** A window may have to wait for the key's next reading. */
    waits: linear.length + metered.length > 0,

    note(state: OverTime, event: Event, publishedUntil: number): void {
      for (const [index, property] of traced) {
        const point = pointOf(property, event)
        if (!point) continue
        state.lastValues ??= {}
        state.lastValues[index] ??= []
        noteNeighbour(state.lastValues[index], point, assigner)
      }
      for (const { index, column } of metered) {
        const progress = event.get(column) as Progress | null
        if (!progress) continue
        state.meters ??= {}
        const timing = { assigner, maxGap, publishedUntil }
        state.meters[index] = addReading(state.meters[index], event.time, progress, timing)
      }
    },

    /** Whether a window that starts then goes on from a value of this event. */
    startsFrom: ({ lastValues }: OverTime, event: Event, start: number) =>
      traced.some(
        ([index, { column }]) =>
          event.get(column) !== null && lastBefore(lastValues?.[index], start)?.[0] === event.time,
      ),

    /** The watermark at which no further reading can change what lies before `end`. */
    settledAt({ lastValues, meters }: OverTime, end: number): number {
      let settled = end - 1
      for (const index of linear) {
        const [last, next] = [lastBefore(lastValues?.[index], end), firstFrom(lastValues?.[index], end)]
        if (last) settled = Math.max(settled, Math.min((next?.[0] ?? Infinity) - 1, last[0] + maxGap))
      }
      for (const { index } of metered) {
        const time = meters?.[index]?.time ?? Infinity
        if (time < end) settled = Math.max(settled, time + maxGap)
      }
      return settled
    },

    extentOf: ({ lastValues, meters }: OverTime, start: number, end: number): Extent => ({
      start,
      end,
      neighboursOf: (index) => ({
        before: lastBefore(lastValues?.[index], start),
        after: aggregated[index].isLinear && firstFrom(lastValues?.[index], end),
      }),
      increaseOf: (index) => increases[index]?.(meters?.[index], start, end) ?? null,
    }),

    /** No window that is still to go out starts before this time. */
    forgetBefore({ lastValues, meters }: OverTime, time: number): void {
      for (const [index] of traced) if (lastValues?.[index]) forgetBefore(lastValues[index], time)
      for (const { index } of metered) if (meters?.[index]) forgetRampsBefore(meters[index], time)
    },
  }
}

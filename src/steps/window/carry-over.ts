// Fits the open windows of a key to a changed model.

import type { StateEntry } from '../../core/agent.ts'
import type { Origin } from '../../core/batch.ts'
import type { Cell } from '../../core/schema.ts'
import { mapSaved, movingEventsOut } from '../../driver/saved-state.ts'
import type { Remap } from '../../plan/identity.ts'
import type { WindowStep } from './agent.ts'
import type { Aggregate, Aggregation, Summary } from './aggregates/summary.ts'
import { AGGREGATES, needsOwnState } from './aggregates/summary.ts'
import type { Counting, Run } from './count-and-change.ts'
import type { Neighbours } from './neighbours.ts'
import type { Pane } from './panes.ts'
import type { Session } from './sessions.ts'
import type { Panes } from './time-windows.ts'

/** For each aggregated property, those of its aggregates that need state of their own and have none yet. */
function newAggregates(remap: Remap, { aggregated }: Aggregation): Aggregate[][] {
  const places = remap.places('others')
  let slot = 0
  return aggregated.map(({ aggregates }) =>
    aggregates.filter(needsOwnState).filter(() => places[slot++] === undefined),
  )
}

function carrySummaryOver(saved: Summary, remap: Remap, aggregation: Aggregation): Summary {
  const { aggregated, flagColumn } = aggregation
  const added = newAggregates(remap, aggregation)
  const summary: Required<Summary> = {
    count: saved.count,
    kept: remap('kept', saved.kept),
    accumulators: remap('aggregated', saved.accumulators),
    directions: {},
    traces: {},
    flags: flagColumn === undefined ? [] : saved.flags,
    unknown: {},
  }
  for (const [i, was] of remap.places('aggregated').entries()) {
    if (was === undefined) {
      summary.unknown[i] = AGGREGATES
      continue
    }
    const { circle, isTimeWeighted } = aggregated[i]
    const [direction, trace] = [saved.directions?.[was], saved.traces?.[was]]
    if (circle && direction) summary.directions[i] = direction
    if (isTimeWeighted && trace) summary.traces[i] = trace
    summary.unknown[i] = [...(saved.unknown?.[was] ?? []), ...(saved.accumulators[was] ? added[i] : [])]
  }
  return summary
}

/** Moves what is saved by the index of an aggregated property, if that still needs it. */
function moved<Value>(
  saved: Record<number, Value> | undefined,
  remap: Remap,
  isNeeded: (index: number) => unknown,
) {
  const kept = remap
    .places('aggregated')
    .flatMap((was, i) => (was !== undefined && saved?.[was] && isNeeded(i) ? [[i, saved[was]] as const] : []))
  return kept.length > 0 ? Object.fromEntries(kept) : undefined
}

export function carryWindowsOver(
  state: unknown,
  remap: Remap,
  { windows, aggregation }: WindowStep,
): unknown {
  const summary = (saved: Summary) => (aggregation ? carrySummaryOver(saved, remap, aggregation) : saved)
  const run = (saved: { summary?: Summary }) => ({
    ...saved,
    summary: saved.summary && summary(saved.summary),
  })
  switch (windows.type) {
    case 'time': {
      const { panes, lastValues, meters, fill } = state as Panes
      return {
        panes: panes.map(run),
        lastValues: moved(lastValues, remap, (i) => aggregation?.aggregated[i].isTimeWeighted),
        meters: moved(meters, remap, (i) => aggregation?.aggregated[i].metering),
        fill: fill && { ...fill, kept: remap('kept', fill.kept) },
      }
    }
    case 'session':
      return (state as Session<Summary | null>[]).map(({ content, ...session }) => ({
        ...session,
        content: content && summary(content),
      }))
    case 'count':
      return { ...(state as Counting), open: (state as Counting).open.map(run) }
    case 'change':
      return run(state as Run)
  }
}

/** Of the windows of version 1, only sessions that tag events had a list as their content. */
const moveSessionEventsOut = movingEventsOut((state, hold) => {
  if (!Array.isArray(state) || !Array.isArray(state[0].content)) return state
  return (state as Session<[number, Cell[], Origin][]>[]).map((session) => {
    for (const [time, values, origin] of session.content) hold('row', time, { values, origin })
    return { ...session, content: null }
  })
})

/** Up to version 2, time windows were a list of panes. The next window starts from the last value in them. */
function addLastValues(state: unknown): unknown {
  if (!Array.isArray(state) || !('summary' in state[0])) return state
  const lastValues: Neighbours = {}
  for (const { summary } of state as Pane[])
    for (const [index, { points }] of Object.entries(summary.traces ?? {}))
      lastValues[+index] = [...(lastValues[+index] ?? []), ...points].sort(([a], [b]) => a - b)
  return { panes: state, ...(Object.keys(lastValues).length > 0 && { lastValues }) }
}

/** Version 4 lets windows share a pane, which an earlier one would misread. */
export function upgradeWindows(entries: readonly StateEntry[], from: number): StateEntry[] {
  if (from === 1) return moveSessionEventsOut(entries)
  return from === 2 ? mapSaved(entries, addLastValues, (_, values) => [...values]) : [...entries]
}

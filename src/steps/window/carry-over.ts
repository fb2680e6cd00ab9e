// Fits the open windows of a key to a changed model.

import type { StateEntry } from '../../core/agent.ts'
import type { Origin } from '../../core/batch.ts'
import type { Cell } from '../../core/schema.ts'
import { mapSaved, movingEventsOut } from '../../driver/saved-state.ts'
import type { Remap } from '../../plan/identity.ts'
import type { WindowStep } from './agent.ts'
import type { Aggregate, Aggregation, Summary } from './aggregates/summary.ts'
import { AGGREGATES } from './aggregates/summary.ts'
import type { Counting, Run } from './count-and-change.ts'
import type { LastValues } from './last-values.ts'
import type { Session } from './sessions.ts'
import type { Pane, Panes } from './time-windows.ts'

function carrySummaryOver(saved: Summary, remap: Remap, { aggregated, flagColumn }: Aggregation): Summary {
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
    const missed: Aggregate[] = [
      ...(circle && !direction ? (['circularMean'] as const) : []),
      ...(isTimeWeighted && !trace ? (['timeWeightedMean'] as const) : []),
    ]
    summary.unknown[i] = [...(saved.unknown?.[was] ?? []), ...(saved.accumulators[was] ? missed : [])]
  }
  return summary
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
      const { panes, lastValues = {} } = state as Panes
      const kept = remap
        .places('aggregated')
        .flatMap((was, i) =>
          was !== undefined && lastValues[was] && aggregation?.aggregated[i].isTimeWeighted
            ? [[i, lastValues[was]]]
            : [],
        )
      return {
        panes: panes.map(run),
        ...(kept.length > 0 && { lastValues: Object.fromEntries(kept) }),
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
  const lastValues: LastValues = {}
  for (const { summary } of state as Pane[])
    for (const [index, { points }] of Object.entries(summary.traces ?? {}))
      lastValues[+index] = [...(lastValues[+index] ?? []), ...points].sort(([a], [b]) => a - b)
  return { panes: state, ...(Object.keys(lastValues).length > 0 && { lastValues }) }
}

export const upgradeWindows = (entries: readonly StateEntry[], from: number) =>
  from === 1 ? moveSessionEventsOut(entries) : mapSaved(entries, addLastValues, (_, values) => [...values])

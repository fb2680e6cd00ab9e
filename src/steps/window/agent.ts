import type { KeyedAgent } from '../../core/keyed-agent.ts'
import type { Log } from '../../core/log.ts'
import type { Stateful } from '../../plan/plan.ts'
import type { Aggregation } from './aggregates/summary.ts'
import { type ChangeWindows, type CountWindows, changeWindows, countWindows } from './count-and-change.ts'
import { aggregateSessions, type Sessions, tagSessions } from './sessions.ts'
import { aggregateTimeWindows, type TimeWindows, tagTimeWindows } from './time-windows.ts'

export type Windows = TimeWindows | Sessions | CountWindows | ChangeWindows

export interface WindowStep {
  readonly kind: 'window'
  readonly windows: Windows
  /** Without it, events are tagged. */
  readonly aggregation?: Aggregation
}

/** The fields of an event's `window`, in the order of the columns that each kind of window adds. */
export function windowFieldNames({ windows: { type }, aggregation }: WindowStep): string[] {
  const hasBounds = type === 'time' || type === 'session'
  return [
    ...(type === 'session' ? [] : ['id']),
    ...(hasBounds ? ['start', 'end'] : []),
    ...(aggregation ? ['count'] : []),
    ...(hasBounds ? ['partial', 'revision'] : []),
  ]
}

export function windowAgent(step: Stateful<WindowStep>, log: Log): KeyedAgent<unknown> {
  const agent = agentOf(step, log)
  // Only time windows turn away old events. In the others, a new key may bring one unless the input is in order.
  return step.windows.type === 'time' || step.keying.isInOrder ? agent : { ...agent, oldest: undefined }
}

function agentOf({ windows, aggregation }: WindowStep, log: Log): KeyedAgent<unknown> {
  switch (windows.type) {
    case 'time':
      return aggregation ? aggregateTimeWindows(windows, aggregation) : tagTimeWindows(windows)
    case 'session':
      return aggregation ? aggregateSessions(windows, aggregation) : tagSessions(windows)
    case 'count':
      return countWindows(windows, aggregation, log)
    case 'change':
      return changeWindows(windows, aggregation)
  }
}

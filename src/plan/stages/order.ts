// The steps that guard, restore or stretch the order of events in time.
import { causesOf } from '../../core/settings.ts'
import { formatDuration } from '../../time/duration.ts'
import type { Draft } from '../draft.ts'
import { keepsState } from './time-terms.ts'

export function planClockGuard(draft: Draft): void {
  const { sensor, context, timeColumn } = draft
  if (!context.isLive || !keepsState(sensor) || draft.isStampedOnArrival) return
  draft.steps.push({ kind: 'clockGuard', timeColumn, maxSkew: sensor.maxClockSkew })
  const text = `events over ${formatDuration(sensor.maxClockSkew)} ahead of the clock are rejected`
  draft.note('guard', text, causesOf(sensor, 'maxClockSkew'))
}

/**
 * A data set with no tolerance gives the result of its rows in time order. Reading it in that order is
 * enough, unless sources are merged or the source sensor loses the order. Then events wait for its promises.
 */
export function planSort(draft: Draft): void {
  const { sensor, context } = draft
  if (draft.isStampedOnArrival) {
    draft.isInOrder = true
    return
  }
  // Beside a stream too, a data set is read in order, or its own rows would make each other late.
  draft.wantsOrder = keepsState(sensor) && sensor.tolerance === undefined
  if (context.isLive || sensor.tolerance !== undefined) draft.isInOrder = false
  else if (draft.wantsOrder && !draft.isInOrder) {
    const promises = { by: 'slowest', inputs: draft.streams, tolerance: Infinity } as const
    draft.addHolding({ kind: 'sort', wait: 0, isStrict: true }, { sorts: true, watermark: promises })
    draft.note('order', 'the events of its sources are merged by time', causesOf(sensor, 'source'))
  }
}

export function planOrder(draft: Draft): void {
  const { sensor, isInOrder } = draft
  if (!sensor.order) return
  if (!isInOrder) draft.addHolding({ kind: 'order', wait: 0, isStrict: true }, { sorts: true })
  draft.note('order', 'events leave in time order', causesOf(sensor, 'order', 'tolerance'))
}

export function planDelay(draft: Draft): void {
  const { sensor } = draft
  if (sensor.delay === undefined) return
  const isStrict = draft.isInOrder && !draft.isStampedOnArrival
  draft.addHolding({ kind: 'delay', wait: sensor.delay - 1, isStrict }, { sorts: isStrict })
  draft.note(
    'delay',
    `each event waits for ${formatDuration(sensor.delay)} of event time`,
    causesOf(sensor, 'delay'),
  )
}

// The steps that restore or stretch the order of events in time.

import type { Origin } from '../../core/batch.ts'
import { termFacts } from '../../core/facts.ts'
import type { Cell } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { movingEventsOut } from '../../driver/saved-state.ts'
import type { Draft } from '../../plan/draft.ts'
import type { Stateful } from '../../plan/plan.ts'
import type { StepDefinition } from '../../plan/step.ts'
import { keyed } from '../../plan/step.ts'
import { formatDuration } from '../../time/duration.ts'
import type { HoldStep } from './agent.ts'
import { holdEvents } from './agent.ts'

declare module '../../model/model.ts' {
  interface Sensor {
    readonly order?: 'Chronological'
    readonly delay?: number
  }
}

declare module '../../plan/plan.ts' {
  interface Steps {
    sort: Stateful<HoldStep>
    order: Stateful<HoldStep>
    delay: Stateful<HoldStep>
  }
}

/**
 * A data set with no tolerance gives the result of its rows in time order. Reading it in that order is
 * enough, unless sources are merged or the source sensor loses the order. Then events wait for its watermarks.
 */
function planSort(draft: Draft): void {
  const { sensor, context } = draft
  if (draft.isStampedOnArrival) {
    draft.isInOrder = true
    return
  }
  // Beside a stream too, a data set is read in order, or its own rows would make each other late.
  draft.wantsOrder = context.keepsState && sensor.tolerance === undefined
  if (context.isLive || sensor.tolerance !== undefined) draft.isInOrder = false
  else if (draft.wantsOrder && !draft.isInOrder) {
    const watermark = { by: 'slowest', inputs: draft.streams, tolerance: Infinity } as const
    draft.addHolding({ kind: 'sort', wait: 0, isStrict: true }, { sorts: true, watermark })
    draft.note('order', 'the events of its sources are merged by time', causesOf(sensor, 'source'))
  }
}

function planOrder(draft: Draft): void {
  const { sensor, isInOrder } = draft
  if (!sensor.order) return
  draft.canBeLate = true
  if (!isInOrder) draft.addHolding({ kind: 'order', wait: 0, isStrict: true }, { sorts: true })
  draft.note('order', 'events leave in time order', causesOf(sensor, 'order', 'tolerance'))
}

function planDelay(draft: Draft): void {
  const { sensor } = draft
  if (sensor.delay === undefined) return
  const isStrict = draft.isInOrder && !draft.isStampedOnArrival
  draft.addHolding(
    { kind: 'delay', wait: sensor.delay - 1, isStrict },
    { sorts: isStrict, facts: termFacts(sensor, 'delay') },
  )
  draft.hasTimers = true
  draft.note(
    'delay',
    `each event waits for ${formatDuration(sensor.delay)} of event time`,
    causesOf(sensor, 'delay'),
  )
}

const holding = keyed({
  agent: (step: Stateful<HoldStep>) => holdEvents(step),
  version: 2,
  upgrade: movingEventsOut<[number, number, Cell[], Origin][]>((events, hold) => {
    for (const [time, id, values, origin] of events) hold('row', time, { values, origin }, id)
  }),
  clockPeriod: ({ wait }) => wait,
})

export const orderStep: StepDefinition = {
  terms: new URL('terms.ttl', import.meta.url),
  statefulTerms: ['order', 'delay'],
  merge: planSort,
  stream: () => [{ plan: planOrder }],
  operators: { sort: holding, order: holding },
}

export const delayStep: StepDefinition = {
  stream: () => [{ plan: planDelay }],
  operators: { delay: holding },
}

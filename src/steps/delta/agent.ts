import type { Event, KeyedAgent } from '../../core/keyed-agent.ts'
import { show } from '../../core/text.ts'
import type { Stateful } from '../../plan/plan.ts'
import type { StepContext } from '../../plan/step.ts'
import { HOUR } from '../../time/civil.ts'
import { formatIso } from '../../time/iso.ts'
import { createBound } from '../filter/agent.ts'
import { type Counter, createCounter, type Memory, type Reading, type Sample } from './counter.ts'

export interface DeltaStep {
  readonly kind: 'delta'
  readonly counters: readonly Counter[]
}

const MOST_RESETS_LOGGED = 1000
const FAR_AHEAD = HOUR

function createSampler({ column, scale, plausible }: Counter): (event: Event) => Sample | undefined {
  const limits = plausible?.limits.map((limit) => ({ ...limit, boundOf: createBound(limit) })) ?? []
  return (event) => {
    const reading = event.get(column) as Reading | null
    const own = scale?.column === undefined ? 1 : event.get(scale.column)
    // Without its scale it is no reading, so that its increase goes into the next.
    if (reading === null || own === null) return undefined
    const bounds = limits.map(({ boundOf, column }) => boundOf(event.get(column)))
    return { reading, time: event.time, scale: scale && scale.factor * Number(own), bounds }
  }
}

export function delta(
  { counters, keying, watermark }: Stateful<DeltaStep>,
  { log, clock }: StepContext,
): KeyedAgent<(Memory | null)[]> {
  const [samplers, advancers] = [counters.map(createSampler), counters.map(createCounter)]
  const keyOf = (event: Event) => keying.keyColumns.map((each) => ` of ${show(event.get(each))}`).join('')
  let resets = 0
  let hasLoggedDisorder = false

  function logReset({ valueName, column }: Counter, before: Memory | null, event: Event): void {
    if (++resets > MOST_RESETS_LOGGED) return
    const last = resets === MOST_RESETS_LOGGED ? '. Further resets are not logged' : ''
    log.warn(
      `${valueName}${keyOf(event)} fell from ${before?.trusted} to ${event.get(column)} at ${formatIso(event.time)}, which counts as a reset to zero${last}`,
    )
  }

  /** sc:tolerance alone leads one to expect that windows share by such a reading too. */
  function logDisorder({ valueName, progressColumn }: Counter, event: Event): void {
    if (hasLoggedDisorder || progressColumn === undefined) return
    hasLoggedDisorder = true
    log.warn(
      `${valueName}${keyOf(event)} at ${formatIso(event.time)} came after a newer reading, so sc:Increase passes over it. sc:order sc:Chronological sorts readings first. This is logged once`,
    )
  }

  /** A reading that was stamped by a clock far ahead must not make all that follow it look older. */
  function withoutFutureTime(memory: Memory | null, time: number): Memory | null {
    if (!memory || time >= memory.time || !watermark.isLive) return memory
    const soon = clock.now() + FAR_AHEAD
    return memory.time > soon && time <= soon ? { ...memory, time, trustedAt: undefined } : memory
  }

  return {
    onEvent(event, key) {
      const before = key.state ?? counters.map(() => null)
      const advances = advancers.map((advance, i) =>
        advance(withoutFutureTime(before[i], event.time), samplers[i](event)),
      )
      for (const [i, { isReset, isOlder }] of advances.entries()) {
        if (isReset) logReset(counters[i], before[i], event)
        if (isOlder) logDisorder(counters[i], event)
      }
      event.forward()
      for (const [i, { column, progressColumn }] of counters.entries()) {
        event.set(column, advances[i].increase)
        if (progressColumn !== undefined) event.set(progressColumn, advances[i].progress ?? null)
      }
      // The other counters' increases would go with a dropped event, so they are left for the next.
      const isLost = advances.some(({ isDropped }) => isDropped)
      key.state = advances.map(({ memory, isDropped }, i) => (isLost && !isDropped && before[i]) || memory)
    },
  }
}

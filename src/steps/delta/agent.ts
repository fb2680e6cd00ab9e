import type { Event, KeyedAgent } from '../../core/keyed-agent.ts'
import { show } from '../../core/text.ts'
import type { Stateful } from '../../plan/plan.ts'
import type { StepContext } from '../../plan/step.ts'
import { HOUR } from '../../time/civil.ts'
import { formatIso } from '../../time/iso.ts'
import { type Counter, createCounter, type Memory, type Reading } from './counter.ts'

export interface DeltaStep {
  readonly kind: 'delta'
  readonly counters: readonly Counter[]
}

const MOST_RESETS_LOGGED = 1000
const FAR_AHEAD = HOUR

export function delta(
  { counters, keying, watermark }: Stateful<DeltaStep>,
  { log, clock }: StepContext,
): KeyedAgent<(Memory | null)[]> {
  const advancers = counters.map(createCounter)
  let resets = 0

  function logReset({ valueName, column }: Counter, before: Memory | null, event: Event): void {
    if (++resets > MOST_RESETS_LOGGED) return
    const key = keying.keyColumns.map((each) => ` of ${show(event.get(each))}`).join('')
    const last = resets === MOST_RESETS_LOGGED ? '. Further resets are not logged' : ''
    log.warn(
      `${valueName}${key} fell from ${before?.trusted} to ${event.get(column)} at ${formatIso(event.time)}, which counts as a reset to zero${last}`,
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
      const advances = counters.map(({ column }, i) =>
        advancers[i](
          withoutFutureTime(before[i], event.time),
          event.get(column) as Reading | null,
          event.time,
        ),
      )
      for (const [i, { isReset }] of advances.entries()) if (isReset) logReset(counters[i], before[i], event)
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

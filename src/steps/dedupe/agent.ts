import type { KeyedAgent } from '../../core/keyed-agent.ts'

/** Its driver's keys are the properties that make two events the same. */
export interface DedupeStep {
  readonly kind: 'dedupe'
  readonly within: number
}

/** The state is the time of the event that was let through. */
export function dedupe({ within }: DedupeStep): KeyedAgent<number> {
  return {
    onEvent(event, key) {
      if (key.state !== undefined && Math.abs(event.time - key.state) <= within) return key.count('duplicate')
      key.state = event.time
      // Counted from the watermark for an old event, or a backlog would be forgotten as soon as it is seen.
      key.wakeAt(Math.max(event.time, key.watermark + 1) + within)
      event.forward()
    },
    horizon: () => -Infinity,
    onTimer(_, key) {
      key.state = undefined
    },
  }
}

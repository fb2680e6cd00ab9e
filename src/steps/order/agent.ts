import type { KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'

/** Holds each event until the watermark is `wait` past it, and lets them go in time order. */
export interface HoldStep {
  readonly kind: 'sort' | 'order' | 'delay'
  readonly wait: number
  /** An event that the watermark has passed is late, so that what goes out is never out of order. */
  readonly isStrict: boolean
}

/** Wakes the key when its earliest event is due. Those of one time leave in the order in which they came. */
export function wakeForFirst(key: KeyScope<never>, wait = 0): void {
  const { first } = key.buffer()
  if (first) key.wakeAt(first.time + wait, first.id)
}

export function releaseFirst(key: KeyScope<never>, wait = 0): void {
  key.count('held', -1)
  key.release(key.buffer().shift())
  wakeForFirst(key, wait)
}

export const holdEvents = ({ kind, wait, isStrict }: HoldStep): KeyedAgent<never> => ({
  onlySorts: kind === 'sort',
  onEvent(event, key) {
    if (isStrict && event.time <= key.watermark) return key.late(event, 'it arrived too late to be sorted')
    key.buffer().add(event)
    key.count('held')
    wakeForFirst(key, wait)
  },
  onTimer: (_, key) => releaseFirst(key, wait),
  outputWatermark: (watermark) => (isStrict ? watermark - wait : -Infinity),
})

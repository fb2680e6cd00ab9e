import { setTimeout } from 'node:timers/promises'
import type { Clock } from '../core/clock.ts'

/** Node fires a longer timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1

export const systemClock: Clock = {
  now: Date.now,
  async sleep(milliseconds, signal) {
    for (let left = milliseconds; left > 0 && !signal.aborted; left -= LONGEST_TIMER) {
      await setTimeout(Math.min(left, LONGEST_TIMER), undefined, { signal }).catch(() => {})
    }
  },
}

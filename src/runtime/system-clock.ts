import type { Clock } from '../core/clock.ts'

/** Node fires a longer timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1

/** Node's own promise of a timer costs several times as much, which shows when many sensors are idle. */
function wait(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer)
      signal.removeEventListener('abort', wake)
      resolve()
    }
    const timer = setTimeout(wake, milliseconds)
    signal.addEventListener('abort', wake)
  })
}

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  async sleep(milliseconds, signal) {
    for (let left = milliseconds; left > 0 && !signal.aborted; left -= LONGEST_TIMER)
      await wait(Math.min(left, LONGEST_TIMER), signal)
  },
}

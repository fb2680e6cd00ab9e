import { setImmediate } from 'node:timers/promises'

/** A clock that moves only when it is told to. It waits for no I/O, so await that before you advance it. */
export function handClock(start = 0) {
  let now = start
  let offset = 0
  const sleepers = new Set()
  const settle = async () => {
    for (let turn = 0; turn < 10; turn++) await setImmediate()
  }
  return {
    now: () => now + offset,
    elapsed: () => now,
    /** Sets it forward or back, with no time passing. */
    jump(milliseconds) {
      offset += milliseconds
    },
    sleep(milliseconds, signal) {
      if (milliseconds <= 0 || signal.aborted) return Promise.resolve()
      return new Promise((resolve) => {
        const sleeper = { until: now + milliseconds }
        sleeper.wake = () => {
          sleepers.delete(sleeper)
          signal.removeEventListener('abort', sleeper.wake)
          resolve()
        }
        sleepers.add(sleeper)
        signal.addEventListener('abort', sleeper.wake)
      })
    },
    /** How long each task has yet to sleep. A request that is under way shows as its timeout. */
    sleeping: () => [...sleepers].map(({ until }) => until - now),
    /** Wakes each sleeper at its own time, and lets it run before the clock moves on. */
    async advance(milliseconds) {
      const end = now + milliseconds
      for (;;) {
        await settle()
        const [next] = [...sleepers].sort((a, b) => a.until - b.until)
        if (!next || next.until > end) break
        now = next.until
        next.wake()
      }
      now = end
    },
  }
}

import type { Clock } from '../../../src/plugin.ts'
import { isOfType } from './errors.ts'

/** The errors of a coordinator that is only busy. */
const RETRIABLE = ['CONCURRENT_TRANSACTIONS', 'GROUP_LOAD_IN_PROGRESS']
const [FIRST_WAIT, LONGEST_WAIT, MOST_TRIES] = [2, 200, 30]

/** Asks again while the coordinator is busy, as it is for a moment after each transaction. */
export async function retryWhileBusy<Answer>(clock: Clock, question: () => Promise<Answer>): Promise<Answer> {
  for (let tries = 1; ; tries++) {
    try {
      return await question()
    } catch (error) {
      if (tries === MOST_TRIES || !isOfType(error, ...RETRIABLE)) throw error
    }
    await clock.sleep(Math.min(LONGEST_WAIT, FIRST_WAIT * 1.5 ** tries), new AbortController().signal)
  }
}

const [FIRST_PAUSE, MOST_RETRIES] = [20, 6]

/**
 * Rides out a leader or a coordinator that has moved, and a topic that is just being made.
 * It gives up in about a second, since the runtime owns back-off.
 */
export async function retryWhileMoving<Answer>(
  clock: Clock,
  closed: AbortSignal,
  question: (isRetry: boolean) => Promise<Answer>,
): Promise<Answer> {
  for (let retries = 0; ; retries++) {
    try {
      return await retryWhileBusy(clock, () => question(retries > 0))
    } catch (error) {
      if (retries === MOST_RETRIES || !(error as { retriable?: boolean }).retriable) throw error
      await clock.sleep(FIRST_PAUSE * 2 ** retries, closed)
      if (closed.aborted) throw error
    }
  }
}

/** Gives false if the work takes longer than this. It then goes on by itself. */
export async function atMost(clock: Clock, milliseconds: number, work: Promise<unknown>): Promise<boolean> {
  const done = new AbortController()
  const settled = Promise.allSettled([work]).then(() => true)
  const isInTime = await Promise.race([settled, clock.sleep(milliseconds, done.signal).then(() => false)])
  done.abort()
  return isInTime
}

const CLEANUP_TIMEOUT = 2000

/** For tidying up at the end, which the broker would do by itself in time. */
export const ifReachable = (clock: Clock, work: Promise<unknown>) => atMost(clock, CLEANUP_TIMEOUT, work)

import type { Clock } from '../../../src/plugin.ts'
import { isOfType } from '../wire/errors.ts'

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

const CLEANUP_TIMEOUT = 2000

/** For tidying up at the end, which the broker would do by itself in time. */
export async function ifReachable(clock: Clock, work: Promise<unknown>): Promise<void> {
  const done = new AbortController()
  await Promise.race([work.catch(() => {}), clock.sleep(CLEANUP_TIMEOUT, done.signal)])
  done.abort()
}

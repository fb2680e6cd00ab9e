import type { Report } from '../runtime/run.ts'
import { InUseError } from '../store/lock.ts'
import { type LetterFilter, type RetryCounts, retryOf } from './dead-letters.ts'
import { stateFolderFor } from './find-state.ts'
import type { LoadedModel } from './load.ts'
import type { RunOptions } from './options.ts'
import { launch } from './run.ts'

/** The retry's own counters, with how many letters it took and why it left the others. */
export interface RetryResult extends Report, Readonly<RetryCounts> {}

/**
 * Takes dead letters through the model again, usually after it has been corrected. `options` are those of the
 * run that left them, which must have stopped. No source is read.
 *
 * @example
 * const { retried, kept } = await retryDeadLetters(model, { kind: 'filtered' }, { state: 'state' })
 */
export async function retryDeadLetters(
  loaded: LoadedModel,
  filter: LetterFilter = {},
  options: RunOptions = {},
): Promise<RetryResult> {
  const state = stateFolderFor(loaded, options)
  const { retry, counts } = retryOf(filter)
  try {
    const { finished } = launch(loaded, { ...options, state, resetState: false, limit: undefined }, retry)
    return { ...(await finished), ...counts }
  } catch (error) {
    if (!(error instanceof InUseError)) throw error
    // A run is told to take another folder, but the letters are in this one.
    throw new InUseError(state, error.holder, 'Stop that adapter, retry, and start it again')
  }
}

import { UsageError } from '../core/errors.ts'
import type { Retry } from '../runtime/retry.ts'
import type { Report } from '../runtime/run.ts'
import { InUseError } from '../store/lock.ts'
import { readManifest } from '../store/manifest.ts'
import { type LetterFilter, matching } from './dead-letters.ts'
import type { LoadedModel } from './load.ts'
import type { RunOptions } from './options.ts'
import { launch } from './run.ts'
import { planRun } from './run-plan.ts'
import { stateFolderOf } from './state.ts'

export interface RetryResult extends Report {
  /** How many letters were taken again. Those that were dropped again are new letters. */
  readonly retried: number
  /** How many stay as they were, by the reason. */
  readonly kept: ReadonlyMap<string, number>
}

/** The folder in which a run with these options has kept its state. */
export function stateFolderFor(loaded: LoadedModel, options: RunOptions = {}): string {
  const { plan, catalogue } = planRun(loaded, options)
  const { folder } = stateFolderOf(loaded.model, plan, catalogue, options) ?? {}
  if (folder && readManifest(folder)) return folder
  const fact = folder ? `${folder} holds no state` : 'this model keeps no state by default'
  throw new UsageError(
    `${fact}. Give the --state, --sensor, --input, --sink and --shard that the run was given`,
  )
}

/** `options` are those of the run that left the letters, which must have stopped. No source is read. */
export async function retryDeadLetters(
  loaded: LoadedModel,
  filter: LetterFilter = {},
  options: RunOptions = {},
): Promise<RetryResult> {
  const state = stateFolderFor(loaded, options)
  const isMatch = matching(filter)
  const kept = new Map<string, number>()
  let retried = 0
  const retry: Retry = {
    isChosen: (letter) => isMatch(letter) && (letter.kind !== 'late' || filter.kind === 'late'),
    onLetter(_, whyNot) {
      if (whyNot) kept.set(whyNot, (kept.get(whyNot) ?? 0) + 1)
      else retried++
    },
  }
  try {
    const { finished } = launch(loaded, { ...options, state, resetState: false, limit: undefined }, retry)
    return { ...(await finished), retried, kept }
  } catch (error) {
    if (!(error instanceof InUseError)) throw error
    // A run is told to take another folder, but the letters are in this one.
    throw new InUseError(state, error.holder, 'Stop that adapter, retry, and start it again')
  }
}

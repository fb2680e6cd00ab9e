import type { UsageError } from '../core/errors.ts'
import type { StateChange } from '../runtime/state/changes.ts'
import { planChanges } from '../runtime/state/changes.ts'
import { refusalOf } from '../runtime/state/resume.ts'
import { openReader } from '../store/folder.ts'
import { readManifest } from '../store/manifest.ts'
import { createMemoryStore } from '../store/memory-store.ts'
import type { LoadedModel } from './load.ts'
import type { RunOptions } from './options.ts'
import { planRun } from './run-plan.ts'
import { shardOf } from './shard.ts'

/** What a run of a changed model would keep and drop of a state folder. */
export interface StateCheck {
  /** One for each input and each step that remembers, and for each such step that is gone. */
  readonly changes: readonly StateChange[]
  /** What `run` would throw with the same options. Absent if it would start. */
  readonly refusal?: UsageError
}

/**
 * Says what running this model would keep and drop of the state in a folder. It alters nothing, and works
 * beside a running adapter. `options` are those of the run.
 *
 * @example
 * const { changes, refusal } = checkState(await load('plant.ttl'), { state: 'state' })
 */
export function checkState(
  loaded: LoadedModel,
  options: RunOptions & { readonly state: string },
): StateCheck {
  const { state, from, to } = options
  const { plan } = planRun(loaded, options)
  const intent = { plan, reading: { from, to, shard: shardOf(options.shard) }, secrets: loaded.model.secrets }
  const store = readManifest(state) && openReader(state)
  try {
    const planned = planChanges(store ?? createMemoryStore(0), intent)
    const changes = planned.map(({ name, outcome, summary, reasons }) => ({
      name,
      outcome,
      summary,
      reasons,
    }))
    return { changes, refusal: refusalOf(changes, options, state) }
  } finally {
    store?.close()
  }
}

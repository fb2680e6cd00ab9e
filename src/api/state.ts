// Where a run keeps its state.

import path from 'node:path'
import type { Catalogue } from '../core/catalogue.ts'
import type { Log } from '../core/log.ts'
import type { Model } from '../model/model.ts'
import { feedsOf, type Plan, readsStream, sinksOf } from '../plan/plan.ts'
import type { Intent } from '../runtime/state/changes.ts'
import { reset, resume } from '../runtime/state/resume.ts'
import { openStore } from '../store/folder.ts'
import { readManifest } from '../store/manifest.ts'
import { createMemoryStore } from '../store/memory-store.ts'
import type { Store } from '../store/store.ts'
import { type DefaultFolder, defaultFolder, openDefault } from './default-folder.ts'
import type { RunOptions } from './options.ts'

export type StateFolder = { readonly folder: string } | DefaultFolder

/** A data set can wait for its sink at no cost. A stream needs room to ride out an outage. */
const DATA_SET_OUTBOX = 2 << 20
const STREAM_OUTBOX = 64 << 20

const publishesStreamToBroker = (plan: Plan, { sinks }: Catalogue) =>
  plan.pipelines.some(
    (pipeline) =>
      readsStream(pipeline) &&
      sinksOf({ pipelines: [pipeline] }).some(({ settings }) => sinks[settings.type].isBroker),
  )

export function stateFolderOf(
  model: Model,
  plan: Plan,
  catalogue: Catalogue,
  options: RunOptions,
): StateFolder | undefined {
  const { state } = options
  if (state !== undefined) return state === false ? undefined : { folder: path.resolve(state) }
  return publishesStreamToBroker(plan, catalogue) ? defaultFolder(model, plan, options) : undefined
}

export const willResume = ({ state, resetState }: RunOptions) =>
  Boolean(state && !resetState && readManifest(state))

function open(state: StateFolder, options: RunOptions): Store {
  if (!('owner' in state)) return openStore(state.folder, options)
  return openDefault(state, Boolean(options.resetState), () => openStore(state.folder, options, state.owner))
}

/** Opens the store, and holds the plan to the state that is in it. */
export function storeFor(
  intent: Intent,
  state: StateFolder | undefined,
  options: RunOptions,
  log: Log,
): Store {
  if (!state) {
    const areDataSets = feedsOf(intent.plan).every(({ finite }) => finite)
    return createMemoryStore(options.quota ?? (areDataSets ? DATA_SET_OUTBOX : STREAM_OUTBOX))
  }
  const store = open(state, options)
  try {
    if (options.resetState) reset(store)
    for (const dropped of resume(store, intent, options, state.folder)) log.warn(dropped)
    return store
  } catch (error) {
    store.close()
    throw error
  }
}

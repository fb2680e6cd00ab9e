// Where a run keeps its state.
import fs from 'node:fs'
import path from 'node:path'
import type { Catalogue } from '../core/catalogue.ts'
import { digestOf } from '../core/digest.ts'
import type { Model } from '../model/model.ts'
import { feedsOf, type Plan, readsStream, sinksOf } from '../plan/plan.ts'
import type { Fingerprint } from '../runtime/state/fingerprints.ts'
import { dropRemoved, reset, resume } from '../runtime/state/resume.ts'
import { openStore } from '../store/folder.ts'
import { readManifest } from '../store/manifest.ts'
import { createMemoryStore } from '../store/memory-store.ts'
import type { Store } from '../store/store.ts'
import type { RunOptions } from './options.ts'
import { shardOf } from './shard.ts'

/** Tells apart the runs whose models lie in one folder. */
interface Owner {
  readonly files: readonly string[]
  /** A digest of the options that make it another run of the same files. */
  readonly variant: string
}

export interface StateFolder {
  readonly folder: string
  readonly owner?: Owner
}

/** A data set can wait for its sink at no cost. A stream needs room to ride out an outage. */
const DATA_SET_OUTBOX = 2 << 20
const STREAM_OUTBOX = 64 << 20

const publishesStreamToBroker = (plan: Plan, { sinks }: Catalogue) =>
  plan.pipelines.some(
    (pipeline) =>
      readsStream(pipeline) &&
      sinksOf({ pipelines: [pipeline] }).some(({ settings }) => sinks[settings.type].isBroker),
  )

/** A model that has gained or lost a file is still the same model. */
function isOwnedBy(folder: string, { files, variant }: Owner): boolean {
  try {
    const other = readManifest(folder)?.owner as Owner | undefined
    if (other?.variant !== variant) return false
    return (
      files.every((file) => other.files.includes(file)) || other.files.every((file) => files.includes(file))
    )
  } catch {
    // Its own run will say what is wrong with it.
    return false
  }
}

/** One for each model and choice of --sensor, --input, --sink and --shard, under `.streamconnect/`. */
function defaultFolder(model: Model, plan: Plan, { sensor, sink, input, shard }: RunOptions): StateFolder {
  const home = path.dirname(path.resolve(model.files[0]))
  const root = path.join(home, '.streamconnect')
  const owner = {
    files: model.files.map((file) => path.relative(home, file)).sort(),
    variant: digestOf([sensor, input, sink && sinksOf(plan)[0]?.label, ...(shard ? [shardOf(shard)] : [])]),
  }
  const own = path.join(root, `${path.parse(model.files[0]).name}-${digestOf(owner, 8)}`)
  const existing = fs.statSync(root, { throwIfNoEntry: false })?.isDirectory()
    ? fs.readdirSync(root).sort()
    : []
  const folders = existing.map((name) => path.join(root, name))
  const folder = folders.includes(own) ? own : folders.find((each) => isOwnedBy(each, owner))
  return { folder: folder ?? own, owner }
}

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

/** Opens the store, and holds the plan to the state that is in it. */
export function storeFor(
  plan: Plan,
  state: StateFolder | undefined,
  options: RunOptions,
  fingerprints: () => ReadonlyMap<string, Fingerprint>,
): Store {
  if (!state) {
    const areDataSets = feedsOf(plan).every(({ finite }) => finite)
    return createMemoryStore(options.quota ?? (areDataSets ? DATA_SET_OUTBOX : STREAM_OUTBOX))
  }
  const store = openStore(state.folder, options, state.owner)
  try {
    if (options.resetState) reset(store)
    const current = fingerprints()
    for (const name of options.dropRemoved ? dropRemoved(store, current) : [])
      options.log?.warn(`${name} is gone, so its state is dropped`)
    resume(store, current, state.folder)
    return store
  } catch (error) {
    store.close()
    throw error
  }
}

// Finds the state that a run or `serve` has left for a model.
import fs from 'node:fs'
import path from 'node:path'
import { digestOf } from '../core/digest.ts'
import { UsageError } from '../core/errors.ts'
import type { PipelinePlan } from '../plan/plan.ts'
import { readManifest } from '../store/manifest.ts'
import { dataIn } from '../store/verification.ts'
import type { LoadedModel } from './load.ts'
import type { RunOptions } from './options.ts'
import { planRun } from './run-plan.ts'
import { stateFolderOf } from './state.ts'

/** The options of a run that has left state. */
export type EarlierRun = Pick<RunOptions, 'sensor'> & { readonly state: string }

/** A served stream's state belongs to what it reads, so sensors can come and go on it. */
export function servedFolder(root: string, { feeds }: PipelinePlan): string {
  const ids = feeds.map(({ id }) => id).sort()
  const [name] = feeds.map((feed) => feed.name.replace(/[^\w-]/g, '_').slice(0, 40)).sort()
  return path.join(root, '.streamconnect', 'served', `${name}-${digestOf(ids, 8)}`)
}

/** The run with these options, or else one for each of the model's streams that its folder has served. */
export function runsOf(loaded: LoadedModel, options: RunOptions = {}): EarlierRun[] {
  const { plan, catalogue } = planRun(loaded, options)
  const { folder } = stateFolderOf(loaded.model, plan, catalogue, options) ?? {}
  const own = folder && readManifest(folder) ? [{ state: folder }] : []
  const root = path.dirname(path.resolve(loaded.model.files[0]))
  const served = (options.state === undefined ? plan.pipelines : [])
    .map((pipeline) => ({
      state: servedFolder(root, pipeline),
      sensor: pipeline.sensors.map(({ name }) => name),
    }))
    .filter(({ state }) => readManifest(state))
  // A model may have been tried with `run` before it was served, or the other way round.
  const lastUse = (runs: EarlierRun[]) => Math.max(...runs.map(({ state }) => lastWriteTo(state)))
  const runs = lastUse(served) > lastUse(own) ? served : own
  if (runs.length > 0) return runs
  const fact = folder ? `${folder} holds no state` : 'this model keeps no state by default'
  throw new UsageError(
    `${fact}. Give the --state, --sensor, --input, --sink and --shard that the run was given`,
  )
}

const lastWriteTo = (folder: string) => fs.statSync(dataIn(folder), { throwIfNoEntry: false })?.mtimeMs ?? 0

/** The folder in which a run with these options has kept its state. */
export function stateFolderFor(loaded: LoadedModel, options: RunOptions = {}): string {
  const runs = runsOf(loaded, options)
  if (runs.length === 1) return runs[0].state
  throw new UsageError('each served stream of this model has a state of its own. Choose one with --sensor')
}

import { redacting } from '../core/credentials.ts'
import { FatalError, messageOf } from '../core/errors.ts'
import { SILENT } from '../core/log.ts'
import type { TablePlan } from '../plan/plan.ts'
import { Feed } from '../runtime/feed/feed.ts'
import { RunningTable } from '../runtime/feed/table.ts'
import { healthIn, type KeyHealth } from '../runtime/health/saved.ts'
import { systemClock } from '../runtime/system-clock.ts'
import { openReader } from '../store/folder.ts'
import { readManifest } from '../store/manifest.ts'
import { createMemoryStore } from '../store/memory-store.ts'
import type { StateReader } from '../store/store.ts'
import { runsOf } from './find-state.ts'
import type { LoadedModel } from './load.ts'
import type { RunOptions } from './options.ts'
import { planRun } from './run-plan.ts'

/** One sensor's devices, those that have been silent longest first. */
export interface SensorStatus {
  readonly keys: readonly KeyHealth[]
  /** Why the table of `sc:expect` could not be read, if so. The keys that have been seen are listed all the same. */
  readonly expectError?: string
}

/** Give the options that the run was given, so that its state folder is found. */
export interface StatusOptions extends RunOptions {
  /** Only this one. */
  readonly key?: string
}

const TABLE_TIMEOUT = 10_000

async function keysIn(plan: TablePlan, { catalogue }: LoadedModel, { clock = systemClock }: RunOptions) {
  const store = createMemoryStore(0)
  const clientId = () => `sc-${crypto.randomUUID().slice(0, 12)}`
  const context = { catalogue, clock, log: SILENT, store, written: [], generation: 0, clientId }
  const table = new RunningTable(plan, context, (feed) =>
    Feed.create(feed, context, { dryRun: true, retries: false }),
  )
  const signal = AbortSignal.timeout(TABLE_TIMEOUT)
  await table.refresh(signal)
  if (signal.aborted)
    throw new FatalError(`${plan.feed.name} did not answer within ${TABLE_TIMEOUT / 1000} s`)
  return new Set(table.rowsBy(plan.keys[0]).keys())
}

/** Reads from `withState` only once the tables are in, since a run may end and close its store meanwhile. */
export async function statusFrom(
  loaded: LoadedModel,
  options: StatusOptions,
  withState: <Result>(read: (state: StateReader) => Result) => Result,
): Promise<Record<string, SensorStatus>> {
  const { key, clock = systemClock } = options
  const sensors = planRun(loaded, options).plan.pipelines.flatMap(({ sensors }) => sensors)
  const tables = await Promise.allSettled(
    sensors.map(({ expected }) => expected && keysIn(expected, loaded, options)),
  )
  const redact = redacting(loaded.model.secrets)
  return withState((state) =>
    Object.fromEntries(
      sensors.map(({ name }, i) => {
        const table = tables[i]
        const all = healthIn(state, name, clock.now(), table.status === 'fulfilled' ? table.value : undefined)
        const keys = all.filter((each) => key === undefined || each.key === key)
        return [
          name,
          table.status === 'fulfilled' ? { keys } : { keys, expectError: redact(messageOf(table.reason)) },
        ]
      }),
    ),
  )
}

/** A folder that holds no state reads as an empty one. */
export const reading =
  (folder: string) =>
  <Result>(read: (state: StateReader) => Result): Result => {
    const store = readManifest(folder) ? openReader(folder) : createMemoryStore(0)
    try {
      return read(store)
    } finally {
      store.close()
    }
  }

/**
 * The health of each key, by sensor. It works beside a running adapter. `options` are those of the run.
 *
 * @example
 * const { sensors } = await status(await load('plant.ttl'), { key: 'pump-7' })
 */
export async function status(
  loaded: LoadedModel,
  options: StatusOptions = {},
): Promise<{ sensors: Record<string, SensorStatus> }> {
  const sensors = {}
  for (const run of runsOf(loaded, options))
    Object.assign(sensors, await statusFrom(loaded, { ...options, ...run }, reading(run.state)))
  return { sensors }
}

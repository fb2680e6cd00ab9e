import os from 'node:os'
import path from 'node:path'
import { redacting } from '../core/credentials.ts'
import { digestOf } from '../core/digest.ts'
import { FatalError, formatFinding, messageOf } from '../core/errors.ts'
import type { Log, Topic } from '../core/log.ts'
import { sinksOf } from '../plan/plan.ts'
import type { Retry } from '../runtime/retry.ts'
import { type Report, Run } from '../runtime/run.ts'
import type { Origin } from '../runtime/state/origins.ts'
import { generationOf, historyIn } from '../runtime/state/resume.ts'
import { systemClock } from '../runtime/system-clock.ts'
import { Transactions } from '../runtime/transactions.ts'
import {
  type LetterFilter,
  type LetterPage,
  type LetterQuery,
  pageOf,
  type RetryCounts,
  readDeadLetters,
  retryOf,
} from './dead-letters.ts'
import { fileSink } from './ends.ts'
import type { LoadedModel } from './load.ts'
import { checkOptions, type RunOptions } from './options.ts'
import { checkVariables, planRun } from './run-plan.ts'
import { checkShard, shardOf } from './shard.ts'
import { stateFolderOf, storeFor, willResume } from './state.ts'
import { reading, type SensorStatus, statusFrom } from './status.ts'
import { checkNothingIsOverwritten, filesWritten, writeReport } from './written-files.ts'

/** A running model. `report()` gives its counters so far. */
export interface RunHandle extends Pick<Run, 'report' | 'fraction' | 'waiting'> {
  /** Stops reading, and gives the sinks a bounded time to take what is queued. */
  stop(): void
  /** The same, with this many milliseconds for the sinks. */
  stopWithin(drainTime: number): void
  /** Resolves at the end of input or after `stop`. Rejects with a `FatalError`. */
  readonly finished: Promise<Report>
  /** The labels of the sinks that it publishes to. */
  readonly destinations: readonly string[]
  /** Absent if it keeps no durable state. */
  readonly stateFolder?: string
  /** Those of earlier runs too. With no durable state, about the last two thousand. It works after the end as well. */
  deadLetters(query?: LetterQuery): LetterPage
  /** Takes dead letters through the model again, while it runs. */
  retryDeadLetters(filter?: LetterFilter): Promise<RetryCounts>
  /** The health of each key, by sensor. With no durable state, none is kept. */
  status(key?: string): Promise<Record<string, SensorStatus>>
}

/**
 * Starts every sensor of the model. Before anything connects, it throws a `UsageError` or `ModelError`, or a
 * `FatalError` if the state folder cannot be used.
 *
 * @example
 * const running = run(await load('rig.ttl'), { onEvent: ({ key, data }) => console.log(key, data) })
 * process.once('SIGINT', () => running.stop())
 * const { sensors } = await running.finished
 */
export const run = (loaded: LoadedModel, options: RunOptions = {}): RunHandle => launch(loaded, options)

export function launch(loaded: LoadedModel, options: RunOptions, retry?: Retry): RunHandle {
  const { model, environment } = loaded
  const { sensor, sink, onEvent, deadLetters, clock = systemClock } = options
  checkVariables(loaded, options)
  let { plan, catalogue } = planRun(loaded, options)
  checkOptions(options, plan)
  const deadLetterSink = deadLetters
    ? { settings: fileSink(loaded, deadLetters), label: path.resolve(deadLetters), keyed: false, needs: [] }
    : undefined
  const written = filesWritten(plan, options)
  checkNothingIsOverwritten(plan, model.files, written, willResume(options))

  const redact = redacting(model.secrets)
  const say = (level: keyof Log) => (message: string, topic?: Topic) => {
    options.log?.[level](redact(message))
    options.onMessage?.(level, redact(message), topic)
  }
  const log = { info: say('info'), warn: say('warn'), error: say('error') }
  for (const warning of plan.warnings ?? []) log.warn(formatFinding(warning))
  const shard = shardOf(options.shard)
  if (shard) checkShard(plan, catalogue, log)
  const state = stateFolderOf(model, plan, catalogue, options)
  const slot = retry ? undefined : { from: options.from, to: options.to, shard }
  const store = storeFor({ plan, reading: slot, secrets: model.secrets }, state, options, log)
  const history = historyIn(store)
  if (history) plan = planRun(loaded, options, history).plan
  // A look at a model with other ends must not take over the broker session of the model as it stands.
  const identity = state
    ? store.id
    : [os.hostname(), path.resolve(model.files[0]), sensor, sink, !!onEvent, ...(shard ? [shard] : [])]
  const clientId = (part: string, origin: Origin) => `sc-${digestOf([origin.folder ?? identity, part], 12)}`

  let running: Run
  try {
    const runContext = {
      catalogue,
      clock,
      written,
      tap: options.tap,
      transactions: new Transactions(),
      store,
      log,
      environment,
      clientId,
      generation: generationOf(store),
      commitInterval: store.durable ? (options.commitInterval ?? 0) : 0,
      shard,
      dryRun: sink === '-' && !state,
    }
    running = new Run(plan, { ...options, deadLetterSink, retry }, runContext)
  } catch (error) {
    store.close()
    throw error
  }
  let isOver = false
  const end = () => {
    isOver = true
    store.close()
    if (options.report) writeReport(options.report, running.report())
  }
  return {
    finished: running.finished
      .finally(end)
      .catch((error) => Promise.reject(new FatalError(redact(messageOf(error))))),
    destinations: [...new Set(sinksOf(plan).map(({ label }) => label))],
    stateFolder: state?.folder,
    stop: () => running.stop(),
    stopWithin: (drainTime) => running.stop(drainTime),
    report: () => running.report(),
    fraction: () => running.fraction(),
    waiting: () => running.waiting(),
    deadLetters: (query) => (state && isOver ? readDeadLetters(state.folder, query) : pageOf(store, query)),
    async retryDeadLetters(filter = {}) {
      const { retry, counts } = retryOf(filter)
      await running.retry(retry)
      return counts
    },
    status: (key) =>
      statusFrom(loaded, { ...options, key }, (read) => {
        if (isOver && state) return reading(state.folder)(read)
        running.saveHealth()
        return read(store)
      }),
  }
}

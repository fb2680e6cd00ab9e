import os from 'node:os'
import path from 'node:path'
import { type Catalogue, mergeCatalogues } from '../core/catalogue.ts'
import { digestOf } from '../core/digest.ts'
import { FatalError, ModelError, messageOf, UsageError } from '../core/errors.ts'
import type { Log, Topic } from '../core/log.ts'
import { listOf } from '../core/text.ts'
import { type Model, nameOf, type RawModel } from '../model/model.ts'
import { chooseSensors, rawModelsBehind, type SensorChoice, tablesOf, withUpstream } from '../plan/lineage.ts'
import { sinksOf } from '../plan/plan.ts'
import { type Overrides, planModel, STANDARD_OUTPUT } from '../plan/planner.ts'
import { feedFingerprints, stepFingerprints } from '../runtime/fingerprints.ts'
import { generationOf } from '../runtime/resume.ts'
import type { Retry } from '../runtime/retry.ts'
import { type Report, Run } from '../runtime/run.ts'
import { systemClock } from '../runtime/system-clock.ts'
import { callbackSink } from './callback-sink.ts'
import { type LetterPage, type LetterQuery, pageOf, readDeadLetters } from './dead-letters.ts'
import { fileSink, readingFrom, sinkAt } from './ends.ts'
import { checkNothingIsOverwritten, filesWritten, writeReport } from './files.ts'
import type { LoadedModel } from './load.ts'
import { checkOptions, type RunOptions, replayOptionsIn } from './options.ts'
import { checkShard, shardOf } from './shard.ts'
import { stateFolderOf, storeFor, willResume } from './state.ts'

export interface RunHandle extends Pick<Run, 'report' | 'fraction' | 'waiting'> {
  /** Stops intake, and gives the sinks a bounded time to take what is queued. */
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
}

export function rawModelsOf(model: Model, sensor?: SensorChoice): RawModel[] {
  return [...new Set(withUpstream(chooseSensors(model, sensor)).flatMap(rawModelsBehind))]
}

export const tablesIn = (model: Model, sensor?: SensorChoice): RawModel[] => [
  ...new Set(withUpstream(chooseSensors(model, sensor)).flatMap(tablesOf)),
]

function inputOverride(loaded: LoadedModel, options: RunOptions): Overrides['input'] {
  const { input, sensor } = options
  if (input === undefined) return undefined
  const raws = rawModelsOf(loaded.model, sensor)
  if (typeof input === 'string' && raws.length > 1) {
    throw new UsageError(
      `--input stands in for one raw data model, and there are ${listOf(raws.map(nameOf))}. Choose a sensor with --sensor`,
    )
  }
  return (raw) => {
    const file = typeof input === 'string' ? (raw === raws[0] ? input : undefined) : input[nameOf(raw)]
    // A file is a data set. A pipe may be live, so it stays what the model says unless it is to be replayed.
    const type = file === '-' && replayOptionsIn(options).length === 0 ? raw.type : 'DataSet'
    return file === undefined ? raw : readingFrom(loaded, raw, file, type)
  }
}

/** A variable need be set only if the protocol or sink that holds it is used. */
function checkVariables(
  { model }: LoadedModel,
  { sensor, sink, onEvent }: RunOptions,
  input: Overrides['input'],
): void {
  const protocols = [...rawModelsOf(model, sensor), ...tablesIn(model, sensor)].map(
    (raw) => (input?.(raw) ?? raw).protocol,
  )
  const sinks = sink || onEvent ? [] : chooseSensors(model, sensor).flatMap((each) => each.sink)
  const findings = [...protocols, ...sinks].flatMap(({ stated }) => model.unsetVariables.get(stated.id) ?? [])
  if (findings.length > 0) throw new ModelError(findings)
}

function redacting(secrets: readonly string[]): (text: string) => string {
  const forms = secrets
    .flatMap((secret) => [secret, encodeURIComponent(secret)])
    .sort((a, b) => b.length - a.length)
  return (text) => forms.reduce((rest, secret) => rest.replaceAll(secret, '***'), text)
}

/** The plan that these options make of the model. */
export function planRun(loaded: LoadedModel, options: RunOptions) {
  const { sensor, sink, onEvent, speed } = options
  const handler: Partial<Catalogue> = onEvent ? { sinks: { Callback: callbackSink(onEvent) } } : {}
  const catalogue = mergeCatalogues([loaded.catalogue, handler])
  const sinks = [
    ...(sink ? [sinkAt(loaded, sink)] : []),
    ...(onEvent ? [{ ...STANDARD_OUTPUT, type: 'Callback' }] : []),
  ]
  const input = inputOverride(loaded, options)
  const overrides = { sensor, input, sinks: sinks[0] && sinks, inTimeOrder: speed !== undefined }
  return { plan: planModel(loaded.model, catalogue, overrides), catalogue }
}

/**
 * Starts every sensor of the model. Before anything connects, it throws a `UsageError` or `ModelError`,
 * or a `FatalError` if the state folder cannot be used.
 */
export const run = (loaded: LoadedModel, options: RunOptions = {}): RunHandle => launch(loaded, options)

export function launch(loaded: LoadedModel, options: RunOptions, retry?: Retry): RunHandle {
  const { model, environment } = loaded
  const { sensor, sink, onEvent, deadLetters, clock = systemClock } = options
  checkVariables(loaded, options, inputOverride(loaded, options))
  const { plan, catalogue } = planRun(loaded, options)
  checkOptions(options, plan)
  const letterSink = deadLetters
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
  const shard = shardOf(options.shard)
  if (shard) checkShard(plan, catalogue, log)
  const state = stateFolderOf(model, plan, catalogue, options)
  const fingerprints = () =>
    new Map([...(retry ? [] : feedFingerprints(plan, options, redact, shard)), ...stepFingerprints(plan)])
  const store = storeFor(plan, state, options, fingerprints)
  // A look at a model with other ends must not take over the broker session of the model as it stands.
  const identity = state
    ? store.id
    : [os.hostname(), path.resolve(model.files[0]), sensor, sink, !!onEvent, ...(shard ? [shard] : [])]
  const clientId = (part: string) => `sc-${digestOf([identity, part], 12)}`

  let running: Run
  try {
    const surroundings = {
      catalogue,
      clock,
      written,
      tap: options.tap,
      store,
      log,
      environment,
      clientId,
      generation: generationOf(store),
      shard,
      onlooker: sink === '-' && !state,
    }
    running = new Run(plan, { ...options, letterSink, retry }, surroundings)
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
  }
}

import { setMaxListeners } from 'node:events'
import type { Counters, DeadLetter } from '../core/agent.ts'
import { FatalError, messageOf, UsageError } from '../core/errors.ts'
import { plural } from '../core/text.ts'
import { feedsOf, type Plan, type SinkPlan } from '../plan/plan.ts'
import type { StreamQuality } from '../plan/step.ts'
import type { Drift } from '../steps/schema/drift.ts'
import type { Feed } from './feed/feed.ts'
import type { ReplayOptions } from './feed/replay.ts'
import { shareTables } from './feed/shared-tables.ts'
import { queueOf } from './outbox/destination.ts'
import { Outbox } from './outbox/outbox.ts'
import type { SinkWriter } from './outbox/sink-writer.ts'
import { Pipeline } from './pipeline.ts'
import { type Retry, reportOrphanedLetters, retryLetters } from './retry.ts'
import type { RunContext } from './run-context.ts'
import { hasAnyPosition } from './state/resume.ts'

export interface RunSettings extends ReplayOptions {
  /** Stops after this many events. */
  readonly limit?: number
  readonly deadLetterSink?: SinkPlan
  readonly reroute?: boolean
  /** Takes dead letters in place of the feeds. */
  readonly retry?: Retry
  onDeadLetter?(letter: DeadLetter): void
}

/** What became of one sensor's records, with its measured frequency and latency. */
export type SensorReport = Counters &
  StreamQuality & {
    readonly drift: readonly Drift[]
    /** For each value of a typed source that has been bad, in how many records. Absent if none has. */
    readonly badValues?: Readonly<Record<string, number>>
    /** How often records may have been lost before a source had them, by the kind of cause. Absent if never. */
    readonly lapses?: Readonly<Record<string, number>>
  }

/** The outcome of a run, by the name of each sensor. */
export interface Report {
  readonly sensors: Readonly<Record<string, SensorReport>>
}

/** How long sinks get to take what is queued, once the run has been told to stop. */
const DRAIN_TIME = 10_000

function createController(): AbortController {
  const controller = new AbortController()
  setMaxListeners(0, controller.signal)
  return controller
}

function totalsOf(feeds: readonly Feed[], field: 'badValues' | 'lapses'): Partial<SensorReport> {
  const totals = new Map<string, number>()
  for (const [name, count] of feeds.flatMap((feed) => [...feed[field]]))
    totals.set(name, (totals.get(name) ?? 0) + count)
  return totals.size > 0 ? { [field]: Object.fromEntries(totals) } : {}
}

/** A plan at work. It starts when it is made. */
export class Run {
  /** Rejects with a `FatalError` if any part failed. The other pipelines have then run to their end. */
  readonly finished: Promise<Report>
  private readonly pipelines: Map<Pipeline, AbortController>
  private readonly outbox: Outbox
  private readonly runContext: RunContext
  private readonly failures: string[] = []
  private readonly abandon = createController()
  private isStopping = false
  private retrying: Promise<unknown> = Promise.resolve()

  constructor(plan: Plan, settings: RunSettings, runContext: RunContext) {
    const { limit = Infinity, deadLetterSink, reroute, retry, onDeadLetter = () => {} } = settings
    const sensors = plan.pipelines.flatMap((pipeline) => pipeline.sensors)
    const onFailure = (error: unknown, writer: SinkWriter) => this.failSink(error, writer)
    const eventLimit = {
      left: limit,
      spend: (events: number) => {
        eventLimit.left = Math.max(0, eventLimit.left - events)
        if (eventLimit.left === 0) this.stop()
      },
    }
    this.runContext = runContext
    const feeds = feedsOf(plan)
    const finite = feeds.every((feed) => feed.finite)
    const fresh = !retry && finite && !hasAnyPosition(runContext.store)
    this.outbox = new Outbox(
      { sensors, deadLetterSink, finite, fresh, reroute, onDeadLetter, onFailure },
      runContext,
    )
    const tableFor = shareTables(sensors, runContext)
    this.pipelines = new Map(
      plan.pipelines.map((each) => [
        new Pipeline(each, runContext, this.outbox, eventLimit, tableFor),
        createController(),
      ]),
    )
    this.outbox.start(this.abandon.signal)
    const last = retry
      ? reportOrphanedLetters(
          sensors.map(({ name }) => name),
          retry,
          runContext,
        )
      : 0
    this.finished = this.runToEnd((pipeline, signal) =>
      retry
        ? pipeline.withTables(signal, () =>
            retryLetters(pipeline, { ...retry, last }, this.outbox, runContext, signal),
          )
        : pipeline.run(settings, signal),
    )
  }

  /** Stops reading, and gives the sinks a bounded time to take what is queued. Open windows stay open. */
  stop(drainTime = DRAIN_TIME): void {
    if (this.isStopping) return
    this.isStopping = true
    for (const controller of this.pipelines.values()) controller.abort()
    this.runContext.clock.sleep(drainTime, this.abandon.signal).then(() => this.abandon.abort())
  }

  /** Takes dead letters between the turns of its feeds. One retry follows another, so no letter is taken twice. */
  retry(retry: Retry): Promise<void> {
    const done = this.retrying.then(async () => {
      const pipelines = [...this.pipelines]
      if (pipelines.some(([{ feeds }, { signal }]) => feeds.length === 0 || signal.aborted))
        throw new UsageError('the adapter is starting or stopping. Retry in a moment')
      if (pipelines.some(([{ isTransactional }]) => isTransactional))
        throw new UsageError(
          'its events leave with the offsets of its sc:group. Stop it, retry, and start it again',
        )
      const last = reportOrphanedLetters(Object.keys(this.report().sensors), retry, this.runContext)
      for (const [pipeline, { signal }] of pipelines)
        await retryLetters(pipeline, { ...retry, last }, this.outbox, this.runContext, signal)
    })
    this.retrying = done.catch(() => {})
    return done
  }

  /** The counters and measurements so far. */
  report(): Report {
    const entries = [...this.pipelines.keys()].flatMap(({ sensors, feeds }) =>
      sensors.map(({ plan: { name, inputs }, stats }) => {
        const own = feeds.filter(({ plan }) =>
          inputs.some((input) => 'feed' in input && input.feed === plan.id),
        )
        const drift = own.flatMap((feed) => feed.drift)
        const counts = { ...totalsOf(own, 'badValues'), ...totalsOf(own, 'lapses') }
        return [name, { ...stats.counters, ...stats.quality, drift, ...counts }] as const
      }),
    )
    return { sensors: Object.fromEntries(entries) }
  }

  saveHealth(): void {
    for (const { sensors } of this.pipelines.keys()) for (const { health } of sensors) health?.flush()
  }

  /** How much of the input is done, from 0 to 1, if all of it is finite and of known size. */
  fraction(): number | undefined {
    const fractions = [...this.pipelines.keys()].map(({ fraction }) => fraction ?? Number.NaN)
    const mean = fractions.reduce((sum, fraction) => sum + fraction, 0) / fractions.length
    return Number.isNaN(mean) ? undefined : mean
  }

  /** How many events wait for each sink that is behind, by its label. */
  waiting = (): ReadonlyMap<string, number> => this.outbox.waiting()

  private async runToEnd(work: (pipeline: Pipeline, signal: AbortSignal) => Promise<void>): Promise<Report> {
    const running = [...this.pipelines].map(([pipeline, controller]) =>
      work(pipeline, controller.signal).catch((error) => this.fail(error, [pipeline])),
    )
    await Promise.all(running)
    await this.retrying
    await this.outbox.finish(() => this.stop())
    this.abandon.abort()

    const { store, log } = this.runContext
    for (const [label, count] of this.waiting()) {
      if (store.durable) log.warn(`${plural(count, 'event')} for ${label} will be sent by the next run`)
      else this.failures.push(`${plural(count, 'event')} did not reach ${label}`)
    }
    if (this.failures.length > 0) throw new FatalError(this.failures.join('\n'))
    return this.report()
  }

  private failSink(error: unknown, { queue }: SinkWriter): void {
    const all = [...this.pipelines.keys()]
    const users = all.filter(({ plan }) =>
      plan.sensors.some(({ sinks }) => sinks.some((sink) => queueOf(sink) === queue)),
    )
    this.fail(error, users.length > 0 ? users : all)
  }

  private fail(error: unknown, pipelines: readonly Pipeline[]): void {
    this.failures.push(messageOf(error))
    for (const pipeline of pipelines) this.pipelines.get(pipeline)?.abort()
    // While other pipelines go on, the end of the run is too late to tell.
    if ([...this.pipelines.values()].some(({ signal }) => !signal.aborted))
      this.runContext.log.error(messageOf(error))
    else this.stop()
  }
}

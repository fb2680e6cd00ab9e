import { FatalError } from '../../core/errors.ts'
import type { Settings } from '../../core/settings.ts'
import type { Source, SourceContext, SourceDefinition } from '../../core/source.ts'
import type { Downstream, SourceTransaction } from '../../core/transaction.ts'
import { fromOldDelivery, withOldSourceFields } from '../../deprecated.ts'
import { BatchBuilder } from '../../formats/rows/batch-builder.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { createAbsenceWatch, type Drift } from '../../steps/schema/drift.ts'
import { Backoff } from '../backoff.ts'
import type { RunContext } from '../run-context.ts'
import { originOf } from '../state/origins.ts'
import { feedSpace } from '../state/spaces.ts'
import { BadValueWatch } from './bad-values.ts'
import type { DecodingCheckpoint } from './checkpoints.ts'
import { Decoding } from './decoding.ts'
import { DriftWatch } from './drift-watch.ts'
import {
  type EndpointAccess,
  EndpointSet,
  type EndpointsCheckpoint,
  endpointLabel,
  type ListedEndpoint,
} from './endpoints.ts'
import { type FeedBatch, withWatermark } from './feed-batch.ts'
import { listFleet, withRow } from './fleet.ts'
import type { OpenFeed } from './table.ts'
import { isInTimeOrder, type SortedCheckpoint, sortByTime } from './time-order.ts'

type FeedContext = Pick<
  RunContext,
  'catalogue' | 'store' | 'clock' | 'log' | 'written' | 'generation' | 'clientId'
>

interface FeedOptions extends Pick<SourceContext, 'stateful' | 'onlyDedupes' | 'shard' | 'dryRun'> {
  readonly downstream?: Downstream
  /** With false, the first failure ends the reading. */
  readonly retries?: boolean
}

export const openerOf =
  (runContext: FeedContext): OpenFeed =>
  (plan, retries) =>
    Feed.create(plan, runContext, { retries })

/** One raw data model at run time: its endpoints, each retried for as long as it takes, and their decoders. */
export class Feed {
  readonly plan: FeedPlan
  /** How many records have had a bad value, by its name. */
  readonly badValues = new Map<string, number>()
  /** How often its source could not vouch for delivery, by the kind of cause. */
  readonly lapses = new Map<string, number>()
  /** Absent if it is a fleet, or its protocol lists endpoints. */
  private source?: Source
  private readonly definition: SourceDefinition
  private readonly options: FeedOptions
  private readonly runContext: FeedContext
  private readonly driftWatch: DriftWatch
  private readonly absence: ReturnType<typeof createAbsenceWatch>

  static async create(plan: FeedPlan, runContext: FeedContext, options: FeedOptions = {}): Promise<Feed> {
    const feed = new Feed(plan, runContext, options)
    if (!feed.definition.endpoints && !plan.fleet) feed.source = await feed.createSource(plan.protocol)
    return feed
  }

  private constructor(plan: FeedPlan, runContext: FeedContext, options: FeedOptions) {
    this.plan = plan
    this.definition = runContext.catalogue.sources[plan.protocol.type]
    this.options = options
    this.runContext = runContext
    this.driftWatch = new DriftWatch(plan, runContext.log)
    this.absence = createAbsenceWatch(plan.fields, (message) =>
      runContext.log.warn(`${plan.name}: ${message}`),
    )
  }

  get drift(): readonly Drift[] {
    return this.driftWatch.present
  }

  /** Reads from the checkpoint until the input ends or `signal` aborts. */
  async *read(checkpoint: unknown, signal: AbortSignal): AsyncGenerator<FeedBatch> {
    const { source, plan } = this
    const { ordered, timeColumn = 0, keyColumns, fields, name } = plan
    const { sorting, ...from } = (checkpoint ?? {}) as SortedCheckpoint & EndpointsCheckpoint
    // Keys bear on times only in the hour that a zone repeats.
    const scanned = () => new Set([timeColumn, ...(fields[timeColumn].terms.timeZone ? keyColumns : [])])
    const isSorted = async () =>
      source?.rereadable && (await isInTimeOrder(this.decode(source, name, from, signal, scanned())))
    const failures = new Map<string, string>()
    const items = source
      ? this.decode(source, name, from, signal)
      : new EndpointSet(plan, from, this.endpointAccess(failures), this.runContext).read(signal)

    if (ordered && (sorting || !(await isSorted())))
      yield* sortByTime(plan, items, { ...from, sorting }, signal)
    else yield* items
    if (signal.aborted) return
    // Only now, so that the records of the other endpoints are out of the sort.
    if (failures.size > 0) throw new FatalError([...failures.values()].join('\n'))
    this.absence.end()
  }

  private contextOf(endpoint?: string): SourceContext {
    const { id, finite, fields } = this.plan
    const { retries, downstream, ...pipeline } = this.options
    const { clock, log, store, written, generation } = this.runContext
    const origin = originOf(store, feedSpace(id))
    const part = [id, generation + origin.resets, endpoint].filter(Boolean).join(' ')
    const clientId = this.runContext.clientId(part, origin)
    const { mediaTypes } = this.runContext.catalogue.formats[this.plan.format.type] ?? {}
    const countLapse = (kind: string) => this.lapses.set(kind, (this.lapses.get(kind) ?? 0) + 1)
    const { durable } = store
    return { ...pipeline, mediaTypes, finite, fields, clientId, durable, written, countLapse, clock, log }
  }

  private createSource(settings: Settings, endpoint?: ListedEndpoint): Promise<Source> {
    const { name, row, fields = this.plan.fields } = endpoint ?? {}
    const { downstream } = this.options
    return this.definition.create(
      settings,
      withOldSourceFields({ ...this.contextOf(name), row, fields }, downstream),
      downstream,
    )
  }

  private backoffOf(name: string): Backoff {
    return new Backoff(name, this.runContext, this.options.retries)
  }

  private async *listEndpoints(signal: AbortSignal): AsyncGenerator<readonly ListedEndpoint[]> {
    const { plan, runContext } = this
    if (plan.fleet) return yield* listFleet(plan, plan.fleet, runContext, openerOf(runContext), signal)
    const { endpoints } = this.definition as Required<SourceDefinition>
    const backoff = this.backoffOf(plan.name)
    for await (const listed of backoff.retrying(
      () => endpoints(plan.protocol, this.contextOf(), signal),
      signal,
    )) {
      backoff.succeeded()
      yield listed
    }
  }

  private endpointAccess(failures: Map<string, string>): EndpointAccess {
    const { plan } = this
    return {
      failures,
      list: (signal) => this.listEndpoints(signal),
      read: async (endpoint, checkpoint, signal) => {
        const { name, settings, row, refusal } = endpoint
        if (refusal) throw new FatalError(refusal)
        const own = await this.createSource(settings, endpoint)
        const source = row && plan.fleet ? withRow(own, name, row, plan.fleet.secret) : own
        return this.decode(source, endpointLabel(plan, name), checkpoint ?? {}, signal)
      },
    }
  }

  /** One endpoint's records. With `only`, a scan of those columns that has no side effects. */
  private async *decode(
    source: Source,
    name: string,
    checkpoint: DecodingCheckpoint,
    signal: AbortSignal,
    only?: ReadonlySet<number>,
  ): AsyncGenerator<FeedBatch> {
    const { format, fields, finite, ordered } = this.plan
    const { catalogue, clock, log, store } = this.runContext
    const builder = new BatchBuilder(fields, format, only, this.plan.keyColumns)
    const badValues = new BadValueWatch(name, fields, this.badValues, this.runContext)
    if (!only) builder.onBadValue = badValues.note
    if (!only) builder.onLayout = this.driftWatch.seeLayout
    if (!only) builder.onWarning = (message) => log.warn(`${name}: ${message}`)
    const context = { isAtRest: finite && source.rereadable === true, now: () => clock.now() }
    const decoder = await catalogue.formats[format.type].create(format, fields, builder, context)
    const decoding = new Decoding(this.plan, decoder, builder, checkpoint, store.durable)
    const backoff = this.backoffOf(name)
    let transaction: SourceTransaction | undefined
    const connect = () => {
      transaction = undefined
      return source.read({ checkpoint: decoding.restart(), signal, connected: () => backoff.succeeded() })
    }

    // A failure to decode is not retried, since the same bytes would fail in the same way again.
    for await (const given of backoff.retrying(connect, signal)) {
      const delivery = fromOldDelivery(given)
      // A transaction can still fail, and would then do so again at once.
      if (!delivery.transaction || (transaction && transaction !== delivery.transaction)) backoff.succeeded()
      transaction = delivery.transaction
      let batches = 0
      for (const item of decoding.decode(delivery, clock.now())) {
        if (batches++ > 0 && signal.aborted) return
        badValues.see(item.batch)
        if (!only) this.absence.see(item.batch)
        this.driftWatch.devices?.see(item.batch)
        yield ordered ? withWatermark(item) : item
      }
    }
  }
}

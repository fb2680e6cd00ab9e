import type { Handover, Source, SourceContext } from '../../core/source.ts'
import { BatchBuilder } from '../../formats/rows/batch-builder.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { createAbsenceWatch, createDriftWatch, type Drift } from '../../steps/schema/drift.ts'
import { Backoff } from '../backoff.ts'
import type { Surroundings } from '../surroundings.ts'
import type { DecodingCheckpoint } from './checkpoints.ts'
import { Decoding } from './decoding.ts'
import { type FeedBatch, withWatermark } from './feed-batch.ts'
import { isInTimeOrder, type SortedCheckpoint, sortByTime } from './time-order.ts'

/** What its source has to know of the pipeline that it feeds. */
type Role = Pick<SourceContext, 'stateful' | 'onlyDedupes' | 'shard' | 'sensors' | 'sinks' | 'onlooker'>

/** One raw data model at run time: its source, retried for as long as it takes, and its decoder. */
export class Feed {
  readonly plan: FeedPlan
  readonly drift: Drift[] = []
  private readonly source: Source
  private readonly retries: boolean
  private readonly surroundings: Surroundings
  private readonly watchLayout = createDriftWatch((drift) => {
    this.drift.push(drift)
    this.surroundings.log.warn(`${this.plan.name}: schema drift: ${drift.message}`, { drift: drift.key })
  })
  private readonly absence: ReturnType<typeof createAbsenceWatch>

  static async create(
    plan: FeedPlan,
    surroundings: Surroundings,
    { retries = true, ...role }: { retries?: boolean } & Role = {},
  ): Promise<Feed> {
    const { catalogue, clock, log, store, written, generation } = surroundings
    const context = {
      ...role,
      finite: plan.finite,
      fields: plan.fields,
      clientId: surroundings.clientId(plan.id + (generation ? ` ${generation}` : '')),
      durable: store.durable,
      written,
      clock,
      log,
    }
    return new Feed(
      plan,
      await catalogue.sources[plan.protocol.type].create(plan.protocol, context),
      surroundings,
      retries,
    )
  }

  private constructor(plan: FeedPlan, source: Source, surroundings: Surroundings, retries: boolean) {
    this.retries = retries
    this.plan = plan
    this.source = source
    this.surroundings = surroundings
    this.absence = createAbsenceWatch(plan.fields, (message) =>
      surroundings.log.warn(`${plan.name}: ${message}`),
    )
  }

  /** Reads from the checkpoint until the input ends or `signal` aborts. */
  async *read(checkpoint: unknown, signal: AbortSignal): AsyncGenerator<FeedBatch> {
    const { ordered, timeColumn = 0, keyColumns, fields } = this.plan
    // Keys bear on times only in the hour that a zone repeats.
    const scanned = () => new Set([timeColumn, ...(fields[timeColumn].terms.timeZone ? keyColumns : [])])
    const { sorting, ...from } = (checkpoint ?? {}) as SortedCheckpoint
    const scan = () => this.decode(from, signal, scanned())
    const needsSorting = ordered && (sorting || !(this.source.rereadable && (await isInTimeOrder(scan()))))
    if (needsSorting) yield* sortByTime(this.plan, this.decode(from, signal), { ...from, sorting }, signal)
    else yield* this.decode(from, signal)
    if (!signal.aborted) this.absence.end()
  }

  /** With `only`, a scan of those columns that has no side effects. */
  private async *decode(checkpoint: DecodingCheckpoint, signal: AbortSignal, only?: ReadonlySet<number>) {
    const { name, format, fields } = this.plan
    const { catalogue, clock, log, store } = this.surroundings
    const builder = new BatchBuilder(fields, format, only, this.plan.keyColumns)
    if (!only) builder.onLayout = this.watchLayout
    if (!only) builder.onWarning = (message) => log.warn(`${name}: ${message}`)
    const context = { isAtRest: this.plan.finite && this.source.rereadable === true, now: () => clock.now() }
    const decoder = await catalogue.formats[format.type].create(format, fields, builder, context)
    const decoding = new Decoding(this.plan, decoder, builder, checkpoint, store.durable)
    const backoff = new Backoff(name, this.surroundings)

    while (!signal.aborted) {
      const reading = { checkpoint: decoding.checkpoint.source, signal, connected: () => backoff.succeeded() }
      let isDecoding = false
      let handover: Handover | undefined
      try {
        for await (const delivery of this.source.read(reading)) {
          // A handover can still fail, and would then do so again at once.
          if (!delivery.handover || (handover && handover !== delivery.handover)) backoff.succeeded()
          handover = delivery.handover
          isDecoding = true
          let portions = 0
          for (const item of decoding.decode(delivery, clock.now())) {
            if (portions++ > 0 && signal.aborted) return
            if (!only) this.absence.see(item.batch)
            yield this.plan.ordered ? withWatermark(item) : item
          }
          isDecoding = false
        }
        return
      } catch (error) {
        // The same bytes would fail in the same way again.
        if (isDecoding || !this.retries) throw error
        await backoff.failed(error, signal)
        decoding.forgetOpenDocuments()
      }
    }
  }
}

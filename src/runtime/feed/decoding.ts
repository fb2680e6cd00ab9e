import { asBuffer } from '../../core/buffer.ts'
import type { Decoder, DocumentReader } from '../../core/format.ts'
import type { Chunk, Delivery, Document } from '../../core/source.ts'
import type { BatchBuilder } from '../../formats/rows/batch-builder.ts'
import { alone } from '../../formats/rows/origins.ts'
import { RecordWriter } from '../../formats/tree/record-writer.ts'
import { isRow } from '../../formats/tree/row.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { BatchCheckpoints, type DecodingCheckpoint, type DeliveryMetadata } from './checkpoints.ts'
import type { FeedBatch } from './feed-batch.ts'
import { createFlawCheck } from './flawed.ts'
import { createRepeatResolver } from './repeated-hour.ts'
import type { Span } from './retry-data.ts'
import { createYearResolver } from './years.ts'

/** Decodes a source's deliveries into batches. */
export class Decoding {
  private checkpoint: DecodingCheckpoint
  /** Weak, since a source may give a document up without ending it. */
  private open = new WeakMap<Document, { reader: DocumentReader; records: number }>()
  private readonly columnsByName = new Map<string, readonly number[]>()
  private readonly keepsRetryData: boolean
  private readonly feed: FeedPlan
  private readonly decoder: Decoder
  private readonly builder: BatchBuilder
  private readonly typedRecords: RecordWriter
  private readonly rejectIfFlawed: (chunk: Chunk) => boolean
  private readonly resolveYears: ReturnType<typeof createYearResolver>
  private readonly resolveRepeats: ReturnType<typeof createRepeatResolver>

  constructor(
    feed: FeedPlan,
    decoder: Decoder,
    builder: BatchBuilder,
    checkpoint: DecodingCheckpoint,
    keepsRetryData: boolean,
  ) {
    this.keepsRetryData = keepsRetryData
    this.feed = feed
    this.decoder = decoder
    this.builder = builder
    this.typedRecords = new RecordWriter(feed.fields, builder, { framingOf: () => alone })
    this.rejectIfFlawed = createFlawCheck(feed.format.type, feed.fields, builder)
    this.resolveYears = createYearResolver(feed.fields)
    this.resolveRepeats = createRepeatResolver(feed.fields, feed.keyColumns)
    this.checkpoint = checkpoint
  }

  /** Gives the checkpoint for a new connection, on which the source starts its documents again. */
  restart(): unknown {
    this.open = new WeakMap()
    return this.checkpoint.source
  }

  /** One batch as a rule. A document that can be read only when it is whole gives several. */
  *decode(delivery: Delivery, arrival: number): Generator<FeedBatch> {
    const { builder } = this
    const { remember, partitions, checkpointAfter, transaction } = delivery
    let spans: Span[] = []
    /** The chunks that earlier batches of this delivery have finished. */
    let earlier = 0
    for (const chunk of delivery.chunks) {
      const { document, last } = chunk
      let from = builder.size
      const isWhole = last && !this.open.has(document)
      if (this.takeAtOnce(chunk, isWhole)) {
        spans.push({ chunk, from, to: builder.size, before: 0 })
        continue
      }
      const { bytes } = chunk
      const state = this.open.get(document) ?? { reader: this.decoder.open(document), records: 0 }
      const spanOf = (part: Chunk): Span => {
        const before = state.records
        state.records += builder.size - from
        return { chunk: part, from, to: builder.size, before, isWhole: isWhole && part.last && before === 0 }
      }
      state.reader.write(asBuffer(bytes))
      if (last) state.reader.end()
      while (last && state.reader.drain?.()) {
        const soFar = [...spans, spanOf({ document, bytes, last: false })]
        yield this.batchOf(soFar, { remember, partitions, checkpointAfter, transaction }, arrival, earlier)
        earlier += spans.length
        spans = []
        from = 0
      }
      spans.push(spanOf(chunk))
      chunk.decoded?.(state.records)
      if (last) this.open.delete(document)
      else this.open.set(document, state)
    }
    yield this.batchOf(spans, delivery, arrival, earlier)
  }

  /** Deals with a chunk that needs no reader: it is ignored, rejected, typed, or taken by the fast path. */
  private takeAtOnce(chunk: Chunk, isWhole: boolean): boolean {
    const { builder } = this
    if (chunk.document.ignored) return true
    builder.enter(chunk.document)
    if (!this.open.has(chunk.document)) builder.startSeries()
    if (this.rejectIfFlawed(chunk)) return true
    const from = builder.size
    if (chunk.record !== undefined) this.writeTyped(chunk)
    else if (!isWhole || !this.decoder.readWhole?.(asBuffer(chunk.bytes))) return false
    chunk.decoded?.(builder.size - from)
    return true
  }

  private writeTyped({ record, badValues }: Chunk): void {
    if (isRow(record)) this.typedRecords.writeRow(record)
    else this.typedRecords.write({ value: record, line: 1, scopes: [] })
    for (const [name, why] of badValues ?? [])
      for (const column of this.columnsOf(name)) this.builder.refuse(column, undefined, why)
  }

  /** The described values at this name, or inside it. */
  private columnsOf(name: string): readonly number[] {
    const isInside = (other: string) => other.startsWith(`${name}.`) || other.startsWith(`${name}[]`)
    const columns =
      this.columnsByName.get(name) ??
      this.feed.fields.flatMap((field, column) => (field.name === name || isInside(field.name) ? column : []))
    if (columns.length > 0) this.columnsByName.set(name, columns)
    return columns
  }

  private batchOf(
    spans: readonly Span[],
    delivery: DeliveryMetadata,
    arrival: number,
    earlier: number,
  ): FeedBatch {
    const { feed, builder, checkpoint: previous } = this
    const { partitions, checkpointAfter, skipped = 0, fraction, transaction } = delivery
    const { repeats, yearless } = builder
    const rows = builder.take(arrival, this.keepsRetryData ? { feed: feed.name, spans } : undefined)
    let batch = partitions ? { ...rows, partitions } : rows
    // Skip the commit when only metadata arrived.
    if (partitions && !checkpointAfter && spans.length === 0 && delivery.checkpoint === undefined)
      return { feed, batch, skipped, fraction, transaction }

    const checkpoints = new BatchCheckpoints(previous, spans, delivery, earlier)
    batch = checkpoints.newRowsOf(batch)
    const lastDatesAt = this.resolveYears(batch, yearless, repeats, previous.lastDates)
    const lastTimesAt = this.resolveRepeats(batch, repeats, previous.lastTimes ?? [])
    const progress = (through: number) => ({
      checkpoint: {
        ...checkpoints.positionAt(through, through >= rows.size),
        lastTimes: lastTimesAt(through),
        ...(lastDatesAt(through) && { lastDates: lastDatesAt(through) }),
      },
      acknowledge: () => checkpoints.acknowledge(through),
      unacknowledged: checkpoints.unacknowledged,
    })
    this.checkpoint = progress(rows.size).checkpoint
    return {
      feed,
      batch,
      skipped,
      fraction,
      progress,
      transaction,
      continues: transaction && checkpoints.continues,
    }
  }
}

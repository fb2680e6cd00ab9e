import { select } from '../../core/batch.ts'
import type { Decoder, DocumentReader } from '../../core/format.ts'
import type { Chunk, Delivery, Document } from '../../core/source.ts'
import type { BatchBuilder } from '../../formats/rows/batch-builder.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { type Span, withAgain } from './again.ts'
import { createFlawCheck } from './flawed.ts'
import type { Intake } from './intake.ts'
import { type LastTimes, resolveRepeats } from './repeated-hour.ts'

export interface DecodingCheckpoint {
  /** The source's own checkpoint. */
  readonly source?: unknown
  /** For each unfinished document, how many of its records have been taken. */
  readonly taken?: readonly (readonly [id: string, records: number])[]
  readonly lastTimes?: LastTimes
}

/** Turns a source's deliveries into intakes, and passes over the records of a document that comes again. */
export class Decoding {
  checkpoint: DecodingCheckpoint
  /** Weak, since a source may give a document up without ending it. */
  private open = new WeakMap<Document, { reader: DocumentReader; records: number }>()
  /** Its dead letters are kept for a retry. */
  private readonly isKept: boolean
  private readonly feed: FeedPlan
  private readonly decoder: Decoder
  private readonly builder: BatchBuilder
  private readonly rejectIfFlawed: (chunk: Chunk) => boolean

  constructor(
    feed: FeedPlan,
    decoder: Decoder,
    builder: BatchBuilder,
    checkpoint: DecodingCheckpoint,
    isKept: boolean,
  ) {
    this.isKept = isKept
    this.feed = feed
    this.decoder = decoder
    this.builder = builder
    this.rejectIfFlawed = createFlawCheck(feed.format.type, feed.fields, builder)
    this.checkpoint = checkpoint
  }

  /** The source has lost its connection, and will start its documents again. */
  forgetOpenDocuments(): void {
    this.open = new WeakMap()
  }

  /** One intake as a rule. A document that can be read only when it is whole gives several. */
  *decode(delivery: Delivery, arrival: number): Generator<Intake> {
    const { remember, partitions, checkpointAfter, handover } = delivery
    let spans: Span[] = []
    /** The chunks that earlier intakes of this delivery have finished. */
    let earlier = 0
    for (const chunk of delivery.chunks) {
      const { document, bytes, last } = chunk
      const { builder } = this
      if (document.ignored) {
        spans.push({ chunk, from: builder.size, to: builder.size, before: 0 })
        continue
      }
      builder.enter(document)
      if (this.rejectIfFlawed(chunk)) {
        spans.push({ chunk, from: builder.size - 1, to: builder.size, before: 0 })
        continue
      }
      const isWhole = last && !this.open.has(document)
      const state = this.open.get(document) ?? { reader: this.decoder.open(document), records: 0 }
      let from = builder.size
      const spanOf = (part: Chunk): Span => {
        const before = state.records
        state.records += builder.size - from
        return { chunk: part, from, to: builder.size, before, isWhole: isWhole && part.last && before === 0 }
      }
      state.reader.write(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))
      if (last) state.reader.end()
      while (last && state.reader.drain?.()) {
        yield this.intakeOf(
          [...spans, spanOf({ document, bytes, last: false })],
          { remember, partitions, checkpointAfter, handover },
          arrival,
          earlier,
        )
        earlier += spans.length
        spans = []
        from = 0
      }
      spans.push(spanOf(chunk))
      chunk.decoded?.(state.records)
      if (last) this.open.delete(document)
      else this.open.set(document, state)
    }
    yield this.intakeOf(spans, delivery, arrival, earlier)
  }

  private intakeOf(
    spans: readonly Span[],
    delivery: Omit<Delivery, 'chunks'>,
    arrival: number,
    earlier: number,
  ): Intake {
    const previous = this.checkpoint
    const remembered = delivery.remember && new Set(delivery.remember)
    const taken = new Map(previous.taken?.filter(([id]) => remembered?.has(id) ?? true))
    const { repeats } = this.builder
    const { origins, ...rows } = this.builder.take(arrival)
    let batch = this.isKept ? withAgain(rows, origins, spans, this.feed.name) : rows
    const { partitions, checkpointAfter, skipped = 0, fraction, handover } = delivery
    if (partitions) batch = { ...batch, partitions }
    // Word of the partitions alone is not worth a commit.
    if (partitions && !checkpointAfter && spans.length === 0 && delivery.checkpoint === undefined)
      return { feed: this.feed, batch, skipped, fraction, handover }
    for (const { chunk, from, to, before } of taken.size > 0 ? spans : []) {
      const firstNew = from + (taken.get(chunk.document.id ?? '') ?? 0) - before
      if (firstNew > from) batch = select(batch, (row) => row < from || row >= Math.min(firstNew, to))
    }

    const lastTimesAt = resolveRepeats(batch, repeats, this.feed.keyColumns, previous.lastTimes ?? [])
    const { size } = batch
    const checkpointAt = (through: number): DecodingCheckpoint => {
      const isWhole = through >= size
      const counts = new Map(taken)
      let finished = earlier
      for (const { chunk, from, to, before } of spans) {
        const { id, mayReturn } = chunk.document
        const isFinished = chunk.last && (checkpointAfter ? to <= through : isWhole)
        if (isFinished) finished++
        if (id === undefined || from > through) continue
        if (!isFinished || mayReturn)
          counts.set(id, Math.max(counts.get(id) ?? 0, before + Math.min(to, through) - from))
        else if (counts.size > 0) counts.delete(id)
      }
      const reached = checkpointAfter?.(finished) ?? (isWhole ? delivery.checkpoint : undefined)
      return {
        source: reached ?? previous.source,
        taken: [...counts],
        lastTimes: lastTimesAt(through),
      }
    }
    this.checkpoint = checkpointAt(size)

    let acknowledged = 0
    const progress = (through: number) => ({
      checkpoint: checkpointAt(through),
      acknowledge() {
        while (acknowledged < spans.length && spans[acknowledged].to <= through)
          spans[acknowledged++].chunk.acknowledge?.()
      },
    })
    const continues = handover && ((row: number) => spans.some(({ from, to }) => from < row && row < to))
    return { feed: this.feed, batch, skipped, fraction, progress, handover, continues }
  }
}

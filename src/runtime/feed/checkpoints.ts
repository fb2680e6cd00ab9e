import { type Batch, select } from '../../core/batch.ts'
import type { Delivery } from '../../core/source.ts'
import type { LastTimes } from './repeated-hour.ts'
import type { Span } from './retry-data.ts'
import type { LastDates } from './years.ts'

export interface DecodingCheckpoint {
  /** The source's own checkpoint. */
  readonly source?: unknown
  /** For each unfinished document, how many of its records have been taken. */
  readonly taken?: readonly (readonly [id: string, records: number])[]
  readonly lastTimes?: LastTimes
  readonly lastDates?: LastDates
}

/** What a delivery says beside its chunks. */
export type DeliveryMetadata = Omit<Delivery, 'chunks'>

/** Maps one batch back to its source: which of its rows are new, and the checkpoint after each. */
export class BatchCheckpoints {
  private acknowledged = 0
  private readonly spans: readonly Span[]
  private readonly delivery: DeliveryMetadata
  private readonly earlier: number
  private readonly source: unknown
  private readonly taken: ReadonlyMap<string, number>

  /** `earlier` counts the chunks of this delivery that batches before this one have finished. */
  constructor(
    previous: DecodingCheckpoint,
    spans: readonly Span[],
    delivery: DeliveryMetadata,
    earlier: number,
  ) {
    const remembered = delivery.remember && new Set(delivery.remember)
    this.spans = spans
    this.delivery = delivery
    this.earlier = earlier
    this.source = previous.source
    this.taken = new Map(previous.taken?.filter(([id]) => remembered?.has(id) ?? true))
  }

  /** Passes over the records that were taken when their document came before. */
  newRowsOf(all: Batch): Batch {
    let batch = all
    for (const { chunk, from, to, before } of this.taken.size > 0 ? this.spans : []) {
      const firstNew = from + (this.taken.get(chunk.document.id ?? '') ?? 0) - before
      if (firstNew > from) batch = select(batch, (row) => row < from || row >= Math.min(firstNew, to))
    }
    return batch
  }

  /** Where the feed stands once the rows before `through` are taken. `isWhole` says that those are all. */
  positionAt(through: number, isWhole: boolean): Pick<DecodingCheckpoint, 'source' | 'taken'> {
    const { checkpoint, checkpointAfter } = this.delivery
    const counts = new Map(this.taken)
    let finished = this.earlier
    for (const { chunk, from, to, before } of this.spans) {
      const { id, mayReturn } = chunk.document
      const isFinished = chunk.last && (checkpointAfter ? to <= through : isWhole)
      if (isFinished) finished++
      if (id === undefined || from > through) continue
      if (!isFinished || mayReturn)
        counts.set(id, Math.max(counts.get(id) ?? 0, before + Math.min(to, through) - from))
      else if (counts.size > 0) counts.delete(id)
    }
    const reached = checkpointAfter?.(finished) ?? (isWhole ? checkpoint : undefined)
    return { source: reached ?? this.source, taken: [...counts] }
  }

  /** Acknowledges each chunk whose rows are all before `through`, once. */
  acknowledge(through: number): void {
    const { spans } = this
    while (this.acknowledged < spans.length && spans[this.acknowledged].to <= through)
      spans[this.acknowledged++].chunk.acknowledge?.()
  }

  unacknowledged = (): number =>
    this.spans.slice(this.acknowledged).filter(({ chunk }) => chunk.acknowledge).length

  /** Whether a row is from the same chunk as the one before it. */
  continues = (row: number): boolean => this.spans.some(({ from, to }) => from < row && row < to)
}

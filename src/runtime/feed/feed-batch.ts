import { type Batch, NO_WATERMARK, slice } from '../../core/batch.ts'
import type { SourceTransaction } from '../../core/transaction.ts'
import type { FeedPlan } from '../../plan/plan.ts'

export interface Progress {
  /** Plain data from which the feed can go on. */
  readonly checkpoint?: unknown
  /** In its place, for a stream of several endpoints: the positions of those that have moved, by their names. */
  readonly moved?: readonly (readonly [endpoint: string, checkpoint: unknown])[]
  /** Call once the checkpoint is committed. */
  acknowledge(): void
  /** How many of the source's messages wait for that. */
  unacknowledged?(): number
}

/** Decoded records on their way into a pipeline. */
export interface FeedBatch {
  readonly feed: FeedPlan
  readonly batch: Batch
  /** Records that were read but are outside the time slot. */
  readonly skipped: number
  /** How much of a finite input is done, from 0 to 1. */
  readonly fraction?: number
  readonly transaction?: SourceTransaction
  /** Records of other feeds whose times alternate with its own. All go in one pass, in the order of their segments. */
  readonly alongside?: readonly FeedBatch[]
  /** Whether this row is from the same message as the one before it. Set where a position cannot be inside one. */
  continues?(row: number): boolean
  /** Where the feed stands when the rows before index `through` have been taken. Absent if it has not moved. */
  progress?(through: number): Progress
}

export const partsOf = (item: FeedBatch) => [item, ...(item.alongside ?? [])]

export const timesOf = ({ batch, feed }: FeedBatch) =>
  batch.columns[feed.timeColumn as number] as Float64Array

/** What holds once the rows before this position have gone. In a feed that is in time order, the next one's time tells. */
export function watermarkBefore(item: FeedBatch, position: number): number {
  const { rows, watermark } = item.batch
  if (position >= rows.length) return watermark
  const next = item.feed.ordered ? timesOf(item)[rows[position]] : Number.NaN
  return Number.isFinite(next) ? next - 1 : NO_WATERMARK
}

/** Some of a batch's live rows, by their positions among them. The first part carries its skipped records. */
export function partOf(item: FeedBatch, from: number, to: number): FeedBatch {
  const { batch, progress } = item
  const { rows, size } = batch
  if (from === 0 && to >= rows.length) return item
  const part = slice(batch, from, to)
  return {
    ...item,
    batch: { ...part, watermark: watermarkBefore(item, to) },
    skipped: from === 0 ? item.skipped : 0,
    progress:
      progress && ((through) => progress(through < part.size ? rows[from] + through : (rows[to] ?? size))),
  }
}

/** In a feed that is in time order, nothing earlier than a batch's last row follows it. */
export function withWatermark(item: FeedBatch): FeedBatch {
  const last = timesOf(item).findLast(Number.isFinite)
  return last === undefined ? item : { ...item, batch: { ...item.batch, watermark: last - 1 } }
}

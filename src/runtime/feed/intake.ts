import { type Batch, slice } from '../../core/batch.ts'
import type { Handover } from '../../core/source.ts'
import type { FeedPlan } from '../../plan/plan.ts'

export interface Progress {
  /** Plain data from which the feed can go on. */
  readonly checkpoint: unknown
  /** Call once the checkpoint is committed. */
  acknowledge(): void
}

/** Decoded records on their way into a pipeline. */
export interface Intake {
  readonly feed: FeedPlan
  readonly batch: Batch
  /** Records that were read but are outside the time slot. */
  readonly skipped: number
  /** How much of a finite input is done, from 0 to 1. */
  readonly fraction?: number
  readonly handover?: Handover
  /** With a handover, whether this row is from the same message as the one before it. */
  continues?(row: number): boolean
  /** Where the feed stands when the rows before index `through` have been taken. Absent if it has not moved. */
  progress?(through: number): Progress
}

export const timesOf = ({ batch, feed }: Intake) => batch.columns[feed.timeColumn as number] as Float64Array

/** Some of an intake's live rows, by their positions among them. The first part carries its skipped records. */
export function partOf(intake: Intake, from: number, to: number): Intake {
  const { batch, feed, progress } = intake
  const { rows, size } = batch
  if (from === 0 && to >= rows.length) return intake
  const part = slice(batch, from, to)
  // In a feed that is in time order, the next row's time is a promise.
  const next = feed.ordered && to < rows.length ? timesOf(intake)[rows[to]] : undefined
  return {
    ...intake,
    batch: Number.isFinite(next) ? { ...part, watermark: (next as number) - 1 } : part,
    skipped: from === 0 ? intake.skipped : 0,
    progress:
      progress && ((through) => progress(through < part.size ? rows[from] + through : (rows[to] ?? size))),
  }
}

/** In a feed that is in time order, nothing earlier than an intake's last row follows it. */
export function withPromise(intake: Intake): Intake {
  const last = timesOf(intake).findLast(Number.isFinite)
  return last === undefined ? intake : { ...intake, batch: { ...intake.batch, watermark: last - 1 } }
}

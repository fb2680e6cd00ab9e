import type { Batch } from '../../core/batch.ts'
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
  /** Where the feed stands when the rows before index `through` have been taken. */
  progress(through: number): Progress
}

export const timesOf = ({ batch, feed }: Intake) => batch.columns[feed.timeColumn as number] as Float64Array

/** Some of an intake's live rows, by their positions among them. The first part carries its skipped records. */
export function partOf(intake: Intake, from: number, to: number): Intake {
  const { batch } = intake
  if (from === 0 && to >= batch.rows.length) return intake
  const limit = batch.rows[to] ?? batch.size
  return {
    ...intake,
    batch: { ...batch, rows: batch.rows.subarray(from, to) },
    skipped: from === 0 ? intake.skipped : 0,
    progress: (through) => intake.progress(Math.min(through, limit)),
  }
}

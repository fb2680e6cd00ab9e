import { createHash } from 'node:crypto'
import { cellAt } from '../../core/batch.ts'
import { FatalError } from '../../core/errors.ts'
import { originOf } from '../../formats/rows/origin-of.ts'
import { RowPacker } from '../../formats/rows/packed-rows.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import type { DecodingCheckpoint } from './checkpoints.ts'
import { ExternalSort } from './external-sort.ts'
import { type FeedBatch, timesOf } from './feed-batch.ts'

/**
 * While sorted records are being taken, the checkpoint stays where their reading began. Sorting is repeatable,
 * so a count is enough to go on from, as long as the input still has the same digest.
 */
export interface SortedCheckpoint extends DecodingCheckpoint {
  readonly sorting?: { readonly released: number; readonly digest: string }
}

const SORT_MEMORY = 8 << 20
const ROWS_PER_BATCH = 1024

export async function isInTimeOrder(items: AsyncIterable<FeedBatch>): Promise<boolean> {
  let latest = -Infinity
  for await (const item of items) {
    latest = latestOf(timesOf(item), latest)
    if (Number.isNaN(latest)) return false
  }
  return true
}

/** NaN if time goes back anywhere. */
function latestOf(times: Float64Array, before: number): number {
  let latest = before
  for (let row = 0; row < times.length; row++) {
    if (times[row] < latest) return Number.NaN
    if (times[row] > latest) latest = times[row]
  }
  return latest
}

/** The same records by event time, ties in the order of the input. Records with no time come first. */
export async function* sortByTime(
  feed: FeedPlan,
  items: AsyncIterable<FeedBatch>,
  checkpoint: SortedCheckpoint,
  signal: AbortSignal,
): AsyncGenerator<FeedBatch> {
  const sort = new ExternalSort(SORT_MEMORY)
  const packer = new RowPacker()
  const hash = createHash('sha256')
  let [total, arrival, skipped] = [0, 0, 0]
  let end: unknown = checkpoint
  try {
    for await (const { batch, progress, ...item } of items) {
      skipped += item.skipped
      const times = new Float64Array(batch.rows.length)
      arrival = batch.arrival
      end = progress?.(batch.size).checkpoint ?? end
      for (const [i, row] of batch.rows.entries()) {
        times[i] =
          (cellAt(batch.columns[feed.timeColumn as number], row) as number | null) ?? Number.MIN_SAFE_INTEGER
        sort.add(times[i], ...packer.pack(batch, row, originOf(batch.origins, row)))
      }
      total += times.length
      hash.update(new Uint8Array(times.buffer))
    }
    if (signal.aborted) return
    const digest = hash.digest('base64url')
    const { sorting = { released: 0, digest } } = checkpoint
    if (sorting.digest !== digest) {
      throw new FatalError(
        `${feed.name} has changed since a run stopped in the middle of it, and it is read in time order. Put it back as it was until that run is finished, or start again with --reset-state`,
      )
    }

    if (skipped > 0 && sorting.released === 0)
      yield { feed, batch: packer.unpack([], feed.fields, arrival, 0), skipped }
    let rows: Buffer[] = []
    let count = 0
    for (const row of sort.sorted()) {
      if (signal.aborted) return
      if (++count > sorting.released) rows.push(row)
      if (rows.length < ROWS_PER_BATCH && count < total) continue
      const first = count - rows.length
      const batch = packer.unpack(rows, feed.fields, arrival, first)
      const progress = (through: number) => {
        const released = first + through
        return {
          checkpoint: released < total ? { ...checkpoint, sorting: { released, digest } } : end,
          acknowledge() {},
        }
      }
      yield { feed, batch, skipped: 0, fraction: count / total, progress }
      rows = []
    }
  } finally {
    sort.close()
  }
}

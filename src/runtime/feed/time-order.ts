import { createHash } from 'node:crypto'
import { allRows, type Batch, cellAt, type Flaw, NO_WATERMARK, type Origin } from '../../core/batch.ts'
import { FatalError } from '../../core/errors.ts'
import type { Cell } from '../../core/schema.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import type { DecodingCheckpoint } from './decoding.ts'
import { ExternalSort, type Ordering } from './external-sort.ts'
import { type Intake, timesOf } from './intake.ts'

/**
 * While sorted records are being taken, the checkpoint stays where their reading began. Sorting is repeatable,
 * so a count is enough to go on from, as long as the input still has the same digest.
 */
export interface SortedCheckpoint extends DecodingCheckpoint {
  readonly sorting?: { readonly released: number; readonly digest: string }
}

type Row = readonly [
  time: number,
  order: number,
  cells: Cell[],
  position: Origin['position'],
  raw: string,
  flaw?: Flaw,
  again?: Origin['again'],
]

const SORT_MEMORY = 16 << 20
const ROWS_PER_BATCH = 1024

const BY_TIME: Ordering<Row> = {
  compare: (a, b) => a[0] - b[0] || a[1] - b[1],
  weigh: ([, , cells, , raw, , again]) =>
    250 + 24 * cells.length + 2 * raw.length + (again && 'bytes' in again ? 300 + again.bytes.length : 0),
}

export async function isInTimeOrder(intakes: AsyncIterable<Intake>): Promise<boolean> {
  let latest = -Infinity
  for await (const intake of intakes) {
    latest = latestOf(timesOf(intake), latest)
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

function toBatch(rows: readonly Row[], width: number, arrival: number, first: number): Batch {
  const flaws = new Map(rows.flatMap((row, index) => (row[5] ? [[index, row[5]] as const] : [])))
  return {
    columns: Array.from({ length: width }, (_, column) => rows.map((row) => row[2][column])),
    size: rows.length,
    rows: allRows(rows.length),
    flaws,
    arrival,
    watermark: NO_WATERMARK,
    originOf: (row) => ({
      position: rows[row][3],
      raw: rows[row][4],
      order: first + row,
      again: rows[row][6],
    }),
  }
}

/** The same records by event time, ties in the order of the input. Records with no time come first. */
export async function* sortByTime(
  feed: FeedPlan,
  intakes: AsyncIterable<Intake>,
  checkpoint: SortedCheckpoint,
  signal: AbortSignal,
): AsyncGenerator<Intake> {
  const sort = new ExternalSort(BY_TIME, SORT_MEMORY)
  const hash = createHash('sha256')
  let [total, arrival, skipped] = [0, 0, 0]
  let end: unknown = checkpoint
  try {
    for await (const { batch, progress, ...intake } of intakes) {
      skipped += intake.skipped
      const times = new Float64Array(batch.rows.length)
      const before = total
      arrival = batch.arrival
      end = progress?.(batch.size).checkpoint ?? end
      for (const row of batch.rows) {
        const cells = batch.columns.map((column) => cellAt(column, row))
        const { position, raw, again } = batch.originOf(row)
        const time = (cells[feed.timeColumn as number] as number | null) ?? Number.MIN_SAFE_INTEGER
        times[total - before] = time
        sort.add([time, total++, cells, position, raw, batch.flaws?.get(row), again])
      }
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
      yield { feed, batch: toBatch([], feed.fields.length, arrival, 0), skipped }
    let rows: Row[] = []
    let count = 0
    for (const row of sort.sorted()) {
      if (signal.aborted) return
      if (++count > sorting.released) rows.push(row)
      if (rows.length < ROWS_PER_BATCH && count < total) continue
      const first = count - rows.length
      const batch = toBatch(rows, feed.fields.length, arrival, first)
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

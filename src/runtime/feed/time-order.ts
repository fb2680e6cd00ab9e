import { allRows, type Batch, cellAt, type Flaw, NO_WATERMARK, type Origin } from '../../core/batch.ts'
import type { Cell } from '../../core/schema.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { ExternalSort, type Ordering } from './external-sort.ts'
import { type Intake, timesOf } from './intake.ts'

/** Sorting is repeatable, so a count is all that it needs to go on. */
export type SortedCheckpoint = { readonly released?: number } | undefined

type Row = readonly [
  time: number,
  order: number,
  cells: Cell[],
  position: Origin['position'],
  raw: string,
  flaw?: Flaw,
]

const SORT_MEMORY = 16 << 20
const ROWS_PER_BATCH = 1024

const BY_TIME: Ordering<Row> = {
  compare: (a, b) => a[0] - b[0] || a[1] - b[1],
  weigh: ([, , cells, , raw]) => 250 + 24 * cells.length + 2 * raw.length,
}

export async function isInTimeOrder(intakes: AsyncIterable<Intake>): Promise<boolean> {
  let latest = -Infinity
  for await (const intake of intakes) {
    for (const time of timesOf(intake)) {
      if (time < latest) return false
      if (time > latest) latest = time
    }
  }
  return true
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
    originOf: (row) => ({ position: rows[row][3], raw: rows[row][4], order: first + row }),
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
  let [total, arrival] = [0, 0]
  try {
    for await (const { batch } of intakes) {
      arrival = batch.arrival
      for (const row of batch.rows) {
        const cells = batch.columns.map((column) => cellAt(column, row))
        const { position, raw } = batch.originOf(row)
        const time = (cells[feed.timeColumn as number] as number | null) ?? Number.MIN_SAFE_INTEGER
        sort.add([time, total++, cells, position, raw, batch.flaws?.get(row)])
      }
    }

    let rows: Row[] = []
    let count = 0
    for (const row of sort.sorted()) {
      if (signal.aborted) return
      if (++count > (checkpoint?.released ?? 0)) rows.push(row)
      if (rows.length < ROWS_PER_BATCH && count < total) continue
      const first = count - rows.length
      const batch = toBatch(rows, feed.fields.length, arrival, first)
      const progress = (through: number) => ({ checkpoint: { released: first + through }, acknowledge() {} })
      yield { feed, batch, skipped: 0, fraction: count / total, progress }
      rows = []
    }
  } finally {
    sort.close()
  }
}

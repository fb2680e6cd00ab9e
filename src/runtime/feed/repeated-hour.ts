import { type Batch, keyReader } from '../../core/batch.ts'
import type { Repeats } from '../../formats/rows/batch-builder.ts'

/** By column and key, the last time, for as long as that is in an hour that clocks repeat. */
export type LastTimes = readonly (readonly [id: string, time: number])[]

/**
 * Moves a time of the repeated hour to its later reading where only that keeps its key's time going forward.
 * It edits the batch, which no one has seen yet, and gives the state as it is before any row.
 */
export function resolveRepeats(
  { columns, rows }: Batch,
  repeats: Repeats,
  keyColumns: readonly number[],
  before: LastTimes,
): (through: number) => LastTimes {
  if (before.length === 0 && ![...repeats.values()].some((laters) => laters.size > 0)) return () => before
  const last = new Map(before)
  const changes: { row: number; id: string; time?: number }[] = []
  for (const [column, laters] of repeats) {
    const times = columns[column] as Float64Array
    const keyOf = keyReader(columns, keyColumns)
    for (const row of rows) {
      if (Number.isNaN(times[row])) continue
      const [id, later] = [`${column} ${keyOf(row)}`, laters.get(row)]
      if (later === undefined) {
        if (last.delete(id)) changes.push({ row, id })
        continue
      }
      const previous = last.get(id) ?? -Infinity
      if (times[row] <= previous && previous <= later) times[row] = later
      last.set(id, times[row])
      changes.push({ row, id, time: times[row] })
    }
  }

  return (through) => {
    const state = new Map(before)
    for (const { row, id, time } of changes) {
      if (row >= through) continue
      if (time === undefined) state.delete(id)
      else state.set(id, time)
    }
    return [...state]
  }
}

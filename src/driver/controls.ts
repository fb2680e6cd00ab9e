import { type Batch, cellAt, segmentsOf } from '../core/batch.ts'
import type { Cell } from '../core/schema.ts'

/** An event of the sensor that controls a step. It waits for the segment of the record that caused it. */
export interface Control {
  readonly cause: number
  readonly values: Cell[]
}

export function controlsIn(batch: Batch): Control[] {
  const { ends, causes } = segmentsOf(batch)
  let segment = 0
  return Array.from(batch.rows, (row) => {
    while (ends[segment] <= row) segment++
    return { cause: causes[segment], values: batch.columns.map((column) => cellAt(column, row)) }
  })
}

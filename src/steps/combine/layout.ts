// Both steps take rows in one wide layout: the time, the source's index, the keys, then each source's columns.
import { type Column, cellAt } from '../../core/batch.ts'
import type { OutputRows } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'

export const TIME_COLUMN = 0
export const SOURCE_COLUMN = 1

/** Where a source's columns start and end. In a row of another source they are missing. */
export type Span = readonly [from: number, to: number]

export function cellsIn(columns: readonly Column[], span: Span, row: number): Cell[] {
  const cells: Cell[] = new Array(span[1] - span[0])
  for (let i = 0; i < cells.length; i++) cells[i] = cellAt(columns[span[0] + i], row)
  return cells
}

/** Gives a row of the output the cells that another source had in an earlier batch. */
export function fillIn(output: OutputRows, row: number, span: Span, cells: readonly Cell[]): void {
  for (let i = 0; i < cells.length; i++) if (cells[i] !== null) output.set(span[0] + i, cells[i], row)
}

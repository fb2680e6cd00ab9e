import { type Column, missingCells, type TextColumn, withCodes } from '../../core/batch.ts'
import { holdsDoubles, type RawField } from '../../core/format.ts'
import type { Cell } from '../../core/schema.ts'

/** A column that is being filled. The cells that are not set are missing. */
export type OpenColumn = Float64Array | Cell[]

export function emptyColumn(field: RawField, capacity: number, isKey: boolean): OpenColumn {
  if (holdsDoubles(field)) return new Float64Array(capacity).fill(Number.NaN)
  const cells = missingCells(capacity)
  return isKey && field.type === 'string' ? withCodes(cells) : cells
}

/** The same cells, with room for as many again. */
export function doubled(column: OpenColumn): OpenColumn {
  if (!(column instanceof Float64Array)) {
    const cells = column.concat(missingCells(column.length))
    const { codes } = column as TextColumn
    if (codes) withCodes(cells).codes.set(codes)
    return cells
  }
  const larger = new Float64Array(2 * column.length).fill(Number.NaN, column.length)
  larger.set(column)
  return larger
}

export function cutTo(size: number, column: OpenColumn): Column {
  if (column instanceof Float64Array) return column.subarray(0, size)
  column.length = Math.min(size, column.length)
  return column
}

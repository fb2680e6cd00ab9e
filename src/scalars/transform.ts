import type { Outcomes } from '../core/agent.ts'
import { type Batch, cellAt, mapCell, missingCells, select, withColumn } from '../core/batch.ts'
import { Unusable } from '../core/errors.ts'
import type { Cell, Scalar } from '../core/schema.ts'
import { show } from '../core/text.ts'

export interface Target {
  /** For messages. */
  readonly name: string
  readonly column: number
}

/** A new column, with a cell for each live row. */
export function buildColumn(batch: Batch, cellOf: (row: number) => Cell): Cell[] {
  const cells = missingCells(batch.size)
  for (const row of batch.rows) cells[row] = cellOf(row)
  return cells
}

export function rejectRows(
  batch: Batch,
  outcomes: Outcomes,
  reasonOf: (row: number) => string | undefined,
): Batch {
  return select(batch, (row) => {
    const reason = reasonOf(row)
    if (reason !== undefined) outcomes.deadLetter('rejected', reason, { origins: batch.origins, row })
    return reason === undefined
  })
}

/** Replaces each value of a column, through any lists. A row with an unusable value is rejected. */
export function transform(
  batch: Batch,
  { name, column }: Target,
  outcomes: Outcomes,
  change: (value: Scalar) => Scalar | null | Unusable,
): Batch {
  const changed = missingCells(batch.size)
  const kept = rejectRows(batch, outcomes, (row) => {
    let reason: string | undefined
    changed[row] = mapCell(cellAt(batch.columns[column], row), (value) => {
      const result = change(value)
      if (!(result instanceof Unusable)) return result
      reason = `${name}: ${show(value)} ${result.why}`
      return null
    })
    return reason
  })
  return withColumn(kept, column, changed)
}

/** One calculation, on a value and on a whole column. */
export interface Arithmetic {
  one(value: number): number
  all(values: Float64Array, results: Float64Array): void
  /** For an integer too long for a double, if the result can keep its digits. */
  whole?(value: bigint): Scalar
}

function overflows(values: Float64Array): boolean {
  for (let row = 0; row < values.length; row++) if (Math.abs(values[row]) === Infinity) return true
  return false
}

/** As `transform`, for arithmetic. A column of doubles takes one plain loop. */
export function transformNumbers(
  batch: Batch,
  target: Target,
  outcomes: Outcomes,
  { one, all, whole }: Arithmetic,
) {
  const column = batch.columns[target.column]
  if (column instanceof Float64Array) {
    const results = new Float64Array(column.length)
    all(column, results)
    if (!overflows(results)) return withColumn(batch, target.column, results)
  }
  return transform(batch, target, outcomes, (value) => {
    if (whole && typeof value === 'bigint') return whole(value)
    const result = one(Number(value))
    return Number.isFinite(result) ? result : new Unusable('is too large to convert')
  })
}

import type { Agent } from '../core/agent.ts'
import { type Batch, cellAt, identityReader, withColumn } from '../core/batch.ts'
import type { Cell, Scalar } from '../core/schema.ts'

/** A table's rows by the text of their key. Whoever refreshes it replaces `rows` between batches. */
export interface Table {
  rows: ReadonlyMap<string, readonly Cell[]>
}

export interface LookupStep {
  readonly kind: 'lookup'
  /** The table's index in the sensor's plan. */
  readonly table: number
  readonly on: readonly number[]
  /** A column of the table, and the column of the event that gets its value. */
  readonly take: number
  readonly into: number
  /** A helper column that notes a miss, for a default that is filled in after units are converted. */
  readonly missed?: number
}

export interface DefaultStep {
  readonly kind: 'default'
  readonly column: number
  readonly missed: number
  readonly value: Scalar
}

function build(batch: Batch, cellOf: (row: number) => Cell): Cell[] {
  const cells: Cell[] = new Array(batch.size).fill(null)
  for (const row of batch.rows) cells[row] = cellOf(row)
  return cells
}

export const createLookupAgent = ({ on, take, into, missed }: LookupStep, table: Table): Agent => ({
  process(batch) {
    const keyOf = identityReader(batch.columns, on)
    const find = (row: number) =>
      on.some((column) => cellAt(batch.columns[column], row) === null)
        ? undefined
        : table.rows.get(keyOf(row))
    const filled = withColumn(
      batch,
      into,
      build(batch, (row) => find(row)?.[take] ?? null),
    )
    return missed === undefined
      ? filled
      : withColumn(
          filled,
          missed,
          build(batch, (row) => !find(row)),
        )
  },
})

export const createDefaultAgent = ({ column, missed, value }: DefaultStep): Agent => ({
  process: (batch) =>
    withColumn(
      batch,
      column,
      build(batch, (row) => (batch.columns[missed][row] ? value : cellAt(batch.columns[column], row))),
    ),
})

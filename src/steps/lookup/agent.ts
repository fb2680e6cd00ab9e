import type { Agent } from '../../core/agent.ts'
import { cellAt, identityReader, withColumn } from '../../core/batch.ts'
import type { Scalar } from '../../core/schema.ts'
import type { Table } from '../../plan/step.ts'
import { buildColumn } from '../../scalars/transform.ts'

export interface LookupStep {
  readonly kind: 'lookup'
  /** The table's index in the sensor's plan. */
  readonly table: number
  /** Which of the table's keys it goes by. */
  readonly index: number
  readonly on: readonly number[]
  readonly timeColumn: number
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

export const createLookupAgent = (
  { index, on, take, into, missed, timeColumn }: LookupStep,
  table: Table,
): Agent => ({
  split: table.followsWindows ? (batch, signal) => table.follow(batch, timeColumn, signal) : undefined,
  process(batch) {
    const keyOf = identityReader(batch.columns, on)
    const hasKey = (row: number) => on.every((column) => cellAt(batch.columns[column], row) !== null)
    const find = (row: number) => (hasKey(row) ? table.rows[index]?.get(keyOf(row)) : undefined)
    const values = buildColumn(batch, (row) => find(row)?.[take] ?? null)
    const filled = withColumn(batch, into, values)
    if (missed === undefined) return filled
    const misses = buildColumn(batch, (row) => !find(row))
    return withColumn(filled, missed, misses)
  },
})

export const createDefaultAgent = ({ column, missed, value }: DefaultStep): Agent => ({
  process(batch) {
    const { [missed]: misses, [column]: found } = batch.columns
    const values = buildColumn(batch, (row) => (misses[row] ? value : cellAt(found, row)))
    return withColumn(batch, column, values)
  },
})

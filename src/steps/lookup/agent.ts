import type { Agent } from '../../core/agent.ts'
import { cellAt, identityReader, withColumn } from '../../core/batch.ts'
import type { Log } from '../../core/log.ts'
import type { Scalar } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import type { Table } from '../../plan/step.ts'
import { buildColumn } from '../../scalars/transform.ts'

export interface LookupStep {
  readonly kind: 'lookup'
  /** The table's index in the sensor's plan. */
  readonly table: number
  /** The columns of the key in the table, and in the event. */
  readonly key: readonly number[]
  readonly on: readonly number[]
  readonly timeColumn: number
  /** A column of the table, and the column of the event that gets its value. */
  readonly take: number
  readonly into: number
  /** A helper column that notes a miss, for a default that is filled in after units are converted. */
  readonly missed?: number
  /** For the one step that warns of the keys which the table lacks: its name, and theirs. */
  readonly names?: { readonly table: string; readonly key: string }
}

export interface DefaultStep {
  readonly kind: 'default'
  readonly column: number
  readonly missed: number
  readonly value: Scalar
}

const MOST_WARNINGS = 100

/** Warns once of each key. */
function createMissLog({ names }: LookupStep, log: Log): (key: string) => void {
  const warned = new Set<string>()
  return (key) => {
    if (!names || warned.size === MOST_WARNINGS) return
    const shown = show(key)
    if (warned.has(shown)) return
    warned.add(shown)
    const last = warned.size === MOST_WARNINGS ? '. Further keys are not logged' : ''
    log.warn(`the table ${names.table} has no row for ${names.key} ${shown}${last}`)
  }
}

export function createLookupAgent(step: LookupStep, table: Table, log: Log): Agent {
  const { key, on, take, into, missed, timeColumn } = step
  const logMiss = createMissLog(step, log)
  return {
    split: table.followsWindows ? (batch, signal) => table.follow(batch, timeColumn, signal) : undefined,
    process(batch) {
      const keyOf = identityReader(batch.columns, on)
      const rows = table.rowsBy(key)
      function find(row: number) {
        if (on.some((column) => cellAt(batch.columns[column], row) === null)) return undefined
        const found = rows.get(keyOf(row))
        if (!found) logMiss(keyOf(row))
        return found
      }
      const values = buildColumn(batch, (row) => find(row)?.[take] ?? null)
      const filled = withColumn(batch, into, values)
      if (missed === undefined) return filled
      const misses = buildColumn(batch, (row) => !find(row))
      return withColumn(filled, missed, misses)
    },
  }
}

export const createDefaultAgent = ({ column, missed, value }: DefaultStep): Agent => ({
  process(batch) {
    const { [missed]: misses, [column]: found } = batch.columns
    const values = buildColumn(batch, (row) => (misses[row] ? value : cellAt(found, row)))
    return withColumn(batch, column, values)
  },
})

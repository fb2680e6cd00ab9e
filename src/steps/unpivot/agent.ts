import type { Agent, Outcomes } from '../../core/agent.ts'
import { allRows, cellAt, countsBefore } from '../../core/batch.ts'
import { assemble, RowList } from '../../core/columns.ts'
import type { Cell } from '../../core/schema.ts'

/** Repeats each row for each part that has a value. The part's name and its columns follow the row's own. */
export interface UnpivotStep {
  readonly kind: 'unpivot'
  /** A part is missing if all its `telling` columns are. */
  readonly parts: readonly {
    readonly name: string
    readonly columns: readonly number[]
    readonly telling: readonly number[]
  }[]
  /** A window has counted the records already. */
  readonly isAfterWindow: boolean
}

export const createUnpivotAgent = ({ parts, isAfterWindow }: UnpivotStep, outcomes: Outcomes): Agent => ({
  process(batch) {
    const { columns, segments } = batch
    const repeated = new RowList()
    const added: Cell[][] = [[], ...parts[0].columns.map(() => [])]
    for (const row of batch.rows) {
      const present = parts.filter(({ telling }) =>
        telling.some((column) => cellAt(columns[column], row) !== null),
      )
      if (!isAfterWindow) outcomes.count(present.length > 0 ? 'passed' : 'skipped', 1)
      for (const part of present) {
        repeated.push(row)
        added[0].push(part.name)
        for (const [i, column] of part.columns.entries()) added[i + 1].push(cellAt(columns[column], row))
      }
    }
    const sources = repeated.rows
    return {
      ...batch,
      columns: [
        ...columns.map((cells) => assemble(sources.length, [{ cells, from: sources }])),
        ...added.map((cells) => assemble(sources.length, [{ cells }])),
      ],
      size: sources.length,
      rows: allRows(sources.length),
      origins: { kind: 'picked', from: [batch.origins], rows: sources },
      segments: segments && { ...segments, ends: countsBefore(segments.ends, sources) },
    }
  },
})

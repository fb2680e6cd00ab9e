// The steps that decide whether a record is the sensor's business, and whether it is whole.

import type { Agent, Outcomes } from '../../core/agent.ts'
import { type Batch, type Column, cellAt, select } from '../../core/batch.ts'
import type { Cell, Scalar, ValueSpecification } from '../../core/schema.ts'
import { createEvaluator } from '../../formulas/evaluate.ts'
import type { Formula } from '../../formulas/expression.ts'
import type { ColumnSource } from '../../plan/columns.ts'
import { createJudge } from '../../scalars/specification.ts'
import { rejectRows, type Target } from '../../scalars/transform.ts'
import { columnOf } from '../structure/agent.ts'

/**
 * From `sc:where`: a specification of one value, or a formula whose columns are the `sources`.
 * A structure has several columns, and is present if any of them is.
 */
export type Condition = { readonly sources: readonly ColumnSource[] } & (
  | { readonly specification: ValueSpecification }
  | { readonly formula: Formula; readonly text: string }
)

export interface AdmitStep {
  readonly kind: 'admit'
  readonly conditions: readonly Condition[]
}

export interface RequireStep {
  readonly kind: 'require'
  readonly required: readonly Target[]
}

/** For the rows of a batch, whether they meet the condition. Null where its values do not say. */
function createTest(condition: Condition): (batch: Batch, columns: Column[]) => (row: number) => Cell {
  if ('formula' in condition) {
    const evaluate = createEvaluator(condition.formula)
    return ({ rows, size, flaws }, columns) => {
      const results = evaluate(columns, rows, size)
      return (row) => (flaws?.get(row)?.undecodable ? null : results[row])
    }
  }
  const judge = createJudge(condition.specification)
  return (_, columns) => (row) => {
    let value: Cell = null
    for (const column of columns) value ??= cellAt(column, row)
    return value === null ? null : !judge(value as Scalar)
  }
}

/** Skips the records that fail a condition, and only then rejects those that the decoder found flawed. */
export function createAdmitAgent({ conditions }: AdmitStep, outcomes: Outcomes): Agent {
  const tests = conditions.map(createTest)
  return {
    process(input) {
      const { flaws } = input
      const selected = conditions.reduce((batch, { sources }, i) => {
        const meets = tests[i](
          batch,
          sources.map((source) => columnOf(batch, source)),
        )
        // What could not be read is not known to be someone else's, so it goes on to be rejected.
        return select(batch, (row) => {
          const isSelected = (meets(row) ?? flaws?.get(row)?.undecodable) === true
          if (!isSelected) outcomes.count('skipped', 1, { origins: batch.origins, row })
          return isSelected
        })
      }, input)
      if (!flaws?.size) return selected
      return { ...rejectRows(selected, outcomes, (row) => flaws.get(row)?.reason), flaws: undefined }
    },
  }
}

const hasGap = (cell: Cell): boolean => cell === null || (Array.isArray(cell) && cell.some(hasGap))

function isComplete(cells: Column): boolean {
  if (cells instanceof Float64Array) return !cells.includes(Number.NaN)
  for (let row = 0; row < cells.length; row++)
    if (typeof cells[row] === 'object' && hasGap(cells[row])) return false
  return true
}

export const createRequireAgent = ({ required }: RequireStep, outcomes: Outcomes): Agent => ({
  process: (input) =>
    required.reduce((batch, { name, column }) => {
      const cells = batch.columns[column]
      if (isComplete(cells)) return batch
      const reason = `${name} is missing, and is required`
      return rejectRows(batch, outcomes, (row) => (hasGap(cellAt(cells, row)) ? reason : undefined))
    }, input),
})

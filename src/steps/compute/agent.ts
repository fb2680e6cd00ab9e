import type { Agent } from '../../core/agent.ts'
import { withColumn } from '../../core/batch.ts'
import { createEvaluator } from '../../formulas/evaluate.ts'
import type { Formula } from '../../formulas/expression.ts'

export interface ComputeStep {
  readonly kind: 'compute'
  readonly name: string
  readonly column: number
  readonly formula: Formula
}

export function createComputeAgent({ column, formula }: ComputeStep): Agent {
  const evaluate = createEvaluator(formula)
  return { process: (batch) => withColumn(batch, column, evaluate(batch.columns, batch.rows, batch.size)) }
}

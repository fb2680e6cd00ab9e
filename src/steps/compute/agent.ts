import type { Agent } from '../../core/agent.ts'
import { type Column, withColumn } from '../../core/batch.ts'
import type { Linear } from '../../units/convert.ts'
import { roundToDigits } from '../../units/rounding.ts'

export type Operator = '+' | '-' | '*' | '/' | 'abs' | 'min' | 'max' | 'sqrt'

/** `linear` takes an operand to SI, or the result from there to its unit. */
export type Expression =
  | { readonly number: number }
  | { readonly column: number }
  | { readonly linear: Linear; readonly of: Expression }
  | { readonly operator: Operator; readonly operands: readonly Expression[] }

export interface ComputeStep {
  readonly kind: 'compute'
  readonly name: string
  readonly column: number
  readonly expression: Expression
}

/**
 * `scale` is the size of the largest number whose last bits went into the value, and 0 if it is exact.
 * It tells binary noise from data: 21.3 °C − 20.1 °C has the noise of 294 K. A missing value is NaN.
 */
interface Estimate {
  readonly value: number
  readonly scale: number
}

const NOISE = 4 * Number.EPSILON

function estimate(value: number, inherited = 0): Estimate {
  if (!Number.isFinite(value)) return { value: Number.NaN, scale: 0 }
  if (inherited === 0 && Number.isSafeInteger(value)) return { value, scale: 0 }
  const scale = Math.max(inherited, Math.abs(value))
  // What is left of a cancellation must not pass for a divisor, or for a negative square.
  return { value: Math.abs(value) <= NOISE * scale ? 0 : value, scale }
}

const choosing = (choose: typeof Math.min) => (a: Estimate, b: Estimate) => {
  const value = choose(a.value, b.value)
  return estimate(value, value === a.value ? a.scale : b.scale)
}

const OPERATIONS: Record<Operator, (a: Estimate, b: Estimate) => Estimate> = {
  '+': (a, b) => estimate(a.value + b.value, Math.max(a.scale, b.scale)),
  '-': (a, b) => estimate(a.value - b.value, Math.max(a.scale, b.scale)),
  '*': (a, b) =>
    estimate(a.value * b.value, Math.max(a.scale * Math.abs(b.value), b.scale * Math.abs(a.value))),
  '/': (a, b) => {
    const quotient = a.value / b.value
    return estimate(quotient, Math.max(a.scale, b.scale * Math.abs(quotient)) / Math.abs(b.value))
  },
  min: choosing(Math.min),
  max: choosing(Math.max),
  abs: (a) => estimate(Math.abs(a.value), a.scale),
  sqrt: (a) => estimate(Math.sqrt(a.value), a.value > 0 ? a.scale / Math.sqrt(a.value) : 0),
}

function evaluate(expression: Expression, columns: readonly Column[], row: number): Estimate {
  if ('number' in expression) return estimate(expression.number)
  if ('column' in expression) return estimate(Number(columns[expression.column][row] ?? Number.NaN))
  if ('linear' in expression) {
    const { factor, offset } = expression.linear
    const { value, scale } = evaluate(expression.of, columns, row)
    return estimate(value * factor + offset, Math.max(scale * Math.abs(factor), Math.abs(offset)))
  }
  const [first, second] = expression.operands
  const a = evaluate(first, columns, row)
  return OPERATIONS[expression.operator](a, second ? evaluate(second, columns, row) : a)
}

/** A result that is only noise away from a short decimal is that decimal. */
function settle({ value, scale }: Estimate): number {
  const short = roundToDigits(value, 13, scale)
  return Math.abs(short - value) <= NOISE * scale ? short : value
}

export const createComputeAgent = ({ column, expression }: ComputeStep): Agent => ({
  process(batch) {
    const results = new Float64Array(batch.size).fill(Number.NaN)
    for (const row of batch.rows) results[row] = settle(evaluate(expression, batch.columns, row))
    return withColumn(batch, column, results)
  },
})

// Runs a formula one operation at a time, each over many rows.

import { type Column, cellAt } from '../core/batch.ts'
import { Unusable } from '../core/errors.ts'
import type { Cell, Scalar, ValueType } from '../core/schema.ts'
import { CASTS } from '../scalars/casts.ts'
import type { Expression, Formula } from './expression.ts'
import { operationOf } from './operations/index.ts'
import { createVector, put, putScalar, settled, type Vector } from './vector.ts'

/** The rows of one pass. So few stay in the processor's cache, and the longest formula takes some megabytes. */
const PASS = 256

type Instruction = (columns: readonly Column[], rows: Uint32Array) => void

function load(out: Vector, column: Column, rows: Uint32Array, cast?: ValueType): void {
  if (column instanceof Float64Array && !cast) {
    for (let i = 0; i < rows.length; i++) put(out, i, column[rows[i]], 0)
    out.cells.fill(null, 0, rows.length)
    return
  }
  for (let i = 0; i < rows.length; i++) {
    const cell = cellAt(column, rows[i]) as Scalar | null
    const value = cast && cell !== null ? CASTS[cast](cell) : cell
    putScalar(out, i, value instanceof Unusable ? null : value)
  }
}

/** Adds the instructions that fill the vector of an expression, after those of its operands. */
function compile(expression: Expression, program: Instruction[], size: number): Vector {
  const out = createVector(size)
  if ('constant' in expression) for (let i = 0; i < size; i++) putScalar(out, i, expression.constant)
  else if ('column' in expression)
    program.push((columns, rows) => load(out, columns[expression.column], rows, expression.cast))
  else {
    const { loop } = operationOf(expression.operator)
    const { parameters = [] } = expression
    const operands = expression.operands.map((operand) => compile(operand, program, size))
    program.push((_, rows) => loop(out, rows.length, operands, parameters))
  }
  return out
}

function store(into: Float64Array | Cell[], rows: Uint32Array, result: Vector, isBoolean: boolean): void {
  const { values, cells } = result
  if (into instanceof Float64Array) for (let i = 0; i < rows.length; i++) into[rows[i]] = settled(result, i)
  else
    for (let i = 0; i < rows.length; i++)
      if (!Number.isNaN(values[i])) into[rows[i]] = isBoolean ? values[i] === 1 : (cells[i] ?? values[i])
}

/** Gives a function that works out a column of `size` cells, with a result in each of `rows`. */
export function createEvaluator({ expression, type }: Formula, pass = PASS) {
  const program: Instruction[] = []
  const result = compile(expression, program, pass)
  return (columns: readonly Column[], rows: Uint32Array, size: number): Column => {
    const into =
      type === 'double' ? new Float64Array(size).fill(Number.NaN) : new Array<Cell>(size).fill(null)
    for (let from = 0; from < rows.length; from += pass) {
      const some = rows.length <= pass ? rows : rows.subarray(from, from + pass)
      for (const instruction of program) instruction(columns, some)
      store(into, some, result, type === 'boolean')
    }
    return into
  }
}

/** The value of an expression of numbers alone. */
export const constantOf = (expression: Expression) =>
  createEvaluator({ expression, type: 'double' }, 1)([], Uint32Array.of(0), 1)[0] as number

// Runs a formula one operation at a time, each over many rows.

import { type Column, cellAt, missingCells } from '../core/batch.ts'
import { Unusable } from '../core/errors.ts'
import type { Cell, Scalar, ValueType } from '../core/schema.ts'
import { CASTS } from '../scalars/casts.ts'
import type { Expression, Formula } from './expression.ts'
import { operationOf } from './operations/index.ts'
import { createVector, putScalar, settled, truthIndex, type Vector } from './vector.ts'

/** The rows of one pass. So few stay in the processor's cache, and the longest formula takes some megabytes. */
const PASS = 256

type Instruction = (columns: readonly Column[], rows: Uint32Array) => void

function loadDoubles(
  { values, scales, cells, hasCells }: Vector,
  column: Float64Array,
  rows: Uint32Array,
): void {
  for (let i = 0; i < rows.length; i++) {
    const value = column[rows[i]] + 0
    values[i] = value
    scales[i] = Number.isSafeInteger(value) ? 0 : Math.abs(value)
  }
  if (hasCells) cells.fill(null)
}

function load(out: Vector, column: Column, rows: Uint32Array, cast?: ValueType): void {
  if (column instanceof Float64Array && !cast) {
    loadDoubles(out, column, rows)
    return
  }
  for (let i = 0; i < rows.length; i++) {
    const cell = cellAt(column, rows[i]) as Scalar | null
    const value = cast && cell !== null ? CASTS[cast](cell) : cell
    putScalar(out, i, value instanceof Unusable ? null : value)
  }
}

/** The instructions, each after those of its operands, and the vector that they leave the result in. */
function compile(whole: Expression, size: number): [Instruction[], Vector] {
  const program: Instruction[] = []
  const loaded = new Map<string, Vector>()
  function vectorOf(expression: Expression): Vector {
    const name = 'column' in expression ? `${expression.column} ${expression.cast}` : ''
    const known = loaded.get(name)
    if (known) return known
    const out = createVector(size, 'constant' in expression)
    if ('constant' in expression) for (let i = 0; i < size; i++) putScalar(out, i, expression.constant)
    else if ('column' in expression) {
      loaded.set(name, out)
      program.push((columns, rows) => load(out, columns[expression.column], rows, expression.cast))
    } else {
      const { loop } = operationOf(expression.operator)
      const [operands, parameters = []] = [expression.operands.map(vectorOf), expression.parameters]
      program.push((_, rows) => loop(out, rows.length, operands, parameters))
    }
    return out
  }
  return [program, vectorOf(whole)]
}

const TRUTHS = [null, false, true]

function storeDoubles(into: Float64Array, rows: Uint32Array, result: Vector): void {
  for (let i = 0; i < rows.length; i++) into[rows[i]] = settled(result, i)
}

function storeTruths(into: Cell[], rows: Uint32Array, { values }: Vector): void {
  for (let i = 0; i < rows.length; i++) into[rows[i]] = TRUTHS[truthIndex(values[i])]
}

function storeCells(into: Cell[], rows: Uint32Array, { values, cells }: Vector): void {
  for (let i = 0; i < rows.length; i++)
    into[rows[i]] = cells[i] ?? (Number.isNaN(values[i]) ? null : values[i])
}

/** Gives a function that works out a column of `size` cells, with a result in each of `rows`. */
export function createEvaluator({ expression, type }: Formula, pass = PASS) {
  const [program, result] = compile(expression, pass)
  const store = type === 'boolean' ? storeTruths : storeCells
  return (columns: readonly Column[], rows: Uint32Array, size: number): Column => {
    const into = type === 'double' ? new Float64Array(size).fill(Number.NaN) : missingCells(size)
    for (let from = 0; from < rows.length; from += pass) {
      const some = rows.length <= pass ? rows : rows.subarray(from, from + pass)
      for (const instruction of program) instruction(columns, some)
      if (into instanceof Float64Array) storeDoubles(into, some, result)
      else store(into, some, result)
    }
    return into
  }
}

/** The value of an expression of numbers alone. */
export const constantOf = (expression: Expression) =>
  createEvaluator({ expression, type: 'double' }, 1)([], Uint32Array.of(0), 1)[0] as number

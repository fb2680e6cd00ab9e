// The contract of an operator or function. Each is stated once, in `operations/`.

import type { Expression, FormulaType } from './expression.ts'
import type { Quantity } from './quantity.ts'
import type { Vector } from './vector.ts'

/**
 * What an operand must be. All that are `same` have one type. An `integer` is a number that keeps its digits,
 * and what is `printed` becomes text.
 */
export type OperandType = FormulaType | 'integer' | 'same' | 'printed' | 'any'

/** One use of an operation in a formula. */
export interface Call {
  readonly at: number
  readonly operator: string
  /** The operation on these operands. */
  of(operands: readonly Expression[], ...parameters: number[]): Expression
}

/** A `Vector` in SQL. A missing value is NULL, and true and false are BOOLEAN. */
export interface SqlValue {
  readonly value: string
  readonly scale: string
  /** A DECIMAL that has the value if it is an integer too long for a double, and is NULL otherwise. */
  readonly long?: string
  /** The same number as a DECIMAL, if it is at hand. */
  readonly decimal?: string
  /** A number is known to be whole. */
  readonly isInteger?: boolean
  readonly constant?: number
}

/** What the export gives an operation to write its SQL with. */
export interface SqlWriter {
  /** Gives something short that stands for the expression. */
  bind(sql: string): string
  double(value: number): string
  /** As `put`. */
  number(value: string, inherited: string): SqlValue
  /** As `putScalar`, for a DECIMAL. */
  integer(decimal: string): SqlValue
  /** As `settled`. */
  settled(number: SqlValue): string
  /** As `wholeAt`, in a DECIMAL. */
  whole(number: SqlValue): string
  refuse(why: string): never
}

export interface Operation {
  readonly takes: readonly OperandType[]
  /** It takes two or more operands, and works from left to right. */
  readonly repeats?: boolean
  readonly gives: FormulaType | 'same'
  /** It can have a value although an operand is missing. */
  readonly takesMissing?: boolean
  /**
   * Its rule for units, which throws a `FormulaError`. It may give several readings, the likelier first.
   * Without one, neither its operands nor its result have a unit.
   */
  units?(operands: readonly Quantity[], call: Call): Quantity | Quantity[]
  /** Sets the first `count` values of `out`. Each has its own loop, since a shared one would box every double. */
  loop(out: Vector, count: number, operands: readonly Vector[], parameters: readonly number[]): void
  /** Flink SQL with exactly the loop's result. A text or a truth value is just its expression. */
  sql(operands: readonly SqlValue[], writer: SqlWriter, parameters: readonly number[]): SqlValue | string
}

export type Operations = Readonly<Record<string, Operation>>

// Bits count from the lowest as 0. A negative number is taken in two's complement.

import type { Call, Operations, SqlValue, SqlWriter } from '../operation.ts'
import { FormulaError } from '../parse.ts'
import { inOwnUnit, PLAIN, type Quantity } from '../quantity.ts'
import { putScalar, wholeAt } from '../vector.ts'

const WIDTH = 64

type Whole = ReturnType<typeof wholeAt>

const isField = (first: unknown, count: unknown) =>
  [first, count].every(Number.isInteger) &&
  Number(first) >= 0 &&
  Number(count) >= 1 &&
  Number(first) + Number(count) <= WIDTH

function units(operands: readonly Quantity[], call: Call): Quantity {
  const [, first, count] = operands.map(({ constant }) => constant)
  if (!isField(first ?? 0, count ?? 1)) throw new FormulaError(call, `there are bits 0 to ${WIDTH - 1}`)
  return {
    measure: PLAIN,
    expression: call.of(operands.map((each) => inOwnUnit(each, call))),
    isInteger: true,
  }
}

function fieldOf(word: Whole, first: Whole, count: Whole): Whole {
  if (word === null || !isField(first, count)) return null
  const [from, width] = [first as number, count as number]
  if (typeof word === 'number' && from + width <= 32) return (word << (32 - from - width)) >>> (32 - width)
  return BigInt.asUintN(width, BigInt(word) >> BigInt(from))
}

/** Flink has no operators for bits, and its decimals are exact. */
function fieldSql(
  word: SqlValue,
  first: number | undefined,
  count: number | undefined,
  writer: SqlWriter,
): string {
  if (first === undefined || count === undefined)
    return writer.refuse('the export takes bits at fixed places only')
  const [low, high] = [first, first + count].map((bit) => `CAST('${2n ** BigInt(bit)}' AS DECIMAL(38, 0))`)
  const below = writer.bind(`MOD(MOD(${writer.whole(word)}, ${high}) + ${high}, ${high})`)
  return `CAST((${below} - MOD(${below}, ${low})) / ${low} AS DECIMAL(38, 0))`
}

export const BITS: Operations = {
  bit: {
    takes: ['integer', 'number'],
    gives: 'boolean',
    units,
    loop({ values }, count, [word, place]) {
      for (let i = 0; i < count; i++)
        values[i] = Number(fieldOf(wholeAt(word, i), wholeAt(place, i), 1) ?? Number.NaN)
    },
    sql: ([word, place], writer) => `(${fieldSql(word, place.constant, 1, writer)} = 1)`,
  },
  bits: {
    takes: ['integer', 'number', 'number'],
    gives: 'number',
    units,
    loop(out, count, [word, first, width]) {
      for (let i = 0; i < count; i++)
        putScalar(out, i, fieldOf(wholeAt(word, i), wholeAt(first, i), wholeAt(width, i)))
    },
    sql: ([word, first, width], writer) =>
      writer.integer(fieldSql(word, first.constant, width.constant, writer)),
  },
}

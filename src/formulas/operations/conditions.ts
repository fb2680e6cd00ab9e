import type { Call, Operation, Operations, SqlValue, SqlWriter } from '../operation.ts'
import {
  alike,
  haveOneUnit,
  inOwnUnit,
  PLAIN,
  type Quantity,
  quantityIn,
  withUnitsShared,
} from '../quantity.ts'
import { NOISE, truthIndex, type Vector } from '../vector.ts'

/** A value that was converted from another unit has been rounded to 14 digits. */
const CONVERSION_NOISE = 2 ** -44

function compared([left, right]: readonly Quantity[], call: Call): Quantity {
  const [a, b] = withUnitsShared(left, right, call)
  alike(a, b, call)
  const expression = haveOneUnit(a.measure, b.measure)
    ? call.of([inOwnUnit(a, call), inOwnUnit(b, call)], NOISE)
    : call.of([a.expression, b.expression], CONVERSION_NOISE)
  return { measure: PLAIN, expression }
}

/** 1 for less, 2 for equal, 3 for greater, and 0 if one is missing. Less or greater takes no branch to mispredict. */
function orderOf(difference: number, margin: number): number {
  if (Math.abs(difference) > margin) return 1 + 2 * Number(difference > 0)
  return Number.isNaN(difference) ? 0 : 2
}

function compare(
  into: Float64Array,
  count: number,
  a: Vector,
  b: Vector,
  noise: number,
  results: Float64Array,
) {
  const [{ values: left, scales: leftScales }, { values: right, scales: rightScales }] = [a, b]
  for (let i = 0; i < count; i++)
    into[i] = results[orderOf(left[i] - right[i], noise * (leftScales[i] + rightScales[i]))]
}

/** Most comparisons are with a limit, which need not be read for each row. */
const compareWithConstant: typeof compare = (into, count, { values, scales }, b, noise, results) => {
  const limit = b.values[0]
  const limitScale = b.scales[0]
  for (let i = 0; i < count; i++)
    into[i] = results[orderOf(values[i] - limit, noise * (scales[i] + limitScale))]
}

/** As `orderOf`, for a row in which one is a text or a long integer. */
function orderOfCells(a: Vector, b: Vector, i: number): number {
  const [one, other] = [a.cells[i], b.cells[i]]
  if (one === null || other === null) return orderOf(a.values[i] - b.values[i], 0)
  return one === other ? 2 : one < other ? 1 : 3
}

/** `holds` says what it gives if the left operand is less, equal and greater. */
function comparison(inSql: string, holds: [number, number, number]): Operation {
  const [less, equal, greater] = holds
  const results = Float64Array.of(Number.NaN, ...holds)
  return {
    takes: less === greater ? ['same', 'same'] : ['number', 'number'],
    gives: 'boolean',
    units: compared,
    loop({ values }, count, [a, b], [noise]) {
      if (b.isConstant) compareWithConstant(values, count, a, b, noise, results)
      else compare(values, count, a, b, noise, results)
      if (!a.hasCells && !b.hasCells) return
      for (let i = 0; i < count; i++)
        if (a.cells[i] !== null || b.cells[i] !== null) values[i] = results[orderOfCells(a, b, i)]
    },
    sql([a, b], { double }, [noise]) {
      const exactly = `(${a.value} ${inSql} ${b.value})`
      const longs = [a.long, b.long].flatMap((long) => (long ? `${long} IS NOT NULL` : []))
      const isNoise = `ABS(${a.value} - ${b.value}) <= ${double(noise)} * (${a.scale} + ${b.scale})`
      const cases = [
        longs.length === 2 && `WHEN ${longs.join(' AND ')} THEN ${a.long} ${inSql} ${b.long}`,
        longs.length > 0 && `WHEN ${longs.join(' OR ')} THEN ${exactly}`,
        (a.scale !== '0E0' || b.scale !== '0E0') && `WHEN ${isNoise} THEN ${equal ? 'TRUE' : 'FALSE'}`,
      ].filter(Boolean)
      return cases.length > 0 ? `CASE ${cases.join(' ')} ELSE ${exactly} END` : exactly
    },
  }
}

/** `decisive` is the value of one operand that makes the other not matter. */
function connective(inSql: string, decisive: 0 | 1): Operation {
  const truths = [Number.NaN, 0, 1]
  // A table takes no branch to mispredict.
  const results = Float64Array.from(
    truths.flatMap((a) => truths.map((b) => (a === decisive || b === decisive ? decisive : a * b))),
  )
  return {
    takes: ['boolean', 'boolean'],
    gives: 'boolean',
    takesMissing: true,
    loop({ values }, count, [{ values: a }, { values: b }]) {
      for (let i = 0; i < count; i++) values[i] = results[3 * truthIndex(a[i]) + truthIndex(b[i])]
    },
    sql: ([a, b]) => `(${a.value} ${inSql} ${b.value})`,
  }
}

/** The rule of an operation that gives one of its last two operands. */
function chosen(operands: readonly Quantity[], call: Call): Quantity {
  const tests = operands.slice(0, -2).map(({ expression }) => expression)
  const [a, b] = withUnitsShared(...(operands.slice(-2) as [Quantity, Quantity]), call)
  const measure = alike(a, b, call)
  if (!haveOneUnit(a.measure, b.measure))
    return { measure, expression: call.of([...tests, a.expression, b.expression]) }
  const quantity = quantityIn(
    { ...measure, unit: a.measure.unit },
    call.of([...tests, inOwnUnit(a, call), inOwnUnit(b, call)]),
  )
  return {
    ...quantity,
    measure: a.measure === b.measure ? a.measure : quantity.measure,
    isBare: a.isBare && b.isBare,
    isScaleLiteral: a.isScaleLiteral && b.isScaleLiteral,
    isInteger: a.isInteger && b.isInteger,
  }
}

/** Takes `a` where the test is true, and `b` where it is false. */
function choose(out: Vector, count: number, tests: Float64Array, a: Vector, b: Vector): void {
  const { values, scales, cells } = out
  out.hasCells ||= a.hasCells || b.hasCells
  const { hasCells } = out
  const sides = [b, b, a]
  for (let i = 0; i < count; i++) {
    const test = tests[i]
    const from = sides[truthIndex(test)]
    values[i] = Number.isNaN(test) ? test : from.values[i]
    scales[i] = from.scales[i]
    if (hasCells) cells[i] = Number.isNaN(test) ? null : from.cells[i]
  }
}

function choice(test: string, a: SqlValue, b: SqlValue, { bind }: SqlWriter): SqlValue {
  const either = (one = 'NULL', other = 'NULL') =>
    bind(`CASE WHEN ${test} THEN ${one} WHEN NOT (${test}) THEN ${other} END`)
  return {
    value: either(a.value, b.value),
    scale: a.scale === b.scale ? a.scale : either(a.scale, b.scale),
    long: (a.long || b.long) && either(a.long, b.long),
    isInteger: a.isInteger && b.isInteger,
  }
}

export const CONDITIONS: Operations = {
  '<': comparison('<', [1, 0, 0]),
  '<=': comparison('<=', [1, 1, 0]),
  '>': comparison('>', [0, 0, 1]),
  '>=': comparison('>=', [0, 1, 1]),
  '==': comparison('=', [0, 1, 0]),
  '!=': comparison('<>', [1, 0, 1]),
  and: connective('AND', 0),
  or: connective('OR', 1),
  not: {
    takes: ['boolean'],
    gives: 'boolean',
    loop({ values }, count, [a]) {
      for (let i = 0; i < count; i++) values[i] = 1 - a.values[i]
    },
    sql: ([{ value }]) => `(NOT ${value})`,
  },
  if: {
    takes: ['boolean', 'same', 'same'],
    gives: 'same',
    takesMissing: true,
    units: chosen,
    loop: (out, count, [test, a, b]) => choose(out, count, test.values, a, b),
    sql: ([test, a, b], writer) => choice(test.value, a, b, writer),
  },
  coalesce: {
    takes: ['same', 'same'],
    repeats: true,
    gives: 'same',
    takesMissing: true,
    units: chosen,
    loop(out, count, [a, b]) {
      for (let i = 0; i < count; i++) out.values[i] = Number.isNaN(a.values[i]) ? 0 : 1
      choose(out, count, out.values, a, b)
    },
    sql: ([a, b], writer) => choice(`${a.value} IS NOT NULL`, a, b, writer),
  },
  missing: {
    takes: ['any'],
    gives: 'boolean',
    takesMissing: true,
    units: ([{ inUnit, expression }], call) => ({
      measure: PLAIN,
      expression: call.of([inUnit ?? expression]),
    }),
    loop({ values }, count, [a]) {
      for (let i = 0; i < count; i++) values[i] = Number.isNaN(a.values[i]) ? 1 : 0
    },
    sql: ([{ value }]) => `(${value} IS NULL)`,
  },
  // True counts as 1, and false as 0.
  ':count': {
    takes: ['boolean'],
    gives: 'number',
    loop({ values }, count, [a]) {
      for (let i = 0; i < count; i++) values[i] = a.values[i]
    },
    sql: ([{ value }], { bind }) => ({
      value: bind(`CASE WHEN ${value} THEN 1E0 WHEN NOT ${value} THEN 0E0 END`),
      scale: '0E0',
      isInteger: true,
    }),
  },
}

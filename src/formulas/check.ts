// Settles the types and units of a formula before anything runs.

import { isInteger, type Leaf, type Scalar, type ValueType } from '../core/schema.ts'
import { listOf, nearest, show } from '../core/text.ts'
import { parseIso } from '../time/iso.ts'
import { knownUnit, unitNamed } from '../units/catalogue.ts'
import { isPure } from '../units/dimension.ts'
import { nearestUnit } from '../units/spellings.ts'
import { constantOf } from './evaluate.ts'
import type { Formula, FormulaType } from './expression.ts'
import type { Call, OperandType } from './operation.ts'
import { FUNCTIONS, OPERATIONS, operationOf } from './operations/index.ts'
import { FormulaError, type Name, type Syntax } from './parse.ts'
import {
  inOwnUnit,
  isTemperature,
  isTime,
  type Measure,
  measureOf,
  measureOfTime,
  PLAIN,
  publishedIn,
  type Quantity,
  quantityIn,
  UNSTATED,
} from './quantity.ts'

/** The properties that a formula can name. */
export interface Operands {
  has(name: string): boolean
  /** Throws if there is none. */
  leafOf(name: Name): Leaf
  /** Makes numbers of a property that has no stated type. Without this, a value that is no number is missing. */
  makeNumeric?(name: Name): void
  warn?(message: string): void
}

type Typed = Quantity & { readonly type: FormulaType }

/**
 * The ways in which a part can be read, the likelier first: 5[DEG_C] is a temperature or else a difference.
 * A part with no stated type is a function, and takes the type that its place asks for.
 */
type Part = Typed[] | ((type: OperandType) => Typed[])

const WORDS = { number: 'a number', boolean: 'true or false', text: 'text' }
const COUNTS = ['one value', 'two values', 'three values']
const CASTS_FOR: Partial<Record<OperandType, ValueType>> = {
  number: 'double',
  integer: 'integer',
  boolean: 'boolean',
  text: 'string',
  printed: 'string',
}
const MOST_READINGS = 4

const typeOf = (type: ValueType): FormulaType =>
  type === 'string' ? 'text' : type === 'boolean' ? type : 'number'

/** The results of those for which `read` throws no `FormulaError`. If there is none, the first error stands. */
function attempt<Each, Result>(all: readonly Each[], read: (each: Each) => Result | Result[]): Result[] {
  const errors: FormulaError[] = []
  const results = all.flatMap((each) => {
    try {
      return read(each)
    } catch (error) {
      if (!(error instanceof FormulaError)) throw error
      errors.push(error)
      return []
    }
  })
  if (results.length === 0) throw errors[0]
  return results
}

function literalOf(syntax: { at: number; literal: Scalar; unit?: string }, isAdded = false): Typed[] {
  const { literal: constant, unit: name } = syntax
  const expression = { constant }
  if (typeof constant === 'string') return [{ type: 'text', measure: PLAIN, expression, constant }]
  if (typeof constant === 'boolean') return [{ type: 'boolean', measure: PLAIN, expression }]
  const isInteger = typeof constant === 'bigint' || Number.isSafeInteger(constant)
  if (name === undefined)
    return [{ type: 'number', measure: PLAIN, expression, constant, isBare: true, isInteger }]
  const unit = unitNamed(name)
  if (!unit) {
    const meant = nearestUnit(name)
    const advice = meant ? `Did you mean [${meant}]?` : 'Find one with "streamconnect units search"'
    throw new FormulaError(syntax, `${show(name)} is not a QUDT unit. ${advice}`)
  }
  const differences = !isTemperature(measureOf(unit))
    ? [false]
    : isAdded && !unit.offset
      ? [true, false]
      : [false, true]
  return differences.map((difference) => ({
    ...quantityIn(measureOf(unit, difference), expression),
    type: 'number',
    isLiteral: true,
    isScaleLiteral: unit.offset !== 0,
  }))
}

function operandOf(syntax: Name, operands: Operands): Part {
  const { name, isQuoted } = syntax
  if (!isQuoted && /^(true|false)$/.test(name) && !operands.has(name))
    return literalOf({ ...syntax, literal: name === 'true' })
  const { column, type, unit, difference } = operands.leafOf(syntax)
  const measure =
    type === 'dateTime' ? measureOfTime() : unit ? measureOf(knownUnit(unit), difference) : UNSTATED
  if (type !== 'any')
    return [{ ...quantityIn(measure, { column }), type: typeOf(type), isInteger: isInteger(type) }]
  return (wanted) => {
    const cast = CASTS_FOR[wanted]
    const isMade = wanted === 'number' && operands.makeNumeric
    if (isMade) operands.makeNumeric?.(syntax)
    const expression = { column, cast: isMade ? undefined : cast }
    return [{ type: typeOf(cast ?? 'string'), measure, expression, isInteger: cast === 'integer' }]
  }
}

const callOf = (at: number, operator: string): Call => ({
  at,
  operator,
  of: (operands, ...parameters) => ({ operator, operands, parameters }),
})

function coerce(reading: Typed, wanted: OperandType, syntax: Syntax, call: Call): Typed {
  const { type, expression, measure } = reading
  const needed = wanted === 'integer' ? 'number' : wanted === 'printed' ? 'text' : (wanted as FormulaType)
  if (wanted === 'any' || type === needed) return reading
  if (type === 'boolean' && needed === 'number')
    return {
      type: needed,
      measure,
      expression: { operator: ':count', operands: [expression] },
      isInteger: true,
    }
  if (wanted === 'printed' && !isTime(measure)) {
    const words = [expression, { constant: 'true' }, { constant: 'false' }]
    const printed =
      type === 'boolean'
        ? { operator: 'if', operands: words }
        : { operator: ':print', operands: [inOwnUnit(reading, call)] }
    return { type: 'text', measure: PLAIN, expression: printed }
  }
  const what = `${'name' in syntax ? show(syntax.name) : 'this'} is ${isTime(measure) ? 'a time' : WORDS[type]}`
  const advice =
    needed === 'boolean'
      ? '. Compare it with a value'
      : type === 'text' && 'name' in syntax
        ? '. Give it a numeric sc:runtimeType'
        : ''
  throw new FormulaError(syntax, `${what}, where ${WORDS[needed]} is needed${advice}`)
}

const readingsOf = (part: Part, wanted: OperandType, syntax: Syntax, call: Call): Typed[] =>
  attempt(Array.isArray(part) ? part : part(wanted), (reading) => coerce(reading, wanted, syntax, call))

/** Beside a time, a text such as "2026-01-01T00:00:00Z" is one too. */
function withTimesRead(parts: readonly Part[], syntaxes: readonly Syntax[]): readonly Part[] {
  if (!parts.some((part) => Array.isArray(part) && isTime(part[0].measure))) return parts
  return syntaxes.map((syntax, i): Part => {
    const time =
      'literal' in syntax && typeof syntax.literal === 'string' ? parseIso(syntax.literal) : Number.NaN
    return Number.isNaN(time)
      ? parts[i]
      : [{ ...quantityIn(measureOfTime(), { constant: time }), type: 'number' }]
  })
}

/** The one type of the operands that must have the same. Beside a number, a truth value counts as one. */
function sharedType(parts: readonly Part[]): FormulaType | undefined {
  const types = parts.flatMap((part) => (Array.isArray(part) ? part[0].type : []))
  return types[0] === 'boolean' ? types.at(-1) : types[0]
}

/** No two that measure the same, and those last that add or scale absolute temperatures. */
function distinct(readings: readonly Typed[]): Typed[] {
  const keys = readings.map(({ measure }) => JSON.stringify([measure.dimension, measure.zeros]))
  const oddness = ({ measure: { zeros = 0 } }: Typed) => Number(zeros !== 0 && zeros !== 1)
  const firsts = readings.filter((_, i) => keys.indexOf(keys[i]) === i)
  return firsts.sort((a, b) => oddness(a) - oddness(b)).slice(0, MOST_READINGS)
}

function apply(call: Call, parts: readonly Part[], syntaxes: readonly Syntax[], given?: OperandType): Part {
  const { takes, gives, units } = operationOf(call.operator)
  const same = sharedType(parts.filter((_, i) => takes[i] === 'same')) ?? given
  if (!same && gives === 'same') return (wanted) => apply(call, parts, syntaxes, wanted) as Typed[]
  if (!same && takes.includes('same'))
    throw new FormulaError(call, 'these could be numbers or text. Give one of them a sc:runtimeType')
  const combinations = parts
    .map((part, i) =>
      readingsOf(part, takes[i] === 'same' ? (same as OperandType) : takes[i], syntaxes[i], call),
    )
    .reduce<Typed[][]>((all, next) => all.flatMap((some) => next.map((one) => [...some, one])), [[]])
  const readings = attempt(combinations, (operands): Typed[] => {
    const type = gives === 'same' ? operands[operands.length - 1].type : gives
    const results = units?.(operands, call) ?? {
      measure: PLAIN,
      expression: call.of(operands.map(({ expression }) => expression)),
    }
    const isConstant =
      type === 'number' && operands.every(({ isBare, constant }) => isBare && constant !== undefined)
    return [results]
      .flat()
      .map((result) =>
        isConstant && call.operator !== 'atan2'
          ? { ...result, type, measure: PLAIN, constant: constantOf(result.expression), isBare: true }
          : { ...result, type },
      )
  })
  return distinct(readings)
}

/** A bare number fits a percentage, but as a ratio, and `100 - humidity` hardly means that. */
function warnOfRatio(parts: readonly Part[], operands: Operands): void {
  const readings = parts.flatMap((part) => (Array.isArray(part) ? part[0] : []))
  const bare = readings.find(({ isBare, constant }) => isBare && Math.abs(Number(constant)) > 1)
  const share = readings.find(({ measure }) => isPure(measure.dimension) && (measure.unit?.factor ?? 1) < 1)
  if (bare && share)
    operands.warn?.(
      `beside ${share.measure.words}, ${bare.constant} is a ratio, as 1 is 100%. Write its unit in brackets, as in 100[PERCENT]`,
    )
}

function partOf(syntax: Syntax, operands: Operands, isAdded = false): Part {
  if ('literal' in syntax) return literalOf(syntax, isAdded)
  if ('name' in syntax) return operandOf(syntax, operands)
  const { at, operator, operands: syntaxes } = syntax
  const operation = OPERATIONS.get(operator)
  if (!operation) {
    const meant = nearest(operator, FUNCTIONS)
    const advice = meant ? `Did you mean ${meant}?` : `There are ${listOf(FUNCTIONS, 'and', Infinity)}`
    throw new FormulaError(syntax, `${show(operator)} is no function. ${advice}`)
  }
  const { takes, repeats } = operation
  if (repeats ? syntaxes.length < 2 : syntaxes.length !== takes.length) {
    const advice = operator === 'round' ? '. For decimals, set a sc:resolution' : ''
    throw new FormulaError(
      syntax,
      `${operator} takes ${repeats ? 'two or more values' : COUNTS[takes.length - 1]}${advice}`,
    )
  }
  const call = callOf(at, operator)
  const given = syntaxes.map((each, i) => partOf(each, operands, i > 0 && '+-'.includes(operator)))
  const parts = withTimesRead(given, syntaxes)
  if (['+', '-', 'min', 'max'].includes(operator)) warnOfRatio(parts, operands)
  if (!repeats) return apply(call, parts, syntaxes)
  return parts.reduce((left, right, i) =>
    apply(call, [left, right], [i > 1 ? syntax : syntaxes[0], syntaxes[i]]),
  )
}

/** Whether it can have a value although one of its operands is missing. */
export const takesMissing = (syntax: Syntax): boolean =>
  'operator' in syntax &&
  (OPERATIONS.get(syntax.operator)?.takesMissing || syntax.operands.some(takesMissing))

/** A formula that must be true or false. Throws a `FormulaError`. */
export function checkCondition(syntax: Syntax, operands: Operands): Formula {
  const [{ expression }] = readingsOf(partOf(syntax, operands), 'boolean', syntax, callOf(0, ''))
  return { expression, type: 'boolean' }
}

/** A formula that gives a property's value. Throws a `FormulaError`. */
export function checkValue(
  syntax: Syntax,
  operands: Operands,
  { unit, difference, runtimeType }: { unit?: string; difference?: boolean; runtimeType?: ValueType },
): { formula: Formula; measure: Measure } {
  const part = partOf(syntax, operands)
  // A lone name or number is arithmetic, as if times 1: a double, and 1 for true.
  const isLone = 'name' in syntax ? operands.has(syntax.name) : 'literal' in syntax && !syntax.unit
  const own = Array.isArray(part) ? part[0].type : typeOf((!isLone && runtimeType) || 'double')
  const type = own === 'boolean' && (isLone || unit) ? 'number' : own
  if (type === 'text' && unit) throw new FormulaError({ at: 0 }, 'the result is text, which has no sc:unit')
  const [result] = attempt(readingsOf(part, type, syntax, callOf(0, '')), (reading) => {
    const { measure } = reading
    if (type !== 'number')
      return {
        measure,
        formula: { expression: reading.expression, type: type === 'text' ? 'string' : type } as Formula,
      }
    const expression = publishedIn(isLone ? { ...reading, inUnit: undefined } : reading, unit, difference)
    const isWhole =
      !isLone && reading.isInteger && !unit && expression === (reading.inUnit ?? reading.expression)
    return { measure, formula: { expression, type: isWhole ? 'integer' : 'double' } as Formula }
  })
  return result
}

// Works out what an expression measures, and refuses arithmetic that has no meaning.

import type { Leaf } from '../../core/schema.ts'
import { knownUnit, type Unit } from '../../units/catalogue.ts'
import { isIdentity, type Linear } from '../../units/convert.ts'
import {
  areEqual,
  type Dimension,
  describeDimension,
  dimensionOf,
  fromSi,
  isPure,
  multiply,
  toSi,
  without,
  withoutKinds,
} from '../../units/dimension.ts'
import type { Expression, Operator } from './agent.ts'
import { ExpressionError, type Syntax } from './parse.ts'

export interface Quantity {
  /** Gives its value in SI. */
  readonly expression: Expression
  readonly dimension: Dimension
  /** For messages. */
  readonly words: string
  /** Its value, if it is made of numbers alone. */
  readonly constant?: number
  /**
   * How many times the zero of a scale is in it: once in a temperature, a time or a mean of such, and not at all
   * in a difference. After a product, as in the gas law, only the model can say.
   */
  readonly zeros?: number
  /** It was read on a scale whose zero is a convention: °C, °F or the calendar. */
  readonly isOnScale?: boolean
  /** A temperature that was read in °C or °F has been multiplied by a property, and so from absolute zero. */
  readonly isScaledInKelvin?: boolean
  /** It is a product, whose kind the dimension leaves open. */
  readonly isProduct?: boolean
  /** It counts turns or cycles, so it is 2π away from the same dimension in radians. */
  readonly isCyclic?: boolean
}

const [TEMPERATURE, TIME, FREQUENCY] = [{ H: 1 }, { T: 1 }, { T: -1 }]
const HELPER = 'Set it as a property with sc:value, sc:unit and sc:hidden true'
const TURNS = 'To say whether turns or radians are meant, use a hidden constant of 1 unit:REV or 1 unit:RAD'

const converted = (of: Expression, linear: Linear) => (isIdentity(linear) ? of : { linear, of })

function quantityIn(unit: Unit, column: number, difference = false): Quantity {
  const dimension = dimensionOf(unit)
  const isLevel = areEqual(dimension, TEMPERATURE) && !difference
  return {
    expression: converted({ column }, toSi(unit, difference)),
    dimension,
    words: `a value in unit:${unit.name}`,
    zeros: isLevel ? 1 : 0,
    isOnScale: isLevel && unit.offset !== 0,
    isCyclic: unit.cyclic,
  }
}

export function operandOf({ column, type, unit, difference }: Leaf): Quantity {
  if (type === 'dateTime')
    return { ...quantityIn(knownUnit('MilliSEC'), column), words: 'a time', zeros: 1, isOnScale: true }
  if (unit) return quantityIn(knownUnit(unit), column, difference)
  return { expression: { column }, dimension: {}, words: 'a value with no unit', zeros: 0 }
}

/** Why the two cannot stand for one another: in their angles alone, or in more. */
function mismatch(a: Quantity, b: Quantity): 'angle' | 'dimension' | undefined {
  if (areEqual(a.dimension, b.dimension)) return undefined
  const [rest, other] = [a, b].map(({ dimension }) => without(withoutKinds(dimension), 'angle'))
  if (!areEqual(rest, other) || !(a.isProduct || b.isProduct)) return 'dimension'
  // A torque is an energy for each radian, so torque times speed of rotation is a power.
  const [angle, otherAngle] = [a, b].map(({ dimension }) => (dimension.angle ?? 0) - (dimension.torque ?? 0))
  const isAllAngle = isPure(rest) || areEqual(rest, FREQUENCY)
  return angle === otherAngle || !(isAllAngle || a.isCyclic || b.isCyclic) ? undefined : 'angle'
}

function alike(syntax: Syntax, operator: Operator, a: Quantity, b: Quantity): Omit<Quantity, 'expression'> {
  const verb = { '+': 'add', '-': 'subtract' }[operator as string] ?? 'compare'
  const refuse = (advice: string) =>
    new ExpressionError(syntax, `cannot ${verb} ${a.words} and ${b.words}. ${advice}`)
  // Zero is the same in every unit, except on a scale.
  if (a.constant === 0 && !b.zeros) return { ...b, constant: undefined }
  if (b.constant === 0 && !a.zeros) return { ...a, constant: undefined }
  const why = mismatch(a, b)
  if (why && (a.constant ?? b.constant) !== undefined) throw refuse(`The number has no unit. ${HELPER}`)
  if (why) throw refuse(why === 'angle' ? TURNS : 'They measure different quantities')

  const both = { ...(a.isProduct ? b : a), constant: undefined, isOnScale: a.isOnScale || b.isOnScale }
  if (a.zeros === undefined || b.zeros === undefined) return { ...both, zeros: undefined }
  if (verb !== 'compare') return { ...both, zeros: a.zeros + (operator === '+' ? b.zeros : -b.zeros) }
  if (a.zeros !== b.zeros && both.isOnScale) throw refuse('Only one of them is a difference')
  return both
}

function product(syntax: Syntax, exponent: number, a: Quantity, b: Quantity): Omit<Quantity, 'expression'> {
  if (b.constant !== undefined)
    return { ...a, constant: undefined, zeros: a.zeros && a.zeros * b.constant ** exponent }
  if (a.constant !== undefined && exponent === 1) return product(syntax, exponent, b, a)
  if ([a, b].some(({ dimension, zeros }) => zeros && areEqual(dimension, TIME)))
    throw new ExpressionError(syntax, 'a time can only be subtracted from another')
  const dimension = multiply(a.dimension, b.dimension, exponent)
  const isScaledDifference = a.zeros === 0 && b.zeros === 0 && (isPure(a.dimension) || isPure(b.dimension))
  return {
    dimension,
    words: describeDimension(dimension),
    zeros: areEqual(dimension, TEMPERATURE) && !isScaledDifference ? undefined : 0,
    isProduct: true,
    isScaledInKelvin: [a, b].some(
      ({ zeros, isOnScale, isScaledInKelvin }) => (zeros && isOnScale) || isScaledInKelvin,
    ),
    isCyclic: a.isCyclic || b.isCyclic,
  }
}

function single(syntax: Syntax, operator: Operator, a: Quantity): Omit<Quantity, 'expression'> {
  if (operator === 'abs' && a.zeros && a.isOnScale)
    throw new ExpressionError(
      syntax,
      `abs of ${a.words} would be taken from absolute zero. Subtract a reference first`,
    )
  if (operator === 'abs') return { ...a, constant: undefined }
  const dimension = multiply({}, a.dimension, 0.5)
  const zeros = areEqual(dimension, TEMPERATURE) ? undefined : 0
  return { dimension, words: describeDimension(dimension), zeros, isProduct: true, isCyclic: a.isCyclic }
}

const FOLDS: Record<Operator, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  abs: Math.abs,
  sqrt: Math.sqrt,
  min: Math.min,
  max: Math.max,
}

export function quantityOf(syntax: Syntax, operand: (name: Syntax & { name: string }) => Quantity): Quantity {
  const plain = { dimension: {}, words: 'a plain number', zeros: 0 }
  if ('number' in syntax) return { ...plain, expression: { number: syntax.number }, constant: syntax.number }
  if ('name' in syntax) return operand(syntax)
  const { operator } = syntax
  const operands = syntax.operands.map((each) => quantityOf(each, operand))
  const expression = { operator, operands: operands.map((each) => each.expression) }
  const [a, b] = operands
  if (a.constant !== undefined && (!b || b.constant !== undefined))
    return { ...plain, expression, constant: FOLDS[operator](a.constant, b?.constant ?? 0) }
  if (!b) return { ...single(syntax, operator, a), expression }
  if (operator === '*' || operator === '/')
    return { ...product(syntax, operator === '*' ? 1 : -1, a, b), expression }
  return {
    ...alike(syntax, operator, a, b),
    expression,
    isScaledInKelvin: a.isScaledInKelvin || b.isScaledInKelvin,
  }
}

/** Says what is wrong with publishing it as a temperature or as a difference, if anything is. */
function whyNotOnScale({ zeros, isOnScale, dimension }: Quantity, unit: Unit, difference?: boolean) {
  if (zeros === undefined || !(isOnScale || unit.offset)) return undefined
  const count = Number(zeros.toFixed(9))
  if (areEqual(dimension, TIME)) return count === 0 ? undefined : 'a time can only be subtracted from another'
  if (count === 0 && !difference && unit.offset)
    return 'the result is a difference of temperatures. Set sc:difference true'
  if (count === 1 && difference) return 'the result is a temperature, not a difference. Remove sc:difference'
  return count === 0 || count === 1
    ? undefined
    : 'this adds or scales absolute temperatures, which has no meaning. Give an operand that is a rise or an offset sc:difference true'
}

/** The expression that gives the quantity in the property's unit, or else as a plain number. */
export function publishedIn(result: Quantity, unitName?: string, difference?: boolean): Expression {
  const unit = knownUnit(unitName ?? 'UNITLESS')
  const wanted = quantityIn(unit, 0)
  const { dimension, isCyclic } = result
  // A turn is a cycle, as in any conversion between rpm and hertz.
  const turns = (wanted.dimension.angle ?? 0) - (dimension.angle ?? 0)
  const countsTurns =
    isCyclic &&
    Math.abs(turns) === 1 &&
    [result, wanted].every((each) => areEqual(without(each.dimension, 'angle'), FREQUENCY))
  const why = countsTurns ? undefined : mismatch(result, wanted)
  const refuse = (message: string) => new ExpressionError({ at: 0 }, message)
  if (why && !unitName)
    throw refuse(`the result is ${describeDimension(dimension)}. Set the sc:unit to publish it in`)
  if (why) {
    const advice =
      why === 'angle' ? `. ${TURNS}` : isPure(dimension) ? '. Set the sc:unit of its operands' : ''
    throw refuse(
      `the result is ${describeDimension(dimension)}, which does not convert to unit:${unitName}${advice}`,
    )
  }
  const refusal = whyNotOnScale(result, unit, difference)
  if (refusal) throw refuse(refusal)
  const inTurns = { factor: countsTurns ? (2 * Math.PI) ** turns : 1, offset: 0 }
  return converted(converted(result.expression, inTurns), fromSi(unit, difference))
}

export const isTemperatureDifference = ({ dimension, zeros }: Quantity) =>
  zeros === 0 && areEqual(dimension, TEMPERATURE)

export const isTemperatureScaledInKelvin = ({ dimension, isScaledInKelvin }: Quantity) =>
  Boolean(isScaledInKelvin) && areEqual(dimension, TEMPERATURE)

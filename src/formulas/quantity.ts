// Works out what an expression measures, and refuses arithmetic that has no meaning.

import type { Scalar } from '../core/schema.ts'
import { knownUnit, type Unit } from '../units/catalogue.ts'
import { IDENTITY, isIdentity, type Linear } from '../units/convert.ts'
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
} from '../units/dimension.ts'
import { converted, type Expression } from './expression.ts'
import type { Call } from './operation.ts'
import { FormulaError } from './parse.ts'

export interface Measure {
  readonly dimension: Dimension
  /** For messages. */
  readonly words: string
  /** From its own unit to SI, with the offset of one zero. A sum of bar and psi has no unit of its own. */
  readonly unit?: Linear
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

/** A part of a formula. Text and truth values measure nothing. */
export interface Quantity {
  readonly measure: Measure
  /** Gives its value in SI. */
  readonly expression: Expression
  /** Gives it in its own unit, where that needs no way through SI. */
  readonly inUnit?: Expression
  /** Its value, if it is a text or is made of bare numbers alone. */
  readonly constant?: Scalar
  /** It is a bare number or a choice of such, and so can take the unit of what it is held against. */
  readonly isBare?: boolean
  /** It is written as a number with a unit. `isScaleLiteral` if that is one such as °C. */
  readonly isLiteral?: boolean
  readonly isScaleLiteral?: boolean
  readonly isInteger?: boolean
}

const [TEMPERATURE, TIME, FREQUENCY] = [{ H: 1 }, { T: 1 }, { T: -1 }]
const WITH_UNIT = 'Write it with one, as in 5[BAR]'
const TURNS = 'To say whether turns or radians are meant, divide by 1[REV] or 1[RAD]'
const VERBS: Readonly<Record<string, string>> = {
  '+': 'add',
  '-': 'subtract',
  '%': 'divide',
  if: 'choose between',
  coalesce: 'choose between',
}

export const PLAIN: Measure = { dimension: {}, words: 'a plain number', zeros: 0, unit: IDENTITY }
export const UNSTATED: Measure = { ...PLAIN, words: 'a value with no unit' }

export const isTemperature = ({ dimension }: Measure) => areEqual(dimension, TEMPERATURE)

export const isTime = ({ dimension, zeros }: Measure) => Boolean(zeros) && areEqual(dimension, TIME)

export function measureOf(unit: Unit, difference = false): Measure {
  const dimension = dimensionOf(unit)
  const isLevel = areEqual(dimension, TEMPERATURE) && !difference
  return {
    dimension,
    words: `a value in unit:${unit.name}`,
    unit: toSi(unit, difference),
    zeros: isLevel ? 1 : 0,
    isOnScale: isLevel && unit.offset !== 0,
    isCyclic: unit.cyclic,
  }
}

export const measureOfTime = (): Measure => ({
  ...measureOf(knownUnit('MilliSEC')),
  words: 'a time',
  zeros: 1,
  isOnScale: true,
})

/** From values in its own unit to SI. */
function ownToSi({ unit, zeros }: Measure): Linear | undefined {
  if (!unit?.offset) return unit
  return zeros === undefined ? undefined : { factor: unit.factor, offset: unit.offset * zeros }
}

export const hasOwnUnit = (measure: Measure) => ownToSi(measure) !== undefined

export function haveOneUnit(a: Measure, b: Measure): boolean {
  const [one, other] = [a, b].map(ownToSi)
  return one !== undefined && one.factor === other?.factor && one.offset === other.offset
}

/** The quantity whose value in the measure's own unit is this. */
export const quantityIn = (measure: Measure, inUnit: Expression): Quantity => ({
  measure,
  inUnit,
  expression: converted(inUnit, ownToSi(measure) as Linear),
})

export function inOwnUnit({ measure, expression, inUnit }: Quantity, call: Call): Expression {
  const linear = ownToSi(measure)
  if (!linear) {
    const advice = 'Compute it in a hidden property with a sc:unit'
    throw new FormulaError(call, `${call.operator} needs to know which unit is meant. ${advice}`)
  }
  const { factor, offset } = linear
  return inUnit ?? converted(expression, { factor: 1 / factor, offset: 0 - offset / factor })
}

/** A bare number is in the unit of what it is held against. */
export function withUnitsShared(a: Quantity, b: Quantity, call: Call): [Quantity, Quantity] {
  const share = (bare: Quantity, { measure, isBare }: Quantity): Quantity => {
    if (!bare.isBare || isBare) return bare
    if (hasOwnUnit(measure)) return { ...quantityIn(measure, bare.expression), isInteger: bare.isInteger }
    if (bare.constant === 0 && !measure.zeros) return bare
    throw new FormulaError(call, `it is not clear which unit the number is in. ${WITH_UNIT}`)
  }
  // 80 of no unit would be 8,000%.
  for (const [{ measure }, other] of [
    [a, b],
    [b, a],
  ])
    if (other.measure === UNSTATED && isPure(measure.dimension) && measure.unit && measure.unit.factor !== 1)
      throw new FormulaError(call, `this holds ${measure.words} against ${UNSTATED.words}. Set its sc:unit`)
  return [share(a, b), share(b, a)]
}

/** Why the two cannot stand for one another: in their angles alone, or in more. */
function mismatch(a: Measure, b: Measure): 'angle' | 'dimension' | undefined {
  if (areEqual(a.dimension, b.dimension)) return undefined
  const [rest, other] = [a, b].map(({ dimension }) => without(withoutKinds(dimension), 'angle'))
  if (!areEqual(rest, other) || !(a.isProduct || b.isProduct)) return 'dimension'
  // A torque is an energy for each radian, so torque times speed of rotation is a power.
  const [angle, otherAngle] = [a, b].map(({ dimension }) => (dimension.angle ?? 0) - (dimension.torque ?? 0))
  const isAllAngle = isPure(rest) || areEqual(rest, FREQUENCY)
  return angle === otherAngle || !(isAllAngle || a.isCyclic || b.isCyclic) ? undefined : 'angle'
}

/** The own unit of a sum, or of a choice between the two. */
function sharedUnit(a: Quantity, b: Quantity, zeros?: number): Linear | undefined {
  const [one, other] = [a.measure, b.measure]
  // Nobody can tell whether a time less another is meant in seconds or milliseconds.
  if (isTime(one) && !zeros) return undefined
  if (a.isLiteral !== b.isLiteral && !(one.zeros !== other.zeros && (a.isLiteral ? one : other).zeros))
    return a.isLiteral ? other.unit : one.unit
  if (one.unit?.factor !== other.unit?.factor) return undefined
  if (!one.zeros || !other.zeros || !zeros) return one.zeros ? one.unit : other.unit
  return one.unit?.offset === other.unit?.offset ? one.unit : undefined
}

/** What their sum or difference measures or, with no `sign`, a choice between them. */
export function alike(left: Quantity, right: Quantity, call: Call, sign = 0): Measure {
  const [a, b] = [left.measure, right.measure]
  const verb = VERBS[call.operator] ?? 'compare'
  const refuse = (advice: string) =>
    new FormulaError(call, `cannot ${verb} ${a.words} and ${b.words}. ${advice}`)
  // Zero is the same in every unit, except on a scale.
  if (left.constant === 0 && !b.zeros) return b
  if (right.constant === 0 && !a.zeros) return a
  const why = mismatch(a, b)
  if (why && (left.isBare || right.isBare)) throw refuse(`The number has no unit. ${WITH_UNIT}`)
  if (why && [a, b].includes(UNSTATED)) throw refuse('Set its sc:unit')
  if (why) throw refuse(why === 'angle' ? TURNS : 'They measure different quantities')

  const isOnScale = a.isOnScale || b.isOnScale
  const both = {
    ...(a.isProduct ? b : a),
    isOnScale,
    isScaledInKelvin: a.isScaledInKelvin || b.isScaledInKelvin,
  }
  if (a.zeros === undefined || b.zeros === undefined) {
    if (sign > 0 && a.isOnScale && b.isOnScale && (left.isLiteral || right.isLiteral))
      throw refuse('Both are absolute temperatures')
    return { ...both, zeros: undefined, unit: undefined }
  }
  if (sign === 0 && a.zeros !== b.zeros && isOnScale) throw refuse('Only one of them is a difference')
  const zeros = sign === 0 ? both.zeros : a.zeros + sign * b.zeros
  return { ...both, zeros, unit: sharedUnit(left, right, zeros) }
}

/** A share of a value is in that value's unit, and volts times amps is in watts. Kilowatts times minutes is in none. */
function unitOfProduct(a: Measure, b: Measure, exponent: number, dimension: Dimension): Linear | undefined {
  const [one, other] = [a, b].map(ownToSi).map((unit) => (unit?.offset === 0 ? unit : undefined))
  const [isOneSi, isOtherSi] = [one, other].map((unit) => unit && isIdentity(unit))
  if (isPure(b.dimension) && isOtherSi) return one
  if (isPure(a.dimension) && isOneSi && exponent === 1) return other
  if (isPure(dimension) || (isOneSi && isOtherSi)) return IDENTITY
  if (isPure(b.dimension)) return one
  return isPure(a.dimension) && exponent === 1 ? other : undefined
}

function checkFactor({ measure, isScaleLiteral }: Quantity, call: Call): void {
  if (isTime(measure)) throw new FormulaError(call, 'a time can only be subtracted from another')
  if (isScaleLiteral)
    throw new FormulaError(
      call,
      'degrees in a product could be a temperature or a difference. Write them in [K]',
    )
}

/** What `left` times `right` to the power of `exponent`, 1 or -1, measures. */
export function product(left: Quantity, right: Quantity, call: Call, exponent: number): Measure {
  const [a, b] = [left.measure, right.measure]
  if (right.constant !== undefined)
    return { ...a, zeros: a.zeros && a.zeros * Number(right.constant) ** exponent }
  if (left.constant !== undefined && exponent === 1) return product(right, left, call, exponent)
  for (const each of [left, right]) checkFactor(each, call)
  const dimension = multiply(a.dimension, b.dimension, exponent)
  const isScaledDifference = a.zeros === 0 && b.zeros === 0 && (isPure(a.dimension) || isPure(b.dimension))
  return {
    dimension,
    words: describeDimension(dimension),
    unit: unitOfProduct(a, b, exponent, dimension),
    zeros: areEqual(dimension, TEMPERATURE) && !isScaledDifference ? undefined : 0,
    isProduct: true,
    isScaledInKelvin: [a, b].some(
      ({ zeros, isOnScale, isScaledInKelvin }) => (zeros && isOnScale) || isScaledInKelvin,
    ),
    isCyclic: a.isCyclic || b.isCyclic,
  }
}

export function power({ measure }: Quantity, exponent: number): Measure {
  const dimension = multiply({}, measure.dimension, exponent)
  return {
    dimension,
    words: describeDimension(dimension),
    unit: isPure(dimension) || haveOneUnit(measure, PLAIN) ? IDENTITY : undefined,
    zeros: areEqual(dimension, TEMPERATURE) ? undefined : 0,
    isProduct: true,
    isCyclic: measure.isCyclic,
  }
}

/** Says what is wrong with publishing it as a temperature or as a difference, if anything is. */
function whyNotOnScale({ zeros, isOnScale, dimension }: Measure, unit: Unit, difference?: boolean) {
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
export function publishedIn(quantity: Quantity, unitName?: string, difference?: boolean): Expression {
  const unit = knownUnit(unitName ?? 'UNITLESS')
  const [result, wanted] = [quantity.measure, measureOf(unit, difference)]
  if (quantity.isBare && quantity.constant === undefined) {
    // A choice of bare numbers is in the property's unit, unless that leaves open whether 1 is 1% or 100%.
    if (!isPure(wanted.dimension) || haveOneUnit(wanted, PLAIN)) return quantity.expression
    throw new FormulaError({ at: 0 }, `write these numbers with their unit, as in 5[${unitName}]`)
  }
  const { dimension, isCyclic } = result
  // A turn is a cycle, as in any conversion between rpm and hertz.
  const turns = (wanted.dimension.angle ?? 0) - (dimension.angle ?? 0)
  const countsTurns =
    isCyclic &&
    Math.abs(turns) === 1 &&
    [result, wanted].every((each) => areEqual(without(each.dimension, 'angle'), FREQUENCY))
  const why = countsTurns ? undefined : mismatch(result, wanted)
  const refuse = (message: string) => new FormulaError({ at: 0 }, message)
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
  if (quantity.inUnit && haveOneUnit(result, wanted)) return quantity.inUnit
  const inTurns = { factor: countsTurns ? (2 * Math.PI) ** turns : 1, offset: 0 }
  return converted(converted(quantity.expression, inTurns), fromSi(unit, difference))
}

export const isTemperatureDifference = ({ dimension, zeros }: Measure) =>
  zeros === 0 && areEqual(dimension, TEMPERATURE)

export const isTemperatureScaledInKelvin = ({ dimension, isScaledInKelvin }: Measure) =>
  Boolean(isScaledInKelvin) && areEqual(dimension, TEMPERATURE)

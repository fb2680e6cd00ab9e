import { knownUnit, type Unit } from './catalogue.ts'
import { divide, type Fraction, fraction, minus, times, toNumber } from './fraction.ts'
import { roundToDigits } from './rounding.ts'

/** value × factor + offset */
export interface Linear {
  readonly factor: number
  readonly offset: number
}

export const IDENTITY: Linear = { factor: 1, offset: 0 }

const FREQUENCY = 'T-1'
const ANGULAR_VELOCITY = 'T-1 angle1'

/** A turn is a cycle, but a bare 1/s does not say whether it counts turns or radians. */
const turnsToCycles = (from: Unit, to: Unit) =>
  from.quantity === ANGULAR_VELOCITY && to.quantity === FREQUENCY && (from.cyclic || to.cyclic)

export function areConvertible(from: Unit, to: Unit): boolean {
  if (from.name === to.name) return true
  if (!from.multiplier || !to.multiplier) return false
  if (from.quantity !== to.quantity) return turnsToCycles(from, to) || turnsToCycles(to, from)
  return !from.shareOf || !to.shareOf || from.shareOf === to.shareOf
}

export function whyNotConvertible(from: Unit, to: Unit): string {
  const named = (unit: Unit) => `unit:${unit.name} (${unit.labels[0] ?? unit.symbol})`
  const alone = [from, to].find((unit) => !unit.multiplier)
  const why = alone
    ? `unit:${alone.name} has no fixed factor to any other unit`
    : 'they measure different quantities'
  return `${named(from)} does not convert to ${named(to)}: ${why}`
}

function ratio(from: Unit, to: Unit): Fraction {
  const plain = divide(fraction(from.multiplier), fraction(to.multiplier))
  if (from.quantity === to.quantity) return plain
  return (turnsToCycles(from, to) ? divide : times)(plain, fraction(knownUnit('REV').multiplier))
}

/** The conversion between two convertible units. No offset applies to a difference. */
export function conversion(from: Unit, to: Unit, difference = false): Linear {
  if (from.name === to.name) return IDENTITY
  const factor = ratio(from, to)
  const offset = minus(times(fraction(from.offset), factor), fraction(to.offset))
  return { factor: toNumber(factor), offset: difference ? 0 : toNumber(offset) }
}

export const isIdentity = ({ factor, offset }: Linear) => factor === 1 && offset === 0

/** Whether a number means the same in both of these QUDT units. */
export function areSameUnit(one: string, other: string, difference = false): boolean {
  const [from, to] = [knownUnit(one), knownUnit(other)]
  return areConvertible(from, to) && isIdentity(conversion(from, to, difference))
}

/** Applies it and rounds away the binary noise: a product keeps 15 digits, a sum 14 of its larger term. */
export function createConverter({ factor, offset }: Linear): (value: number) => number {
  if (isIdentity({ factor, offset })) return (value) => value
  const [digits, offsetSize] = [offset === 0 ? 15 : 14, Math.abs(offset)]
  return (value) => {
    const product = value * factor
    return roundToDigits(product + offset, digits, Math.max(Math.abs(product), offsetSize))
  }
}

export const convert = (value: number, from: Unit, to: Unit, difference = false) =>
  createConverter(conversion(from, to, difference))(value)

// The algebra of dimensions, for values that are multiplied and divided.
import { knownUnit, type Unit } from './catalogue.ts'
import type { Linear } from './convert.ts'
import { fraction, times, toNumber } from './fraction.ts'

/** The power of each base quantity. A unit with no factor to SI, such as a currency, is a base of its own. */
export type Dimension = Readonly<Record<string, number>>

/** Bases that only name the kind of a quantity. Volts times amps is any of W, VA and var. */
const KINDS =
  'apparent reactive torque decay doseEquivalent symbol beat breath frame sample operation carbon nitrogen dry growingDegree'.split(
    ' ',
  )
const SI_SYMBOLS = { M: 'kg', L: 'm', T: 's', E: 'A', H: 'K', A: 'mol', I: 'cd', angle: 'rad' }
const EVERYDAY_UNITS = 'W J PA V A N N-M M M2 M3 SEC KiloGM K HZ M-PER-SEC M3-PER-SEC KiloGM-PER-SEC OHM RAD'

export function dimensionOf({ name, multiplier, quantity }: Unit): Dimension {
  if (!multiplier) return { [`unit:${name}`]: 1 }
  const powers = [...quantity.matchAll(/([a-z]+)(\S+)/gi)]
  return Object.fromEntries(powers.map(([, base, power]) => [base, Number(power)]))
}

/** `a` times `b` to the power of `exponent`. */
export function multiply(a: Dimension, b: Dimension, exponent: number): Dimension {
  const powers = Object.keys({ ...a, ...b }).map((base) => [base, (a[base] ?? 0) + (b[base] ?? 0) * exponent])
  return Object.fromEntries(powers.filter(([, power]) => power !== 0))
}

export const isPure = (dimension: Dimension) => Object.keys(dimension).length === 0

export const areEqual = (a: Dimension, b: Dimension) => isPure(multiply(a, b, -1))

export const without = (dimension: Dimension, ...bases: string[]): Dimension =>
  Object.fromEntries(Object.entries(dimension).filter(([base]) => !bases.includes(base)))

export const withoutKinds = (dimension: Dimension) => without(dimension, ...KINDS)

/** For a message: an everyday unit of that dimension, or its powers in SI. */
export function describeDimension(dimension: Dimension): string {
  if (isPure(dimension)) return 'a plain number'
  const unit = EVERYDAY_UNITS.split(' ').find((name) => areEqual(dimensionOf(knownUnit(name)), dimension))
  const powers = Object.entries(dimension).map(
    ([base, power]) => (SI_SYMBOLS[base as 'M'] ?? base) + (power === 1 ? '' : `^${power}`),
  )
  return `a value in ${unit ? `unit:${unit}` : powers.join('·')}`
}

export function toSi({ multiplier, offset }: Unit, difference = false): Linear {
  const factor = fraction(multiplier || 1)
  return { factor: toNumber(factor), offset: difference ? 0 : toNumber(times(fraction(offset), factor)) }
}

export function fromSi({ multiplier, offset }: Unit, difference = false): Linear {
  const { over, under } = fraction(multiplier || 1)
  return { factor: toNumber({ over: under, under: over }), offset: difference ? 0 : 0 - offset }
}

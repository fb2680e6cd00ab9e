import { POWERS } from '../core/powers.ts'
import { fraction } from './fraction.ts'

/** The power of ten of the first digit. For everyday sizes, comparing is quicker than a logarithm. */
function decadeOf(magnitude: number): number {
  if (!(magnitude >= 1 && magnitude < 1e9)) return Math.floor(Math.log10(magnitude))
  let decade = 0
  while (magnitude >= POWERS[decade + 1]) decade++
  return decade
}

/** Rounds to `digits` significant digits of `magnitude`, the largest number that went into the value. */
export function roundToDigits(value: number, digits: number, magnitude = Math.abs(value)): number {
  if (magnitude === 0 || !Number.isFinite(value)) return value + 0
  const decimals = digits - 1 - decadeOf(magnitude)
  if (decimals >= 0 && decimals < POWERS.length) {
    return Math.floor(value * POWERS[decimals] + 0.5) / POWERS[decimals] + 0
  }
  return Number.isSafeInteger(value) ? value : Number(value.toPrecision(digits))
}

/** Takes a result that is a last bit away from a short decimal to be that decimal, and leaves others alone. */
export function withoutNoise(value: number, magnitude = Math.abs(value)): number {
  const short = roundToDigits(value, 13, magnitude)
  return Math.abs(short - value) <= 2 * Number.EPSILON * magnitude ? short : value
}

/** Rounds to a multiple of `step`, halves away from zero as the decimal reads. */
export function createRounder(step: number): (value: number) => number {
  const exact = fraction(step)
  const [over, under] = [Number(exact.over), Number(exact.under)]
  return (value) => {
    const size = Math.abs(value)
    const below = Math.floor(size / step)
    if (below >= 2 ** 52) return value
    // One division of exact integers gives the double that the halfway decimal reads as.
    const halfway = ((2 * below + 1) * over) / (2 * under)
    const rounded = ((below + Number(size >= halfway)) * over) / under
    return value < 0 ? 0 - rounded : rounded
  }
}

/** As `createRounder`, for an integer too long for a double. */
export function roundWhole(value: bigint, step: number): bigint | number {
  const { over, under } = fraction(step)
  const size = value < 0n ? -value : value
  const multiple = ((2n * size * under + over) / (2n * over)) * over * (value < 0n ? -1n : 1n)
  const rounded = Number(multiple) / Number(under)
  return multiple % under !== 0n || Number.isSafeInteger(rounded) ? rounded : multiple / under
}

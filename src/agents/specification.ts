import type { Scalar, ValueSpecification } from '../core/schema.ts'
import { show } from '../core/text.ts'

/** Says how a value breaks the specification, or gives `undefined`. `write` shows a bound in a message. */
export function createJudge(
  { minValue, maxValue, minExclusive, maxExclusive, oneOf, noneOf }: ValueSpecification,
  write: (value: Scalar) => string = show,
): (value: Scalar) => string | undefined {
  const [allowed, forbidden] = [oneOf && new Set(oneOf), noneOf && new Set(noneOf)]
  return (value) => {
    if (minValue !== undefined && value < minValue) return `is below the minimum ${write(minValue)}`
    if (maxValue !== undefined && value > maxValue) return `is above the maximum ${write(maxValue)}`
    if (minExclusive !== undefined && value <= minExclusive) return `is not above ${write(minExclusive)}`
    if (maxExclusive !== undefined && value >= maxExclusive) return `is not below ${write(maxExclusive)}`
    if (allowed && !allowed.has(value)) return `is not one of ${show(oneOf)}`
    if (forbidden?.has(value)) return 'is excluded by sc:noneOf'
    return undefined
  }
}

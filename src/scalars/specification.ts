import type { Scalar, ValueSpecification } from '../core/schema.ts'
import { show } from '../core/text.ts'
import { CASTS } from './casts.ts'

const isText = (value?: Scalar) => typeof value === 'string'

/** The number or truth value that a text spells, else the text. */
export function spelledBy(text: string): Scalar {
  if (/^(true|false)$/i.test(text)) return CASTS.boolean(text) as boolean
  const number = [CASTS.integer(text), CASTS.double(text)].find((each) => typeof each !== 'object')
  return (number as Scalar | undefined) ?? text
}

/** A value of no stated type may be 7 in one input and "7" in another, and is the same in both. */
function createMembership(members: readonly Scalar[]): (value: Scalar) => boolean {
  const set = new Set(members)
  const [hasText, hasOthers] = [members.some(isText), !members.every(isText)]
  return (value) =>
    set.has(value) ||
    (isText(value) ? hasOthers && set.has(spelledBy(value)) : hasText && set.has(`${value}`))
}

/** Says how a value breaks the specification, or gives `undefined`. `write` shows a bound in a message. */
export function createJudge(
  { minValue, maxValue, minExclusive, maxExclusive, oneOf, noneOf }: ValueSpecification,
  write: (value: Scalar) => string = show,
): (value: Scalar) => string | undefined {
  const [isAllowed, isForbidden] = [oneOf, noneOf].map((members) => members && createMembership(members))
  const needsNumber = [minValue, maxValue, minExclusive, maxExclusive].some(
    (bound) => bound !== undefined && !isText(bound),
  )
  return (given) => {
    const value = needsNumber && isText(given) ? spelledBy(given) : given
    if (needsNumber && typeof value !== 'number' && typeof value !== 'bigint') return 'is not a number'
    if (minValue !== undefined && value < minValue) return `is below the minimum ${write(minValue)}`
    if (maxValue !== undefined && value > maxValue) return `is above the maximum ${write(maxValue)}`
    if (minExclusive !== undefined && value <= minExclusive) return `is not above ${write(minExclusive)}`
    if (maxExclusive !== undefined && value >= maxExclusive) return `is not below ${write(maxExclusive)}`
    if (isAllowed && !isAllowed(given)) return `is not one of ${show(oneOf)}`
    if (isForbidden?.(given)) return 'is excluded by sc:noneOf'
    return undefined
  }
}

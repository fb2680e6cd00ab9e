// Value specifications as conditions. Each is NULL for a missing value.
import type { Scalar, ValueSpecification } from '../../../core/schema.ts'
import type { Value } from '../scope.ts'
import { allOf, anyOf, double, literal } from '../sql.ts'
import { doubleIn } from './cells.ts'

type Comparison = '>=' | '>' | '<=' | '<'

const TESTS: Record<Comparison, (value: number, bound: number) => boolean> = {
  '>=': (value, bound) => value >= bound,
  '>': (value, bound) => value > bound,
  '<=': (value, bound) => value <= bound,
  '<': (value, bound) => value < bound,
}

const LAST_RANK = 0x7fef_ffff_ffff_ffffn

/** The finite doubles in their order, counted from zero. */
function doubleAt(rank: bigint): number {
  const [size] = new Float64Array(BigInt64Array.of(rank < 0n ? -rank : rank).buffer)
  return rank < 0n ? -size : size
}

/**
 * Tests a converted value by the very double at which its origin starts to pass.
 * The watermark repeats each condition, and this spares it the conversion.
 */
function byOrigin({ sql, convert }: NonNullable<Value['origin']>, test: (value: number) => boolean): string {
  const passes = (rank: bigint) => test(convert(doubleAt(rank)))
  let [low, high] = [-LAST_RANK, LAST_RANK]
  const passesLow = passes(low)
  if (passesLow === passes(high)) return `${sql} ${passesLow ? '<=' : '>'} ${double(Number.MAX_VALUE)}`
  while (high - low > 1n) {
    const middle = (low + high) / 2n
    if (passes(middle) === passesLow) low = middle
    else high = middle
  }
  return passesLow ? `${sql} <= ${double(doubleAt(low))}` : `${sql} >= ${double(doubleAt(high))}`
}

export function compare(value: Value, comparison: Comparison, bound: Scalar): string {
  if (value.origin) return byOrigin(value.origin, (number) => TESTS[comparison](number, Number(bound)))
  if (value.kind === 'double') return `${value.sql} ${comparison} ${double(Number(bound))}`
  if (value.kind === 'text' && typeof bound !== 'string')
    return `COALESCE(${doubleIn(value.sql)} ${comparison} ${double(Number(bound))}, ${value.sql} <> ${value.sql})`
  return `${value.sql} ${comparison} ${literal(bound)}`
}

export function equals(value: Value, member: Scalar): string {
  if (value.kind === 'text' && typeof member === 'boolean') return `LOWER(${value.sql}) = '${member}'`
  if (value.kind === 'double' || (value.kind === 'text' && typeof member === 'number'))
    return `(${compare(value, '>=', member)} AND ${compare(value, '<=', member)})`
  return `${value.sql} = ${literal(value.kind === 'text' ? String(member) : member)}`
}

export function satisfies(value: Value, specification: ValueSpecification): string {
  const { minValue, maxValue, minExclusive, maxExclusive, oneOf, noneOf } = specification
  const bounds = [
    ['>=', minValue],
    ['<=', maxValue],
    ['>', minExclusive],
    ['<', maxExclusive],
  ] as const
  const isAmong = (members: readonly Scalar[]) => anyOf(members.map((member) => equals(value, member)))
  return `(${allOf([
    ...bounds.flatMap(([comparison, bound]) =>
      bound === undefined ? [] : compare(value, comparison, bound),
    ),
    ...(oneOf ? [isAmong(oneOf)] : []),
    ...(noneOf ? [`NOT ${isAmong(noneOf)}`] : []),
  ])})`
}

/** A conversion leaves a value missing or present, so its origin can answer. */
export const isMissing = ({ sql, origin }: Value) => `${origin?.sql ?? sql} IS NULL`

export const isPresent = ({ sql, origin }: Value) => `${origin?.sql ?? sql} IS NOT NULL`

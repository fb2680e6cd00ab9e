import { Unusable } from '../core/errors.ts'
import { isNumeric, type Leaf, type Scalar, type ValueSpecification } from '../core/schema.ts'
import { type Cause, causesOf } from '../core/settings.ts'
import { show } from '../core/text.ts'
import type { Property, Quality, Specified } from '../model/model.ts'
import { CASTS } from '../scalars/casts.ts'
import { formatIso } from '../time/iso.ts'
import { knownUnit } from '../units/catalogue.ts'
import { areConvertible, convert, whyNotConvertible } from '../units/convert.ts'
import type { Problems } from './problems.ts'

export const BOUNDS = ['minValue', 'maxValue', 'minExclusive', 'maxExclusive'] as const
export const SPECIFICATION_TERMS = [...BOUNDS, 'oneOf', 'noneOf'] as const

export interface Rule {
  readonly specification: ValueSpecification
  readonly because: readonly Cause[]
}

export const statesRange = (property: Property) =>
  BOUNDS.some((bound) => typeof property[bound] === 'number') || property.qualities.length > 0

/** The bounds that another property gives. */
export const referredBounds = (node: Specified) =>
  BOUNDS.flatMap((term) => {
    const reference = node[term]
    return typeof reference === 'object' ? { term, reference } : []
  })

/** For a node that is not a sensor's property. */
export function refuseReferredBounds(node: Specified, problems: Problems): void {
  for (const { term } of referredBounds(node))
    problems.add(
      node,
      term,
      `sc:${term} must be a fixed value here. Only on a sensor's property can it come from another`,
    )
}

/** The fixed part of the node's value specification, with its values in the leaf's type. */
export function specificationOf(node: Specified, leaf: Leaf, problems: Problems): Rule[] {
  const referred: string[] = referredBounds(node).map(({ term }) => term)
  const stated = SPECIFICATION_TERMS.filter((term) => node[term] !== undefined && !referred.includes(term))
  if (stated.length === 0) return []
  const isOrdered = isNumeric(leaf.type) || leaf.type === 'dateTime' || leaf.type === 'any'
  if (!isOrdered)
    problems.noEffect(node, BOUNDS, `on a value of type xsd:${leaf.type}. Set a numeric sc:runtimeType`)

  const typed = (term: string) => (value: Scalar) => {
    const isAsStated = typeof value !== 'string' && (isNumeric(leaf.type) || leaf.type === 'dateTime')
    const cast = isAsStated && value !== true && value !== false ? value : CASTS[leaf.type](value)
    if (!(cast instanceof Unusable)) return cast
    problems.add(node, term, `sc:${term} does not fit the property's type: ${show(value)} ${cast.why}`)
    return value
  }
  const entries = stated.map((term) => {
    const value = node[term] as Scalar | readonly Scalar[]
    return [term, typeof value === 'object' ? value.map(typed(term)) : typed(term)(value)]
  })
  const specification: ValueSpecification = Object.fromEntries(entries)

  const { minValue, maxValue, minExclusive, maxExclusive, oneOf } = specification
  const [low, high] = [minValue ?? minExclusive ?? -Infinity, maxValue ?? maxExclusive ?? Infinity]
  const isClosed = minValue !== undefined && maxValue !== undefined
  if ((isOrdered && (isClosed ? low > high : low >= high)) || oneOf?.length === 0) {
    problems.add(node, stated[0], 'no value can meet this specification')
  }
  return [{ specification, because: causesOf(node, ...stated) }]
}

/** A figure of an SSN node in the leaf's unit. */
function inUnitOf(leaf: Leaf, quality: Quality, value: number, problems: Problems): number | undefined {
  if (!quality.unit) return value
  if (!leaf.unit)
    return problems.addAt(quality.cause, `this is in unit:${quality.unit}, but its property has no sc:unit`)
  const [from, to] = [knownUnit(quality.unit), knownUnit(leaf.unit)]
  if (!areConvertible(from, to)) return problems.addAt(quality.cause, whyNotConvertible(from, to))
  return convert(value, from, to, quality.kind !== 'MeasurementRange' || leaf.difference)
}

/** An accuracy, precision or resolution, from our term or from an SSN node. */
export function qualityOf(property: Property, kind: Quality['kind'], leaf: Leaf, problems: Problems) {
  const term = kind.toLowerCase() as 'accuracy' | 'precision' | 'resolution'
  const quality = property.qualities.find((each) => each.kind === kind)
  if (property[term] !== undefined || !quality)
    return { size: property[term], because: causesOf(property, term) }
  if (kind === 'Resolution' && quality.size <= 0)
    problems.addAt(quality.cause, 'a resolution must be above 0')
  return { size: inUnitOf(leaf, quality, quality.size, problems), because: [quality.cause] }
}

/** All that a property's values must meet: its own specification and its SSN measurement ranges. */
export function rulesOf(property: Property, leaf: Leaf, problems: Problems): Rule[] {
  const ranges = property.qualities.filter(({ kind }) => kind === 'MeasurementRange')
  const rangeRules = ranges.map((range) => {
    const [minValue, maxValue] = [range.min, range.max].map((bound) =>
      bound === undefined ? undefined : inUnitOf(leaf, range, bound, problems),
    )
    if ((minValue ?? -Infinity) > (maxValue ?? Infinity))
      problems.addAt(range.cause, 'no value can be in this range')
    return { specification: { minValue, maxValue }, because: [range.cause] }
  })
  return [...specificationOf(property, leaf, problems), ...rangeRules]
}

export const SIGNS = {
  minValue: '≥',
  maxValue: '≤',
  minExclusive: '>',
  maxExclusive: '<',
  oneOf: 'in',
  noneOf: 'not in',
}

export function describeSpecification(specification: ValueSpecification, leaf: Leaf): string {
  const write = (value: unknown) =>
    leaf.type === 'dateTime' && typeof value === 'number' ? formatIso(value) : show(value)
  const stated = SPECIFICATION_TERMS.filter((term) => specification[term] !== undefined)
  return stated.map((term) => `${SIGNS[term]} ${write(specification[term])}`).join(' and ') || 'is present'
}

// Gives each value of the sensor a column.

import { fact, termFacts } from '../../core/facts.ts'
import {
  formatPath,
  type Leaf,
  type Path,
  type Scalar,
  type Shape,
  type ValueType,
} from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import type { SensorProperty } from '../../model/model.ts'
import type { Binding } from '../../plan/binding.ts'
import { calibrationIn } from '../../plan/calibration.ts'
import type { ColumnSource } from '../../plan/columns.ts'
import type { Draft } from '../../plan/draft.ts'
import { asEventTime } from './identity.ts'
import { childrenOf, depthOf, type Found, itemOf } from './matching.ts'

const CONSTANT_TYPES: Record<string, ValueType> = {
  string: 'string',
  boolean: 'boolean',
  bigint: 'long',
  number: 'double',
}

export const typeOfConstant = (constant: Scalar) => CONSTANT_TYPES[typeof constant]

function bind(
  draft: Draft,
  path: Path,
  source: ColumnSource,
  like: Omit<Leaf, 'kind' | 'column'>,
  property?: SensorProperty,
  from?: Leaf,
): Binding {
  const column = draft.addColumn(source)
  const leaf: Leaf = { ...like, kind: 'leaf', column }
  const pending = draft.context.steps
    .flatMap(({ values }) => values ?? [])
    .filter((rule) => property && (rule.appliesTo?.(draft, property) ?? property.stated.terms[rule.term]))
    .sort((a, b) => Number(a.onlyTests ?? false) - Number(b.onlyTests ?? false))
    .map(({ term }) => term)
  const binding = { name: formatPath(path), column, property, source, from, leaf, pending }
  draft.bindings.push(binding)
  return binding
}

export function bindConstant(draft: Draft, property: SensorProperty, path: Path): Leaf | undefined {
  const constant: Scalar | undefined = property.value
  if (constant === undefined) return undefined
  draft.note('structure', `${formatPath(path)} is always ${show(constant)}`, causesOf(property, 'value'))
  const like = { depth: 0, type: typeOfConstant(constant), constant, facts: termFacts(property, 'value') }
  return bind(draft, path, { constant }, like, property).leaf
}

/** A column that a later step fills in. */
export const bindPlaceholder = (
  draft: Draft,
  property: SensorProperty,
  path: Path,
  like: Omit<Leaf, 'kind' | 'column'>,
) => bind(draft, path, { constant: null }, { ...like, facts: undefined }, property)

/** Takes over a part of the source as it is. */
export function bindCopy(draft: Draft, found: Found, path: Path, property?: SensorProperty): Shape {
  const { shape, picks } = found
  const copyItem = (index: number | null, at: Path) => bindCopy(draft, itemOf(found, index) as Found, at)
  if (shape.kind === 'list') return { kind: 'list', items: copyItem(null, path) }
  if (shape.kind === 'tuple')
    return { kind: 'tuple', elements: shape.elements.map((_, i) => copyItem(i, [...path, i])) }
  if (shape.kind === 'structure') {
    const fields = childrenOf(found).map((child) => {
      const { domainProperty, optional } = child
      const name = child.path.at(-1) as string
      return { name, shape: bindCopy(draft, child, [...path, name]), domainProperty, optional }
    })
    return { kind: 'structure', fields }
  }
  const from = property?.functionality === 'Timestamp' ? asEventTime(draft, shape, property) : shape
  const own = picks.slice(0, from.depth)
  const cause = property?.stated.terms.from
  const facts = [
    ...(from.facts ?? []).map((each, i) => (i === 0 && cause ? { ...each, cause } : each)),
    ...fact('source', draft.upstream.rawId, draft.sensor.stated.terms.source),
    ...fact('items', own.some((index) => index !== null) ? own : undefined, cause),
    ...fact('tag', found.tag?.name, cause ?? property?.stated.terms.runtimeName),
  ]
  const calibration = calibrationIn(draft.upstream, from)
  const like = { ...from, depth: depthOf(own), required: undefined, promised: undefined, calibration, facts }
  return bind(draft, path, { from: from.column, picks: own, tag: found.tag }, like, property, from).leaf
}

// Gives each value of the sensor a column.
import type { ColumnSource } from '../../agents/structural.ts'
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
import { isSound, type SensorProperty } from '../../model/model.ts'
import { unitNamed } from '../../units/catalogue.ts'
import { calibrationIn } from '../calibration.ts'
import type { Draft } from '../draft.ts'
import { asEventTime } from '../stages/identity.ts'
import { lookedUpLeaf } from '../stages/lookup.ts'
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
): Leaf {
  const column = draft.addColumn(source)
  const leaf: Leaf = { ...like, kind: 'leaf', column }
  draft.bindings.push({ name: formatPath(path), column, property, source, from, leaf })
  return leaf
}

export function bindConstant(draft: Draft, property: SensorProperty, path: Path): Leaf | undefined {
  const constant: Scalar | undefined = property.value
  if (constant === undefined) return undefined
  draft.note('structure', `${formatPath(path)} is always ${show(constant)}`, causesOf(property, 'value'))
  const like = { depth: 0, type: typeOfConstant(constant), constant }
  return bind(draft, path, { constant }, like, property)
}

/** A column that a later step fills in. */
export function bindPlaceholder(draft: Draft, property: SensorProperty, path: Path): Leaf | undefined {
  const type = property.compute === undefined ? 'any' : 'double'
  const like = property.stated.terms.lookup
    ? lookedUpLeaf(draft, property.lookup)
    : ({ depth: 0, type } as const)
  return like && bind(draft, path, { constant: null }, like, property)
}

/** A column that a plugin's agent fills in, if one provides that name. */
export function bindProvided(draft: Draft, property: SensorProperty, path: Path): Leaf | undefined {
  for (const agent of draft.sensor.agent.filter(isSound)) {
    const provided = draft.context.agents[agent.type]
      .provides?.(agent)
      .find(({ name }) => name === formatPath(path))
    if (!provided) continue
    const { type, unit, difference } = provided
    if (unit && !unitNamed(unit))
      return draft.problems.add(agent, undefined, `its plugin names the unknown unit ${show(unit)}`)
    draft.problems.noEffect(
      property,
      ['functionality', 'delta', 'deadband'],
      "on an agent's value. Use a second sensor",
    )
    const leaf = bind(draft, path, { constant: null }, { depth: 0, type, unit, difference }, property)
    draft.bindings[draft.bindings.length - 1].agent = agent
    return leaf
  }
  return undefined
}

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
  const calibration = calibrationIn(draft.upstream, from)
  const like = { ...from, depth: depthOf(own), required: undefined, promised: undefined, calibration }
  return bind(draft, path, { from: from.column, picks: own, tag: found.tag }, like, property, from)
}

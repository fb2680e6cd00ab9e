import type { ColumnSource } from '../../agents/structural.ts'
import { Unusable } from '../../core/errors.ts'
import {
  type Field,
  formatPath,
  type Leaf,
  leavesOf,
  type Path,
  type Scalar,
  type Shape,
} from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import { isSound, type SensorProperty } from '../../model/model.ts'
import type { Draft } from '../draft.ts'
import { childrenOf, type Found, follow, itemOf, match, whyNoMatch } from '../matching.ts'
import { LEAF_TERMS } from '../raw-schema.ts'
import { asEventTime } from './identity.ts'
import { lookedUpLeaf } from './lookup.ts'

const SENSOR_LEAF_TERMS = [...LEAF_TERMS, 'functionality', 'deadband', 'aggregate']
const BUILDING_TERMS = ['value', 'lookup', 'previous', 'elements', 'items', 'schema']
/** Those that give one value, which is not taken from the source. */
const VALUE_TERMS = BUILDING_TERMS.slice(0, 3)

/** Where a property stands: `path` in the event, and `place` counted from the innermost scope. */
interface Site {
  readonly path: Path
  readonly place: Path
  /** The parts of the source to look in, innermost first. */
  readonly scopes: readonly Found[]
}

const within = (site: Site, step: string | number): Site => ({
  ...site,
  path: [...site.path, step],
  place: [...site.place, step],
})

const entering = (site: Site, scope: Found): Site => ({
  path: site.path,
  place: [],
  scopes: [scope, ...site.scopes],
})

const typeOfConstant = (value: Scalar) =>
  typeof value === 'string'
    ? 'string'
    : typeof value === 'boolean'
      ? 'boolean'
      : typeof value === 'bigint'
        ? 'long'
        : 'double'

/** Binds each value of the sensor's schema to a column of its source, and builds the shape of its events. */
class Structurer {
  private readonly draft: Draft

  constructor(draft: Draft) {
    this.draft = draft
  }

  fieldsOf(properties: readonly SensorProperty[], site: Site): Field[] {
    return this.draft.problems.named(properties).flatMap((property) => {
      const { runtimeName: name, stated } = property
      const built = this.build(property, within(site, name))
      const domainProperty = property.domainProperty ?? built?.found?.domainProperty
      return built ? { name, shape: built.shape, domainProperty, node: stated.id } : []
    })
  }

  private build(
    property: SensorProperty,
    site: Site,
    given?: Found,
  ): { shape: Shape; found?: Found } | undefined {
    const { problems } = this.draft
    const [way, ...others] = BUILDING_TERMS.filter((term) => property.stated.terms[term])
    problems.noEffect(
      property,
      VALUE_TERMS.includes(way) || way === 'elements' ? [...others, 'from'] : others,
      `beside sc:${way}`,
    )
    if (way && !VALUE_TERMS.includes(way)) {
      problems.noEffect(
        property,
        SENSOR_LEAF_TERMS,
        'on a structure or a list. State it on the values inside',
      )
    }

    if (way === 'value')
      return property.value === undefined ? undefined : { shape: this.constant(property, site) }
    if (way === 'lookup' || way === 'previous') return this.placeholder(property, site)
    if (property.elements) {
      const built = property.elements
        .filter(isSound)
        .map((element, i) => this.build(element, within(site, i)))
      return { shape: { kind: 'tuple', elements: built.flatMap((element) => element?.shape ?? []) } }
    }
    if (property.schema && !property.stated.terms.from && !given) {
      return { shape: { kind: 'structure', fields: this.fieldsOf(property.schema, site) } }
    }
    const found = given && !property.from ? given : this.find(property, site)
    const shape = found && this.reshape(property, site, found)
    return shape && { shape, found }
  }

  private reshape(property: SensorProperty, site: Site, found: Found): Shape | undefined {
    const { schema, items } = property
    const { problems } = this.draft
    const source = show(formatPath(found.path))
    if (schema) {
      if (found.shape.kind === 'list')
        return problems.add(property, 'schema', `${source} is a list. Put sc:schema inside sc:items`)
      return { kind: 'structure', fields: this.fieldsOf(schema, entering(site, found)) }
    }
    if (items) return isSound(items) ? this.listOf(items, site, found, property) : undefined
    if (found.shape.kind !== 'leaf') {
      problems.noEffect(
        property,
        SENSOR_LEAF_TERMS,
        `here: ${source} is not one value. Use sc:items or sc:schema`,
      )
    }
    const [to, from] = [site.path, found.path].map(formatPath)
    if (to !== from)
      this.draft.note(
        'structure',
        `${from} → ${to}`,
        causesOf(property, 'from', 'domainProperty', 'runtimeName').slice(0, 1),
      )
    return this.copy(found, site.path, property)
  }

  private listOf(items: SensorProperty, site: Site, found: Found, owner: SensorProperty): Shape | undefined {
    const { problems } = this.draft
    if (found.shape.kind === 'tuple') {
      const elements = found.shape.elements.flatMap((_, i) => {
        const element = itemOf(found, i) as Found
        return this.build(items, entering(within(site, i), element), element)?.shape ?? []
      })
      return { kind: 'tuple', elements }
    }
    const item = itemOf(found, null)
    if (!item)
      return problems.add(owner, 'items', `${show(formatPath(found.path))} is not a list, so it has no items`)
    const shape = this.build(items, entering(site, item), item)?.shape
    const depth = item.picks.filter((index) => index === null).length
    if (shape && !leavesOf(shape).some((leaf) => leaf.depth >= depth)) {
      return problems.add(owner, 'items', "sc:items must take at least one value from the list's items")
    }
    return shape && { kind: 'list', items: shape }
  }

  private find(property: SensorProperty, { place, scopes }: Site): Found | undefined {
    const { from, runtimeName, domainProperty, functionality } = property
    const { problems, upstream } = this.draft
    if (from) {
      const tries = scopes.map((scope) => follow(scope, from))
      const found = tries.find((each): each is Found => !(each instanceof Unusable))
      return found ?? problems.add(property, 'from', (tries[0] as Unusable).why)
    }
    if (property.stated.terms.from) return undefined
    if (runtimeName === undefined && !domainProperty)
      return problems.add(property, undefined, 'this element needs sc:from')
    const shared = upstream.isCombined ? this.findByFunctionality(property) : undefined
    if (shared) return shared
    const sought = [...place.slice(0, -1), runtimeName ?? '']
    const found = scopes.map((scope) => match(scope, sought, domainProperty)).find(Boolean)
    if (found instanceof Unusable) return problems.add(property, 'runtimeName', found.why)
    if (!found && functionality === 'Timestamp' && upstream.time)
      return { shape: upstream.time, path: ['timestamp'], picks: [] }
    return found ?? problems.add(property, 'runtimeName', whyNoMatch(scopes[0], runtimeName ?? ''))
  }

  /** Takes over a part of the source as it is. */
  private copy(found: Found, path: Path, property?: SensorProperty): Shape {
    const { shape, picks } = found
    if (shape.kind === 'list') return { kind: 'list', items: this.copy(itemOf(found, null) as Found, path) }
    if (shape.kind === 'tuple') {
      return {
        kind: 'tuple',
        elements: shape.elements.map((_, i) => this.copy(itemOf(found, i) as Found, [...path, i])),
      }
    }
    if (shape.kind === 'structure') {
      const fields = childrenOf(found).map((child) => {
        const name = child.path.at(-1) as string
        return { name, shape: this.copy(child, [...path, name]), domainProperty: child.domainProperty }
      })
      return { kind: 'structure', fields }
    }
    const from = property?.functionality === 'Timestamp' ? asEventTime(this.draft, shape, property) : shape
    const own = picks.slice(0, from.depth)
    const leaf = {
      ...from,
      depth: own.filter((index) => index === null).length,
      required: undefined,
      promised: undefined,
    }
    return this.bind(path, { from: from.column, picks: own }, leaf, property, from)
  }

  /** A column that a later step fills in. */
  private placeholder(property: SensorProperty, { path }: Site): { shape: Shape } | undefined {
    const like =
      property.previous === undefined
        ? lookedUpLeaf(this.draft, property.lookup)
        : ({ depth: 0, type: 'any' } as const)
    return like && { shape: this.bind(path, { constant: null }, like, property) }
  }

  /** Under `sc:combine`, each source has a timestamp and keys, and they are one and the same. */
  private findByFunctionality({ functionality, runtimeName }: SensorProperty): Found | undefined {
    const { upstream, bindings } = this.draft
    const keys = upstream.keys ?? []
    const named = follow(childrenOf({ shape: upstream.shape, path: [], picks: [] })[0], [runtimeName ?? ''])
    const sameName = keys.find((key) => !(named instanceof Unusable) && key === named.shape)
    const next = keys[bindings.filter(({ property }) => property?.functionality === 'Key').length]
    const shape =
      functionality === 'Timestamp'
        ? upstream.time
        : (sameName ?? (functionality === 'Key' ? next : undefined))
    return shape && { shape, path: [runtimeName ?? ''], picks: [] }
  }

  private constant(property: SensorProperty, { path }: Site): Leaf {
    const constant = property.value as Scalar
    this.draft.note(
      'structure',
      `${formatPath(path)} is always ${show(constant)}`,
      causesOf(property, 'value'),
    )
    return this.bind(path, { constant }, { depth: 0, type: typeOfConstant(constant), constant }, property)
  }

  private bind(
    path: Path,
    source: ColumnSource,
    like: Omit<Leaf, 'kind' | 'column'>,
    property?: SensorProperty,
    from?: Leaf,
  ) {
    const column = this.draft.addColumn(source)
    const leaf: Leaf = { ...like, kind: 'leaf', column }
    this.draft.bindings.push({ name: formatPath(path), column, property, source, from, leaf })
    return leaf
  }
}

export function planStructure(draft: Draft): void {
  const { sensor, upstream } = draft
  if (sensor.schema.length === 0)
    draft.problems.add(sensor, 'schema', 'sc:schema is empty. List the properties to publish')
  const site = { path: [], place: [], scopes: [{ shape: upstream.shape, path: [], picks: [] }] }
  draft.event = { kind: 'structure', fields: new Structurer(draft).fieldsOf(sensor.schema, site) }
}

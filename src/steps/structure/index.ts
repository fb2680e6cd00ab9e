// Builds the shape of a sensor's events from its schema, and binds each value in it.

import { type Field, formatPath, leavesOf, type Shape } from '../../core/schema.ts'
import { causesOf } from '../../core/settings.ts'
import { show } from '../../core/text.ts'
import { isSound, type SensorProperty } from '../../model/model.ts'
import type { Draft } from '../../plan/draft.ts'
import { LEAF_TERMS } from '../../plan/raw-schema.ts'
import type { StepDefinition } from '../../plan/step.ts'
import type { CastStep } from './agent.ts'
import { createCastAgent, createStructuralAgent } from './agent.ts'
import { bindConstant, bindCopy, bindPlaceholder } from './binding.ts'
import { planIdentity } from './identity.ts'
import { depthOf, type Found, holdsList, itemOf, rootOf } from './matching.ts'
import { buildAbsent, checkOptional } from './optional.ts'
import { entering, findInItem, findSource, type Site, within } from './site.ts'

declare module '../../plan/plan.ts' {
  interface Steps {
    cast: CastStep
  }
}

const SHAPE_TERMS = ['elements', 'items', 'schema']

const leafTermsOf = ({ context }: Draft) => [
  ...LEAF_TERMS,
  'functionality',
  ...context.steps.flatMap(({ leafTerms = [] }) => leafTerms),
]

/** The steps that give a value which is not taken from the source. */
const valueRulesOf = ({ context }: Draft) =>
  context.steps.flatMap(({ values }) => (values?.placeholder ? values : []))

const nameOf = ({ path }: Found) => show(formatPath(path))

function fieldsOf(draft: Draft, properties: readonly SensorProperty[], site: Site): Field[] {
  return draft.problems.named(properties).flatMap((property) => {
    const { runtimeName: name, stated, hidden } = property
    const known = draft.bindings.length
    const { shape, found } = build(draft, property, within(site, name))
    if (hidden) for (const binding of draft.bindings.slice(known)) binding.isHidden = true
    const domainProperty = property.domainProperty ?? found?.domainProperty
    return shape ? { name, shape, domainProperty, node: stated.id, hidden } : []
  })
}

/** The one term that says how the property is built, if it has any. */
function wayOf(draft: Draft, property: SensorProperty): string | undefined {
  const { problems } = draft
  const valueTerms = ['value', ...valueRulesOf(draft).map(({ term }) => term)]
  const [way, ...others] = [...valueTerms, ...SHAPE_TERMS].filter((term) => property.stated.terms[term])
  const isValue = valueTerms.includes(way)
  problems.noEffect(
    property,
    isValue || way === 'elements' ? [...others, 'from'] : others,
    `beside sc:${way}`,
  )
  if (way && !isValue)
    problems.noEffect(property, leafTermsOf(draft), 'on a structure or a list. Set it on the values inside')
  return way
}

/** There is no shape if the property has a finding. */
function build(
  draft: Draft,
  property: SensorProperty,
  site: Site,
  find = findSource,
): { shape?: Shape; found?: Found } {
  const { elements, items, schema, stated } = property
  const way = wayOf(draft, property)
  checkOptional(draft, property, way)
  if (way === 'value') return { shape: bindConstant(draft, property, site.path) }
  const rule = valueRulesOf(draft).find(({ term }) => term === way)
  if (rule) {
    const like = rule.placeholder?.(draft, property)
    return { shape: like && bindPlaceholder(draft, property, site.path, like).leaf }
  }
  for (const part of [...(elements ?? []), ...(items ? [items] : [])])
    draft.problems.noEffect(part, ['hidden'], 'on a part of a list. Set it on the list')
  if (elements) {
    const shapes = elements
      .filter(isSound)
      .flatMap((each, i) => build(draft, each, within(site, i)).shape ?? [])
    return { shape: { kind: 'tuple', elements: shapes } }
  }
  if (schema && !stated.terms.from)
    return { shape: { kind: 'structure', fields: fieldsOf(draft, schema, site) } }
  for (const step of way || stated.terms.from ? [] : draft.context.steps) {
    const shape = step.provide?.(draft, property, site.path)
    if (shape) return { shape }
  }
  function take(at: Site) {
    const found = find(draft, property, at)
    return { shape: found && reshape(draft, property, at, found), found }
  }
  return buildAbsent(draft, property, site, take) ?? take(site)
}

function reshape(draft: Draft, property: SensorProperty, site: Site, found: Found): Shape | undefined {
  const { schema, items } = property
  const { problems } = draft
  if (schema) {
    const takesItems = schema.some(({ from }) => typeof from?.[0] === 'number')
    if (found.shape.kind === 'list' && !takesItems)
      return problems.add(property, 'schema', `${nameOf(found)} is a list. Put sc:schema inside sc:items`)
    return { kind: 'structure', fields: fieldsOf(draft, schema, entering(site, found)) }
  }
  // A column is nested as in the source, so one list cannot be repeated for each item of another.
  const listsAround = Math.max(...site.scopes.map(({ picks }) => depthOf(picks)))
  if (holdsList(found.shape) && depthOf(found.picks) < listsAround) {
    const message = `${nameOf(found)} holds a list, which cannot go inside the items of another. Put it beside that list, or take one item by its index`
    return problems.add(property, 'from', message)
  }
  if (items) return isSound(items) ? listOf(draft, property, site, found) : undefined
  if (found.shape.kind !== 'leaf') {
    const where = `here: ${nameOf(found)} is not one value. Use sc:items or sc:schema`
    problems.noEffect(property, leafTermsOf(draft), where)
  }
  const [to, from] = [site.path, found.path].map(formatPath)
  const because = causesOf(property, 'from', 'domainProperty', 'runtimeName').slice(0, 1)
  if (to !== from) draft.note('structure', `${from} → ${to}`, because)
  return bindCopy(draft, found, site.path, property)
}

function listOf(draft: Draft, list: SensorProperty, site: Site, found: Found): Shape | undefined {
  const { problems } = draft
  const buildItem = (at: Site, item: Found) =>
    build(draft, list.items as SensorProperty, entering(at, item), findInItem).shape
  if (found.shape.kind === 'tuple') {
    const elements = found.shape.elements.flatMap(
      (_, i) => buildItem(within(site, i), itemOf(found, i) as Found) ?? [],
    )
    return { kind: 'tuple', elements }
  }
  const item = itemOf(found, null)
  if (!item) return problems.add(list, 'items', `${nameOf(found)} is not a list, so it has no items`)
  const known = problems.findings.length
  const items = buildItem(site, item)
  if (!items || problems.findings.length > known) return undefined
  return leavesOf(items).some(({ depth }) => depth >= depthOf(item.picks))
    ? { kind: 'list', items }
    : problems.add(list, 'items', "sc:items must take at least one value from the list's items")
}

function planStructure(draft: Draft): void {
  const { sensor, upstream } = draft
  if (sensor.schema.length === 0)
    draft.problems.add(sensor, 'schema', 'sc:schema is empty. List the properties to publish')
  const site = { path: [], place: [], scopes: [rootOf(upstream.shape)] }
  draft.event = { kind: 'structure', fields: fieldsOf(draft, sensor.schema, site) }
  planIdentity(draft)
}

export const structureStep: StepDefinition = {
  read: planStructure,
  operators: {
    structure: { create: createStructuralAgent },
    cast: { create: (step, { outcomes }) => createCastAgent(step, outcomes) },
  },
}

// Where a sensor's property stands, and which part of the source it stands for.
import { Unusable } from '../../core/errors.ts'
import type { Path } from '../../core/schema.ts'
import type { SensorProperty } from '../../model/model.ts'
import type { Draft } from '../../plan/draft.ts'
import { childrenOf, type Found, follow, match, rootOf, whyNoMatch } from './matching.ts'
import { findTag } from './tags.ts'

export interface Site {
  /** In the event. */
  readonly path: Path
  /** Counted from the innermost scope. */
  readonly place: Path
  /** The parts of the source to look in, innermost first. */
  readonly scopes: readonly Found[]
}

export const within = (site: Site, step: string | number): Site => ({
  ...site,
  path: [...site.path, step],
  place: [...site.place, step],
})

export const entering = (site: Site, scope: Found): Site => ({
  path: site.path,
  place: [],
  scopes: [scope, ...site.scopes],
})

/** Under `sc:combine`, each source has a timestamp and keys, and they are one and the same. */
function findByFunctionality({ upstream, bindings }: Draft, property: SensorProperty): Found | undefined {
  const { functionality, runtimeName = '' } = property
  const keys = upstream.keys ?? []
  const named = childrenOf(rootOf(upstream.shape)).map((source) => follow(source, [runtimeName]))
  const sameName = keys.find((key) => named.some((each) => !(each instanceof Unusable) && each.shape === key))
  const next = keys[bindings.filter(({ property }) => property?.functionality === 'Key').length]
  const shape =
    functionality === 'Timestamp' ? upstream.time : (sameName ?? (functionality === 'Key' ? next : undefined))
  return shape && { shape, path: [runtimeName], picks: [] }
}

export function findSource(
  draft: Draft,
  property: SensorProperty,
  { place, scopes }: Site,
): Found | undefined {
  const { from, runtimeName, domainProperty, functionality } = property
  const { problems, upstream } = draft
  const tag = scopes.length === 1 ? findTag(draft, property, place) : null
  if (tag !== null) return tag
  if (from) {
    const tries = scopes.map((scope) => follow(scope, from))
    const found = tries.find((each): each is Found => !(each instanceof Unusable))
    return found ?? problems.add(property, 'from', (tries[0] as Unusable).why)
  }
  if (property.stated.terms.from) return undefined
  if (runtimeName === undefined && !domainProperty)
    return problems.add(property, undefined, 'this element needs sc:from')
  const shared = upstream.isCombined ? findByFunctionality(draft, property) : undefined
  if (shared) return shared
  const sought = [...place.slice(0, -1), runtimeName ?? '']
  const found = scopes.map((scope) => match(scope, sought, domainProperty)).find(Boolean)
  if (found instanceof Unusable) return problems.add(property, 'runtimeName', found.why)
  if (!found && functionality === 'Timestamp' && upstream.time)
    return { shape: upstream.time, path: ['timestamp'], picks: [] }
  return found ?? problems.add(property, 'runtimeName', whyNoMatch(scopes[0], runtimeName ?? ''))
}

/** What a description in `sc:items` stands for: the part of the item that it names, else the whole item. */
export function findInItem(draft: Draft, property: SensorProperty, site: Site): Found | undefined {
  const [item] = site.scopes
  const { stated, schema, runtimeName, domainProperty } = property
  if (stated.terms.from) return findSource(draft, property, site)
  const part = schema ? undefined : match(item, [runtimeName ?? ''], domainProperty)
  return part instanceof Unusable ? draft.problems.add(property, 'runtimeName', part.why) : (part ?? item)
}

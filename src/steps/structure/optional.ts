// In a union, a property that one source lacks is laid out as another source has it, and is always missing.

import { Unusable } from '../../core/errors.ts'
import type { Shape } from '../../core/schema.ts'
import type { SensorProperty } from '../../model/model.ts'
import { calibrationIn } from '../../plan/calibration.ts'
import type { Draft } from '../../plan/draft.ts'
import { type Found, follow, match, rootOf } from './matching.ts'
import type { Site } from './site.ts'

function has({ from, runtimeName = '', domainProperty }: SensorProperty, { scopes, place }: Site): boolean {
  const sought = [...place.slice(0, -1), runtimeName]
  return scopes.some((scope) =>
    from ? !(follow(scope, from) instanceof Unusable) : match(scope, sought, domainProperty),
  )
}

export function checkOptional({ problems, sources }: Draft, property: SensorProperty, way?: string): void {
  const refuse = (where: string) => problems.noEffect(property, ['optional'], where)
  if (sources.length < 2) refuse('outside a union of several sources')
  else if (property.required || property.functionality) refuse('on a value that is required')
  else if (way && way !== 'items' && !property.from)
    refuse(`beside sc:${way}. Set it on a value that is read from the source`)
}

/** If the property is optional and its source lacks it, builds it as from one that has it. */
export function buildAbsent<Built extends { shape?: Shape }>(
  draft: Draft,
  property: SensorProperty,
  site: Site,
  build: (site: Site) => Built,
): Built | undefined {
  if (!property.optional || has(property, site)) return undefined
  for (const source of draft.sources) {
    const scopes = site.scopes.map(({ path }) => follow(rootOf(source.shape), path))
    const there = { ...site, scopes: scopes.filter((scope): scope is Found => !(scope instanceof Unusable)) }
    if (!has(property, there)) continue
    const known = draft.bindings.length
    const built = build(there)
    for (const [i, binding] of draft.bindings.entries()) {
      const { column, leaf, from } = binding
      if (i < known || !from) continue
      draft.columns[column] = { constant: null }
      draft.bindings[i] = {
        ...binding,
        source: { constant: null },
        // It is no column of this source, so none of that one's ranges and units apply.
        from: { ...from, column: -1 },
        leaf: { ...leaf, constant: undefined, calibration: calibrationIn(source, from) },
      }
    }
    return built
  }
  return undefined
}

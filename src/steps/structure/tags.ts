// Under sc:pivot, a name that the source does not have stands for the value of the records with that tag.

import { Unusable } from '../../core/errors.ts'
import type { Path } from '../../core/schema.ts'
import { isSound, type SensorProperty } from '../../model/model.ts'
import type { Draft } from '../../plan/draft.ts'
import type { Pivot } from '../pivot/index.ts'
import { depthOf, type Found, follow, holdsList, match, rootOf } from './matching.ts'

function partOf(
  { upstream, problems }: Draft,
  pivot: Pivot,
  term: 'nameFrom' | 'valueFrom',
): Found | undefined {
  const found = follow(rootOf(upstream.shape), pivot[term])
  if (found instanceof Unusable) return problems.add(pivot, term, found.why)
  const fits =
    term === 'nameFrom' ? found.shape.kind === 'leaf' && found.picks.length === 0 : !holdsList(found.shape)
  return fits && depthOf(found.picks) === 0
    ? found
    : problems.add(pivot, term, `sc:${term} must name one value, outside any list`)
}

/** Gives `null` if the property is not a tag, and `undefined` if the pivot has a finding. */
export function findTag(draft: Draft, property: SensorProperty, place: Path): Found | null | undefined {
  const { pivot } = draft.sensor
  const { from, runtimeName, functionality, domainProperty } = property
  const [name, ...inside] = from ?? (runtimeName ? [runtimeName] : [])
  if (!pivot || functionality || typeof name !== 'string') return null
  if (!isSound(pivot)) return undefined
  const [names, values] = [partOf(draft, pivot, 'nameFrom'), partOf(draft, pivot, 'valueFrom')]
  if (names?.shape.kind !== 'leaf' || !values) return undefined

  const root = rootOf(draft.upstream.shape)
  const own = from ? follow(root, [name]) : match(root, place, domainProperty)
  if (own && !(own instanceof Unusable) && own.shape !== names.shape && own.shape !== values.shape)
    return null
  const found = follow({ ...values, path: [name], tag: { column: names.shape.column, name } }, inside)
  return found instanceof Unusable ? draft.problems.add(property, 'from', found.why) : found
}

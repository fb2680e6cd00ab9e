// Finds the part of a source that a sensor's property stands for.

import { Unusable } from '../../core/errors.ts'
import { formatPath, type Path, type Shape } from '../../core/schema.ts'
import { listOf, nearest, show } from '../../core/text.ts'
import type { Picks, Tag } from '../../plan/columns.ts'

/** A part of the source, and the way to it. */
export interface Found {
  readonly shape: Shape
  readonly path: Path
  readonly picks: Picks
  readonly tag?: Tag
  readonly domainProperty?: string
  readonly optional?: boolean
}

export const rootOf = (shape: Shape): Found => ({ shape, path: [], picks: [] })

/** How many lists are kept whole on the way. */
export const depthOf = (picks: Picks) => picks.filter((index) => index === null).length

export function holdsList(shape: Shape): boolean {
  if (shape.kind === 'structure') return shape.fields.some((field) => holdsList(field.shape))
  return shape.kind === 'tuple' ? shape.elements.some(holdsList) : shape.kind === 'list'
}

/** With `named`, only that one. */
export function childrenOf({ shape, path, picks, tag }: Found, named?: string): Found[] {
  if (shape.kind !== 'structure') return []
  const fields = named === undefined ? shape.fields : shape.fields.filter(({ name }) => name === named)
  return fields.map(({ name, shape, domainProperty, optional }) => ({
    shape,
    path: [...path, name],
    picks,
    tag,
    domainProperty,
    optional,
  }))
}

/** Everything inside, except what is inside lists. */
const descendantsOf = (found: Found): Found[] =>
  childrenOf(found).flatMap((child) => [child, ...descendantsOf(child)])

/** One item of a list or, with `null`, every item. */
export function itemOf({ shape, path, picks }: Found, index: number | null): Found | undefined {
  const deeper = index === null ? path : [...path, index]
  if (shape.kind === 'list') return { shape: shape.items, path: deeper, picks: [...picks, index] }
  const element = shape.kind === 'tuple' && index !== null ? shape.elements[index] : undefined
  return element && { shape: element, path: deeper, picks }
}

function suggest(name: string, among: Found[]): string {
  const names = among.map(({ path }) => String(path.at(-1)))
  const meant =
    among[names.indexOf(nearest(name, names) ?? '')] ?? among.find(({ path }) => formatPath(path) === name)
  if (!meant) return `It has ${listOf(among.map(({ path }) => show(formatPath(path)))) || 'no properties'}`
  const steps = meant.path.map(show).join(' ')
  return `Did you mean ${meant.path.length > 1 ? `( ${steps} )` : steps}?`
}

/** Follows `sc:from`. */
export function follow(start: Found, path: Path): Found | Unusable {
  let found = start
  for (const step of path) {
    const next = typeof step === 'number' ? itemOf(found, step) : childrenOf(found, step)[0]
    if (next) {
      found = next
      continue
    }
    const here = found.path.length > 0 ? show(formatPath(found.path)) : 'the source'
    if (typeof step === 'number') return new Unusable(`${here} has no item ${step}`)
    if (found.shape.kind === 'list')
      return new Unusable(`${here} is a list. Give an index before ${show(step)}`)
    return new Unusable(`${here} has no property ${show(step)}. ${suggest(step, descendantsOf(found))}`)
  }
  return found
}

/** By the same name at the same place, else at any depth, else by the same domain property. */
export function match(scope: Found, place: Path, domainProperty?: string): Found | Unusable | undefined {
  const samePlace = follow(scope, place)
  if (!(samePlace instanceof Unusable)) return samePlace
  const all = descendantsOf(scope)
  const named = all.filter(({ path }) => path.at(-1) === place.at(-1))
  const alike = (among: Found[]) =>
    among.filter((found) => domainProperty && found.domainProperty === domainProperty)
  const [first, second] = named.length === 0 ? alike(all) : alike(named).length === 1 ? alike(named) : named
  if (!second) return first
  const both = [first, second].map(({ path }) => show(formatPath(path))).join(' and ')
  return new Unusable(`${show(place.at(-1))} matches both ${both} in the source. Choose one with sc:from`)
}

export const whyNoMatch = (scope: Found, name: string) =>
  `nothing in the source matches ${show(name)}; name its source with sc:from. ${suggest(name, descendantsOf(scope))}`

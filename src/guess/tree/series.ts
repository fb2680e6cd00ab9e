// What stands around the records of a document, and tells its series apart.
import { ANY_NAME, childOf, isObject } from '../../formats/tree/values.ts'
import { countApart, identityRank } from '../keys.ts'
import { type Column, isInList } from '../survey.ts'
import { isTimeText } from '../table/cells.ts'
import { best, distinct } from '../tally.ts'
import { columnsOf } from './columns.ts'
import type { Place } from './places.ts'

/** The values of the enclosing objects that are not on the way to the records. Of two with one name, the nearer. */
export function outerColumns(
  { path, records, shape }: Place,
  own: readonly Column[],
  isMarkup: boolean,
): Column[] {
  const root = isMarkup ? 1 : 0
  const names = path.filter((step) => typeof step === 'string')
  const { length } = records[0].scopes
  const found: Column[] = []
  for (let depth = names.length - 1; depth >= root; depth--) {
    const isKept = ([key, value]: [string, unknown]) =>
      key !== names[depth] &&
      !Array.isArray(value) &&
      !(names[depth] === ANY_NAME && isObject(value)) &&
      ![...own, ...found].some((column) => column.path[0] === key)
    const objects = distinct(records.map(({ scopes }) => scopes[depth]))
    const indexes = new Map(objects.map((object, i) => [object, i]))
    const kept = objects.map((object) => Object.fromEntries(Object.entries(object).filter(isKept)))
    for (const column of columnsOf(kept, isMarkup)
      .filter((each) => !isInList(each))
      .slice(0, 100))
      found.push({
        ...column,
        outer: depth === root || length - depth + Number(shape === 'keyed'),
        values: records.map(({ scopes }) => column.values[indexes.get(scopes[depth]) ?? -1] ?? null),
      })
  }
  return found
}

/** The fewest outer values that tell so many series apart, or none if nothing does. */
export function labelsAmong(outer: readonly Column[], count: number): Column[] {
  const isName = (value: unknown) => typeof value === 'string' && !isTimeText(value)
  const usable = outer.filter(
    (column) =>
      !column.values.includes(null) && (identityRank(column) > 0 || distinct(column.values).every(isName)),
  )
  const labels: Column[] = []
  for (let reached = 1; reached < count; ) {
    const counts = usable.map((column) => ({
      column,
      apart: countApart(column.values.length, [...labels, column]),
    }))
    const next = best(counts, ({ column, apart }) => apart + identityRank(column) / 3)
    if (!next || next.apart <= reached) return []
    labels.push(next.column)
    reached = next.apart
  }
  return labels
}

/** Such lists hold the same quantities over other spans, and are not to be mixed. */
const SPAN = /minute|hour|daily|days?$|week|month|year|forecast/i

/** One place for lists that differ only in a name on their way, if those are all that stands under such names. */
export function underAnyName(place: Place, alike: readonly Place[]): Place | undefined {
  const { path, records, shape, fork } = place
  if (fork || (shape !== 'list' && shape !== 'rows') || path.some((step) => typeof step === 'number'))
    return undefined
  for (let depth = path.length - 1; depth >= 0; depth--) {
    const siblings = alike.filter(
      (other) =>
        other.path.length === path.length && other.path.every((step, i) => i === depth || step === path[i]),
    )
    const owner = records[0].scopes[depth]
    const isSeries = (key: string) => siblings.some((other) => other.path[depth] === key)
    const isOther = (key: string) =>
      !isSeries(key) && Object.keys(Object(childOf(owner, key))).length > 0 && typeof owner[key] === 'object'
    if (siblings.some((other) => SPAN.test(String(other.path[depth])))) continue
    if (siblings.length < 2 || Object.keys(owner).some(isOther)) continue
    const all = siblings.flatMap((other) =>
      other.records.map((record) => ({ ...record, key: String(other.path[depth]) })),
    )
    return { path: path.with(depth, ANY_NAME), shape, records: all }
  }
  return undefined
}

// Every place in a document that could hold its records.
import type { Path } from '../../core/schema.ts'
import { childOf, isListOfObjects, isObject, type Tree } from '../../formats/tree/values.ts'
import { isTimeText, isValueText } from '../table/cells.ts'
import { commonest, distinct, shareOf } from '../tally.ts'

/** A value, with the objects around it and the index of its document. */
export interface Node {
  readonly value: unknown
  readonly origin: number
  readonly scopes: readonly Tree[]
  readonly key?: string
}

export interface Place {
  readonly path: Path
  /** `single` is one record in a document; `rows` are arrays, and `columnar` parallel arrays. */
  readonly shape: 'single' | 'list' | 'rows' | 'keyed' | 'columnar'
  readonly records: readonly Node[]
  /** The most items of a list on the way, if there are several: each may be a series of its own. */
  readonly fork?: { readonly depth: number; readonly size: number }
}

const DEEPEST = 10
const MOST_KEYS = 200

const isFlatList = (value: unknown): value is unknown[] =>
  Array.isArray(value) && !value.some((item) => isObject(item) || Array.isArray(item))

const itemsOf = (node: Node): Node[] =>
  Array.isArray(node.value) ? node.value.map((value) => ({ ...node, value })) : [node]

function transposed(node: Node): Node[] {
  const lists = Object.entries(node.value as Tree).filter(([, value]) => isFlatList(value)) as [
    string,
    unknown[],
  ][]
  const length = commonest(lists.map(([, list]) => list.length || null)) ?? 0
  const parallel = lists.filter(([, list]) => list.length === length)
  if (parallel.length < 2) return []
  const scopes = [...node.scopes, node.value as Tree]
  return Array.from({ length }, (_, i) => ({
    ...node,
    scopes,
    value: Object.fromEntries(parallel.map(([key, list]) => [key, list[i]])),
  }))
}

export const isInstant = (key: string) => isTimeText(key) || /^1\d{9}(\d{3})?$/.test(key)

/** Its members are alike, and their keys are times or identities rather than the names of quantities. */
function membersOf(node: Node): Node[] {
  const entries = Object.entries(node.value as Tree)
  if (
    entries.length > 1 &&
    entries.every(([key, value]) => isInstant(key) && !isObject(value) && !Array.isArray(value))
  )
    return entries.map(([key, value]) => ({ ...node, key, value: { value } }))
  if (entries.length < 2 || !entries.every(([, value]) => isObject(value))) return []
  const shapes = entries.map(([, value]) =>
    Object.keys(value as Tree)
      .sort()
      .join(),
  )
  const usual = commonest(shapes) ?? ''
  const areTimes = entries.every(([key]) => isTimeText(key) || isValueText(key))
  const areAlike = shareOf(shapes, (shape) => shape === usual) > 0.7 && !/\b(value|unit)/i.test(usual)
  const areReadings =
    shapes.every((shape) => shape === usual) && /time|date/i.test(usual) && !/unit/i.test(usual)
  if (
    !areTimes &&
    !(areReadings && entries.length > 4) &&
    !(areAlike && (entries.length > 8 || entries.every(([key]) => /\d/.test(key))))
  )
    return []
  return entries.map(([key, value]) => ({ ...node, key, value }))
}

export function* placesIn(
  nodes: readonly Node[],
  isMarkup: boolean,
  path: Path = [],
  fork?: Place['fork'],
): Generator<Place> {
  const hasLists = nodes.some(({ value }) => Array.isArray(value))
  const items = nodes.flatMap(itemsOf)
  const objects = items.filter(({ value }) => isObject(value))
  const place = (shape: Place['shape'], records: readonly Node[]) =>
    records.length > 0 ? [{ path, shape, records, fork }] : []
  const size = nodes.reduce((most, { value }) => Math.max(most, Array.isArray(value) ? value.length : 1), 0)
  const onward = size > 1 ? (fork ?? { depth: path.length, size }) : fork

  if (!isMarkup || path.length > 0) yield* place(hasLists ? 'list' : 'single', objects)
  if (!isMarkup) {
    yield* place(
      'rows',
      items.filter(({ value }) => isFlatList(value)),
    )
    const series = items.filter(({ value }) => isListOfObjects(value)).flatMap(itemsOf)
    if (series.length > 0 && size > 1) yield { path, shape: 'list', records: series, fork: onward }
    yield* place('columnar', objects.flatMap(transposed))
    const members = objects.flatMap(membersOf)
    yield* place('keyed', members)
    if (members.length > MOST_KEYS) return
  }
  if (path.length >= DEEPEST) return

  const lists = items.filter(({ value }) => Array.isArray(value) && !isFlatList(value))
  if (lists.length > 0) {
    const firsts = nodes.map((node) => ({ ...node, value: childOf(node.value, 0) }))
    yield* placesIn(firsts, isMarkup, [...path, 0], onward)
  }
  for (const key of distinct(objects.flatMap(({ value }) => Object.keys(value as Tree))).slice(
    0,
    MOST_KEYS,
  )) {
    const children = objects.flatMap(({ value, origin, scopes }) => {
      const child = childOf(value, key)
      return isObject(child) || Array.isArray(child)
        ? { value: child, origin, scopes: [...scopes, value as Tree] }
        : []
    })
    if (key && children.length > 0) yield* placesIn(children, isMarkup, [...path, key], onward)
  }
}

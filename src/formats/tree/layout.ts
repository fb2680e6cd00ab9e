import type { Layout } from '../../core/format.ts'
import { DIGITS, type Tree } from './values.ts'

const DEEPEST_WATCHED = 8

type Keys = { key: string; kind: string; inner?: Keys }[]

function kindOf(value: unknown): string {
  if (typeof value !== 'object') return typeof value === 'bigint' ? 'number' : typeof value
  return value === null ? 'null' : Array.isArray(value) ? 'array' : DIGITS in value ? 'number' : 'object'
}

function keysOf(record: Tree, depth: number): Keys {
  return Object.entries(record).map(([key, value]) => {
    const kind = kindOf(value)
    const isOpened = kind === 'object' && depth < DEEPEST_WATCHED
    return { key, kind, inner: isOpened ? keysOf(value as Tree, depth + 1) : undefined }
  })
}

function fits(record: Tree, keys: Keys): boolean {
  let count = 0
  for (const key in record) {
    const entry = keys[count++]
    if (entry?.key !== key || entry.kind !== kindOf(record[key])) return false
    if (entry.inner && !fits(record[key] as Tree, entry.inner)) return false
  }
  return count === keys.length
}

const flatten = (keys: Keys, prefix: string): [string, string][] =>
  keys.flatMap(({ key, kind, inner = [] }) => [[prefix + key, kind], ...flatten(inner, `${prefix}${key}.`)])

export const layoutOf = (record: Tree): Layout => new Map(flatten(keysOf(record, 1), ''))

/** Calls `onChange` for each record whose keys or kinds of value differ from the one before. */
export function createLayoutWatch(onChange: (layout: Layout) => void): (record: Tree) => void {
  let last: Keys | undefined
  return (record) => {
    if (last && fits(record, last)) return
    last = keysOf(record, 1)
    onChange(new Map(flatten(last, '')))
  }
}

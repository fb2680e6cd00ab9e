import type { Layout } from '../../core/format.ts'

const DEEPEST_WATCHED = 8

type Outline = { key: string; kind: string; inner?: Outline }[]
type JsonObject = Record<string, unknown>

const kindOf = (value: unknown) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value)

function outlineOf(record: JsonObject, depth: number): Outline {
  return Object.entries(record).map(([key, value]) => {
    const kind = kindOf(value)
    const isOpened = kind === 'object' && depth < DEEPEST_WATCHED
    return { key, kind, inner: isOpened ? outlineOf(value as JsonObject, depth + 1) : undefined }
  })
}

function fits(record: JsonObject, outline: Outline): boolean {
  let count = 0
  for (const key in record) {
    const entry = outline[count++]
    if (entry?.key !== key || entry.kind !== kindOf(record[key])) return false
    if (entry.inner && !fits(record[key] as JsonObject, entry.inner)) return false
  }
  return count === outline.length
}

const flatten = (outline: Outline, prefix: string): [string, string][] =>
  outline.flatMap(({ key, kind, inner = [] }) => [
    [prefix + key, kind],
    ...flatten(inner, `${prefix}${key}.`),
  ])

/** Calls `onChange` for each record whose keys or kinds of value differ from the one before. */
export function createLayoutWatch(onChange: (layout: Layout) => void): (record: JsonObject) => void {
  let last: Outline | undefined
  return (record) => {
    if (last && fits(record, last)) return
    last = outlineOf(record, 1)
    onChange(new Map(flatten(last, '')))
  }
}

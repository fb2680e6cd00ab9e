// A sink's path with `{name}` and `{timestamp:yyyy-MM-dd}` in it, and the file that it names for each event.
import { dirname, sep } from 'node:path'
import {
  type EventSchema,
  formatPath,
  type Leaf,
  listOf,
  type Objection,
  type Rows,
  type Settings,
  show,
  slotsOf,
  textOf,
  valueAt,
} from '../../src/plugin.ts'
import { escapeValue } from './names.ts'
import { timeWriter, whyNoTimePattern } from './time-pattern.ts'

export interface PathSettings extends Settings {
  readonly path: string
  /** No term. What stands in those of its braces that name a value. Any others are just text. */
  readonly placeholders?: readonly string[]
}

/** At odd places what stands in braces, and at even places the text around. */
export function piecesOf({ path, placeholders = [] }: PathSettings): string[] {
  const pieces = ['']
  for (const [i, piece] of path.split(/\{([^{}]+)\}/).entries()) {
    if (i % 2 === 1 && placeholders.includes(piece)) pieces.push(piece, '')
    else pieces[pieces.length - 1] += i % 2 === 1 ? `{${piece}}` : piece
  }
  return pieces
}

const valuesOf = ({ event }: EventSchema) =>
  slotsOf(event).flatMap(({ path, shape }, slot) =>
    shape.kind === 'leaf' ? { name: formatPath(path), leaf: shape, slot } : [],
  )

/** The value that a placeholder names. With a pattern, `timestamp` is the event's time under any name. */
function find(
  placeholder: string,
  schema: EventSchema,
): { leaf: Leaf; slot: number; pattern?: string } | undefined {
  const values = valuesOf(schema)
  const whole = values.find(({ name }) => name === placeholder)
  const [, name, pattern] = /^([^:]+):(.*)$/s.exec(placeholder) ?? []
  if (whole || !name) return whole
  const named = values.find((each) => each.name === name)
  const isEventTime = name === 'timestamp' && named?.leaf.type !== 'dateTime'
  const value = isEventTime ? values.find(({ leaf }) => leaf.column === schema.timeColumn) : named
  return value && { ...value, pattern }
}

/** The braces in the name of the model's own folder are not the user's doing. */
function bracesIn({ path, stated }: PathSettings): string[] {
  const folder = dirname(stated.terms.path?.file ?? '') + sep
  const own = path.startsWith(folder) ? path.slice(folder.length) : path
  return Array.from(own.matchAll(/\{([^{}]+)\}/g), ([, inner]) => inner)
}

export const placeholdersFor = (settings: PathSettings, schema: EventSchema) =>
  bracesIn(settings).filter((each) => find(each, schema))

/**
 * The character that ends the value at this place, if another value follows it within one name. Null if there is
 * none. A time has a fixed length, and needs none.
 */
function separatorAfter(
  pieces: readonly string[],
  at: number,
  schema: EventSchema,
): string | null | undefined {
  let between = ''
  for (let i = at + 2; i < pieces.length; i += 2) {
    between += pieces[i - 1]
    if (between.includes(sep)) return undefined
    if (find(pieces[i], schema)?.pattern === undefined) return /[^\p{L}\p{N}%]/u.exec(between)?.[0] ?? null
  }
  return undefined
}

export function checkPath(settings: PathSettings, schema: EventSchema): Objection[] {
  const names = listOf(valuesOf(schema).map(({ name }) => show(name)))
  const warnings = bracesIn(settings)
    .filter((each) => !find(each, schema))
    .map(
      (each) =>
        `{${each}} names no value of the event, so it stays in the path as it is. The event has ${names}`,
    )
  const pieces = piecesOf(settings)
  const errors = pieces.flatMap((piece, i) => {
    const found = i % 2 === 1 && find(piece, schema)
    if (!found) return []
    if (found.pattern === undefined)
      return separatorAfter(pieces, i, schema) === null
        ? `{${piece}} runs into the next value, so two keys could get one name. Put _ or / between them`
        : []
    const why =
      found.leaf.type === 'dateTime' ? whyNoTimePattern(found.pattern) : 'only a time takes a pattern'
    return why ? `{${piece}}: ${why}` : []
  })
  return [
    ...errors.map((message) => ({ term: 'path', message })),
    ...warnings.map((message) => ({ term: 'path', message, isWarning: true })),
  ]
}

export function explainPath({ placeholders = [] }: PathSettings, schema: EventSchema): string[] {
  const parts = [...new Set(placeholders)].map((each) => {
    const { leaf, pattern } = find(each, schema) ?? {}
    return pattern === undefined ? each : `${pattern} in ${leaf?.timeZone ?? 'UTC'}`
  })
  return parts.length > 0 ? [`split by ${listOf(parts)}`] : []
}

/** Gives the text of one placeholder in each row. A value that the rows' schema lacks is missing. */
function filler(pieces: readonly string[], at: number, { schema, columns }: Rows): (row: number) => string {
  const found = find(pieces[at], schema)
  if (!found) return () => escapeValue(null)
  const { leaf, slot, pattern } = found
  const writeTime = pattern === undefined ? undefined : timeWriter(pattern, leaf.timeZone)
  const separator = separatorAfter(pieces, at, schema) ?? undefined
  const known = new Map<unknown, string>()
  return (row) => {
    const value = valueAt(columns[slot], row)
    if (writeTime) return typeof value === 'number' ? writeTime(value) : escapeValue(null)
    if (!known.has(value)) known.set(value, escapeValue(textOf(leaf, value as never), separator))
    return known.get(value) as string
  }
}

/** The indexes of the rows, by the path of their file. */
export function rowsByPath(pieces: readonly string[], rows: Rows): Map<string, number[]> {
  const fillers = pieces.flatMap((_, i) => (i % 2 === 1 ? filler(pieces, i, rows) : []))
  const groups = new Map<string, number[]>()
  for (let row = 0; row < rows.count; row++) {
    let key = fillers[0](row)
    for (let i = 1; i < fillers.length; i++) key += `\0${fillers[i](row)}`
    groups.get(key)?.push(row) ?? groups.set(key, [row])
  }
  const byPath = new Map<string, number[]>()
  for (const [key, indexes] of groups) {
    const texts = key.split('\0')
    byPath.set(pieces.map((piece, i) => (i % 2 === 1 ? texts[i >> 1] : piece)).join(''), indexes)
  }
  return byPath
}

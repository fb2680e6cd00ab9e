import type { Leaf, Path, Shape, Structure } from './schema.ts'

/** A sensor's events as its consumers see them, with no hidden field. Plain data, as it waits in the store. */
export interface EventSchema {
  readonly name: string
  /** Of the sensor, unless it is a blank node. */
  readonly iri?: string
  readonly label?: string
  readonly comment?: string
  readonly event: Structure
  /** The `column` of the leaf that holds the event time, and of those that hold the key. */
  readonly timeColumn: number
  readonly keyColumns: readonly number[]
}

/** An event as its JSON reads. An integer is a bigint where a number would lose digits. */
export type PlainEvent = Readonly<Record<string, unknown>>

/** A value of an event at a fixed place: a leaf, or a whole list. */
export interface Slot {
  readonly path: Path
  readonly shape: Exclude<Shape, { kind: 'structure' | 'tuple' }>
}

/** A missing value is NaN in a Float64Array, and null in an array. `valueAt` gives null for both. */
export type RowColumn = Float64Array | readonly unknown[]

/** Events as a table. A time is epoch milliseconds, and a list is an array as its JSON reads. */
export interface Rows {
  readonly schema: EventSchema
  readonly count: number
  /** One for each of `slotsOf(schema.event)`. */
  readonly columns: readonly RowColumn[]
}

/**
 * A value of `Rows`, or null. An integer is a bigint where a number would lose digits.
 *
 * @example
 * const { schema, count, columns } = rowsOf(parcel)
 * const names = slotsOf(schema.event).map(({ path }) => path.join('_'))
 * for (let row = 0; row < count; row++) insert(names, columns.map((column) => valueAt(column, row)))
 */
export const valueAt = (column: RowColumn, row: number): unknown =>
  Number.isNaN(column[row]) ? null : column[row]

/** Where the event has this column's value, unless it is hidden. */
export const pathTo = ({ event }: EventSchema, column: number): Path | undefined =>
  slotsOf(event).find(({ shape }) => shape.kind === 'leaf' && shape.column === column)?.path

/** Each single value or list of a shape, with its path. */
export function slotsOf(shape: Shape, path: Path = []): Slot[] {
  if (shape.kind === 'structure')
    return shape.fields.flatMap((each) => slotsOf(each.shape, [...path, each.name]))
  if (shape.kind === 'tuple') return shape.elements.flatMap((each, i) => slotsOf(each, [...path, i]))
  return [{ path, shape }]
}

/** What an object or a list holds under a name or an index, or null. */
export const partOf = (value: unknown, step: string | number): unknown =>
  typeof value === 'object' && value !== null && Object.hasOwn(value, step)
    ? (value as Record<string, unknown>)[step]
    : null

export const isNullable = (leaf: Leaf) => !leaf.required && leaf.constant === undefined

/** In epoch milliseconds, from either spelling that an event has for a time. */
export const instantOf = (value: unknown) => (typeof value === 'string' ? Date.parse(value) : Number(value))

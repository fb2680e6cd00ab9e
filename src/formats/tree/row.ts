// A typed record as a list of values. An object with thousands of keys is slow to build and to walk.
import { EACH, type RawField } from '../../core/format.ts'

export interface Row {
  /** The place of each field's cell, by its path. No parsed record holds a Map, so this tells a row from one. */
  readonly places: ReadonlyMap<RawField['path'], number>
  readonly cells: readonly unknown[]
}

export const isRow = (value: unknown): value is Row =>
  (value as Partial<Row> | null | undefined)?.places instanceof Map

/** The record that has each value where its field looks for it. The value of a field in a list is that list. */
export function nestedRecord(fields: readonly Pick<RawField, 'path'>[], values: readonly unknown[]): object {
  const record = Object.create(null)
  for (const [i, { path }] of fields.entries()) {
    const keys = (path.includes(EACH) ? path.slice(0, path.indexOf(EACH)) : path) as string[]
    let owner = record
    for (const key of keys.slice(0, -1)) owner = owner[key] ??= Object.create(null)
    owner[keys[keys.length - 1]] = values[i]
  }
  return record
}

export const recordOf = ({ places, cells }: Row) =>
  nestedRecord(
    Array.from(places.keys(), (path) => ({ path })),
    Array.from(places.values(), (i) => cells[i]),
  )

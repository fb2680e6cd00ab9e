import type { RawField } from '../../core/format.ts'
import { listOf, show } from '../../core/text.ts'

/** Where each described field stands in a row of names. */
export interface HeaderMatch {
  readonly names: readonly string[]
  /** For each column of the batch, its index in the row, or -1. */
  readonly indexes: readonly number[]
  readonly lacking: readonly string[]
}

const loosely = (name: string) => name.trim().toLowerCase()

export function matchHeader(names: readonly string[], fields: readonly RawField[]): HeaderMatch {
  const indexes = fields.map(({ name, supplied }) => {
    if (supplied) return -1
    return names.includes(name) ? names.indexOf(name) : names.map(loosely).indexOf(loosely(name))
  })
  const lacking = fields.filter((field, column) => !field.supplied && indexes[column] < 0)
  return { names, indexes, lacking: lacking.map((field) => field.name) }
}

export function whyNoHeader({ names, lacking }: HeaderMatch): string {
  const [wanted, found] = [lacking, names].map((list) => listOf(list.map(show)))
  return `there is no column ${wanted}. The closest row to a header has ${found}. Correct sc:runtimeName`
}

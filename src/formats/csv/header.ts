// Works out where each described field stands in a row.
import { listOf, show } from '../../core/text.ts'
import { namesOf, type TableField } from './extras.ts'

export interface Header {
  readonly names: readonly string[]
  /** For each column of the batch, the indexes of its cells: one, several parts, or none if it is supplied. */
  readonly indexes: readonly (readonly number[])[]
  /** Under `sc:timeColumns`, the cells that are each a record, with the time that heads them. */
  readonly times?: readonly { readonly index: number; readonly time: string }[]
  /** What may be wrong with those times. */
  readonly warnings?: readonly string[]
  /** What the row lacks to be the header. */
  readonly lacking: readonly string[]
  /** Why a name does not lead to one column. */
  readonly doubt?: string
}

export const MOST_LINES_ABOVE_HEADER = 1000

/** A heading as it is compared with a name. */
export const asMatched = (name: string) => name.normalize('NFKC').replace(/\s+/g, ' ').trim()

function globOf(pattern: string): (name: string) => boolean {
  const source = asMatched(pattern)
    .replace(/[\\^$.+()[\]{}|]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.')
  const [exact, loose] = [new RegExp(`^${source}$`), new RegExp(`^${source}$`, 'i')]
  return (name) => name.length < 1000 && (exact.test(name) || loose.test(name))
}

export function matchHeader(names: readonly string[], fields: readonly TableField[]): Header {
  const tidied = names.map(asMatched)
  const where = (test: (name: string) => boolean) =>
    tidied.flatMap((name, index) => (test(name) ? index : []))
  const lacking: string[] = []
  let doubt: string | undefined

  function only(found: number[], wanted: string): number {
    if (found.length === 0) lacking.push(wanted)
    const columns = listOf(found.map((index) => `${index} (${show(names[index])})`))
    if (found.length > 1)
      doubt ??= `${show(wanted)} could be the columns ${columns}. Choose one with sc:column`
    return found[0]
  }

  function named(wanted: string, { extras, supplies }: TableField): number {
    const name = asMatched(wanted)
    const exact = where((other) => other === name)
    const found = exact.length > 0 ? exact : where((other) => other.toLowerCase() === name.toLowerCase())
    const column = fields.find((other) => other.name === wanted && !other.isUnit)?.terms.column
    const other = found.length > 0 ? undefined : (supplies?.get(wanted) ?? column)
    return extras?.get(wanted) ?? other ?? only(found, wanted)
  }

  const indexes = fields.map((field) => {
    const { column, namePattern } = field.terms
    if (field.supplied && !field.extras) return []
    if (column !== undefined) return [only(column < names.length ? [column] : [], `number ${column}`)]
    return namePattern
      ? [only(where(globOf(namePattern)), namePattern)]
      : namesOf(field).map((name) => named(name, field))
  })
  return { names, indexes, lacking, doubt }
}

/** Without a header, properties take the columns in their order. A part is an index, or a property's name. */
export function indexesByPosition(fields: readonly TableField[]): number[][] {
  const positions = new Map<string, number>()
  let next = 0
  for (const { name, supplied, terms } of fields) {
    if (supplied || positions.has(name)) continue
    const parts = terms.parts?.map(([part]) => Number(part)).filter(Number.isInteger)
    if (parts) next = Math.max(next, ...parts.map((part) => part + 1))
    else {
      positions.set(name, terms.column ?? next)
      next = (terms.column ?? next) + 1
    }
  }
  const indexOf = (name: string) => positions.get(name) ?? (/^\d+$/.test(name) ? Number(name) : -1)
  return fields.map((field) =>
    field.supplied && !field.extras
      ? []
      : namesOf(field).map((name) => field.extras?.get(name) ?? field.supplies?.get(name) ?? indexOf(name)),
  )
}

export function whyNoHeader({ names, lacking }: Header): string {
  const [wanted, found] = [[...new Set(lacking)], names].map((list) => listOf(list.map(show)))
  return `there is no column ${wanted}. The closest row to a header has ${found}. Correct sc:runtimeName, or set sc:header false if there is no header`
}

// Objects that hold several records.
import type { RawField } from '../../core/format.ts'
import { show } from '../../core/text.ts'
import type { TreeRecord } from '../tree/record-writer.ts'
import { isListOfObjects, isObject, type Tree } from '../tree/values.ts'

/** The keys of a record that are described. */
export const keysOf = (fields: readonly RawField[]) =>
  fields.flatMap(({ supplied, path, terms }) =>
    supplied || terms.outer
      ? []
      : path.length === 1 && terms.parts
        ? terms.parts.map(([key]) => key)
        : path[0],
  ) as string[]

/** The object itself, unless it has no described key and holds nothing but objects. */
export function recordsIn(record: TreeRecord, fields: readonly RawField[]): TreeRecord[] {
  const { value } = record
  if (value === null) return []
  if (!isObject(value) || keysOf(fields).some((key) => Object.hasOwn(value, key))) return [record]
  const members = Object.values(value)
  return members.every(isObject)
    ? members.map((member) => ({ ...record, value: member, raw: undefined }))
    : [record]
}

/** The objects of a list that stands in the list of records, unless its items are described by position. */
export function seriesIn(record: TreeRecord, fields: readonly RawField[]): TreeRecord[] {
  const { value } = record
  const isSeries =
    isListOfObjects(value) &&
    !fields.some(({ terms }) => terms.column !== undefined || typeof terms.parts?.[0][0] === 'number')
  return isSeries ? value.map((item) => ({ ...record, value: item, raw: undefined })) : [record]
}

/** A record for each index of parallel arrays. A member that is no array belongs to all of them. */
export function* transposed(record: TreeRecord, fields: readonly RawField[]): Generator<TreeRecord> {
  const { value: arrays, line, label } = record
  const keys = isObject(arrays) ? keysOf(fields).filter((key) => Object.hasOwn(arrays, key)) : []
  const members = keys.map((key) => [key, (arrays as Tree)[key]] as const)
  const lists = members.filter((member): member is [string, unknown[]] => Array.isArray(member[1]))
  if (lists.length === 0) return yield { ...record, problem: 'sc:columnar finds no described array here' }
  const [[longKey, long], [shortKey, short]] = [-1, 0].map(
    (end) => lists.toSorted((a, b) => a[1].length - b[1].length).at(end) as [string, unknown[]],
  )
  // Nothing says which values are missing, so none can be trusted to line up.
  const sizes = `${show(longKey)} has ${long.length} values and ${show(shortKey)} ${short.length}`
  const problem = long.length === short.length ? undefined : `the arrays are not parallel: ${sizes}`
  const scopes = [...record.scopes, arrays as Tree]
  for (let i = 0; i < long.length; i++) {
    const value = Object.fromEntries(
      members.map(([key, cells]) => [key, Array.isArray(cells) ? cells[i] : cells]),
    )
    yield { value, line, scopes, problem, label }
  }
}

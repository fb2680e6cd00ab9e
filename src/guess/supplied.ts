// The properties that a protocol supplies beside a record's content.
import type { SampledDocument } from '../runtime/sample.ts'
import type { Column, Survey } from './survey.ts'
import { distinct } from './tally.ts'

/** Among fewer records, a key may well come only once. */
const ENOUGH_TO_RECUR = 20

const readsAs = (a: Column, b: Column) =>
  a.values.length === b.values.length && a.values.every((value, i) => `${value}` === b.values[i])

/** A message's key is worth describing unasked only if it names a device. */
function namesDevice(column: Column, own: readonly Column[]): boolean {
  const { values } = column
  const recurs = values.length < ENOUGH_TO_RECUR || distinct(values).length < values.length
  return recurs && !values.includes(null) && !own.some((other) => readsAs(other, column))
}

/** Adds the names that the protocol supplies, as a topic's or a path's `{name}` parts. They hide others. */
export function withSupplied(survey: Survey, sample: readonly SampledDocument[], key?: string): Survey {
  const names = distinct(sample.flatMap(({ document }) => [...(document.values?.keys() ?? [])]))
  const supplied = names.map(
    (name): Column => ({
      path: [name],
      label: name,
      isSupplied: true,
      values: survey.origins.map((origin) => sample[origin].document.values?.get(name) || null),
    }),
  )
  const own = survey.columns.filter(({ path }) => !names.includes(path[0] as string))
  const kept = supplied.filter((column) => !key || (column.label === key && namesDevice(column, own)))
  return { ...survey, columns: [...kept, ...own] }
}

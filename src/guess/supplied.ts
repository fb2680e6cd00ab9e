// The properties that a protocol supplies beside a record's content.
import type { SampledDocument } from '../runtime/sample.ts'
import type { Column, Survey } from './survey.ts'
import { distinct } from './tally.ts'

const KAFKA_KEY = 'kafka.key'
/** Among fewer records, a key may well come only once. */
const ENOUGH_TO_RECUR = 20

/** Such a record has a time even if its content has none. */
export const hasRecordTime = (sample: readonly SampledDocument[]) =>
  sample.every(({ document }) => document.values?.get('kafka.timestamp'))

const readsAs = (a: Column, b: Column) =>
  a.values.length === b.values.length && a.values.every((value, i) => `${value}` === b.values[i])

/** Of all that Kafka supplies, only a key that names a device is worth describing unasked. */
function isWorthIt(column: Column, own: readonly Column[]): boolean {
  const { label, values } = column
  if (label !== KAFKA_KEY) return !label.startsWith('kafka.')
  const recurs = values.length < ENOUGH_TO_RECUR || distinct(values).length < values.length
  return recurs && !values.includes(null) && !own.some((other) => readsAs(other, column))
}

/** Adds the names that the protocol supplies, as a topic's or a path's `{name}` parts. They hide others. */
export function withSupplied(survey: Survey, sample: readonly SampledDocument[]): Survey {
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
  return { ...survey, columns: [...supplied.filter((column) => isWorthIt(column, own)), ...own] }
}

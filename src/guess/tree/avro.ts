import { UsageError } from '../../core/errors.ts'
import { declaredAt } from '../../formats/avro/declared.ts'
import { AvroReader, type Schema } from '../../formats/avro/reader.ts'
import { DEFAULT_LIMITS } from '../../formats/limits.ts'
import { isObject } from '../../formats/tree/values.ts'
import type { SampledDocument } from '../../runtime/sample.ts'
import type { Column, Survey } from '../survey.ts'
import { columnsOf } from './columns.ts'

const MOST_RECORDS = 100_000

const TYPES: Record<string, Column['type']> = {
  boolean: 'boolean',
  int: 'long',
  long: 'long',
  float: 'double',
  double: 'double',
  string: 'string',
  enum: 'string',
}

/** With what the latest schema that has the column says of it. */
function declared(column: Column, schemas: readonly Schema[]): Column {
  const all = schemas.map(({ type }) => declaredAt(type, column.path)).filter(({ types }) => types.length > 0)
  const types = all.flatMap((each) =>
    each.types.map((type) => ('logical' in type ? undefined : TYPES[type.kind])),
  )
  return { ...column, type: new Set(types).size === 1 ? types[0] : undefined, unit: all.at(-1)?.units[0] }
}

export function surveyAvro(sample: readonly SampledDocument[]): Survey {
  const records: unknown[] = []
  const origins: number[] = []
  const schemas = new Set<Schema>()
  let [origin, firstProblem] = [0, '']
  const reader = new AvroReader(DEFAULT_LIMITS, {
    record(_, value, __, schema) {
      if (records.length === MOST_RECORDS) return
      records.push(isObject(value) ? value : { value })
      origins.push(origin)
      schemas.add(schema)
    },
    reject(_, __, reason) {
      firstProblem ||= reason
    },
  })
  for (const { document, bytes, isWhole } of sample) {
    const open = reader.open({ ...document, strict: false })
    open.write(bytes)
    if (isWhole) open.end()
    origin++
  }
  if (records.length === 0) throw new UsageError(firstProblem || 'the sample is Avro, but has no records')
  const columns = columnsOf(records, false).map((column) => declared(column, [...schemas]))
  return { type: 'Avro', format: { terms: {}, doubts: [] }, columns, remarks: [], origins }
}

import { readFile } from 'node:fs/promises'
import { FatalError, messageOf } from '../../core/errors.ts'
import type { FormatDefinition, FormatSettings, RawField, RowWriter } from '../../core/format.ts'
import { isNumeric } from '../../core/schema.ts'
import { unusedTerms } from '../checks.ts'
import { unitConflict } from '../declared-units.ts'
import { rejectRecord } from '../limits.ts'
import { RecordWriter } from '../tree/record-writer.ts'
import { digitsOf, isObject } from '../tree/values.ts'
import { declaredAt } from './declared.ts'
import { avroEncoding } from './encoder.ts'
import { Moment } from './logical.ts'
import type { AvroLimits, RecordListener, Schema } from './reader.ts'

interface AvroSettings extends FormatSettings, AvroLimits {
  readonly schemaFile?: string
  /** No term. It comes with the record of a dead letter that is tried again. */
  readonly writerSchema?: readonly string[]
}

/** A logical time is a count for a property that wants a number or states a unit, and else ISO 8601. */
export function timeReader(fields: readonly RawField[], rows: RowWriter) {
  return (value: unknown, column: number): unknown => {
    if (!(value instanceof Moment)) return value
    const { type, terms } = fields[column]
    if (!terms.unit) return isNumeric(type) && !terms.parts ? digitsOf(value) : value.text
    if (terms.unit === value.unit) return digitsOf(value)
    rows.refuse(column, value.text, `is counted in unit:${value.unit} by its schema. Remove its sc:unit`)
    return null
  }
}

function writingTo(rows: RowWriter, fields: readonly RawField[]): RecordListener {
  const writer = new RecordWriter(fields, rows, { convert: timeReader(fields, rows) })
  const conflicts = new WeakMap<Schema, string | undefined>()
  return {
    record(line, value, bytes, schema) {
      if (!conflicts.has(schema))
        conflicts.set(
          schema,
          unitConflict((path) => declaredAt(schema.type, path).units, fields),
        )
      const framing = { text: bytes, format: { writerSchema: schema.texts } }
      // A schema may be of one bare value, which is then read as sc:Text would name it.
      const record = isObject(value) ? value : { value }
      writer.write({ value: record, line, scopes: [], problem: conflicts.get(schema), framing })
    },
    reject: (line, raw, reason) => rejectRecord(rows, line, raw, reason),
  }
}

export const avro: FormatDefinition<AvroSettings> = {
  mediaTypes: ['application/avro'],
  encoding: avroEncoding,

  check: (_, fields) => unusedTerms(fields, ['namePattern', 'column', 'outer'], 'sc:Avro'),

  async create(settings, fields, rows) {
    const { schemaFile, writerSchema } = settings
    const { AvroReader } = await import('./reader.ts')
    const listener = writingTo(rows, fields)
    try {
      const texts =
        writerSchema ?? (schemaFile === undefined ? undefined : [await readFile(schemaFile, 'utf8')])
      const reader = new AvroReader(settings, listener, texts)
      return { open: (document) => reader.open(document, writerSchema && true) }
    } catch (error) {
      throw new FatalError(`cannot use ${schemaFile} as sc:schemaFile: ${messageOf(error)}`)
    }
  },
}

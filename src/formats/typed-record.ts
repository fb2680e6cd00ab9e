// A typed record goes into its columns with no text between. Where it must be kept or shown, it is JSON.
import { Unusable } from '../core/errors.ts'
import type { FormatSettings, RawField } from '../core/format.ts'
import { UNSTATED } from '../core/settings.ts'
import type { Chunk, Document } from '../core/source.ts'
import { stringifyExactly } from './json/exact.ts'
import { DEFAULT_LIMITS } from './limits.ts'
import { isRow, type Row, recordOf } from './tree/row.ts'

/** Reads typed records back from a dead letter, a sample or `--input`. */
export const RECORDS_AS_JSON: FormatSettings = {
  ...DEFAULT_LIMITS,
  type: 'Json',
  stated: UNSTATED,
  isTyped: true,
}

/** A copy that holds only what its JSON gives back, so that a retry reads the same values. */
function asJsonValue(value: unknown, name: string, badValues: Map<string, string>): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value
  if (typeof value === 'number' && !Number.isFinite(value)) return Number.isNaN(value) ? null : `${value}`
  if (typeof value !== 'object' || value === null) return value ?? null
  if (value instanceof Unusable) {
    badValues.set(name, value.why)
    return null
  }
  if (value instanceof Date) return value.toJSON()
  if (value instanceof Uint8Array) return Buffer.from(value).toString('hex')
  if (Array.isArray(value) || ArrayBuffer.isView(value))
    return Array.from(value as unknown[], (item) => asJsonValue(item, `${name}[]`, badValues))
  const prefix = name && `${name}.`
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key, asJsonValue(each, prefix + key, badValues)]),
  )
}

class RecordChunk implements Chunk {
  readonly last = true
  readonly record: unknown
  readonly badValues: ReadonlyMap<string, string>
  readonly document: Document
  readonly acknowledge?: () => void

  constructor(
    record: unknown,
    badValues: RecordChunk['badValues'],
    document: Document,
    acknowledge?: () => void,
  ) {
    this.record = record
    this.badValues = badValues
    this.document = document
    this.acknowledge = acknowledge
  }

  get bytes(): Uint8Array {
    return Buffer.from(stringifyExactly(isRow(this.record) ? recordOf(this.record) : this.record))
  }
}

/**
 * One record of a `typed` source, whose keys the raw data model describes as it does JSON's. A bigint keeps its
 * digits, a `Date` is a time, a typed array is a list, bytes are hexadecimal text, and NaN is a missing value.
 * Dead letters, `--input` and the samples of `test` hold such records as JSON.
 *
 * An `Unusable` is a bad value, as is one that does not fit its property. It is missing, and rejects its record
 * only if it is required, a key or the timestamp. It is counted, and logged when it goes bad, when its reason
 * changes and when it is good again, so keep times and readings out of the reason.
 *
 * @example
 * yield { chunks: rows.map((row) => typedRecord(row, { position: { id: row.id } })), checkpoint: lastId }
 */
export function typedRecord(record: object, document: Document, acknowledge?: () => void): Chunk {
  const badValues = new Map<string, string>()
  return new RecordChunk(asJsonValue(record, '', badValues), badValues, document, acknowledge)
}

/**
 * As `typedRecord`, and several times as fast for wide records. The result takes one value for each of these fields,
 * which are from `context.fields` and in no list of structures.
 */
export function typedRows(fields: readonly RawField[]) {
  const places = new Map(fields.map(({ path }, i) => [path, i]))
  const names = fields.map(({ name }) => name.replace(/(\[\])+$/, ''))
  return (values: readonly unknown[], document: Document): Chunk => {
    const badValues = new Map<string, string>()
    const row: Row = { places, cells: values.map((value, i) => asJsonValue(value, names[i], badValues)) }
    return new RecordChunk(row, badValues, document)
  }
}

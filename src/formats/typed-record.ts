// A typed record goes into its columns with no text between. Where it must be kept or shown, it is JSON.
import { Unusable } from '../core/errors.ts'
import { EACH, type FormatSettings, type RawField } from '../core/format.ts'
import { UNSTATED } from '../core/settings.ts'
import type { Chunk, Document } from '../core/source.ts'
import { stringifyExactly } from './json/exact.ts'
import { DEFAULT_LIMITS } from './limits.ts'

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
  readonly badValues = new Map<string, string>()
  readonly document: Document
  readonly acknowledge?: () => void

  constructor(record: object, document: Document, acknowledge?: () => void) {
    this.record = asJsonValue(record, '', this.badValues)
    this.document = document
    this.acknowledge = acknowledge
  }

  get bytes(): Uint8Array {
    return Buffer.from(stringifyExactly(this.record))
  }
}

/**
 * One record of a `typed` source, whose keys the raw data model describes as it does JSON's. A bigint keeps its
 * digits, a `Date` is a time, bytes are hexadecimal text, and NaN is a missing value. An `Unusable` is a bad
 * value: it is missing too, and is counted and logged with its reason.
 *
 * @example
 * yield { chunks: rows.map((row) => typedRecord(row, { position: { id: row.id } })), checkpoint: lastId }
 */
export const typedRecord = (record: object, document: Document, acknowledge?: () => void): Chunk =>
  new RecordChunk(record, document, acknowledge)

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

// A typed record goes into its columns with no text between. Where it must be kept or shown, it is JSON.
import type { FormatSettings } from '../core/format.ts'
import { UNSTATED } from '../core/settings.ts'
import type { Chunk, Document } from '../core/source.ts'
import { stringifyExactly } from './json/exact.ts'
import { DEFAULT_LIMITS } from './limits.ts'

/** Reads typed records back from a dead letter, a sample or `--input`. */
export const RECORDS_AS_JSON: FormatSettings = { ...DEFAULT_LIMITS, type: 'Json', stated: UNSTATED }

/** A copy that holds only what its JSON gives back, so that a retry reads the same values. */
function asJsonValue(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value
  if (typeof value === 'number' && !Number.isFinite(value)) return Number.isNaN(value) ? null : `${value}`
  if (typeof value !== 'object' || value === null) return value ?? null
  if (value instanceof Date) return value.toJSON()
  if (value instanceof Uint8Array) return Buffer.from(value).toString('hex')
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return Array.from(value as unknown[], asJsonValue)
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, asJsonValue(each)]))
}

class RecordChunk implements Chunk {
  readonly last = true
  readonly record: unknown
  readonly document: Document
  readonly acknowledge?: () => void

  constructor(record: object, document: Document, acknowledge?: () => void) {
    this.record = asJsonValue(record)
    this.document = document
    this.acknowledge = acknowledge
  }

  get bytes(): Uint8Array {
    return Buffer.from(stringifyExactly(this.record))
  }
}

/**
 * One record of a `typed` source, whose keys the raw data model describes as it does JSON's. A bigint keeps its
 * digits, a `Date` is a time, bytes are hexadecimal text, and NaN is a missing value.
 *
 * @example
 * yield { chunks: rows.map((row) => typedRecord(row, { position: { id: row.id } })), checkpoint: lastId }
 */
export const typedRecord = (record: object, document: Document, acknowledge?: () => void): Chunk =>
  new RecordChunk(record, document, acknowledge)

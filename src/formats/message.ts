// For a format that reads each message or file whole.
import { FatalError, messageOf, notAPromise } from '../core/errors.ts'
import type { Decoder, FormatDefinition, FormatSettings, RowWriter } from '../core/format.ts'
import { unusedTerms } from './checks.ts'
import { KEPT_OF_OVERSIZED, rejectRecord, tooLong } from './limits.ts'
import { RecordWriter } from './tree/record-writer.ts'

/** A format whose messages are decoded whole, for `messageFormat`. */
export interface MessageFormat<S extends FormatSettings> extends Omit<FormatDefinition<S>, 'create'> {
  /** Gives a record or several, whose keys the raw data model describes as it does JSON's. A throw rejects the message. */
  decode(bytes: Buffer, settings: S): object | readonly object[]
}

function asTree(value: unknown): unknown {
  notAPromise(value, 'decode')
  if (value instanceof Date) return value.toISOString()
  if (typeof value !== 'object' || value === null) return Number.isNaN(value) ? null : value
  if (Array.isArray(value)) return value.map(asTree)
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, asTree(field)]))
}

/** Hands `read` each document when it is whole, unless it is empty or too long. */
export function inWholeMessages(
  { maxRecordSize }: FormatSettings,
  rows: RowWriter,
  read: (bytes: Buffer) => void,
): Decoder {
  return {
    open() {
      const pieces: Buffer[] = []
      let size = 0
      return {
        write(bytes) {
          if (size <= maxRecordSize) pieces.push(bytes)
          size += bytes.length
        },
        end() {
          const bytes = Buffer.concat(pieces)
          if (size > maxRecordSize)
            rejectRecord(rows, 1, bytes.toString('hex', 0, KEPT_OF_OVERSIZED), tooLong(maxRecordSize))
          else if (size > 0) read(bytes)
        },
      }
    },
  }
}

/**
 * A format that decodes each message or file whole.
 *
 * @example
 * const Probe = messageFormat({ decode: (bytes) => ({ temperature: bytes.readInt16BE(0) / 10 }) })
 */
export const messageFormat = <S extends FormatSettings>(format: MessageFormat<S>): FormatDefinition<S> => ({
  ...format,
  check: (settings, fields) => [
    ...unusedTerms(fields, ['namePattern', 'outer'], settings.type),
    ...(format.check?.(settings, fields) ?? []),
  ],

  async create(settings, fields, rows, { owner = settings.type }) {
    const writer = new RecordWriter(fields, rows, {})

    return inWholeMessages(settings, rows, (bytes) => {
      const raw = bytes.toString('hex')
      let records: unknown[]
      try {
        records = [asTree(format.decode(bytes, settings))].flat()
      } catch (error) {
        if (error instanceof FatalError) throw error
        return writer.write({
          value: null,
          line: 1,
          raw,
          scopes: [],
          problem: `${owner}: ${messageOf(error)}`,
        })
      }
      for (const [i, value] of records.entries()) writer.write({ value, line: i + 1, raw, scopes: [] })
    })
  },
})

// For a plugin's format that reads each message or file whole, into plain objects.
import { FatalError, messageOf, notAPromise } from '../core/errors.ts'
import type { FormatDefinition, FormatSettings } from '../core/format.ts'
import { unusedTerms } from './checks.ts'
import { KEPT_OF_OVERSIZED, rejectRecord, tooLong } from './limits.ts'
import { RecordWriter } from './tree/record-writer.ts'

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

export const messageFormat = <S extends FormatSettings>(format: MessageFormat<S>): FormatDefinition<S> => ({
  ...format,
  check: (settings, fields) => [
    ...unusedTerms(fields, ['namePattern', 'outer'], settings.type),
    ...(format.check?.(settings, fields) ?? []),
  ],

  async create(settings, fields, rows, { owner = settings.type }) {
    const writer = new RecordWriter(fields, rows, {})

    function read(bytes: Buffer, size: number) {
      if (size > settings.maxRecordSize)
        return rejectRecord(
          rows,
          1,
          bytes.toString('hex', 0, KEPT_OF_OVERSIZED),
          tooLong(settings.maxRecordSize),
        )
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
    }

    return {
      open() {
        const pieces: Buffer[] = []
        let size = 0
        return {
          write(bytes) {
            if (size <= settings.maxRecordSize) pieces.push(bytes)
            size += bytes.length
          },
          end: () => size > 0 && read(Buffer.concat(pieces), size),
        }
      },
    }
  },
})

import { decodeText, inUtf8, textSettingsOf } from '../../core/encoding.ts'
import type { FormatDefinition } from '../../core/format.ts'
import { inWholeLines, withLineFeeds } from '../bytes/lines.ts'
import { Notation, type NotationSettings } from '../cells/notation.ts'
import { checkEncoding, checkNotation, unusedTerms } from '../checks.ts'
import { rejectRecord, tooLong } from '../limits.ts'
import { alone } from '../rows/origins.ts'

export const text: FormatDefinition<NotationSettings> = {
  mediaTypes: ['text/plain'],
  check: (settings, fields) => [
    ...checkEncoding(settings),
    ...checkNotation(settings),
    ...unusedTerms(fields, ['column', 'namePattern', 'outer', 'parts', 'unitFrom'], 'sc:Text'),
    ...fields
      .filter(({ supplied, name, isUnit }) => !supplied && !isUnit && name !== 'value')
      .map((field) => ({
        field,
        term: 'runtimeName',
        message: `sc:Text yields only the raw property "value", not "${field.name}". Rename it in the sensor, with sc:from`,
      })),
  ],

  async create(settings, fields, rows) {
    const { maxRecordSize } = settings
    const columns = fields.flatMap((field, column) => (field.supplied ? [] : column))
    return {
      open(document) {
        const notation = new Notation(settings, 'decimal')
        let line = 1
        function write(bytes: Buffer) {
          rows.notation = notation
          rows.framing = alone
          for (const [i, payload] of decodeText(bytes).split('\n').entries()) {
            if (i > 0) line++
            // Programs in C often send a string's closing zero with it.
            const value = payload.replaceAll('\0', '').trim()
            if (!value) continue
            rows.start(line, payload)
            for (const column of columns) rows.set(column, value)
          }
        }
        const oversized = (head: string) => rejectRecord(rows, line, head, tooLong(maxRecordSize))
        return inUtf8(
          textSettingsOf(settings, document, rows),
          withLineFeeds(inWholeLines(maxRecordSize, { write, oversized, end() {} })),
        )
      },
    }
  },
}

import { textSettingsOf } from '../../core/encoding.ts'
import type { FormatDefinition } from '../../core/format.ts'
import type { Path } from '../../core/schema.ts'
import { Notation, type NotationSettings } from '../cells/notation.ts'
import { checkEncoding, checkNotation, unusedTerms } from '../checks.ts'
import { RecordWriter } from '../tree/record-writer.ts'
import { createWaitingRoom } from '../tree/waiting-room.ts'
import { readPieces } from './pieces.ts'

export interface XmlSettings extends NotationSettings {
  readonly records?: Path
  readonly maxDepth: number
  readonly maxHeldSize: number
}

export const xml: FormatDefinition<XmlSettings> = {
  mediaTypes: ['application/xml', 'text/xml'],
  countingTerms: ['records'],
  check: (settings, fields) => [
    ...checkEncoding(settings),
    ...checkNotation(settings),
    ...unusedTerms(fields, ['namePattern', 'column'], 'sc:Xml'),
    ...(settings.records ? [] : unusedTerms(fields, ['outer'], 'a format without sc:records')),
    ...(settings.records?.some((step) => typeof step === 'number')
      ? [{ term: 'records', message: 'in XML, sc:records is a path of element names, with no indexes' }]
      : []),
  ],

  async create(settings, fields, rows) {
    const { XmlWalk } = await import('./walk.ts')
    const writer = new RecordWriter(fields, rows, { isMarkup: true })
    return {
      open(document) {
        const notation = new Notation(settings, 'decimal')
        const walk = new XmlWalk(settings, fields, createWaitingRoom(writer, settings.maxHeldSize))
        const reader = readPieces(textSettingsOf(settings, document, rows), settings.maxRecordSize, walk)
        return {
          write(bytes) {
            rows.notation = notation
            reader.write(bytes)
          },
          end: reader.end,
        }
      },
    }
  },
}

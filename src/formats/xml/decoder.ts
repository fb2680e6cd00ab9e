import { textSettingsOf } from '../../core/encoding.ts'
import type { FormatDefinition } from '../../core/format.ts'
import type { Path } from '../../core/schema.ts'
import { Notation, type NotationSettings } from '../cells/notation.ts'
import { checkEncoding, checkKeyName, checkNotation, checkOuter, unusedTerms } from '../checks.ts'
import { RecordWriter } from '../tree/record-writer.ts'
import { ANY_NAME } from '../tree/values.ts'
import { createWaitingRoom } from '../tree/waiting-room.ts'
import { readPieces } from './pieces.ts'

export interface XmlSettings extends NotationSettings {
  readonly records?: Path
  readonly keyName?: string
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
    ...(settings.records
      ? checkOuter(fields, settings.records.length - 1)
      : unusedTerms(fields, ['outer'], 'a format without sc:records')),
    ...(settings.keyName && !settings.records?.includes(ANY_NAME)
      ? [{ term: 'keyName', message: 'in XML, sc:keyName has no effect without "*" in sc:records' }]
      : checkKeyName(settings.keyName, fields)),
    ...(settings.records?.some((step) => typeof step === 'number')
      ? [{ term: 'records', message: 'in XML, sc:records is a path of element names, with no indexes' }]
      : []),
  ],

  async create(settings, fields, rows) {
    const { XmlWalk } = await import('./walk.ts')
    const writer = new RecordWriter(fields, rows, { isMarkup: true, keyName: settings.keyName })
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

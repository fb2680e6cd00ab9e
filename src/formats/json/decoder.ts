import { textSettingsOf } from '../../core/encoding.ts'
import type { FieldObjection, FormatDefinition, RawField } from '../../core/format.ts'
import { checkEncoding, unusedTerms } from '../checks.ts'
import { RecordWriter } from '../tree/record-writer.ts'
import { createWaitingRoom } from '../tree/waiting-room.ts'
import { framingFor } from './framing.ts'
import { LineFollower } from './line-follower.ts'
import { type JsonSettings, objectIsRecord, readJson } from './walk.ts'

function checkRecords(
  { records, keyName, columnar }: JsonSettings,
  fields: readonly RawField[],
): FieldObjection[] {
  if (keyName && columnar)
    return [{ term: 'keyName', message: 'sc:keyName has no effect beside sc:columnar' }]
  if (keyName && !fields.some(({ name }) => name === keyName))
    return [{ term: 'keyName', message: `sc:keyName names no raw property. Add "${keyName}" to sc:schema` }]
  return records || keyName || columnar ? [] : unusedTerms(fields, ['outer'], 'a format without sc:records')
}

export const json: FormatDefinition<JsonSettings> = {
  mediaTypes: ['application/json'],
  countingTerms: ['records', 'columnar'],
  encoding: { mediaType: 'application/json', terms: [], create: async () => ({ encode: (_, json) => json }) },

  check: (settings, fields) => [
    ...checkEncoding(settings),
    ...checkRecords(settings, fields),
    ...unusedTerms(fields, ['namePattern'], 'sc:Json'),
  ],

  async create(settings, fields, rows) {
    const writer = new RecordWriter(fields, rows, {
      keyName: settings.keyName,
      framingOf: framingFor(settings),
    })
    const follower = new LineFollower(fields, rows, settings)
    const isPlain = objectIsRecord(settings) && !settings.encoding
    return {
      open: (document) =>
        readJson(
          textSettingsOf(settings, document, rows),
          fields,
          createWaitingRoom(writer, settings.maxHeldSize),
          follower,
        ),
      readWhole: isPlain ? (bytes) => follower.readMessage(bytes) : undefined,
    }
  },
}

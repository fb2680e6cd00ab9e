import { textSettingsOf } from '../../core/encoding.ts'
import type { FieldObjection, FormatDefinition, RawField } from '../../core/format.ts'
import { checkEncoding, checkKeyName, checkOuter, unusedTerms } from '../checks.ts'
import { RecordWriter } from '../tree/record-writer.ts'
import { ANY_NAME } from '../tree/values.ts'
import { createWaitingRoom } from '../tree/waiting-room.ts'
import { framingFor } from './framing.ts'
import type { JsonSettings } from './walk.ts'

function checkRecords(
  { records, keyName, columnar }: JsonSettings,
  fields: readonly RawField[],
): FieldObjection[] {
  if (keyName && columnar && !records?.includes(ANY_NAME))
    return [{ term: 'keyName', message: 'sc:keyName has no effect beside sc:columnar' }]
  if (!records && !keyName && !columnar) return unusedTerms(fields, ['outer'], 'a format without sc:records')
  return [
    ...checkKeyName(keyName, fields),
    ...checkOuter(fields, (records?.length ?? 0) + Number(Boolean(keyName || columnar))),
  ]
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
    const { objectIsRecord, readJson } = await import('./walk.ts')
    const { LineFollower } = await import('./line-follower.ts')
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

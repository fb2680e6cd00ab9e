import { decodeText, inUtf8, textSettingsOf } from '../../core/encoding.ts'
import { Unusable } from '../../core/errors.ts'
import type { FormatDefinition, FormatSettings } from '../../core/format.ts'
import { formatIso } from '../../time/iso.ts'
import { inWholeLines, withLineFeeds } from '../bytes/lines.ts'
import { checkEncoding, unusedTerms } from '../checks.ts'
import { rejectRecord, tooLong } from '../limits.ts'
import { alone } from '../rows/origins.ts'
import { RecordWriter } from '../tree/record-writer.ts'
import { type InfluxLineSettings, influxEncoding } from './encoder.ts'
import { type Point, parseLine } from './parse.ts'

const MILLISECOND = 1_000_000n

/** Digits past the millisecond are cut off. */
function timeOf(nanoseconds: bigint): string {
  const finer = ((nanoseconds % MILLISECOND) + MILLISECOND) % MILLISECOND
  return formatIso(Number((nanoseconds - finer) / MILLISECOND))
}

export const influxLine: FormatDefinition<FormatSettings & InfluxLineSettings & { encoding?: string }> = {
  mediaTypes: ['text/plain'],
  encoding: influxEncoding,
  check: (settings, fields) => [
    ...checkEncoding(settings),
    ...unusedTerms(fields, ['column', 'namePattern', 'outer'], 'sc:InfluxLine'),
    ...(settings.measurement === undefined
      ? []
      : [
          {
            term: 'measurement',
            message: 'sc:measurement is for writing. To read one, select by "measurement" in sc:where',
          },
        ]),
  ],

  async create(settings, fields, rows) {
    const { maxRecordSize } = settings
    // Measurements differ in their fields by design, which is no drift.
    const writer = new RecordWriter(fields, rows, { isUniform: false, framingOf: () => alone })
    // A raw property that states a unit says how the timestamp counts. Else that is in nanoseconds.
    const isCounted = fields.some(({ name, terms }) => name === 'time' && terms.unit !== undefined)
    const recordOf = ({ measurement, values, time }: Point) => ({
      measurement,
      ...Object.fromEntries(values),
      time: time === undefined ? null : isCounted ? `${time}` : timeOf(time),
    })
    return {
      open(document) {
        let line = 1
        function write(bytes: Buffer) {
          for (const [i, raw] of decodeText(bytes).split('\n').entries()) {
            if (i > 0) line++
            if (/^\s*(#|$)/.test(raw)) continue
            const point = parseLine(raw.trimStart())
            const outcome =
              point instanceof Unusable ? { value: null, problem: point.why } : { value: recordOf(point) }
            writer.write({ ...outcome, line, raw, scopes: [] })
          }
        }
        const oversized = (head: string) => rejectRecord(rows, line, head, tooLong(maxRecordSize))
        const lines = inWholeLines(maxRecordSize, { write, oversized, end() {} })
        return inUtf8(textSettingsOf(settings, document, rows), withLineFeeds(lines))
      },
    }
  },
}

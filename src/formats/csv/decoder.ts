import type { TextSettings } from '../../core/encoding.ts'
import { inUtf8, textSettingsOf } from '../../core/encoding.ts'
import { Unusable } from '../../core/errors.ts'
import type {
  DocumentReader,
  FieldObjection,
  FormatDefinition,
  RawField,
  RowWriter,
} from '../../core/format.ts'
import { inWholeLines, type LineReader } from '../bytes/lines.ts'
import { checkEncoding, checkNotation, unusedTerms } from '../checks.ts'
import { csvEncoding } from './encoder.ts'
import { createHeadingReader, withExtras } from './extras.ts'
import { indexesByPosition } from './header.ts'
import { withoutFooter, withPreview } from './holding.ts'
import { CsvReader } from './reader.ts'
import { inRecords } from './records.ts'
import type { CsvSettings } from './settings.ts'

export const TABLE_COUNTING = ['header', 'commentPrefix', 'skipRows', 'skipAfterHeader', 'timeColumns']

/** What a table asks of a model, be it text or a sheet. */
export function checkTable(settings: CsvSettings, fields: readonly RawField[], format: string) {
  const objections = unusedTerms(fields, ['outer'], format)
  const positions = indexesByPosition(withExtras(fields, settings))
  for (const [column, field] of fields.entries()) {
    const object = (term: string, message: string) => objections.push({ field, term, message })
    const term = field.isUnit ? 'unitFrom' : 'parts'
    if (field.path.length > 1 && field.within === undefined)
      object('runtimeName', 'a CSV column holds one value. Describe it flat, and nest it in the sensor')
    if (field.terms.parts?.some((path) => path.length > 1))
      object(term, `sc:${term} names columns here, not paths`)
    else if (!settings.header && positions[column].includes(-1))
      object(
        term,
        `with no header, sc:${term} takes zero-based column numbers or the names of other properties`,
      )
  }
  objections.push(...checkTimeColumns(settings, fields))
  if (settings.header) return objections
  if (settings.skipAfterHeader !== undefined)
    objections.push({
      term: 'skipAfterHeader',
      message: 'sc:skipAfterHeader has no effect without a header. Use sc:skipRows',
    })
  return [...objections, ...unusedTerms(fields, ['namePattern'], 'a table without a header')]
}

function checkTimeColumns(
  { timeColumns, header }: CsvSettings,
  fields: readonly RawField[],
): FieldObjection[] {
  if (!timeColumns) return []
  const object = (message: string) => [{ term: 'timeColumns', message }]
  const reader = createHeadingReader(timeColumns)
  if (reader instanceof Unusable) return object(`sc:timeColumns cannot be used: ${reader.why}`)
  if (!header) return object('sc:timeColumns has no effect without a header')
  return fields.some(({ name }) => name === 'value')
    ? []
    : object('sc:timeColumns needs a raw property "value". Add it to sc:schema')
}

function checkDelimiter({ delimiter }: CsvSettings): FieldObjection[] {
  if (delimiter === undefined || /^[^"\r\n\u0080-\uffff]$/.test(delimiter)) return []
  return [
    { term: 'delimiter', message: 'sc:delimiter must be one ASCII character, and no quote. A tab is "\\t"' },
  ]
}

/** The stages from bytes to whole lines of text. */
export function fromBytes(
  settings: TextSettings & Pick<CsvSettings, 'maxRecordSize' | 'skipFooter'>,
  lines: LineReader,
): DocumentReader {
  const { maxRecordSize, skipFooter } = settings
  return inUtf8(settings, inWholeLines(maxRecordSize, skipFooter ? withoutFooter(skipFooter, lines) : lines))
}

/** For a trial reading, which writes nothing. */
export function muted(rows: RowWriter): RowWriter {
  const ignore = () => {}
  const writing = { start: ignore, set: ignore, setBytes: ignore, refuse: ignore, reject: ignore }
  return {
    ...writing,
    layout: ignore,
    addRun: ignore,
    warn: (message) => rows.warn(message),
    accepts: (column, text) => rows.accepts(column, text),
  }
}

export const csv: FormatDefinition<CsvSettings> = {
  mediaTypes: ['text/csv'],
  countingTerms: TABLE_COUNTING,
  encoding: csvEncoding,

  check: (settings, fields) => [
    ...checkTable(settings, fields, 'sc:Csv'),
    ...[checkDelimiter, checkEncoding, checkNotation].flatMap((check) => check(settings)),
  ],

  create: async (settings, fields, rows, { isAtRest }) => ({
    open(document) {
      const reader = new CsvReader(settings, fields, rows, document)
      const text = textSettingsOf(settings, document, rows)
      if (!isAtRest || settings.decimalChar) return fromBytes(text, inRecords(reader))
      // A later row may show what 1.234 means in the first.
      const learnNotation = (lines: Buffer) => {
        const trial = new CsvReader(settings, fields, muted(rows), document)
        inRecords(trial).write(lines)
        reader.notation = trial.notation
      }
      return fromBytes(text, withPreview(learnNotation, inRecords(reader)))
    },
  }),
}

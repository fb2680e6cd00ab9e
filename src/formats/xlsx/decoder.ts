import { FatalError, messageOf } from '../../core/errors.ts'
import type { FormatDefinition, RawField, RowWriter } from '../../core/format.ts'
import type { Document } from '../../core/source.ts'
import { listOf, show } from '../../core/text.ts'
import { checkNotation } from '../checks.ts'
import { checkTable, muted, TABLE_COUNTING } from '../csv/decoder.ts'
import { withExtras } from '../csv/extras.ts'
import { indexesByPosition } from '../csv/header.ts'
import { CsvReader } from '../csv/reader.ts'
import type { CsvSettings } from '../csv/settings.ts'
import { rejectRecord, tooMuchHeld } from '../limits.ts'
import type { SheetRow, Workbook, WorkbookLimits } from './workbook.ts'

interface XlsxSettings extends CsvSettings, WorkbookLimits {
  readonly sheet?: string
}

const quoted = (cell: string) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)

/** A scale of 100 makes a percentage of the cell's ratio already. */
const isInPercent = ({ terms }: RawField) =>
  Boolean(terms.unit?.startsWith('PERCENT')) && !('scale' in terms && terms.scale === 100)

/** Reads a sheet as the CSV that it would be saved as. It yields its reader after each portion. */
function* readSheet(
  portions: Iterable<SheetRow[]>,
  stated: XlsxSettings,
  fields: readonly RawField[],
  rows: RowWriter,
  document: Document,
): Generator<CsvReader> {
  // Numbers in cells say nothing of how text is written, so 1,234 as text is never guessed.
  const settings = {
    ...stated,
    delimiter: ',',
    decimalChar: stated.decimalChar ?? '.',
    groupChar: stated.groupChar ?? ' ',
  }
  const reader = new CsvReader(settings, fields, rows, document)
  reader.isRagged = true
  const width = settings.header
    ? 0
    : Math.max(0, ...indexesByPosition(withExtras(fields, settings)).flat()) + 1
  const held: SheetRow[] = []
  const warned = new Set<RawField>()
  let lastLine = 0
  for (const portion of portions) {
    for (const row of portion) if (row.cells.some(Boolean)) held.push(row)
    const footerAt = (held.at(-1)?.line ?? 0) - (settings.skipFooter ?? 0)
    for (const { line, cells, percentages } of held.splice(
      0,
      held.findLastIndex((row) => row.line <= footerAt) + 1,
    )) {
      reader.passBlankLines(line - lastLine - 1)
      lastLine = line
      for (const [column, shown] of percentages ?? []) {
        const field = reader.table?.fieldAt(column)
        if (field && isInPercent(field)) cells[column] = shown
        else if (field && !field.terms.unit && !warned.has(field)) {
          warned.add(field)
          rows.warn(
            `${field.name} is shown as ${shown}% and read as ${cells[column]}. Give the raw property sc:unit unit:PERCENT or unit:FRACTION`,
          )
        }
      }
      const text = cells.map(quoted).join(',') + ','.repeat(Math.max(0, width - cells.length))
      reader.take(Buffer.from(text), 0, line, true)
    }
    yield reader
  }
  reader.end()
}

function chooseSheet(
  book: Workbook,
  settings: XlsxSettings,
  fields: readonly RawField[],
  rows: RowWriter,
): string {
  const names = [...book.sheets.keys()]
  const { sheet } = settings
  if (sheet !== undefined) {
    const named = names.find((name) => name.trim().toLowerCase() === sheet.trim().toLowerCase())
    if (named === undefined) throw new Error(`it has no sheet ${show(sheet)}, but ${listOf(names.map(show))}`)
    return named
  }
  const fitting = names.filter((name) => {
    if (names.length === 1) return true
    for (const reader of readSheet(book.rows(name), settings, fields, muted(rows), { position: {} }))
      if (reader.table || reader.isAbandoned) return Boolean(reader.table)
    return false
  })
  if (fitting.length > 1)
    rows.warn(
      `the sheets ${listOf(fitting.map(show))} all fit, and only the first is read. Choose with sc:sheet`,
    )
  return fitting[0] ?? names[0]
}

export const xlsx: FormatDefinition<XlsxSettings> = {
  mediaTypes: ['application/vnd.openxmlformats-officedocument.spreadsheetml.sheet'],
  countingTerms: [...TABLE_COUNTING, 'sheet'],
  check: (settings, fields) => [...checkTable(settings, fields, 'sc:Xlsx'), ...checkNotation(settings)],

  async create(settings, fields, rows) {
    const { Workbook } = await import('./workbook.ts')
    const { maxHeldSize } = settings

    function* read(pieces: Buffer[], document: Document) {
      const book = new Workbook(Buffer.concat(pieces.splice(0)), settings)
      const sheet = chooseSheet(book, settings, fields, rows)
      yield* readSheet(book.rows(sheet), settings, fields, rows, document)
    }

    return {
      open(document) {
        // A zip's directory is at its end.
        const pieces: Buffer[] = []
        const reading = read(pieces, document)
        let size = 0
        function refuse(why: string) {
          const reason = `the workbook cannot be read: ${why}`
          if (document.strict) throw new FatalError(`${Object.values(document.position)[0]}: ${reason}`)
          rejectRecord(rows, 1, '', reason)
        }
        return {
          write(bytes) {
            if (size > maxHeldSize) return
            size += bytes.length
            if (size <= maxHeldSize) pieces.push(bytes)
            else refuse(tooMuchHeld('it takes', maxHeldSize))
          },
          end() {},
          drain() {
            try {
              return size > 0 && size <= maxHeldSize && !reading.next().done
            } catch (error) {
              if (error instanceof FatalError) throw error
              refuse(error instanceof RangeError ? 'it is damaged' : messageOf(error))
              return false
            }
          },
        }
      },
    }
  },
}

import { indexesByPosition, matchHeader, whyNoHeader } from '../../../formats/csv/header.ts'
import { csvRows } from '../../../formats/csv/sample.ts'
import { type CsvSettings, DELIMITERS } from '../../../formats/csv/settings.ts'
import type { FeedPlan } from '../../../plan/plan.ts'
import { kindOf } from '../expressions/cells.ts'
import type { Refusals } from '../refusals.ts'
import { text } from '../sql.ts'
import type { Layout } from './layout.ts'
import { csvMisreadings } from './misreadings.ts'

/** The first row of the file under the delimiter that fits it best. */
function firstRow({ fields }: FeedPlan, settings: CsvSettings, head: Buffer) {
  const rows = (settings.delimiter ? [settings.delimiter] : DELIMITERS).map((delimiter) => {
    const cells = csvRows(head, { delimiter }).find((row) => row.text.trim())?.cells ?? []
    return { delimiter, ...matchHeader(cells, fields) }
  })
  const lacks = (row: (typeof rows)[number]) => (settings.header ? row.lacking.length : 0)
  const widthOf = (row: (typeof rows)[number]) => (row.delimiter === ' ' ? 0 : row.names.length)
  return rows.toSorted((a, b) => lacks(a) - lacks(b) || widthOf(b) - widthOf(a))[0]
}

/** As R writes them: each row has one cell more than the header. */
function hasRowNames(head: Buffer, delimiter: string): boolean {
  const [header, ...rows] = csvRows(head, { delimiter })
    .filter((row) => row.text.trim())
    .slice(0, 20)
  const areLonger = rows.every(({ cells }) => cells.length === header.cells.length + 1)
  return areLonger && rows.some(({ cells }) => cells.at(-1))
}

export function csvLayout(feed: FeedPlan, head: Buffer | undefined, refusals: Refusals): Layout | undefined {
  const { fields, protocol } = feed
  const settings = feed.format as CsvSettings
  refusals.allowOnly(settings, [
    'missingValue',
    'encoding',
    'delimiter',
    'decimalChar',
    'groupChar',
    'header',
  ])
  const isFile = protocol.type === 'FileSource'
  if (isFile && !head)
    return refusals.add(
      protocol,
      'path',
      'Flink takes columns by position, and the file is not there to show them',
    )
  if (!head && (settings.header || !settings.delimiter))
    return refusals.add(
      settings,
      'header',
      'Flink reads one row from a message. Set sc:header false and sc:delimiter',
    )

  const first = head && firstRow(feed, settings, head)
  if (first && settings.header && (first.lacking.length > 0 || first.doubt))
    return refusals.add(
      settings,
      undefined,
      `the header must be the first row, where ${first.doubt ?? whyNoHeader(first)}`,
    )
  const delimiter = first?.delimiter ?? (settings.delimiter as string)
  if (delimiter === ' ')
    refusals.add(settings, 'delimiter', 'Flink does not take a run of blanks for one delimiter')
  if (head && settings.header && hasRowNames(head, delimiter))
    refusals.add(settings, undefined, 'its rows start with a name that has no heading. Give that column one')
  if (delimiter === ';' && !settings.decimalChar && !settings.groupChar)
    refusals.add(
      settings,
      'delimiter',
      'between semicolons, 1.234 can be read in two ways. Set sc:decimalChar',
    )

  const indexes = first && settings.header ? first.indexes : indexesByPosition(fields)
  const described = Math.max(0, ...indexes.flat()) + 1
  const width = Math.max(described, first?.names.length ?? 0)
  const fewest = Math.max(described, (first?.names.findLastIndex(Boolean) ?? 0) + 1)
  const cell = (index: number) => `cell${index}`
  return {
    // A cell that a row lacks is NULL, and an empty one is not. One more column shows a row that is too long.
    columns: Array.from({ length: width + 1 }, (_, index) => cell(index)),
    options: {
      format: 'csv',
      'csv.field-delimiter': delimiter === '\t' ? '\\t' : delimiter,
      'csv.ignore-parse-errors': 'true',
    },
    conditions: [`${cell(fewest - 1)} IS NOT NULL`, `TRIM(COALESCE(${cell(width)}, '')) = ''`],
    notation: settings,
    cellOf(field) {
      const cells = indexes[fields.indexOf(field)].map(cell)
      // All but text is read by expressions that take blanks and empty cells in their stride.
      const joined =
        cells.length === 1 ? cells[0] : `CONCAT_WS(' ', ${cells.map((each) => `TRIM(${each})`).join(', ')})`
      return kindOf(field.type) === 'text' ? `NULLIF(BTRIM(${joined}, ${text(' \t')}), '')` : joined
    },
    misreadings: (texts) =>
      csvMisreadings(
        texts.flatMap((field) => indexes[fields.indexOf(field)]),
        delimiter,
      ),
  }
}

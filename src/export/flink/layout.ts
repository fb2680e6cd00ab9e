// Where each raw field stands among the physical columns of Flink's JSON and CSV formats.
import type { RawField } from '../../core/format.ts'
import { indexesByPosition, matchHeader, whyNoHeader } from '../../formats/csv/header.ts'
import { csvRows } from '../../formats/csv/sample.ts'
import { type CsvSettings, DELIMITERS } from '../../formats/csv/settings.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { kindOf, type Notation } from './cells.ts'
import type { Refusals } from './refusals.ts'
import { identifier, isPrintable, type Options, text } from './sql.ts'
import { csvMisreadings, jsonMisreadings, jsonPathOf, type Misreading } from './watch.ts'

export interface Layout {
  /** The names of the physical columns, which all hold text. */
  readonly columns: readonly string[]
  readonly options: Options
  /** What a record must satisfy to be readable at all. */
  readonly conditions: readonly string[]
  readonly notation?: Notation
  cellOf(field: RawField): string
  /** What the format would get wrong, given the fields that are taken as text. */
  misreadings(texts: readonly RawField[]): Misreading[]
}

const COMMON_TERMS = ['missingValue', 'encoding']

/** Whether the first line is whole in itself: a record, or a list of them. */
function isJsonLines(head: Buffer): boolean {
  const [first] = head.toString().trim().split('\n', 1)
  try {
    return first === '' || typeof JSON.parse(first) === 'object'
  } catch {
    return false
  }
}

function jsonLayout(feed: FeedPlan, head: Buffer | undefined, refusals: Refusals): Layout {
  const { format, fields, protocol } = feed
  refusals.allowOnly(format, COMMON_TERMS)
  if (head && !isJsonLines(head))
    refusals.add(
      format,
      undefined,
      'Flink reads a file with one JSON object on each line, and this one has not',
    )
  const own = fields.filter(({ supplied }) => !supplied)
  for (const { path, terms } of own) {
    if (path.some((name, i) => name !== null && (!isPrintable(name) || (i > 0 && /['"\\]/.test(name)))))
      refusals.add(terms, 'runtimeName', 'Flink cannot spell this name')
  }
  function at([top, ...inner]: RawField['path']): string {
    const column = identifier(String(top))
    const path = jsonPathOf(inner)
    return inner.length === 0
      ? column
      : `COALESCE(JSON_VALUE(${column}, ${path}), JSON_QUERY(${column}, ${path}))`
  }
  const enclosing = own.flatMap(({ path }) => path.slice(1).map((_, i) => at(path.slice(0, i + 1))))
  return {
    columns: [...new Set(own.map(({ path }) => String(path[0])))],
    // The streaming parser would keep the fields that come before a fault in the syntax.
    options: {
      format: 'json',
      'json.ignore-parse-errors': 'true',
      'json.decode.json-parser.enabled': 'false',
    },
    conditions: enclosing.map((object) => `COALESCE(${object}, '{}') IS JSON OBJECT`),
    cellOf: ({ path }) => at(path),
    misreadings: (texts) => jsonMisreadings(texts, protocol.type === 'FileSource'),
  }
}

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

function csvLayout(feed: FeedPlan, head: Buffer | undefined, refusals: Refusals): Layout | undefined {
  const { fields, protocol } = feed
  const settings = feed.format as CsvSettings
  refusals.allowOnly(settings, [...COMMON_TERMS, 'delimiter', 'decimalChar', 'groupChar', 'header'])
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
      'Flink reads one row from a message. State sc:header false and sc:delimiter',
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
      'between semicolons, 1.234 can be read in two ways. State sc:decimalChar',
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

/** `head` is the start of the file, if the source is one that can be read. */
export function layoutOf(feed: FeedPlan, head: Buffer | undefined, refusals: Refusals): Layout | undefined {
  const { format } = feed
  if (format.type !== 'Json' && format.type !== 'Csv')
    return refusals.add(format, undefined, 'the export reads sc:Json and sc:Csv')
  const isUtf8 = format.encoding ? /^utf-?8$/i.test(format.encoding) : !head || isUtf8Start(head)
  if (!isUtf8) return refusals.add(format, 'encoding', 'Flink reads only UTF-8')
  return (format.type === 'Json' ? jsonLayout : csvLayout)(feed, head, refusals)
}

function isUtf8Start(head: Buffer): boolean {
  try {
    return !new TextDecoder('utf-8', { fatal: true }).decode(head, { stream: true }).includes('\0')
  } catch {
    return false
  }
}

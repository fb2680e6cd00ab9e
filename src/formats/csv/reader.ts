import { decodeText } from '../../core/encoding.ts'
import { FatalError } from '../../core/errors.ts'
import type { Frame, RawField, RowWriter } from '../../core/format.ts'
import type { Document } from '../../core/source.ts'
import { show } from '../../core/text.ts'
import { HASH } from '../bytes/ascii.ts'
import { type LonePoint, Notation } from '../cells/notation.ts'
import { rejectRecord, tooLong } from '../limits.ts'
import { extraIndex, Preamble, withExtras } from './extras.ts'
import { tryFirstRow } from './first-row.ts'
import { under } from './framing.ts'
import { MOST_LINES_ABOVE_HEADER, whyNoHeader } from './header.ts'
import { type Candidate, HeaderSearch, startsWith } from './header-search.ts'
import type { PlainRows } from './plain-rows.ts'
import type { RecordReader } from './records.ts'
import { announcedDelimiter, type CsvSettings } from './settings.ts'
import { Table } from './table.ts'
import { INCOMPLETE, Tokenizer } from './tokenizer.ts'

const MOST_CAPTIONS = 3
const RECORDS_TO_LEARN_FROM = 1000
/** It is not worth setting up for a short message. */
const RECORDS_BEFORE_FAST_PATH = 50
const SPREADSHEET_ERROR = /^#([A-Z/0]+[!?]|N\/A|#)/

/** Reads one document: finds the table in it, and then writes a row for each record. */
export class CsvReader implements RecordReader {
  readonly tokens: Tokenizer
  notation?: Notation
  /** Rows may have any number of cells, as in a sheet. */
  isRagged = false
  table?: Table
  /** It has no header, and the rest of it is not read. */
  isAbandoned = false
  private plain?: PlainRows
  /** One for each record of a row. */
  private frames: readonly Frame[] = []
  private readonly preamble?: Preamble
  private readonly extras = new Map<number, string>()
  private delimiter = 0
  /** Lines still to pass over, as the model states. */
  private skipping: number
  /** Rows of units and the like since the header. It is -1 from the first record on. */
  private captions = 0
  private records = 0
  /** The lines above the header, which come again when a logger restarts. */
  private readonly titles = new Set<string>()
  private readonly search: HeaderSearch
  private readonly prefix?: Buffer
  private readonly settings: CsvSettings
  private readonly fields: readonly RawField[]
  private readonly rows: RowWriter
  private readonly document: Document

  constructor(settings: CsvSettings, fields: readonly RawField[], rows: RowWriter, document: Document) {
    this.settings = settings
    this.fields = withExtras(fields, settings)
    if (fields.some(({ terms }) => terms.preamble)) this.preamble = new Preamble(fields)
    for (const [column, { name, supplied }] of fields.entries())
      if (supplied) this.extras.set(extraIndex(column), String(document.values?.get(name) ?? ''))
    this.rows = rows
    this.document = document
    this.tokens = new Tokenizer(settings)
    this.search = new HeaderSearch(settings, this.fields, this.tokens)
    this.skipping = settings.skipRows ?? 0
    this.prefix = settings.commentPrefix ? Buffer.from(settings.commentPrefix) : undefined
  }

  take(bytes: Buffer, from: number, line: number, isLast: boolean): number {
    this.rows.notation = this.notation
    this.rows.framing = this.frames[0]
    if (this.isAbandoned || this.skipping-- > 0)
      return this.table ? this.tokens.readLine(bytes, from) : this.passTitle(bytes, from)
    if (this.plain) {
      const next = this.plain.read(bytes, from, line, this.delimiter)
      this.tokens.lines = this.plain.count
      if (next > from) return next
    }
    if (this.table) return this.readRecord(this.table, bytes, from, line, isLast)
    const next = this.tokens.readLine(bytes, from)
    const text = decodeText(bytes, from, this.tokens.end)
    const announced = announcedDelimiter(text)
    if (announced && !this.settings.delimiter) this.search.delimiters = [announced]
    if (announced || !text.trim()) return next
    if (!this.settings.header) return this.readFirstRecord(bytes, from, line, isLast)

    const found = this.search.try(bytes, from, isLast)
    if (found) return found === INCOMPLETE ? found : this.enter(found, bytes, isLast)
    if (text.length < 1000) this.titles.add(text)
    if (line > MOST_LINES_ABOVE_HEADER + (this.settings.skipRows ?? 0)) this.end()
    return this.passTitle(bytes, from)
  }

  private passTitle(bytes: Buffer, from: number): number {
    const next = this.tokens.readLine(bytes, from)
    this.preamble?.see(decodeText(bytes, from, this.tokens.end))
    return next
  }

  private useTable(table: Table, names: readonly string[], delimiter: string): void {
    const { times, warnings = [] } = table.header
    for (const warning of warnings) this.rows.warn(warning)
    for (const { name, terms } of this.preamble?.settle(this.extras) ?? [])
      this.rows.warn(`${name} has no value, since no line above the header matches ${show(terms.preamble)}`)
    // A record of one time is read again under a header that names no other.
    const timed = new Set(times?.map(({ index }) => index))
    const headers = times?.map(({ index, time }) =>
      names.map((name, i) => (i === index ? time : timed.has(i) ? '' : name)),
    )
    const sheet = this.isRagged ? this.settings : undefined
    this.frames = (headers ?? [names]).map((each) => under(each, delimiter, sheet, this.preamble?.text))
    this.table = table
    table.extras = this.extras
  }

  passBlankLines(count: number): void {
    this.skipping -= Math.max(0, count)
  }

  oversized(head: string, line: number): void {
    if (!this.isAbandoned && this.skipping <= 0)
      rejectRecord(this.rows, line, head, tooLong(this.settings.maxRecordSize))
  }

  end(): void {
    const { closest } = this.search
    if (this.table || this.isAbandoned) return
    if (closest) this.abandon(whyNoHeader(closest.header), closest.header.names.join(closest.delimiter))
    else if (this.titles.size > 0 && this.tokens.problem)
      this.abandon(this.tokens.problem, [...this.titles][0])
  }

  private abandon(why: string, raw: string): void {
    const { strict, position } = this.document
    if (strict) throw new FatalError(`${Object.values(position)[0]}: ${why}`)
    this.isAbandoned = true
    rejectRecord(this.rows, 1, raw, why)
  }

  private enter({ header, delimiter, from }: Candidate, bytes: Buffer, isLast: boolean): number {
    if (header.doubt) this.abandon(header.doubt, header.names.join(delimiter))
    this.useDelimiter(delimiter, header.names.length)
    this.useTable(new Table(header, this.fields, this.tokens, this.rows), header.names, delimiter)
    this.plain = undefined
    this.skipping = this.settings.skipAfterHeader ?? 0
    this.captions = this.settings.skipAfterHeader === undefined ? 0 : MOST_CAPTIONS
    this.rows.layout(new Map(header.names.map((name) => [name, 'column'])))
    return this.tokens.read(bytes, from, this.delimiter, isLast)
  }

  private useDelimiter(delimiter: string, width: number): void {
    const warn = () =>
      this.rows.warn('numbers such as 1.234 are read as decimals, though none shows that. Set sc:decimalChar')
    // Semicolons are what spreadsheets write where the comma is the decimal mark.
    const lonePoint: LonePoint =
      delimiter === ',' || width === 1 ? 'decimal' : delimiter === ';' ? 'refuse' : warn
    this.delimiter = delimiter.charCodeAt(0)
    this.search.delimiters = [delimiter]
    this.notation ??= new Notation(this.settings, lonePoint)
    this.rows.notation = this.notation
  }

  private readFirstRecord(bytes: Buffer, from: number, line: number, isLast: boolean): number {
    const { tokens, rows, fields, settings } = this
    if (this.isComment(bytes, from)) return this.passTitle(bytes, from)
    const split = (delimiter: string) => tokens.read(bytes, from, delimiter.charCodeAt(0), isLast)
    const trial = tryFirstRow(this.search.delimiters, split, { tokens, rows, fields, settings })
    if (trial.table && trial.isSettled) {
      this.useTable(trial.table, [], trial.delimiter)
      this.captions = -1
      this.useDelimiter(trial.delimiter, tokens.count)
      rows.framing = this.frames[0]
      return this.readRecord(trial.table, bytes, from, line, isLast)
    }
    const next = split(trial.delimiter)
    if (next === INCOMPLETE || (!tokens.problem && tokens.filled() === 0)) return next
    rows.start(line, bytes, from, tokens.end)
    rows.notation = new Notation(settings, 'decimal')
    if (trial.table) trial.table.write()
    else rows.reject(tokens.problem ?? (trial.problem as string))
    return next
  }

  private isComment(bytes: Buffer, from: number): boolean {
    if (this.prefix) return startsWith(bytes, from, this.prefix)
    if (bytes[from] !== HASH) return false
    const start = bytes.toString('latin1', from, from + 12)
    return /^#\s/.test(start) || (!!this.table?.startsWithTypedCell() && !SPREADSHEET_ERROR.test(start))
  }

  private readRecord(table: Table, bytes: Buffer, from: number, line: number, isLast: boolean): number {
    const { tokens, rows } = this
    const isComment = this.isComment(bytes, from)
    let next = isComment ? tokens.readLine(bytes, from) : tokens.read(bytes, from, this.delimiter, isLast)
    if (next === INCOMPLETE) return next
    if (this.settings.header && (isComment || table.mayBeHeader())) {
      const found = this.search.try(bytes, from, isLast || isComment)
      if (found === INCOMPLETE) return found
      if (found && table.isRepeatedBy(found.header)) return this.enter(found, bytes, isLast || isComment)
      next = isComment ? tokens.readLine(bytes, from) : tokens.read(bytes, from, this.delimiter, isLast)
    }
    const filled = tokens.filled()
    table.turnTo(0)
    if (this.preamble && (isComment || filled > 0))
      this.watchForPreamble(this.preamble, table, decodeText(bytes, from, tokens.end), isComment)
    if (isComment || (filled === 0 && !tokens.problem)) return next
    if (this.captions >= 0 && !tokens.problem) {
      if (this.captions < MOST_CAPTIONS && table.isCaption(this.captions === 0)) {
        this.captions++
        return next
      }
      this.captions = -1
      if (!this.isRagged) table.detectRowNames()
    }

    const problem = tokens.problem ?? table.whyWrongWidth(filled, this.isRagged, this.settings)
    // Two stray quotes enclose good rows.
    if (problem && tokens.lines > 1) next = tokens.refuse(from, problem)
    if (problem && this.titles.has(decodeText(bytes, from, tokens.end))) return next
    table.remember()
    if (problem) {
      // Read again, it would give only the first of its records.
      if (table.header.times) rows.framing = undefined
      rows.start(line, bytes, from, tokens.end)
      rows.reject(problem)
      return next
    }
    for (let place = 0; place < this.frames.length; place++) {
      if (place > 0) table.turnTo(place)
      rows.framing = this.frames[place]
      rows.start(line, bytes, from, tokens.end)
      if (this.records++ < RECORDS_TO_LEARN_FROM && !this.notation?.decimalChar)
        table.showNumbersTo(this.notation as Notation)
      table.write()
      if (this.records % RECORDS_BEFORE_FAST_PATH === 0 && this.allowsPlainRows())
        this.plain ??= table.plainRows()
    }
    return next
  }

  /** Lines that are no records, and that a header follows, are its preamble. */
  private watchForPreamble(preamble: Preamble, table: Table, text: string, isComment: boolean): void {
    preamble.see(text)
    if (!preamble.isPending || isComment || this.tokens.problem) return
    if (!table.whyWrongWidth(this.tokens.filled(), this.isRagged, this.settings) && table.fits())
      preamble.forget()
  }

  /**
   * The fast path learns no notation, and knows no comment prefix and no runs of blanks. Its delimiter is no part of
   * a number.
   */
  private allowsPlainRows(): boolean {
    const { prefix, isRagged, delimiter } = this
    const hasLearnt = this.records >= RECORDS_TO_LEARN_FROM || this.notation?.decimalChar !== undefined
    return hasLearnt && !prefix && !isRagged && ',;|\t'.includes(String.fromCharCode(delimiter))
  }
}

import { FatalError } from '../../core/errors.ts'
import type { DocumentReader, FormatSettings, RawField, RowWriter } from '../../core/format.ts'
import type { Document } from '../../core/source.ts'
import { plural } from '../../core/text.ts'
import { decodeText } from '../encoding.ts'
import { rejectOversized } from '../lines.ts'
import { type HeaderMatch, matchHeader, whyNoHeader } from './header.ts'
import { INCOMPLETE, Tokenizer } from './tokenizer.ts'

export interface CsvSettings extends FormatSettings {
  readonly delimiter?: string
}

const DELIMITERS = ',;\t|'
const BYTE_ORDER_MARK = Buffer.from('\ufeff')
const MOST_LINES_ABOVE_HEADER = 1000

/** Reads one document: looks for the header, then writes a row for each record. */
export class CsvReader implements DocumentReader {
  private readonly tokens = new Tokenizer()
  private pending: Buffer = Buffer.alloc(0)
  private line = 1
  private delimiter = 0
  private header?: HeaderMatch
  private closest?: HeaderMatch
  private isAbandoned = false
  private readonly settings: CsvSettings
  private readonly fields: readonly RawField[]
  private readonly rows: RowWriter
  private readonly document: Document

  constructor(settings: CsvSettings, fields: readonly RawField[], rows: RowWriter, document: Document) {
    this.settings = settings
    this.fields = fields
    this.rows = rows
    this.document = document
  }

  write(bytes: Buffer): void {
    this.consume(this.pending.length > 0 ? Buffer.concat([this.pending, bytes]) : bytes, false)
    if (this.pending.length <= this.settings.maxRecordSize) return
    rejectOversized(this.rows, this.line, this.pending, this.settings.maxRecordSize)
    const lineEnd = this.pending.indexOf('\n')
    this.line++
    this.consume(this.pending.subarray(lineEnd < 0 ? this.pending.length : lineEnd + 1), false)
  }

  end(): void {
    const rest = this.pending
    this.consume(rest, true)
    if (!this.header && this.closest && !this.isAbandoned) this.abandon(this.closest)
  }

  private consume(bytes: Buffer, isLast: boolean): void {
    let from = this.line === 1 && bytes.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0
    while (from < bytes.length && !this.isAbandoned) {
      const next = this.header
        ? this.readRecord(bytes, from, isLast, this.header)
        : this.tryHeader(bytes, from, isLast)
      if (next === INCOMPLETE) break
      this.line += this.tokens.lines
      from = next
    }
    this.pending = bytes.subarray(this.isAbandoned ? bytes.length : from)
  }

  private tryHeader(bytes: Buffer, from: number, isLast: boolean): number {
    const { tokens } = this
    let next = from
    for (const delimiter of Buffer.from(this.settings.delimiter ?? DELIMITERS)) {
      next = tokens.read(bytes, from, delimiter, isLast)
      if (next === INCOMPLETE || tokens.end === from) return next
      const names = Array.from({ length: tokens.count }, (_, i) => decodeText(tokens.unescaped(bytes, i)))
      const match = matchHeader(names, this.fields)
      if (match.lacking.length === 0) {
        this.header = match
        this.delimiter = delimiter
        this.rows.layout(new Map(names.map((name) => [name, 'column'])))
        return next
      }
      if (match.lacking.length < (this.closest?.lacking.length ?? Infinity)) this.closest = match
    }
    if (this.line > MOST_LINES_ABOVE_HEADER && this.closest) this.abandon(this.closest)
    return next
  }

  private abandon(closest: HeaderMatch): void {
    const { strict, position } = this.document
    if (strict) throw new FatalError(`${Object.values(position)[0]}: ${whyNoHeader(closest)}`)
    this.isAbandoned = true
    this.rows.start(1, closest.names.join(','))
    this.rows.reject(whyNoHeader(closest))
  }

  private readRecord(bytes: Buffer, from: number, isLast: boolean, { names, indexes }: HeaderMatch): number {
    const { tokens, rows } = this
    const next = tokens.read(bytes, from, this.delimiter, isLast)
    if (next === INCOMPLETE) return next
    const { starts, ends, escaped } = tokens
    let filled = tokens.count
    while (filled > 0 && starts[filled - 1] === ends[filled - 1]) filled--
    if (filled === 0) return next

    rows.start(this.line, bytes, from, tokens.end)
    if (tokens.malformed) rows.reject('a quoted field is not closed where it ends')
    else if (tokens.count < names.length || filled > names.length) {
      rows.reject(`the row has ${plural(tokens.count, 'field')}, and the header ${names.length}`)
    } else {
      for (let column = 0; column < indexes.length; column++) {
        const field = indexes[column]
        if (field < 0) continue
        if (escaped[field]) rows.set(column, decodeText(tokens.unescaped(bytes, field)))
        else rows.setBytes(column, bytes, starts[field], ends[field])
      }
    }
    return next
  }
}

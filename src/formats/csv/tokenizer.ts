import { decodeText, NO_BYTES } from '../../core/encoding.ts'
import { EQUALS, LINE_FEED, QUOTE, RETURN, SPACE, TAB } from '../bytes/ascii.ts'
import { afterLineEnd, endOfLine } from '../bytes/lines.ts'
import { tooWide } from '../limits.ts'
import type { CsvSettings } from './settings.ts'

/** A quoted field runs past the bytes at hand. */
export const INCOMPLETE = -1
const UNCLOSED = -2

export type CsvLimits = Pick<CsvSettings, 'maxColumns' | 'maxRecordLines' | 'maxRecordSize'>

/** Finds the fields of one record at a time, without copying them. The bytes hold whole lines. */
export class Tokenizer {
  bytes = NO_BYTES
  count = 0
  /** Where the record ends, before its line end. */
  end = 0
  /** How many lines it spans. */
  lines = 0
  /** Why it is no record. It is then one line, so that a stray quote costs no other. */
  problem?: string
  readonly starts: number[] = []
  readonly ends: number[] = []
  /** Whether the field holds doubled quotes. */
  readonly escaped: boolean[] = []
  private readonly limits: CsvLimits

  constructor(limits: CsvLimits) {
    this.limits = limits
  }

  /** Reads the record at `from`, and gives where the next one starts. Blanks around a field are left out. */
  read(bytes: Buffer, from: number, delimiter: number, isLast: boolean): number {
    const { length } = bytes
    const { maxColumns, maxRecordSize } = this.limits
    const isAligned = delimiter === SPACE
    const otherDelimiter = isAligned ? TAB : delimiter
    const otherBlank = delimiter === TAB ? SPACE : TAB
    this.bytes = bytes
    this.count = 0
    this.lines = 1
    this.problem = undefined
    for (let at = from; ; at++) {
      while (at < length && (bytes[at] === SPACE || bytes[at] === otherBlank)) at++
      if (this.count === maxColumns) return this.refuse(from, tooWide(maxColumns))
      // Spreadsheets keep leading zeros by writing ="007".
      if (at + 1 < length && bytes[at] === EQUALS && bytes[at + 1] === QUOTE) at++
      const isQuoted = at < length && bytes[at] === QUOTE
      if (isQuoted) {
        at = this.readQuoted(at, from + maxRecordSize)
        if (at === INCOMPLETE && !isLast) return INCOMPLETE
        if (at < 0) return this.refuse(from, this.whyUnclosed(at))
      }
      const start = at
      let byte = 0
      for (; at < length; at++) {
        byte = bytes[at]
        if (byte === delimiter) break
        if (byte <= RETURN && (byte === LINE_FEED || byte === RETURN || byte === otherDelimiter)) break
      }
      let end = at
      while (end > start && (bytes[end - 1] === SPACE || bytes[end - 1] === otherBlank)) end--
      if (isQuoted && end > start) return this.refuse(from, 'a quote is not closed where its field ends')
      if (!isQuoted && (end > start || !isAligned)) this.add(start, end, false)
      if (at < length && (byte === delimiter || byte === otherDelimiter)) continue
      this.end = at
      return afterLineEnd(bytes, at)
    }
  }

  /** Takes the line at `from` as it is, whatever quotes it holds. */
  readLine(bytes: Buffer, from: number): number {
    this.bytes = bytes
    this.count = 0
    this.lines = 1
    this.end = endOfLine(bytes, from)
    return afterLineEnd(bytes, this.end)
  }

  refuse(from: number, problem: string): number {
    this.problem = problem
    return this.readLine(this.bytes, from)
  }

  /** How many fields there are up to the last that is not empty. */
  filled(): number {
    let filled = this.count
    while (filled > 0 && this.starts[filled - 1] === this.ends[filled - 1]) filled--
    return filled
  }

  text(field: number): string {
    const text = decodeText(this.bytes, this.starts[field], this.ends[field])
    return this.escaped[field] ? text.replaceAll('""', '"') : text
  }

  cells(): string[] {
    return Array.from({ length: this.count }, (_, field) => this.text(field))
  }

  private whyUnclosed(outcome: number): string {
    if (outcome === INCOMPLETE) return 'a quote is not closed'
    const { maxRecordLines, maxRecordSize } = this.limits
    return `a quote is not closed within ${maxRecordLines} lines (sc:maxRecordLines) or ${maxRecordSize} bytes (sc:maxRecordSize)`
  }

  private readQuoted(opening: number, limit: number): number {
    const { bytes } = this
    let escaped = false
    for (let at = opening + 1; at < bytes.length; at++) {
      const byte = bytes[at]
      if (at >= limit) return UNCLOSED
      if (byte > QUOTE) continue
      const endsLine = byte === RETURN || (byte === LINE_FEED && bytes[at - 1] !== RETURN)
      if (endsLine && ++this.lines > this.limits.maxRecordLines) return UNCLOSED
      if (byte !== QUOTE) continue
      if (bytes[at + 1] !== QUOTE) {
        this.add(opening + 1, at, escaped)
        return at + 1
      }
      escaped = true
      at++
    }
    return INCOMPLETE
  }

  private add(start: number, end: number, escaped: boolean): void {
    this.starts[this.count] = start
    this.ends[this.count] = end
    this.escaped[this.count++] = escaped
  }
}

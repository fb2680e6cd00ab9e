import type { RawField } from '../../core/format.ts'
import { SPACE } from '../bytes/ascii.ts'
import { createHeadingReader } from './extras.ts'
import { type Header, matchHeader } from './header.ts'
import { type CsvSettings, DELIMITERS } from './settings.ts'
import { INCOMPLETE, type Tokenizer } from './tokenizer.ts'

export interface Candidate {
  readonly header: Header
  readonly delimiter: string
  /** Where its names start, after any comment prefix. */
  readonly from: number
}

const HASH = Buffer.from('#')

export const startsWith = (bytes: Buffer, at: number, prefix: Buffer) =>
  bytes[at] === prefix[0] && bytes.subarray(at, at + prefix.length).equals(prefix)

const isBetter = ({ header: a, delimiter }: Candidate, { header: b }: Candidate) =>
  a.lacking.length === b.lacking.length
    ? delimiter !== ' ' && a.names.length > b.names.length
    : a.lacking.length < b.lacking.length

/** Tries rows as the header, with each delimiter that they might have. */
export class HeaderSearch {
  /** The row that has come closest. */
  closest?: Candidate
  delimiters: readonly string[]
  private readonly prefix?: Buffer
  private readonly fields: readonly RawField[]
  private readonly tokens: Tokenizer
  private readonly timeColumns?: { pattern: string; read(names: string[]): Required<Pick<Header, 'times'>> }

  constructor(
    { delimiter, commentPrefix, header, timeColumns }: CsvSettings,
    fields: readonly RawField[],
    tokens: Tokenizer,
  ) {
    // Any title might hold a single name between spaces.
    const isOneName =
      header &&
      !timeColumns &&
      fields.filter(({ supplied }) => !supplied).length < 2 &&
      !fields.some(({ terms }) => terms.parts?.[1])
    this.delimiters = delimiter ? [delimiter] : DELIMITERS.filter((each) => each !== ' ' || !isOneName)
    this.prefix = commentPrefix ? Buffer.from(commentPrefix) : undefined
    this.fields = fields
    this.tokens = tokens
    const read = timeColumns && createHeadingReader(timeColumns)
    if (typeof read === 'function') this.timeColumns = { pattern: timeColumns as string, read }
  }

  private match(names: readonly string[]): Header {
    const header = matchHeader(names, this.fields)
    if (!this.timeColumns) return header
    const { pattern, read } = this.timeColumns
    const described = new Set(header.indexes.flat())
    const found = read(names.map((name, index) => (described.has(index) ? '' : name)))
    return {
      ...header,
      ...found,
      lacking: found.times.length > 0 ? header.lacking : [...header.lacking, pattern],
    }
  }

  /** The row at `from`, if it holds every name. */
  try(bytes: Buffer, from: number, isLast: boolean): Candidate | typeof INCOMPLETE | undefined {
    const prefix = this.prefix ?? HASH
    const isComment = startsWith(bytes, from, prefix)
    const needsNames = this.fields.some(({ supplied, terms }) => !supplied && terms.column === undefined)
    if (isComment && this.prefix && !needsNames) return undefined
    const after = from + prefix.length
    // In "# a b" the mark is no column, and in "#,a,b" it is one.
    const starts = !isComment ? [from] : this.prefix || bytes[after] === SPACE ? [after, from] : [from, after]
    let best: Candidate | undefined
    for (const start of starts) {
      for (const delimiter of this.delimiters) {
        if (this.tokens.read(bytes, start, delimiter.charCodeAt(0), isLast) === INCOMPLETE) return INCOMPLETE
        if (this.tokens.filled() === 0) continue
        const candidate = { header: this.match(this.tokens.cells()), delimiter, from: start }
        if (!best || isBetter(candidate, best)) best = candidate
      }
      if (best?.header.lacking.length === 0) return best
    }
    if (best && (!this.closest || isBetter(best, this.closest))) this.closest = best
    return undefined
  }
}

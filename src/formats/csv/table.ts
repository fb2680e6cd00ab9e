import type { RawField, RowWriter } from '../../core/format.ts'
import { isNumeric } from '../../core/schema.ts'
import { plural } from '../../core/text.ts'
import type { Matcher } from '../../scalars/patterns.ts'
import { createMatcher, extracted } from '../../scalars/patterns.ts'
import { unitsSpelled } from '../../units/spellings.ts'
import { HASH, QUOTE } from '../bytes/ascii.ts'
import type { Notation } from '../cells/notation.ts'
import { HEADING, VALUE } from './extras.ts'
import type { Header } from './header.ts'
import { PlainRows } from './plain-rows.ts'
import type { CsvSettings } from './settings.ts'
import type { Tokenizer } from './tokenizer.ts'

const LOWER_CASE = 32

const isTyped = ({ type }: RawField) => type !== 'string' && type !== 'any'

const isUnit = (word: string) =>
  /^([[(].*[\])]|-)$/.test(word) ||
  [word, word.toLowerCase()].some((each) => each && unitsSpelled(each).length > 0)

/** The rows under one header: what each of them is, and which cell goes where. */
export class Table {
  readonly header: Header
  /** The cells that are not in the row, by their negative indexes. */
  extras = new Map<number, string>()
  /** The last text of each column under `sc:fillDown`, by its index. */
  private readonly above = new Map<number, string>()
  /** 1 if each row starts with a name that has no heading, as R writes them. */
  private shift = 0
  /** Headings that are empty at the end need no cells. */
  private readonly fewest: number
  /** How many fields reach to the last one that is described. */
  private readonly described: number
  private readonly fields: readonly RawField[]
  private readonly matchers: readonly (Matcher | undefined)[]
  private readonly tokens: Tokenizer
  private readonly rows: RowWriter
  /** One heading that a repeated header must hold too. */
  private readonly telltale: Buffer

  constructor(header: Header, fields: readonly RawField[], tokens: Tokenizer, rows: RowWriter) {
    this.header = header
    this.fields = fields
    this.matchers = fields.map(({ terms }) => (terms.pattern ? createMatcher(terms.pattern) : undefined))
    this.tokens = tokens
    this.rows = rows
    const indexes = [
      ...header.indexes.flat().filter((index) => index >= 0),
      ...(header.times ?? []).map(({ index }) => index),
    ]
    this.described = Math.max(0, ...indexes) + 1
    this.fewest =
      Math.max(
        header.names.some(Boolean) ? header.names.findLastIndex(Boolean) : tokens.filled() - 1,
        ...indexes,
      ) + 1
    for (const [column, cells] of header.indexes.entries())
      if (fields[column].terms.fillDown)
        for (const cell of cells.slice(0, Math.max(1, cells.length - 1))) this.above.set(cell, '')
    const headings = indexes.map((index) => header.names[index])
    this.telltale = Buffer.from(headings.findLast((name) => /^[ -~]+$/.test(name)) ?? headings[0] ?? '')
  }

  /** The fast path for its rows, unless cells are joined, shifted or filled. */
  plainRows(): PlainRows | undefined {
    const { names, indexes, times } = this.header
    if (times || this.above.size > 0 || indexes.some(([cell]) => cell < 0)) return undefined
    if (this.shift > 0 || this.described > names.length || indexes.some((cells) => cells.length > 1))
      return undefined
    return new PlainRows(
      { width: names.length, cells: indexes.map(([cell = -1]) => cell), telltale: this.telltale },
      this.rows,
    )
  }

  /** Makes the row's cell under one of the header's times the record at hand. */
  turnTo(place: number): void {
    const { index, time } = (this.header.times ?? [])[place] ?? {}
    if (index === undefined) return
    this.extras.set(HEADING, time)
    this.extras.set(VALUE, index + this.shift < this.tokens.count ? this.tokens.text(index + this.shift) : '')
  }

  /** Keeps what later rows may repeat. After a broken row that is not known, so nothing is. */
  remember(): void {
    const { tokens, above, shift } = this
    for (const cell of above.keys()) {
      const text = cell >= 0 && cell + shift < tokens.count ? tokens.text(cell + shift).trim() : ''
      if (text || tokens.problem) above.set(cell, tokens.problem ? '' : text)
    }
  }

  /** The field that reads a cell of the row. */
  fieldAt(cell: number): RawField | undefined {
    const { indexes, times } = this.header
    const index = times?.some((each) => each.index === cell) ? VALUE : cell
    return this.fields[indexes.findIndex((own) => own.includes(index))]
  }

  /** A quick test, so that few rows need be tried as a repeated header. */
  mayBeHeader(): boolean {
    const { bytes, starts, ends, count } = this.tokens
    const { length, 0: first } = this.telltale
    for (let i = 0; i < count; i++) {
      if (ends[i] - starts[i] === length && (bytes[starts[i]] | LOWER_CASE) === (first | LOWER_CASE))
        return true
    }
    return bytes[starts[0]] === HASH
  }

  /** Whether a row that holds the schema's names is a header again, rather than a record that happens to. */
  isRepeatedBy({ names }: Header): boolean {
    const named = this.fields.filter(({ supplied, terms }) => !supplied && terms.column === undefined)
    const isSame = names.join().toLowerCase() === this.header.names.join().toLowerCase()
    return isSame || named.length > 1 || named.some(isTyped)
  }

  /** Whether each cell that is described is of its type. */
  fits(shift = this.shift): boolean {
    return this.fields.every(
      (field, column) => field.supplied || this.rows.accepts(column, this.text(column, shift)),
    )
  }

  /** Whether the row has words where values belong, and a unit if `needsUnit`. */
  isCaption(needsUnit: boolean): boolean {
    const isInRow = (column: number) =>
      this.header.indexes[column].some((index) => index >= 0 || index === VALUE)
    const described = this.fields.flatMap((field, column) =>
      !isInRow(column) ? [] : { field, column, text: this.text(column, 0) },
    )
    const words = described.filter(({ field, text }) => text && isTyped(field))
    if (
      words.some(({ column, text }) => /^[+\-.,]?\d(?!\/[a-z])/.test(text) || this.rows.accepts(column, text))
    )
      return false
    if (words.length === 0) return false
    const names = described.filter(({ field }) => !isTyped(field)).map(({ text }) => text)
    return !needsUnit || this.tokens.cells().some((cell) => !names.includes(cell) && isUnit(cell))
  }

  /** Decides by the first record. A surplus field may as well come from a decimal comma, so it takes proof. */
  detectRowNames(): void {
    const { tokens } = this
    if (tokens.filled() !== this.header.names.length + 1 || !this.fits(1)) return
    const isQuotedNumber = tokens.bytes[tokens.starts[0] - 1] === QUOTE && /^\d+$/.test(tokens.text(0))
    if (isQuotedNumber || !this.fits(0)) this.shift = 1
  }

  /** Whether text such as a comment cannot be a value of the first column. */
  startsWithTypedCell(): boolean {
    return this.header.indexes.some((cells, column) => cells.includes(0) && isTyped(this.fields[column]))
  }

  whyWrongWidth(
    filled: number,
    isRagged: boolean,
    { extraFields, shortRows }: CsvSettings,
  ): string | undefined {
    const { count } = this.tokens
    if (isRagged || (extraFields && count >= this.described + this.shift)) return undefined
    const width = this.header.names.length + this.shift
    const fewest = shortRows ? Math.min(2, this.fewest) : this.fewest
    if (count >= fewest + this.shift && filled <= width) return undefined
    const other = this.header.names.some(Boolean) ? 'the header' : 'the first row'
    return `the row has ${plural(count, 'field')}, and ${other} ${width}`
  }

  showNumbersTo(notation: Notation): void {
    for (const [column, { type }] of this.fields.entries()) {
      if (!isNumeric(type) || this.header.indexes[column].length === 0) continue
      const text = this.text(column, this.shift)
      const matcher = this.matchers[column]
      notation.observe((matcher ? (extracted(matcher, text) ?? '') : text).trim())
    }
  }

  /** Sets the cells of the row that has been started. */
  write(): void {
    const { rows, shift } = this
    const { bytes, starts, ends, escaped, count } = this.tokens
    const { indexes } = this.header
    const isFilled = this.above.size > 0
    for (let column = 0; column < indexes.length; column++) {
      const cells = indexes[column]
      if (cells.length === 0) continue
      const cell = cells[0] + shift
      if (cells.length > 1 || cells[0] < 0 || cell >= count || escaped[cell] || isFilled)
        rows.set(column, this.text(column, shift) || null)
      else rows.setBytes(column, bytes, starts[cell], ends[cell])
    }
  }

  private text(column: number, shift: number): string {
    const { tokens } = this
    const { fillDown } = this.fields[column].terms
    const parts = this.header.indexes[column].map((index) => {
      if (index < 0) return this.extras.get(index) ?? ''
      const text = index + shift < tokens.count ? tokens.text(index + shift) : ''
      return fillDown && !text.trim() ? (this.above.get(index) ?? '') : text
    })
    return parts.length === 1 ? parts[0] : parts.join(' ').trim()
  }
}

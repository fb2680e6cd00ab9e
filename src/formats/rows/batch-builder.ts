import { allRows, type Batch, cellAt, type Flaw, NO_WATERMARK } from '../../core/batch.ts'
import { decodeText, INVALID_TEXT } from '../../core/encoding.ts'
import { Unusable } from '../../core/errors.ts'
import {
  type BadValue,
  EACH,
  type FormatSettings,
  type Layout,
  type NumberNotation,
  type PlainRun,
  type RawField,
  type RowWriter,
} from '../../core/format.ts'
import type { Cell } from '../../core/schema.ts'
import type { Document } from '../../core/source.ts'
import { show } from '../../core/text.ts'
import { type Embedding, embeddingsOf } from '../binary/embedded.ts'
import { POINT } from '../bytes/ascii.ts'
import { type CellReader, createCellReader } from '../cells/cell-reader.ts'
import { ANY_NOTATION } from '../cells/notation.ts'
import { RepeatedTime, YearlessTime } from '../cells/times.ts'
import { cutTo, doubled, emptyColumn, type OpenColumn } from './open-column.ts'
import { originOf } from './origin-of.ts'
import { OriginsBuilder, type RetrySource } from './origins.ts'
import { isStart, StepCounter, stepColumnOf } from './steps.ts'

/** For each column of local times, the rows in an hour that clocks repeat, with their later reading. */
export type Repeats = ReadonlyMap<number, Map<number, number>>

/** For each column of times with no year, what its rows say. */
export type Yearless = Map<number, Map<number, YearlessTime>>

const UNREAD: CellReader = { read: () => null, readBytes: () => null }

const NOT_IN_ENCODING =
  'it has bytes that are not valid in its encoding. Check sc:encoding, or the charset that its sender names'

/** Collects the rows that a decoder writes, as typed columns. */
export class BatchBuilder implements RowWriter {
  private mayHaveInvalidText = false
  size = 0
  notation?: NumberNotation
  framing?: RowWriter['framing']
  readonly only?: ReadonlySet<number>
  /** Of the rows so far. Their columns hold the earlier reading. */
  repeats: Repeats
  /** Of the rows so far. Their columns hold times in `ANY_YEAR`, until the feed gives them theirs. */
  yearless: Yearless = new Map()
  private readonly steps?: StepCounter
  onWarning: (message: string) => void = () => {}
  onLayout: (layout: Layout) => void = () => {}
  onBadValue: (row: number, bad: BadValue) => void = () => {}
  private readonly isTyped: boolean
  private readonly fields: readonly RawField[]
  private readonly keyColumns: readonly number[]
  private readonly readers: readonly CellReader[]
  /** A reader for every column, so that a decoder decides the same with `only` as without. */
  private readonly judges: readonly CellReader[]
  private readonly warnings = new Set<string>()
  private readonly depths: readonly number[]
  private readonly supplied: readonly number[]
  private readonly embeddings: readonly Embedding[]
  private document: Document = { position: {} }
  private capacity = 1
  private columns: OpenColumn[]
  private flaws = new Map<number, Flaw>()
  private origins = new OriginsBuilder(0)

  /** With `only`, the other columns stay empty, which saves the work of reading them. */
  constructor(
    fields: readonly RawField[],
    format: FormatSettings,
    only?: ReadonlySet<number>,
    keyColumns: readonly number[] = [],
  ) {
    this.keyColumns = keyColumns
    this.fields = fields
    const withNeeded = (column: number) => [
      column,
      fields[column].within ?? -1,
      stepColumnOf(fields[column], fields),
    ]
    this.only = only && new Set([...only].flatMap(withNeeded).filter((column) => column >= 0))
    if (fields.some(isStart)) this.steps = new StepCounter(fields)
    this.isTyped = format.isTyped === true
    this.judges = fields.map((field, column) => createCellReader(field, format, keyColumns.includes(column)))
    this.readers = this.judges.map((reader, column) => (this.only?.has(column) === false ? UNREAD : reader))
    this.depths = fields.map(({ path }) => path.filter((step) => step === EACH).length)
    this.supplied = fields.flatMap((field, column) =>
      field.supplied && field.within === undefined ? column : [],
    )
    this.embeddings = embeddingsOf(fields, this)
    this.columns = this.emptyColumns()
    this.repeats = this.noRepeats()
  }

  /** The rows that follow are from this document. */
  enter(document: Document): void {
    this.document = document
    this.framing = undefined
  }

  start(line: number, raw: unknown, from = -1, to = -1): void {
    if (this.size === this.capacity) this.grow()
    this.size++
    this.origins.add(this.document, line, raw, from, to, this)
    this.steps?.addRows(this.document, 1)
    this.supply()
  }

  startSeries(): void {
    this.steps?.restart(this.document)
  }

  set(column: number, value: unknown): void {
    const cell = this.read(column, value, this.depths[column])
    if (cell !== null) this.columns[column][this.size - 1] = cell as number
  }

  setBytes(column: number, bytes: Buffer, from: number, to: number): void {
    const cell = this.readers[column].readBytes(bytes, from, to, this.notation)
    if (typeof cell !== 'object') this.columns[column][this.size - 1] = cell as number
    else if (cell) this.set(column, decodeText(bytes, from, to))
  }

  addRun(run: PlainRun, firstLine: number): void {
    const { size: first, notation } = this
    while (first + run.count > this.capacity) this.grow()
    this.origins.addRun(this.document, run, firstLine, this)
    this.steps?.addRows(this.document, run.count)
    const mark = notation?.plainMark ?? POINT
    let isFinished = this.supplied.length === 0
    for (let column = 0; column < run.cells.length; column++)
      if (this.isInRun(column, run) && !this.readColumn(column, run, first, mark)) isFinished = false

    // The other cells go row by row, since one of them may show that those after it have another decimal mark.
    for (let row = 0; row < run.count && !isFinished; row++) {
      this.size = first + row + 1
      this.supply()
      for (let column = 0; column < run.cells.length; column++) {
        const isStale = notation !== undefined && notation.plainMark !== mark
        if (this.isInRun(column, run) && (isStale || cellAt(this.columns[column], first + row) === null))
          this.setFromRun(column, run, row)
      }
    }
    this.size = first + run.count
  }

  refuse(column: number, value: unknown, why: string): void {
    const { name, terms } = this.fields[column]
    if (this.isTyped && !terms.required) this.onBadValue(this.size - 1, { column, value, why })
    else this.flaw(this.size - 1, `${name}: ${value === undefined ? why : `${show(value)} ${why}`}`, column)
  }

  reject(reason: string): void {
    this.flaws.set(this.size - 1, { reason, undecodable: true })
  }

  expectInvalidText(): void {
    this.mayHaveInvalidText = true
  }

  layout(layout: Layout): void {
    this.onLayout(layout)
  }

  accepts(column: number, value: unknown): boolean {
    return !(this.judges[column].read(value, ANY_NOTATION) instanceof Unusable)
  }

  warn(message: string): void {
    if (!this.warnings.has(message)) this.onWarning(message)
    this.warnings.add(message)
  }

  /** Hands over the rows so far, and starts afresh. */
  take(arrival: number, retry?: RetrySource): Batch {
    this.unpack()
    const { size, flaws } = this
    const origins = this.origins.build(retry)
    const columns = this.columns.map((column) => cutTo(size, column))
    this.steps?.apply(columns, (row, reason) => this.flaw(row, reason))
    this.fields.forEach(({ name, terms }, column) => {
      for (let row = 0; terms.required && row < columns[column].length; row++) {
        const cell = columns[column][row]
        if (cell === null || Number.isNaN(cell)) this.flaw(row, `${name} is missing, and is required`)
      }
    })
    for (let row = 0; this.mayHaveInvalidText && row < size; row++) {
      if (originOf(origins, row).raw.includes(INVALID_TEXT))
        flaws.set(row, { reason: NOT_IN_ENCODING, undecodable: true })
    }
    this.capacity = size + (size >> 3) + 1
    this.size = 0
    this.columns = this.emptyColumns()
    this.flaws = new Map()
    this.repeats = this.noRepeats()
    if (this.yearless.size > 0) this.yearless = new Map()
    this.origins = new OriginsBuilder(origins.first + size, this.capacity)
    return { columns, size, rows: allRows(size), flaws, arrival, watermark: NO_WATERMARK, origins }
  }

  /** Reads the binary values in texts, which is the same for every format. */
  private unpack(): void {
    const { size, notation } = this
    this.notation = undefined
    for (const { column, unpack } of this.embeddings) {
      for (let row = 0; row < size && this.readers[column] !== UNREAD; row++) {
        this.size = row + 1
        unpack(cellAt(this.columns[column], row))
      }
    }
    this.notation = notation
  }

  private supply(): void {
    if (this.supplied.length === 0) return
    // A topic or a file's name does not share the notation of the content.
    const { notation } = this
    this.notation = undefined
    for (const column of this.supplied) this.set(column, this.document.values?.get(this.fields[column].name))
    this.notation = notation
  }

  private isInRun(column: number, { cells }: PlainRun): boolean {
    return cells[column] >= 0 && this.readers[column] !== UNREAD
  }

  /** Reads the column's plain cells, and says whether those were all. */
  private readColumn(column: number, run: PlainRun, first: number, mark: number): boolean {
    const cell = run.cells[column]
    const reader = this.readers[column].column
    if (!reader || (run.kinds && run.kinds[cell] !== reader.kind)) return false
    return reader.all(run, cell, this.columns[column], first, mark)
  }

  private setFromRun(column: number, { bytes, bounds, stride, cells, kinds }: PlainRun, row: number): void {
    const at = row * stride + 2 * cells[column]
    const from = bounds[at]
    const to = bounds[at + 1]
    const values = this.columns[column]
    values[this.size - 1] = (values instanceof Float64Array ? Number.NaN : null) as number
    if (!kinds) this.setBytes(column, bytes, from, to)
    else if (from < to) {
      const text = decodeText(bytes, from, to)
      this.set(column, kinds[cells[column]] === 'string' ? text : JSON.parse(text))
    }
  }

  private read(column: number, value: unknown, depth: number): Cell {
    if (depth > 0 && Array.isArray(value)) return value.map((item) => this.read(column, item, depth - 1))
    const isAbsent = value === null || value === undefined
    const cell =
      depth > 0 && !isAbsent ? new Unusable('is not a list') : this.readers[column].read(value, this.notation)
    if (cell instanceof RepeatedTime) {
      this.repeats.get(column)?.set(this.size - 1, cell.later)
      return cell.earlier
    }
    if (cell instanceof YearlessTime) {
      this.yearless.set(column, (this.yearless.get(column) ?? new Map()).set(this.size - 1, cell))
      return cell.local
    }
    if (!(cell instanceof Unusable)) return cell
    this.refuse(column, value, cell.why)
    return null
  }

  private flaw(row: number, reason: string, column?: number): void {
    if (!this.flaws.has(row)) this.flaws.set(row, { reason, undecodable: false, column })
  }

  private noRepeats(): Repeats {
    const repeats = new Map()
    this.fields.forEach(({ type, terms }, column) => {
      const isLocal =
        type === 'dateTime' && terms.timeZone && !isStart(this.fields[column]) && this.depths[column] === 0
      if (isLocal && this.only?.has(column) !== false) repeats.set(column, new Map())
    })
    return repeats
  }

  private emptyColumns(): OpenColumn[] {
    return this.fields.map((field, column) =>
      this.readers[column] === UNREAD
        ? []
        : emptyColumn(field, this.capacity, this.keyColumns.includes(column)),
    )
  }

  private grow(): void {
    this.capacity *= 2
    this.columns = this.columns.map(doubled)
  }
}

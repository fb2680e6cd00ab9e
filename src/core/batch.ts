import type { Origins } from './origins.ts'
import type { Cell } from './schema.ts'

/** A missing value is NaN in a Float64Array, which holds only finite numbers otherwise, and null in an array. */
export type Column = Float64Array | readonly Cell[]

/** A decoder numbers the texts of a key column, with 0 for none. A code may be used again for another text. */
export type TextColumn = readonly Cell[] & { readonly codes?: Uint32Array }

export const withCodes = (cells: Cell[], codes: Uint32Array = new Uint32Array(cells.length)) =>
  Object.assign(cells, { codes })

/** Where a record came from: a file and line, a topic, a URL, or another sensor. */
export type Position = Readonly<Record<string, string | number>>

/** A record as a document of its own, which a corrected model can decode. */
export interface RecordRetryData {
  /** The name of its raw data model. */
  readonly feed: string
  readonly bytes: Uint8Array
  /** Its source has yet to unwrap the bytes. */
  readonly isWrapped?: boolean
  /** What its protocol supplied, such as the parts of a topic. */
  readonly values: readonly (readonly [name: string, value: string | null])[]
  /** Terms of the format that hold for these bytes, whatever the model says. */
  readonly format?: Readonly<Record<string, unknown>>
  /** What the numbers of its document had shown. */
  readonly decimalChar?: string
  /** Its place among the records of `bytes`, unless all that they hold is its own. */
  readonly place?: readonly [index: number, count: number]
}

/** An event of another sensor. `layout` is a digest of what its cells mean. */
export interface EventRetryData {
  readonly sensor: string
  readonly layout: string
  readonly cells: readonly Cell[]
}

/** What a retry of a dead letter needs, as plain data. */
export type RetryData = RecordRetryData | EventRetryData

export interface Origin {
  readonly position: Position
  /** The record as it arrived. */
  readonly raw: string
  /** Rises with each record of a feed, so that dead letters keep the order of their input. */
  readonly order: number
  /** Only with durable state. */
  readonly again?: RetryData
}

/** Why a row will be rejected, unless `sc:where` skips it first. */
export interface Flaw {
  readonly reason: string
  /** The record could not be read at all, so its missing values say nothing. */
  readonly undecodable: boolean
  /** The column whose value does not fit its type. */
  readonly column?: number
}

/** Where an input stands that comes in partitions, each in an order of its own. */
export interface Partitions {
  readonly all: readonly string[]
  /** The one that these records are from. A round ends with a delivery that has none, and is one commit. */
  readonly current?: string
  /** Those that had records which were not yet handed on, at the time `asOf`. */
  readonly behind: ReadonlySet<string>
  readonly asOf: number
  /** For how many milliseconds a silent one holds event time back. In a finite input none does. */
  readonly patience?: number
}

/**
 * Makes one batch of many small ones in a row, each of what one record of the feed has caused. Where a record reaches
 * a sensor by two ways, or the records of several feeds alternate, this keeps the order that they would have if each
 * went all the way before the next.
 */
export interface Segments {
  /** For each segment, the index of the row before which it ends. */
  readonly ends: Uint32Array
  /** The place of its record among all that go through together. It never falls. */
  readonly causes: Uint32Array
  /** These stand for the batch's own `watermark` and `input`. */
  readonly watermarks: Float64Array
  readonly inputs?: Uint32Array
}

/** Rows as columns, in plain data. A step returns a new batch and never edits a column, since sensors share them. */
export interface Batch {
  readonly columns: readonly Column[]
  /** The length of every column. */
  readonly size: number
  /** The indexes of the rows that are still alive, rising. */
  readonly rows: Uint32Array
  readonly flaws?: ReadonlyMap<number, Flaw>
  /** When the batch came in, by the runtime's clock. */
  readonly arrival: number
  /** No later batch has an event at or before this time. `END` says that none follows at all. */
  readonly watermark: number
  /** Which of a sensor's several inputs it came on. The watermark speaks for that input alone. */
  readonly input?: number
  readonly partitions?: Partitions
  readonly origins: Origins
  readonly segments?: Segments
}

export const NO_WATERMARK = Number.NEGATIVE_INFINITY
export const END = Number.POSITIVE_INFINITY

export function allRows(size: number): Uint32Array {
  const rows = new Uint32Array(size)
  for (let row = 0; row < size; row++) rows[row] = row
  return rows
}

const MOST_NULLS_KEPT = 1 << 15
let nulls: readonly Cell[] = []

/** A column to fill in. Copying nulls is several times as fast as setting them. */
export function missingCells(size: number): Cell[] {
  if (size > MOST_NULLS_KEPT) return new Array(size).fill(null)
  if (size > nulls.length) nulls = new Array(2 * size).fill(null)
  return nulls.slice(0, size)
}

export function cellAt(column: Column, row: number): Cell {
  const cell = column[row]
  return Number.isNaN(cell) ? null : cell
}

/** Keeps the rows for which `keep` is true. */
export function select(batch: Batch, keep: (row: number) => boolean): Batch {
  const { rows } = batch
  const kept = new Uint32Array(rows.length)
  let count = 0
  for (let i = 0; i < rows.length; i++) if (keep(rows[i])) kept[count++] = rows[i]
  return count === rows.length ? batch : { ...batch, rows: kept.subarray(0, count) }
}

function sliceColumn(column: Column, start: number, end: number): Column {
  if (column instanceof Float64Array) return column.subarray(start, end)
  const { codes } = column as TextColumn
  return codes ? withCodes(column.slice(start, end), codes.subarray(start, end)) : column.slice(start, end)
}

/** The live rows from position `from` to `to` among them, as a batch no larger than they need. */
export function slice(batch: Batch, from: number, to: number): Batch {
  const rows = batch.rows.subarray(from, to)
  const [start, end] = rows.length > 0 ? [rows[0], rows[rows.length - 1] + 1] : [0, 0]
  const flaws = new Map<number, Flaw>()
  for (const row of batch.flaws?.size ? rows : []) {
    const flaw = batch.flaws?.get(row)
    if (flaw) flaws.set(row - start, flaw)
  }
  // It has every field, since a later spread that adds one is slow, and slices can be as small as one row.
  return {
    arrival: batch.arrival,
    input: batch.input,
    partitions: batch.partitions,
    columns: batch.columns.map((column) => sliceColumn(column, start, end)),
    size: end - start,
    rows: rows.length === end - start ? allRows(rows.length) : rows.map((row) => row - start),
    flaws,
    watermark: to >= batch.rows.length ? batch.watermark : NO_WATERMARK,
    origins: { kind: 'sliced', from: batch.origins, start },
    segments: batch.segments && sliceSegments(batch, batch.segments, from, to),
  }
}

/** An empty segment goes with the rows before it, and one that is cut has its watermark in its last piece. */
function sliceSegments({ rows }: Batch, all: Segments, from: number, to: number): Segments {
  const segmentAt = (position: number) => all.ends.findIndex((end) => end > rows[position])
  const isCut = to < rows.length && segmentAt(to - 1) === segmentAt(to)
  const first = from > 0 ? segmentAt(from) : 0
  const last = to < rows.length ? segmentAt(to) + Number(isCut) : all.ends.length
  const watermarks = all.watermarks.slice(first, last)
  if (isCut) watermarks[watermarks.length - 1] = NO_WATERMARK
  const ends = all.ends
    .slice(first, last)
    .map((end) => Math.max(0, Math.min(end, rows[to - 1] + 1) - rows[from]))
  return { ends, watermarks, causes: all.causes.slice(first, last), inputs: all.inputs?.slice(first, last) }
}

/** A batch with no segments is one. */
export const segmentsOf = ({ segments, size, watermark }: Batch): Segments =>
  segments ?? {
    ends: Uint32Array.of(size),
    causes: Uint32Array.of(0),
    watermarks: Float64Array.of(watermark),
  }

/** For each segment's end, how many of these rows lie before it. The rows never fall. */
export function countsBefore(ends: Uint32Array, rows: Uint32Array): Uint32Array {
  const counts = new Uint32Array(ends.length)
  for (let i = 0, count = 0; i < ends.length; i++) {
    while (count < rows.length && rows[count] < ends[i]) count++
    counts[i] = count
  }
  return counts
}

/** For each segment, the position among the live rows before which it ends. */
export function boundsOf({ segments, rows, size }: Batch): Uint32Array {
  if (!segments) return Uint32Array.of(rows.length)
  return rows.length === size ? segments.ends : countsBefore(segments.ends, rows)
}

/** Replaces the watermark of each segment, in their order. */
export function mapWatermarks(batch: Batch, change: (watermark: number) => number): Batch {
  const { segments } = batch
  if (!segments) return { ...batch, watermark: change(batch.watermark) }
  const watermarks = segments.watermarks.map(change)
  return { ...batch, watermark: watermarks[watermarks.length - 1], segments: { ...segments, watermarks } }
}

export const withColumn = (batch: Batch, index: number, column: Column): Batch => {
  const columns = [...batch.columns]
  columns[index] = column
  return { ...batch, columns }
}

/** Applies `change` to each value in a cell, through any lists, and leaves missing values missing. */
export function mapCell(cell: Cell, change: (value: Exclude<Cell, null | Cell[]>) => Cell): Cell {
  if (cell === null) return null
  return Array.isArray(cell) ? cell.map((item) => mapCell(item, change)) : change(cell)
}

export function emptyBatch(width: number, arrival: number, watermark: number): Batch {
  return {
    columns: Array.from({ length: width }, () => []),
    size: 0,
    rows: new Uint32Array(0),
    arrival,
    watermark,
    origins: { kind: 'listed', list: [] },
  }
}

/** As `keyReader`, for comparing rows: 7 from one source and "7" from another are the same key. */
export function identityReader(columns: readonly Column[], keys: readonly number[]): (row: number) => string {
  if (keys.length < 2) return keyReader(columns, keys)
  return (row) => JSON.stringify(keys.map((key) => cellAt(columns[key], row)?.toString()))
}

/** The text that identifies a row's device: one key's text, or a JSON array of several. */
export function keyReader(columns: readonly Column[], keys: readonly number[]): (row: number) => string {
  if (keys.length === 0) return () => ''
  if (keys.length === 1) {
    const column = columns[keys[0]]
    return (row) => {
      const cell = cellAt(column, row)
      return typeof cell === 'string' ? cell : `${cell}`
    }
  }
  const json = (cell: Cell) => (typeof cell === 'string' ? JSON.stringify(cell) : String(cell))
  return (row) => `[${keys.map((key) => json(cellAt(columns[key], row))).join(',')}]`
}

// Builds a column of the cells of others, typed where that can be, so that later steps keep their fast paths.
import { type Column, cellAt, missingCells, type TextColumn, withCodes } from './batch.ts'
import type { Cell } from './schema.ts'

/** For each `i`, the cell at `from[i]` goes to the row `to[i]`. Without one of the two, that is `i` itself. */
export interface Copy {
  readonly cells: Column
  readonly from?: Uint32Array
  readonly to?: Uint32Array
  /** Its rows may have a value from an earlier copy. */
  readonly overwrites?: boolean
}

export function enlarged<List extends Uint32Array | Float64Array>(
  full: List,
  Kind: new (length: number) => List,
  length = 8 * full.length,
): List {
  const larger = new Kind(length)
  larger.set(full)
  return larger
}

/** V8 keeps an array of up to 64 bytes on its heap. A view would move it off, which costs far more than a copy. */
export const firstOf = <List extends Uint32Array | Float64Array>(list: List, length: number) =>
  (length * list.BYTES_PER_ELEMENT <= 64 ? list.slice(0, length) : list.subarray(0, length)) as List

/** A growing list of rows. It is typed, since the collector would copy a plain one again and again. */
export class RowList {
  length = 0
  private items = new Uint32Array(16)

  get rows(): Uint32Array {
    return firstOf(this.items, this.length)
  }

  push(row: number): void {
    if (this.length === this.items.length) this.items = enlarged(this.items, Uint32Array)
    this.items[this.length++] = row
  }

  pushAll(rows: Uint32Array): void {
    const length = this.length + rows.length
    if (length > this.items.length)
      this.items = enlarged(this.items, Uint32Array, Math.max(length, 2 * this.length))
    this.items.set(rows, this.length)
    this.length = length
  }
}

const MOST_EMPTY_COLUMNS = 4
const emptyColumns = new Map<number, Column>()

/** A column with no value. No step edits a column, so those of one size can be the same. */
export function emptyColumnOf(size: number): Column {
  const column = emptyColumns.get(size) ?? missingCells(size)
  if (emptyColumns.set(size, column).size > MOST_EMPTY_COLUMNS) emptyColumns.clear()
  return column
}

/** By what a column holds. One with no value at all goes with either kind. */
function kindOf(cells: Column): 'doubles' | 'others' | 'none' {
  if (cells instanceof Float64Array) return 'doubles'
  if (cells === emptyColumns.get(cells.length)) return 'none'
  let kind: 'doubles' | 'none' = 'none'
  for (let row = 0; row < cells.length; row++) {
    if (cells[row] === null) continue
    if (!Number.isFinite(cells[row])) return 'others'
    kind = 'doubles'
  }
  return kind
}

/** Each of these loops meets one kind of array. One that reads both kinds of column would box each double. */
function copyDoubles(into: Float64Array, cells: Float64Array, from?: Uint32Array, to?: Uint32Array): void {
  if (from && to) for (let i = 0; i < to.length; i++) into[to[i]] = cells[from[i]]
  else if (from) for (let i = 0; i < from.length; i++) into[i] = cells[from[i]]
  else if (to) for (let i = 0; i < to.length; i++) into[to[i]] = cells[i]
  else into.set(cells)
}

function asDoubles(cells: readonly Cell[]): Float64Array {
  const doubles = new Float64Array(cells.length)
  for (let i = 0; i < cells.length; i++) doubles[i] = (cells[i] ?? Number.NaN) as number
  return doubles
}

function copyCells(into: Cell[], cells: Column, from?: Uint32Array, to?: Uint32Array): void {
  const { length } = from ?? to ?? cells
  for (let i = 0; i < length; i++) into[to ? to[i] : i] = cellAt(cells, from ? from[i] : i)
}

function copyCodes(into: Uint32Array, codes: Uint32Array, from?: Uint32Array, to?: Uint32Array): void {
  const { length } = from ?? to ?? codes
  for (let i = 0; i < length; i++) into[to ? to[i] : i] = codes[from ? from[i] : i]
}

/** A row that no copy reaches is missing. */
export function assemble(size: number, all: readonly Copy[]): Column {
  const kinds = all.map(({ cells }) => kindOf(cells))
  const copies = all.filter(({ overwrites }, i) => overwrites || kinds[i] !== 'none')
  if (kinds.includes('doubles') && !kinds.includes('others')) {
    const doubles = new Float64Array(size)
    if (!copies.some(({ cells, from, to }) => !to && (from ?? cells).length === size))
      doubles.fill(Number.NaN)
    for (const { cells, from, to } of copies)
      copyDoubles(doubles, cells instanceof Float64Array ? cells : asDoubles(cells), from, to)
    return doubles
  }
  if (copies.length === 0) return emptyColumnOf(size)
  const cells = missingCells(size)
  let codes: Uint32Array | undefined
  for (const { cells: given, from, to } of copies) {
    copyCells(cells, given, from, to)
    const own = (given as TextColumn).codes
    if (!own) continue
    codes ??= new Uint32Array(size)
    copyCodes(codes, own.subarray(0, given.length), from, to)
  }
  return codes ? withCodes(cells, codes) : cells
}

// Builds a column of the cells of others, typed where that can be, so that later steps keep their fast paths.
import { type Column, cellAt, missingCells } from './batch.ts'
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
): List {
  const larger = new Kind(8 * full.length)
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
}

/** By what a column holds. One with no value at all goes with either kind. */
function kindOf(cells: Column): 'doubles' | 'others' | 'none' {
  if (cells instanceof Float64Array) return 'doubles'
  let kind: 'doubles' | 'none' = 'none'
  for (let row = 0; row < cells.length; row++) {
    if (cells[row] === null) continue
    if (!Number.isFinite(cells[row])) return 'others'
    kind = 'doubles'
  }
  return kind
}

function copyDoubles(into: Float64Array, { cells, from, to }: Copy): void {
  const { length } = from ?? to ?? cells
  // Two loops, since one that reads both kinds of column boxes each double.
  if (cells instanceof Float64Array)
    for (let i = 0; i < length; i++) into[to ? to[i] : i] = cells[from ? from[i] : i]
  else
    for (let i = 0; i < length; i++)
      into[to ? to[i] : i] = (cells[from ? from[i] : i] ?? Number.NaN) as number
}

function copyCells(into: Cell[], { cells, from, to }: Copy): void {
  const { length } = from ?? to ?? cells
  for (let i = 0; i < length; i++) into[to ? to[i] : i] = cellAt(cells, from ? from[i] : i)
}

/** A row that no copy reaches is missing. */
export function assemble(size: number, all: readonly Copy[]): Column {
  const kinds = all.map(({ cells }) => kindOf(cells))
  const copies = all.filter(({ overwrites }, i) => overwrites || kinds[i] !== 'none')
  if (kinds.includes('doubles') && !kinds.includes('others')) {
    const doubles = new Float64Array(size).fill(Number.NaN)
    for (const copy of copies) copyDoubles(doubles, copy)
    return doubles
  }
  const cells = missingCells(size)
  for (const copy of copies) copyCells(cells, copy)
  return cells
}

import { allRows, type Batch, type Column, cellAt, type Origin } from '../core/batch.ts'
import { assemble, type Copy, enlarged, firstOf, RowList } from '../core/columns.ts'
import type { Cell } from '../core/schema.ts'

/** The origin of a row that stands for many records. */
const NO_ORIGIN: Origin = { position: {}, raw: '', order: Infinity }

/** Cells that are set in one column. They are kept as doubles for as long as all of them are. */
class ColumnChanges {
  readonly to = new RowList()
  private doubles = new Float64Array(8)
  private others?: Cell[]

  get cells(): Column {
    return this.others ?? firstOf(this.doubles, this.to.length)
  }

  add(row: number, cell: Cell): void {
    const { length } = this.to
    if (!this.others && (cell === null ? length > 0 : Number.isFinite(cell))) {
      if (length === this.doubles.length) this.doubles = enlarged(this.doubles, Float64Array)
      this.doubles[length] = (cell as number | null) ?? Number.NaN
    } else {
      this.others ??= Array.from(this.cells, (_, i) => cellAt(this.doubles, i))
      this.others.push(cell)
    }
    this.to.push(row)
  }
}

/**
 * The rows that a stateful step puts out for one batch. If they are some of the input's rows in their order, the
 * output is a selection of the input, and shares each column that the step has not set.
 */
export class Output {
  /** For each row, its row in the input or, if its part is 1, its index in `ownOrigins`. */
  private readonly sources = new RowList()
  private readonly parts = new RowList()
  private readonly ownOrigins: Origin[] = []
  /** By column, the cells that do not come from the source row. */
  private readonly changes: (ColumnChanges | undefined)[]
  private isSelection = true
  private lastSource = -1

  constructor(width: number) {
    this.changes = new Array(width).fill(undefined)
  }

  get size(): number {
    return this.sources.length
  }

  forward(row: number): void {
    if (row <= this.lastSource) this.isSelection = false
    this.lastSource = row
    this.sources.push(row)
    this.parts.push(0)
  }

  /** The last `extraColumns` are left for `setLast`. */
  emit(values: readonly Cell[], origin: Origin = NO_ORIGIN, extraColumns = 0): void {
    this.sources.push(this.ownOrigins.push(origin) - 1)
    this.parts.push(1)
    this.isSelection = false
    this.setAll(values, this.changes.length - extraColumns)
  }

  /** Sets a cell of the last row, at most once. */
  set(column: number, cell: Cell): void {
    this.changes[column] ??= new ColumnChanges()
    this.changes[column].add(this.size - 1, cell)
  }

  setAll(values: readonly Cell[], width = this.changes.length): void {
    for (let column = 0; column < width; column++) this.set(column, values[column] ?? null)
  }

  setLast(cells: readonly Cell[]): void {
    for (let i = 0; i < cells.length; i++) this.set(this.changes.length - cells.length + i, cells[i])
  }

  /** Turns each count of rows into where those end in the finished batch. */
  endsOf(counts: Uint32Array): Uint32Array {
    const { rows } = this.sources
    for (let i = 0; this.isSelection && i < counts.length; i++)
      if (counts[i] > 0) counts[i] = rows[counts[i] - 1] + 1
    return counts
  }

  finish(input: Batch): Pick<Batch, 'columns' | 'size' | 'rows' | 'origins'> {
    const { rows: from } = this.sources
    const isInPlace = this.isSelection && this.size > 0
    const size = isInPlace ? input.size : this.size
    const columns = this.changes.map((change, column) => {
      const given = input.columns[column]
      if (isInPlace && !change) return given
      const copies: Copy[] = []
      // Where a row was emitted this copies some other cell, which the change then overwrites.
      if (given && (change?.to.length ?? 0) < this.size)
        copies.push(isInPlace ? { cells: given } : { cells: given, from })
      if (change)
        copies.push({
          cells: change.cells,
          overwrites: true,
          to: isInPlace && this.size < size ? change.to.rows.map((at) => from[at]) : change.to.rows,
        })
      return assemble(size, copies)
    })
    if (isInPlace) return { columns, size, rows: from, origins: input.origins }
    const own = { kind: 'listed', list: this.ownOrigins } as const
    const origins = {
      kind: 'picked',
      from: [input.origins, own],
      rows: from,
      parts: this.parts.rows,
    } as const
    return { columns, size, rows: allRows(size), origins }
  }
}

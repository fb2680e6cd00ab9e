import { allRows, type Batch, type Column, cellAt, type Origin, type Segments } from '../core/batch.ts'
import { assemble, type Copy, enlarged, firstOf, RowList } from '../core/columns.ts'
import type { OutputRows } from '../core/keyed-agent.ts'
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

function isRising(rows: Uint32Array): boolean {
  for (let i = 1; i < rows.length; i++) if (rows[i] <= rows[i - 1]) return false
  return true
}

/** Turns each count of these rows into the row before which they end. */
function endsAmong(rows: Uint32Array, counts: Uint32Array): Uint32Array {
  for (let i = 0; i < counts.length; i++) if (counts[i] > 0) counts[i] = rows[counts[i] - 1] + 1
  return counts
}

/**
 * The rows that a stateful step puts out for one batch. If they are some of the input's rows in their order, the
 * output is a selection of the input, and shares each column that the step has not set.
 */
export class Output implements OutputRows {
  /** For each row, its row in the input or, if it is among `emitted`, its index there. */
  readonly sources = new RowList()
  private readonly emitted = new RowList()
  private readonly ownOrigins: Origin[] = []
  /** By column, the cells that do not come from the source row. */
  private readonly changes: (ColumnChanges | undefined)[]
  /** By column, the rows of the input that it is read from in place of the sources. */
  private readonly otherSources: (RowList | undefined)[]

  constructor(width: number) {
    this.changes = new Array(width).fill(undefined)
    this.otherSources = new Array(width).fill(undefined)
  }

  get size(): number {
    return this.sources.length
  }

  forward(row: number): void {
    this.sources.push(row)
  }

  forwardAll(rows: Uint32Array): void {
    this.sources.pushAll(rows)
  }

  readFrom([from, to]: readonly [number, number], rows: Uint32Array): void {
    const list = this.otherSources[from] ?? new RowList()
    this.otherSources.fill(list, from, to)
    list.pushAll(rows)
  }

  /** The last `extraColumns` are left for `setLast`. */
  emit(values: readonly Cell[], origin: Origin = NO_ORIGIN, extraColumns = 0): void {
    this.emitted.push(this.size)
    this.sources.push(this.ownOrigins.push(origin) - 1)
    this.setAll(values, this.changes.length - extraColumns)
  }

  set(column: number, cell: Cell, row = this.size - 1): void {
    this.changes[column] ??= new ColumnChanges()
    this.changes[column].add(row, cell)
  }

  setAll(values: readonly Cell[], width = this.changes.length): void {
    for (let column = 0; column < width; column++) this.set(column, values[column] ?? null)
  }

  setLast(cells: readonly Cell[]): void {
    for (let i = 0; i < cells.length; i++) this.set(this.changes.length - cells.length + i, cells[i])
  }

  /** `counts` has its size after each segment. They become where those end in the finished batch. */
  finish(
    input: Batch,
    counts: Uint32Array,
  ): Pick<Batch, 'columns' | 'size' | 'rows' | 'origins'> & Pick<Segments, 'ends'> {
    const { rows: from } = this.sources
    const isInPlace = this.size > 0 && this.emitted.length === 0 && isRising(from)
    const size = isInPlace ? input.size : this.size
    const columns = this.changes.map((change, column) => {
      const given = input.columns[column]
      const others = this.otherSources[column]?.rows
      if (isInPlace && !change && !others) return given
      const copies: Copy[] = []
      if (others) copies.push({ cells: given, from: others, to: this.size < size ? from : undefined })
      // Where a row was emitted this copies some other cell, which the change then overwrites.
      else if (given && (change?.to.length ?? 0) < this.size)
        copies.push({ cells: given, from: isInPlace ? undefined : from })
      if (change)
        copies.push({
          cells: change.cells,
          overwrites: true,
          to: this.size < size ? change.to.rows.map((at) => from[at]) : change.to.rows,
        })
      return assemble(size, copies)
    })
    if (isInPlace) return { columns, size, rows: from, origins: input.origins, ends: endsAmong(from, counts) }
    const own = { kind: 'listed', list: this.ownOrigins } as const
    const parts = new Uint32Array(size)
    for (const row of this.emitted.rows) parts[row] = 1
    const origins = { kind: 'picked', from: [input.origins, own], rows: from, parts } as const
    return { columns, size, rows: allRows(size), origins, ends: counts }
  }
}

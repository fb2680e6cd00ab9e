import { type Batch, type Column, cellAt, type Origin } from '../core/batch.ts'
import type { Event } from '../core/keyed-agent.ts'
import type { Origins } from '../core/origins.ts'
import type { Cell } from '../core/schema.ts'
import { originOf } from '../formats/rows/origin-of.ts'
import { Output } from './output.ts'

/** Shows an agent one row of a batch at a time. */
export class Cursor implements Event {
  row = 0
  time = Number.NaN
  readonly origins: Origins
  readonly output: Output
  readonly columns: readonly Column[]
  private readonly numbers: readonly (Float64Array | undefined)[]

  constructor({ columns, origins }: Batch, outputWidth: number) {
    this.columns = columns
    this.origins = origins
    this.numbers = columns.map((column) => (column instanceof Float64Array ? column : undefined))
    this.output = new Output(outputWidth)
  }

  get(column: number): Cell {
    // Apart, so that each read meets one kind of array and stays quick.
    const value = this.numbers[column]?.[this.row]
    if (value === undefined) return cellAt(this.columns[column], this.row)
    return Number.isNaN(value) ? null : value
  }

  doubles(column: number): Float64Array | undefined {
    return this.numbers[column]
  }

  values(): Cell[] {
    const values: Cell[] = new Array(this.columns.length)
    for (let column = 0; column < values.length; column++) values[column] = this.get(column)
    return values
  }

  origin(): Origin {
    return originOf(this.origins, this.row)
  }

  forward(...extra: Cell[]): void {
    this.output.forward(this.row)
    this.output.setLast(extra)
  }

  set(column: number, cell: Cell): void {
    this.output.set(column, cell)
  }

  replace(values: readonly Cell[]): void {
    this.output.forward(this.row)
    this.output.setAll(values)
  }
}

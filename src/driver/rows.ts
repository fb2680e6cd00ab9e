import { allRows, type Batch, cellAt, type Origin } from '../core/batch.ts'
import type { Event } from '../core/keyed-agent.ts'
import type { Cell } from '../core/schema.ts'
import { originOf } from '../formats/rows/origin-of.ts'

/** The origin of a row that stands for many records. */
const NO_ORIGIN: Origin = { position: {}, raw: '', order: Infinity }

/** One batch's passage through the driver: a cursor over the rows that come in, and the rows that go out. */
export class Rows implements Event {
  row = 0
  time = Number.NaN
  private readonly input: Batch
  private readonly numbers: readonly (Float64Array | undefined)[]
  private readonly output: Cell[][]
  /** An index is a row of the input. */
  private readonly picks: (number | Origin)[] = []

  constructor(input: Batch, outputWidth: number) {
    this.input = input
    this.numbers = input.columns.map((column) => (column instanceof Float64Array ? column : undefined))
    this.output = Array.from({ length: outputWidth }, () => [])
  }

  get origins() {
    return this.input.origins
  }

  get(column: number): Cell {
    return cellAt(this.input.columns[column], this.row)
  }

  doubles(column: number): Float64Array | undefined {
    return this.numbers[column]
  }

  values(): Cell[] {
    return this.input.columns.map((column) => cellAt(column, this.row))
  }

  origin(): Origin {
    return originOf(this.origins, this.row)
  }

  forward(...extra: Cell[]): void {
    const width = this.output.length - extra.length
    for (let column = 0; column < width; column++) this.output[column].push(this.get(column))
    for (let i = 0; i < extra.length; i++) this.output[width + i].push(extra[i])
    this.picks.push(this.row)
  }

  replace(values: readonly Cell[]): void {
    this.emit(values, this.row)
  }

  emit(values: readonly Cell[], origin: Origin | number = NO_ORIGIN): void {
    for (let column = 0; column < this.output.length; column++) this.output[column].push(values[column])
    this.picks.push(origin)
  }

  toBatch(watermark: number, inputIndex?: number): Batch {
    const { input, picks } = this
    const size = picks.length
    return {
      columns: this.output,
      size,
      rows: allRows(size),
      arrival: input.arrival,
      watermark,
      input: inputIndex,
      origins: { kind: 'picked', from: [input.origins], picks },
    }
  }
}

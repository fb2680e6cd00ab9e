// What the source needs of a server, whichever dialect it speaks.

/** `instant` is a time with an offset, and `time` one with none. */
export type ColumnKind = 'integer' | 'number' | 'instant' | 'time' | 'other'

export interface Column {
  readonly name: string
  readonly kind: ColumnKind
  /** Its values are whole, and may pass the range of a signed 64-bit integer. */
  readonly isHuge?: boolean
  /** A cell that is not null, as a record has it. */
  valueOf(cell: Cell): unknown
}

/** Times and exact numbers are the server's own text, so that they keep every digit. */
export type Cell = string | number | Buffer | null

export interface Statement {
  readonly text: string
  readonly values: readonly (string | null)[]
}

export interface Dialect {
  quote(name: string): string
  /** For the parameter at this position, from 1, which is compared with a column of that kind. */
  parameter(position: number, kind?: ColumnKind): string
}

/** Each statement runs in a transaction that cannot write. */
export interface Database extends Dialect {
  connect(): Promise<void>
  columnsOf(statement: Statement): Promise<Column[]>
  /** Some rows at a time. The server waits while they are not taken. */
  rowsOf(statement: Statement): AsyncIterable<Cell[][]>
  /** Ends whatever is under way. */
  close(): void
}

export const ROWS_AT_ONCE = 1000

/** An integer keeps every digit. */
export const exactNumber = (cell: Cell) =>
  /^-?\d{16,}(\.0*)?$/.test(`${cell}`) ? BigInt(`${cell}`.split('.')[0]) : Number(cell)

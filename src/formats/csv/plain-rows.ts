// The fast path for rows with nothing remarkable about them: no quotes, no blanks around a cell, the header's
// width. One pass finds the cells and reads their decimals. Any other row is left to the general reader.
import type { RowWriter } from '../../core/format.ts'
import { EXACT_DIGITS, POWERS } from '../cells/bytes.ts'

const LINE_FEED = 10
const RETURN = 13
const SPACE = 32
const QUOTE = 34
const HASH = 35
const MINUS = 45
const ZERO = 48
const FIRST_BYTE_OF_MARK = 0xef
const NOT_PLAIN = -1

export interface PlainLayout {
  readonly width: number
  /** For each column of the batch, its cell in the row, or -1. */
  readonly cells: readonly number[]
  /** A cell that could be this heading sends its row to the general reader, as perhaps a repeated header. */
  readonly telltale: Buffer
}

export class PlainRows {
  /** How many rows the last call of `read` took. */
  count = 0
  private readonly starts: Int32Array
  private readonly ends: Int32Array
  /** Each cell as a decimal, or NaN. */
  private readonly numbers: Float64Array
  private readonly columns: readonly { column: number; cell: number; takesDouble: boolean }[]
  private readonly layout: PlainLayout
  private readonly rows: RowWriter

  constructor(layout: PlainLayout, rows: RowWriter) {
    this.layout = layout
    this.rows = rows
    this.starts = new Int32Array(layout.width)
    this.ends = new Int32Array(layout.width)
    this.numbers = new Float64Array(layout.width)
    this.columns = layout.cells.flatMap((cell, column) => {
      const wanted = rows.wants(column)
      return cell < 0 || wanted === 'nothing' ? [] : { column, cell, takesDouble: wanted === 'double' }
    })
  }

  /** Writes the plain rows from `from` on, and gives where the first other one starts. */
  read(bytes: Buffer, from: number, firstLine: number, delimiter: number): number {
    const { rows, columns, starts, ends, numbers } = this
    let [at, line] = [from, firstLine]
    for (;;) {
      const end = this.scan(bytes, at, delimiter, rows.notation?.plainMark ?? NOT_PLAIN)
      if (end === NOT_PLAIN) break
      rows.start(line++, bytes, at, end)
      for (let i = 0; i < columns.length; i++) {
        const { column, cell, takesDouble } = columns[i]
        if (takesDouble && !Number.isNaN(numbers[cell])) rows.setDouble(column, numbers, cell)
        else rows.setBytes(column, bytes, starts[cell], ends[cell])
      }
      at = bytes[end] === RETURN && bytes[end + 1] === LINE_FEED ? end + 2 : end + 1
    }
    this.count = line - firstLine
    return at
  }

  /** Gives where the row ends, before its line end. */
  private scan(bytes: Buffer, from: number, delimiter: number, mark: number): number {
    const { starts, ends, numbers, layout } = this
    const { length } = bytes
    const { telltale, width } = layout
    if (from >= length || bytes[from] === HASH || bytes[from] === FIRST_BYTE_OF_MARK) return NOT_PLAIN
    let at = from
    for (let cell = 0; cell < width; cell++, at++) {
      const start = at
      const isNegative = at < length && bytes[at] === MINUS
      if (isNegative) at++
      let digits = 0
      let count = 0
      let markAt = -1
      for (; at < length; at++) {
        const digit = bytes[at] - ZERO
        if (digit >= 0 && digit <= 9) {
          digits = digits * 10 + digit
          count++
        } else if (bytes[at] === mark && markAt < 0 && mark !== delimiter) markAt = at
        else break
      }
      const numberEnd = at
      let byte = 0
      for (; at < length; at++) {
        byte = bytes[at]
        if (byte === delimiter || (byte <= QUOTE && byte !== SPACE)) break
      }

      const isLast = cell === width - 1
      if (at >= length || (isLast ? byte !== LINE_FEED && byte !== RETURN : byte !== delimiter))
        return NOT_PLAIN
      if (at > start && (bytes[start] === SPACE || bytes[at - 1] === SPACE)) return NOT_PLAIN
      if (at - start === telltale.length && (bytes[start] | SPACE) === (telltale[0] | SPACE)) return NOT_PLAIN
      starts[cell] = start
      ends[cell] = at
      if (numberEnd < at || count === 0 || count > EXACT_DIGITS) numbers[cell] = Number.NaN
      else {
        const size = markAt < 0 ? digits : digits / POWERS[at - markAt - 1]
        numbers[cell] = isNegative ? 0 - size : size
      }
    }
    // Nothing but delimiters is a blank row.
    return at - from > width ? at - 1 : NOT_PLAIN
  }
}

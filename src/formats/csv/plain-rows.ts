// The fast path for rows with nothing remarkable about them: no quotes, no blanks around a cell, the header's
// width. It only finds their cells. Any other row is left to the general reader.
import type { RowWriter } from '../../core/format.ts'
import { FIRST_OF_MARK, HASH, LINE_FEED, QUOTE, RETURN, SPACE } from '../bytes/ascii.ts'
import { emptyRun, hasRoom, type OpenRun } from '../rows/plain-run.ts'

export interface PlainLayout {
  readonly width: number
  /** For each column of the batch, its cell in the row, or -1. */
  readonly cells: readonly number[]
  /** A cell that could be this heading sends its row to the general reader, as perhaps a repeated header. */
  readonly telltale: Buffer
}

const [ONES, HIGH_BITS] = [0x01010101, 0x80808080 | 0]

/** Where the next delimiter, quote, blank or control character is, or `limit`. It looks at four bytes at a time. */
function findSpecial(view: DataView, from: number, limit: number, delimiters: number): number {
  for (let at = from; at < limit; at += 4) {
    const word = view.getInt32(at, true)
    const other = word ^ delimiters
    // The high bit of a byte is set where it is a delimiter, or not above the quote.
    const found = (((other - ONES) & ~other) | ((word - (QUOTE + 1) * ONES) & ~word)) & HIGH_BITS
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3)
  }
  return limit
}

export class PlainRows {
  private readonly run: OpenRun
  private readonly layout: PlainLayout
  private readonly rows: RowWriter

  constructor(layout: PlainLayout, rows: RowWriter) {
    this.layout = layout
    this.rows = rows
    this.run = emptyRun(layout.width, layout.cells)
  }

  /** How many rows the last call of `read` took. */
  get count(): number {
    return this.run.count
  }

  /** Writes plain rows from `from` on, and gives where the first one that it leaves starts. */
  read(bytes: Buffer, from: number, firstLine: number, delimiter: number): number {
    const { run } = this
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    let at = from
    for (run.count = 0; hasRoom(run); run.count++) {
      const end = this.scan(bytes, view, at, delimiter)
      if (end < 0) break
      at = bytes[end] === RETURN && bytes[end + 1] === LINE_FEED ? end + 2 : end + 1
    }
    if (run.count > 0) this.rows.addRun(Object.assign(run, { bytes }), firstLine)
    return at
  }

  /** Notes the row's bounds, and gives where it ends, before its line end. It gives -1 for a row that is not plain. */
  private scan(bytes: Buffer, view: DataView, from: number, delimiter: number): number {
    const { bounds, stride, count } = this.run
    const { telltale, width } = this.layout
    // The last bytes are no whole word, so the row that they end is left.
    const limit = bytes.length - 3
    if (from >= limit || bytes[from] === HASH || bytes[from] === FIRST_OF_MARK) return -1
    const delimiters = Math.imul(delimiter, ONES)
    let next = count * stride
    let end = from - 1
    for (let cell = 1; cell <= width; cell++) {
      const start = end + 1
      end = findSpecial(view, start, limit, delimiters)
      while (end < limit && end > start && bytes[end] === SPACE) {
        end = findSpecial(view, end + 1, limit, delimiters)
        if (bytes[end - 1] === SPACE) return -1
      }
      if (end >= limit) return -1
      if (cell < width ? bytes[end] !== delimiter : bytes[end] !== LINE_FEED && bytes[end] !== RETURN)
        return -1
      if (end - start === telltale.length && (bytes[start] | SPACE) === (telltale[0] | SPACE)) return -1
      bounds[next++] = start
      bounds[next++] = end
    }
    bounds[next++] = from
    bounds[next] = end
    // Nothing but delimiters is a blank row.
    return end - from >= width ? end : -1
  }
}

// The fast path for rows with nothing remarkable about them: the header's width, no blanks around a cell, and
// quotes only around a whole one. It only finds their cells. Any other row is left to the general reader.
import type { RowWriter } from '../../core/format.ts'
import { FIRST_OF_MARK, HASH, LINE_FEED, QUOTE, RETURN, SPACE } from '../bytes/ascii.ts'
import { viewOf } from '../bytes/view.ts'
import { plainSeconds } from '../cells/bytes.ts'
import { emptyRun, hasRoom, type OpenRun } from '../rows/plain-run.ts'
import { delimitersOf, findClosingQuote, findSpecial, NO_DELIMITERS, pastInnerBlanks } from './specials.ts'

export interface PlainLayout {
  readonly width: number
  /** For each column of the batch, its cell in the row, or -1. */
  readonly cells: readonly number[]
  /** A cell that could be this heading sends its row to the general reader, as perhaps a repeated header. */
  readonly telltale: Buffer
}

export class PlainRows {
  private readonly run: OpenRun
  private readonly layout: PlainLayout
  private readonly rows: RowWriter
  /** In a quick look, the cell after which a row is passed over as one. Else -1. */
  private lastWanted: number

  constructor(layout: PlainLayout, rows: RowWriter) {
    this.layout = layout
    this.rows = rows
    this.run = emptyRun(layout.width, layout.cells)
    this.lastWanted = Math.max(-1, ...Array.from(rows.only ?? [], (column) => layout.cells[column]))
  }

  /** How many rows the last call of `read` took. */
  get count(): number {
    return this.run.count
  }

  /** Writes plain rows from `from` on, and gives where the first one that it leaves starts. */
  read(bytes: Buffer, from: number, firstLine: number, delimiter: number): number {
    const next = this.scan(bytes, from, delimiter)
    if (this.run.count > 0) this.rows.addRun(Object.assign(this.run, { bytes }), firstLine)
    return next
  }

  /** Notes the bounds of each row, until one is not plain or the run is full. */
  private scan(bytes: Buffer, first: number, delimiter: number): number {
    const { run, lastWanted } = this
    const { bounds, stride } = run
    const { telltale, width } = this.layout
    const [headingLength, initial] = [telltale.length, telltale[0] | SPACE]
    const view = viewOf(bytes)
    const last = bytes.length - 8
    const everyDelimiter = delimitersOf(delimiter)
    let from = first
    for (run.count = 0; hasRoom(run) && from <= last; run.count++) {
      if (bytes[from] === HASH || bytes[from] === FIRST_OF_MARK) return from
      const row = run.count * stride
      let delimiters = everyDelimiter
      let end = from - 1
      for (let cell = 0; cell < width; cell++) {
        let start = end + 1
        end = findSpecial(view, start, last, delimiters)
        const isQuoted = end === start && bytes[end] === QUOTE
        if (isQuoted) end = findClosingQuote(view, ++start, last)
        else if (end > start && bytes[end] === SPACE) end = pastInnerBlanks(view, end, last, delimiters)
        if (end < 0 || (end - start === headingLength && (bytes[start] | SPACE) === initial)) return from
        bounds[row + 2 * cell] = start
        bounds[row + 2 * cell + 1] = end
        // A row with an ISO time there is no repeated header, so the rest of it does not matter.
        const isRestSpare = cell === lastWanted && cell < width - 2 && plainSeconds(bytes, start, end) >= 0
        if (isQuoted) end++
        if (cell < width - 1 && bytes[end] !== delimiter) return from
        if (isRestSpare) {
          cell = width - 2
          delimiters = NO_DELIMITERS
        }
      }
      const ending = bytes[end]
      const isEnded = ending === LINE_FEED || ending === RETURN
      // Tabs and quotes cannot be passed over, and the rows that follow will have them too.
      if (!isEnded && delimiters === NO_DELIMITERS) this.lastWanted = -1
      // Nothing but delimiters is a blank row.
      if (!isEnded || end - from < width) return from
      bounds[row + stride - 2] = from
      bounds[row + stride - 1] = end
      from = ending === RETURN && bytes[end + 1] === LINE_FEED ? end + 2 : end + 1
    }
    return from
  }
}

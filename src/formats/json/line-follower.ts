import type { RawField, RowWriter } from '../../core/format.ts'
import type { Cursor } from './cursor.ts'
import { alone } from './framing.ts'
import { PlainLines } from './plain-lines.ts'

/** A template costs about as much as this many records, so it is made anew no more often. */
const MISSES_BEFORE_LEARNING = 32

/** Decides when the fast path is worth trying, and moves the cursor past what it takes. */
export class LineFollower {
  private template?: PlainLines
  private misses = 0
  private readonly fields: readonly RawField[]
  private readonly rows: RowWriter
  private readonly longest: number

  constructor(fields: readonly RawField[], rows: RowWriter, longest: number) {
    this.fields = fields
    this.rows = rows
    this.longest = longest
  }

  /** `line` is the record that the general reader has just written. */
  follow(line: string, cursor: Cursor): void {
    if (++this.misses >= MISSES_BEFORE_LEARNING) {
      this.template = PlainLines.after(line, this.fields, this.longest)
      this.misses = 0
    }
    while (this.template) {
      const { count, end } = this.template.read(cursor.bytes, cursor.at, cursor.line, this.rows, alone)
      if (count === 0) return
      cursor.passLine(end, count)
      this.misses = 0
    }
  }
}

import type { Layout, RawField, RowWriter } from '../../core/format.ts'
import { layoutOf } from '../tree/layout.ts'
import type { Tree } from '../tree/values.ts'
import type { Cursor } from './cursor.ts'
import { PlainLines } from './plain-lines.ts'
import type { Taken } from './values.ts'

/** A template costs about as much as this many records, so it is made anew no more often. */
const MISSES_BEFORE_LEARNING = 32

/** Decides when the fast path is worth trying, and moves the cursor past what it takes. */
export class LineFollower {
  private template?: { readonly lines: PlainLines; readonly layout: Layout }
  private misses = 0
  private readonly fields: readonly RawField[]
  private readonly rows: RowWriter
  private readonly longest: number

  constructor(fields: readonly RawField[], rows: RowWriter, longest: number) {
    this.fields = fields
    this.rows = rows
    this.longest = longest
  }

  /** Goes on after a line that the general reader has just written. */
  follow({ raw, value }: Taken, cursor: Cursor): void {
    if (++this.misses >= MISSES_BEFORE_LEARNING) {
      const lines = PlainLines.after(raw, this.fields, this.longest)
      this.template = lines && { lines, layout: layoutOf(value as Tree) }
      this.misses = 0
    }
    const { template, rows } = this
    for (let isFirst = true; template; isFirst = false) {
      const { count, end } = template.lines.read(cursor.bytes, cursor.at, cursor.line, rows)
      if (count === 0) return
      // The line before may have had a key that these lack, which is drift.
      if (isFirst) rows.layout(template.layout)
      cursor.passLine(end, count)
      this.misses = 0
    }
  }
}

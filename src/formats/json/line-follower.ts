import { decodeText } from '../../core/encoding.ts'
import type { Layout, RawField, RowWriter } from '../../core/format.ts'
import { layoutOf } from '../tree/layout.ts'
import type { Tree } from '../tree/values.ts'
import type { Cursor } from './cursor.ts'
import { parseJson } from './parse.ts'
import { PlainLines } from './plain-lines.ts'
import type { Taken } from './values.ts'

/** A template costs about as much as this many records, so it is made anew no more often. */
const MISSES_BEFORE_LEARNING = 32
const OBJECT_ON_ONE_LINE = /^\{.*\}$/

/** Decides when the fast path is worth trying, on the lines of a document and on messages of one line. */
export class LineFollower {
  private template?: { readonly lines: PlainLines; readonly layout: Layout }
  private misses = 0
  private readonly fields: readonly RawField[]
  private readonly rows: RowWriter
  private readonly limits: { maxRecordSize: number; maxDepth: number }

  constructor(fields: readonly RawField[], rows: RowWriter, limits: LineFollower['limits']) {
    this.fields = fields
    this.rows = rows
    this.limits = limits
  }

  /** Goes on after a line that the general reader has just written, and moves the cursor past what it takes. */
  follow({ raw, value }: Taken, cursor: Cursor): void {
    if (++this.misses >= MISSES_BEFORE_LEARNING) this.learn(raw, value)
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

  /** Gives false for a message that is left to the general reader. */
  readMessage(bytes: Buffer): boolean {
    const { template, rows } = this
    if (template?.lines.readMessage(bytes, rows)) {
      if (this.misses > 0) rows.layout(template.layout)
      this.misses = 0
      return true
    }
    // A longer one could be nested too deeply.
    if (++this.misses < MISSES_BEFORE_LEARNING || bytes.length > 2 * this.limits.maxDepth) return false
    const raw = decodeText(bytes)
    this.learn(raw, OBJECT_ON_ONE_LINE.test(raw) ? parseJson(raw, true) : undefined)
    this.misses = 1
    return false
  }

  private learn(raw: string, value: unknown): void {
    const lines = value ? PlainLines.after(raw, this.fields, this.limits.maxRecordSize) : undefined
    this.template = lines && { lines, layout: layoutOf(value as Tree) }
    this.misses = 0
  }
}

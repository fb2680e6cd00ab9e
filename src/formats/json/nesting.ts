import { CLOSE_ARRAY, CLOSE_OBJECT, COLON, COMMA, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from '../bytes/ascii.ts'
import { tooLong } from '../limits.ts'
import type { RecordSink } from '../tree/waiting-room.ts'
import { type Cursor, ENDED, type Reading } from './cursor.ts'
import { Broken, NOT_JSON, type ValueReader } from './values.ts'

const CUT_SHORT = 'the document is cut short'
const MOST_OPEN_ARRAYS = 100

/** Steps through arrays and objects that may be too large to hold, and finds a way on where they break. */
export class Nesting {
  private openArrays = 0
  private readonly cursor: Cursor
  private readonly values: ValueReader
  private readonly limit: number
  private readonly sink: RecordSink

  constructor(cursor: Cursor, values: ValueReader, limit: number, sink: RecordSink) {
    this.cursor = cursor
    this.values = values
    this.limit = limit
    this.sink = sink
  }

  /** Gives the number of items. If they `areRecords` on lines of their own, a broken one costs only itself. */
  *items(readItem: (index: number) => Reading, areRecords = false): Reading<number> {
    const { cursor } = this
    if (this.openArrays >= MOST_OPEN_ARRAYS)
      throw new Broken('arrays are nested too deep on the way to sc:records')
    this.openArrays++
    cursor.advance(1)
    try {
      for (let index = 0; ; index++) {
        const first = cursor.peekNow() ?? (yield* cursor.peek())
        if (first === ENDED) throw new Broken(CUT_SHORT)
        if (first === CLOSE_ARRAY) {
          cursor.advance(1)
          return index
        }
        const { column, isLineStart, offset } = cursor
        try {
          yield* readItem(index)
          const next = cursor.peekNow() ?? (yield* cursor.peek())
          if (next === COMMA) cursor.advance(1)
          else if (next !== CLOSE_ARRAY && next !== OPEN_OBJECT)
            throw new Broken(next === ENDED ? CUT_SHORT : NOT_JSON)
        } catch (error) {
          if (!(error instanceof Broken && areRecords && isLineStart)) throw error
          yield* this.recover(error, column, offset)
          if ((yield* cursor.peek()) === ENDED || cursor.column < column) throw new Broken('')
        }
      }
    } finally {
      this.openArrays--
    }
  }

  *members(readMember: (key: string) => Reading): Reading {
    const { cursor } = this
    const broken = (byte: number) => new Broken(byte === ENDED ? CUT_SHORT : NOT_JSON)
    cursor.advance(1)
    for (let first = yield* cursor.peek(); first !== CLOSE_OBJECT; ) {
      if (first !== QUOTE) throw broken(first)
      const { value: key, problem } = yield* this.values.take(this.limit, tooLong)
      if (problem) throw new Broken(problem)
      const colon = yield* cursor.peek()
      if (colon !== COLON) throw broken(colon)
      cursor.advance(1)
      yield* cursor.peek()
      yield* readMember(key as string)
      first = yield* cursor.peek()
      if (first === CLOSE_OBJECT) break
      if (first !== COMMA) throw broken(first)
      cursor.advance(1)
      first = yield* cursor.peek()
    }
    cursor.advance(1)
  }

  /**
   * Rejects what is broken, and moves to the next line on which a value indented by `indent` might start.
   * `start` is the offset of the broken value.
   */
  *recover({ problem, length }: Broken, indent: number, start: number): Reading {
    const { cursor } = this
    const opens = (byte?: number) => byte === OPEN_OBJECT || byte === OPEN_ARRAY
    // A line that was cut short shows only on the next one, which is not to blame.
    const isAtNext =
      length === 0 &&
      cursor.offset > start &&
      cursor.isLineStart &&
      cursor.column <= indent &&
      opens(cursor.bytes[cursor.at])
    const line = isAtNext ? cursor.lastLine : cursor.line
    const readable = cursor.text(length).trimEnd()
    const firstLine = isAtNext ? '' : yield* cursor.takeLine(this.limit)
    const raw = firstLine.trim().length > 1 ? firstLine : readable || firstLine
    if (problem) this.sink.add({ value: undefined, line, raw, problem, scopes: [] })
    const isOneLine = firstLine.trim().length > 1 && !/[{[,]\s*$/.test(firstLine)
    for (let first = yield* cursor.peek(); first !== ENDED; first = yield* cursor.peek()) {
      const goesOn = first === CLOSE_OBJECT || first === CLOSE_ARRAY || (first === QUOTE && !isOneLine)
      if (cursor.column <= indent && !goesOn) return
      yield* cursor.takeLine(0)
    }
  }
}

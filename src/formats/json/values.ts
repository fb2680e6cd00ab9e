import { CLOSE_OBJECT, LINE_FEED } from '../bytes/ascii.ts'
import { KEPT_OF_OVERSIZED, tooDeep } from '../limits.ts'
import type { Cursor, Reading } from './cursor.ts'
import { parseJson } from './parse.ts'
import { ValueScanner } from './scanner.ts'

/** The text at the cursor cannot be read. `length` is how much of it could. */
export class Broken {
  readonly problem: string
  readonly length: number

  constructor(problem: string, length = 0) {
    this.problem = problem
    this.length = length
  }
}

export const NOT_JSON = 'the record is not valid JSON'

const LONG_VALUE = 1 << 18

export interface Taken {
  readonly value?: unknown
  readonly raw: string
  readonly line: number
  readonly problem?: string
}

/** Reads whole values at a cursor, within the limits. It throws `Broken`. */
export class ValueReader {
  private readonly cursor: Cursor
  private readonly maxDepth: number
  private readonly keepsDigits: boolean

  constructor(cursor: Cursor, maxDepth: number, keepsDigits: boolean) {
    this.cursor = cursor
    this.maxDepth = maxDepth
    this.keepsDigits = keepsDigits
  }

  /**
   * A value over the limit comes with its problem at once, and the caller must then `skip` it.
   * Of a long one, only the text that `shorten` gives is parsed.
   */
  *take(
    limit: number,
    whyTooLong: (limit: number) => string,
    shorten?: (bytes: Buffer) => string,
  ): Reading<Taken & { isTooLong?: boolean }> {
    const { cursor } = this
    const { line } = cursor
    const { outcome, length } = yield* cursor.measure(new ValueScanner(this.maxDepth), limit)
    if (outcome === 'unfinished')
      return {
        line,
        raw: cursor.text(Math.min(limit, KEPT_OF_OVERSIZED)),
        problem: whyTooLong(limit),
        isTooLong: true,
      }
    if (outcome !== 'whole')
      throw new Broken(outcome === 'broken' ? NOT_JSON : tooDeep(this.maxDepth), length)
    const raw = cursor.text(length)
    const needed =
      shorten && length > LONG_VALUE ? shorten(cursor.bytes.subarray(cursor.at, cursor.at + length)) : raw
    const value = parseJson(needed, this.keepsDigits)
    cursor.advance(length)
    return { line, raw, value, problem: value === undefined ? NOT_JSON : undefined }
  }

  /** An empty `problem` says that the value has been rejected already. */
  *skip(problem?: string): Reading {
    const outcome = yield* this.cursor.skipValue(this.maxDepth)
    if (outcome !== 'whole')
      throw new Broken(problem ?? (outcome === 'broken' ? NOT_JSON : tooDeep(this.maxDepth)))
  }

  /** The record on the line at the cursor, if that has come whole and holds just one. It is the quick way. */
  takeLine(limit: number): Taken | undefined {
    const { cursor } = this
    const { bytes, at, line } = cursor
    const end = bytes.indexOf(LINE_FEED, at)
    // Too short to be too deep.
    if (end < 0 || end - at > Math.min(limit, 2 * this.maxDepth) || bytes[end - 1] !== CLOSE_OBJECT)
      return undefined
    const raw = cursor.text(end - at)
    const value = parseJson(raw, this.keepsDigits)
    if (value === undefined) return undefined
    cursor.passLine(end)
    return { value, raw, line }
  }
}

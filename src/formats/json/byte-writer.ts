import type { Cell } from '../../core/schema.ts'
import { BACKSLASH, QUOTE, SPACE } from '../bytes/ascii.ts'
import { putText } from '../bytes/put-text.ts'
import { viewOf } from '../bytes/view.ts'
import { LONGEST_NUMBER, putDouble } from './digits.ts'

const ONE_DOUBLE = new Float64Array(1)
const TILDE = 0x7e

/** Text that recurs in every event, packed so that it is copied eight bytes at a time. UTF-8 never spells a NaN. */
export interface Packed {
  readonly words: Float64Array
  readonly length: number
}

/** Prepares a text that is written again and again, for `putPacked`. */
export function pack(text: string): Packed {
  const bytes = Buffer.from(text + '\0'.repeat(8))
  const words = Float64Array.from({ length: bytes.length >> 3 }, (_, i) => bytes.readDoubleLE(8 * i))
  return { words, length: bytes.length - 8 }
}

/** It needs room for its last word whole. The next write covers the rest of that. */
export function putPacked(view: DataView, at: number, { words, length }: Packed): number {
  view.setFloat64(at, words[0], true)
  for (let i = 8; i < length; i += 8) view.setFloat64(at + i, words[i >> 3], true)
  return at + length
}

/** Copies by words too. Most values are short, and need no loop. */
export function putCopy(view: DataView, at: number, source: DataView, from: number, length: number): number {
  view.setInt32(at, source.getInt32(from, true), true)
  view.setInt32(at + 4, source.getInt32(from + 4, true), true)
  for (let i = 8; i < length; i += 4) view.setInt32(at + i, source.getInt32(from + i, true), true)
  return at + length
}

const TRUTHS = Float64Array.from(['false', 'true'], (text) => pack(text).words[0])

/** A whole word may be read or written where less is meant. */
const SLACK = 8

/** A growing buffer for JSON, byte for byte as `JSON.stringify` would write it. The caller keeps the place. */
export class ByteWriter {
  view: DataView
  private buffer: Buffer

  constructor(capacity = 0) {
    this.buffer = Buffer.allocUnsafe(capacity + SLACK)
    this.view = viewOf(this.buffer)
  }

  upTo(end: number): Buffer {
    return this.buffer.subarray(0, end)
  }

  /** Makes room in `view` for this many bytes more. */
  reserve(at: number, count: number): void {
    if (at + count + SLACK <= this.buffer.length) return
    const full = this.buffer
    this.buffer = Buffer.allocUnsafe(2 * (at + count + SLACK))
    this.view = viewOf(this.buffer)
    full.copy(this.buffer, 0, 0, at)
  }

  text(at: number, text: string): number {
    this.reserve(at, 3 * text.length)
    return putText(this.buffer, at, text)
  }

  byte(at: number, code: number): number {
    this.reserve(at, 1)
    this.buffer[at] = code
    return at + 1
  }

  /** A finite one, read from its column so that it is never boxed. */
  double(at: number, column: Float64Array, row: number): number {
    this.reserve(at, LONGEST_NUMBER)
    return putDouble(this.view, at, column, row)
  }

  /** It takes no branch, since which of the two comes next is hard to predict. */
  truth(at: number, value: boolean): number {
    const index = +(value === true)
    this.reserve(at, 'false'.length)
    this.view.setFloat64(at, TRUTHS[index], true)
    return at + 'false'.length - index
  }

  cell(at: number, cell: Cell): number {
    if (typeof cell === 'string') return this.string(at, cell)
    if (typeof cell === 'bigint' || Array.isArray(cell)) return this.text(at, String(cell))
    if (typeof cell === 'boolean') return this.truth(at, cell)
    this.reserve(at, LONGEST_NUMBER)
    ONE_DOUBLE[0] = cell ?? Number.NaN
    return putDouble(this.view, at, ONE_DOUBLE, 0)
  }

  private string(from: number, text: string): number {
    const { length } = text
    this.reserve(from, length + 2)
    const { buffer } = this
    buffer[from] = QUOTE
    for (let i = 0; i < length; i++) {
      const code = text.charCodeAt(i)
      if (code < SPACE || code > TILDE || code === QUOTE || code === BACKSLASH)
        return this.text(from, JSON.stringify(text))
      buffer[from + 1 + i] = code
    }
    buffer[from + length + 1] = QUOTE
    return from + length + 2
  }
}

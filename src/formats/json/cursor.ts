import { decodeText, NO_BYTES } from '../../core/encoding.ts'
import { LINE_FEED, SPACE } from '../bytes/ascii.ts'
import { KEPT_OF_OVERSIZED } from '../limits.ts'
import { type Scanned, ValueScanner } from './scanner.ts'

/** A piece of reading that yields whenever it needs more bytes. */
export type Reading<T = void> = Generator<void, T>

export const ENDED = -1

/** A place in text that is still arriving. It keeps only the bytes from there on. */
export class Cursor {
  bytes = NO_BYTES
  at = 0
  line = 1
  /** The last line on which something has been read. */
  lastLine = 1
  /** How far the place is into its line. */
  column = 0
  /** Only blanks stand before it on its line. */
  isLineStart = true
  hasEnded = false
  /** The buffer that `bytes` is the start of, while it is ours to fill. */
  private room = NO_BYTES
  private received = 0

  /** How many bytes lie before the place. */
  get offset(): number {
    return this.received - this.bytes.length + this.at
  }

  append(more: Buffer): void {
    const { bytes, at } = this
    this.received += more.length
    if (at === bytes.length) [this.bytes, this.at, this.room] = [more, 0, NO_BYTES]
    else if (bytes.length + more.length <= this.room.length)
      this.bytes = this.room.subarray(0, bytes.length + more.copy(this.room, bytes.length))
    else {
      this.room = Buffer.allocUnsafe(2 * (bytes.length - at) + more.length)
      const kept = bytes.copy(this.room, 0, at)
      this.bytes = this.room.subarray(0, kept + more.copy(this.room, kept))
      this.at = 0
    }
  }

  text(length: number): string {
    return decodeText(this.bytes, this.at, Math.min(this.bytes.length, this.at + length))
  }

  advance(length: number): void {
    const { bytes } = this
    const end = this.at + length
    let lineStart = this.at - this.column
    for (let at = this.at; at < end; at++) {
      if (bytes[at] > SPACE) this.lastLine = this.line
      if (bytes[at] !== LINE_FEED) continue
      this.line++
      lineStart = at + 1
    }
    this.at = end
    this.column = end - lineStart
    if (length > 0) this.isLineStart = this.lastLine < this.line
  }

  /** Moves past the line feed at `end`, which is the last of `count`. */
  passLine(end: number, count = 1): void {
    this.at = end + 1
    this.line += count
    this.column = 0
    this.isLineStart = true
  }

  /** Moves to the next byte that is no blank or control character, and gives it, if it has come. */
  peekNow(): number | undefined {
    const { bytes } = this
    while (this.at < bytes.length && bytes[this.at] <= SPACE) {
      if (bytes[this.at] === LINE_FEED) this.passLine(this.at)
      else [this.at, this.column] = [this.at + 1, this.column + 1]
    }
    return this.at < bytes.length ? bytes[this.at] : this.hasEnded ? ENDED : undefined
  }

  *peek(): Reading<number> {
    for (;;) {
      const byte = this.peekNow()
      if (byte !== undefined) return byte
      yield
    }
  }

  /** Moves past a byte order mark, which stands where files were joined, and says whether there was one. */
  *skipMark(): Reading<boolean> {
    while (this.bytes.length < this.at + 3 && !this.hasEnded) yield
    const isMark = this.text(3) === '\ufeff'
    if (isMark) this.at += 3
    return isMark
  }

  /** Measures the value that starts here, as far as `limit`. It is unfinished only if it is longer. */
  *measure(scanner: ValueScanner, limit: number): Reading<{ outcome: Scanned; length: number }> {
    for (let length = 0; ; yield) {
      const outcome = scanner.scan(
        this.bytes,
        this.at + length,
        Math.min(this.bytes.length, this.at + limit + 1),
      )
      length = scanner.at - this.at
      if (length > limit) return { outcome: 'unfinished', length }
      if (outcome !== 'unfinished') return { outcome, length }
      if (this.hasEnded) return { outcome: 'broken', length }
    }
  }

  /** Moves past the value that starts here without keeping it, or to where it breaks. */
  *skipValue(maxDepth: number): Reading<Scanned> {
    for (const scanner = new ValueScanner(maxDepth); ; yield) {
      const outcome = scanner.scan(this.bytes, this.at, this.bytes.length)
      this.advance(scanner.at - this.at)
      if (outcome !== 'unfinished') return outcome
      if (this.hasEnded) return 'broken'
    }
  }

  /** Moves past the rest of the line, and gives its text, or the head of it if it is over the limit. */
  *takeLine(limit: number): Reading<string> {
    let head: string | undefined
    for (let searched = 0; ; yield) {
      const found = this.bytes.indexOf(LINE_FEED, this.at + searched)
      const length = (found < 0 ? this.bytes.length : found) - this.at
      if (length > limit) head ??= this.text(Math.min(limit, KEPT_OF_OVERSIZED))
      if (found >= 0 || this.hasEnded) {
        const text = head ?? this.text(length)
        if (found >= 0) this.passLine(found)
        else this.at += length
        return text
      }
      searched = head === undefined ? length : 0
      if (head !== undefined) this.at += length
    }
  }
}

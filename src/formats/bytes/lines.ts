import type { DocumentReader } from '../../core/format.ts'
import { headOf } from '../limits.ts'
import { LINE_FEED, RETURN } from './ascii.ts'

export const isLineEnd = (byte: number) => byte === LINE_FEED || byte === RETURN

/** Where the line at `from` ends, before its line end. */
export function endOfLine(bytes: Buffer, from: number): number {
  let at = from
  while (at < bytes.length && !isLineEnd(bytes[at])) at++
  return at
}

export const afterLineEnd = (bytes: Buffer, end: number) =>
  Math.min(bytes.length, bytes[end] === RETURN && bytes[end + 1] === LINE_FEED ? end + 2 : end + 1)

export interface LineReader extends DocumentReader {
  /** Takes the place of a line's text when that is over the limit. Its line end still follows. */
  oversized(head: string): void
}

/**
 * Hands `next` only whole lines, each as soon as it has ended, so a CRLF may come in two halves.
 * A line over the limit is never held.
 */
export function inWholeLines(limit: number, next: LineReader): DocumentReader {
  let pieces: Buffer[] = []
  let length = 0

  function hold(piece: Buffer) {
    if (length > limit || piece.length === 0) return
    pieces.push(piece)
    length += piece.length
    if (length <= limit) return
    next.oversized(headOf(Buffer.concat(pieces), limit))
    pieces = []
  }

  /** No longer than the limit, so only its first line can be too long. */
  function take(bytes: Buffer) {
    const firstEnd = endOfLine(bytes, 0)
    hold(bytes.subarray(0, firstEnd))
    if (firstEnd === bytes.length) return
    let rest = bytes.length
    while (!isLineEnd(bytes[rest - 1])) rest--
    const second = pieces.length > 0 ? afterLineEnd(bytes, firstEnd) : firstEnd
    if (pieces.length > 0) next.write(Buffer.concat([...pieces, bytes.subarray(firstEnd, second)]))
    if (second < rest) next.write(bytes.subarray(second, rest))
    pieces = []
    length = 0
    hold(bytes.subarray(rest))
  }

  return {
    write(bytes) {
      for (let from = 0; from < bytes.length; from += limit) take(bytes.subarray(from, from + limit))
    },
    end() {
      if (pieces.length > 0) next.write(Buffer.concat(pieces))
      next.end()
    },
  }
}

/** Turns every CRLF and CR into LF. */
export function withLineFeeds(next: DocumentReader): DocumentReader {
  let previous = 0
  return {
    write(bytes) {
      if (previous !== RETURN && !bytes.includes(RETURN)) return next.write(bytes)
      const changed = Buffer.allocUnsafe(bytes.length)
      let length = 0
      for (let i = 0; i < bytes.length; i++) {
        const byte = bytes[i]
        if (byte !== LINE_FEED || previous !== RETURN) changed[length++] = byte === RETURN ? LINE_FEED : byte
        previous = byte
      }
      next.write(changed.subarray(0, length))
    },
    end: () => next.end(),
  }
}

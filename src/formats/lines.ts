import type { DocumentReader, RowWriter } from '../core/format.ts'
import { decodeText } from './encoding.ts'

const LINE_FEED = 10
const KEPT_OF_OVERSIZED = 1024

export function rejectOversized(rows: RowWriter, line: number, head: Buffer, limit: number): void {
  rows.start(line, decodeText(head.subarray(0, Math.min(limit, KEPT_OF_OVERSIZED))))
  rows.reject(`the record is longer than ${limit} bytes. Raise sc:maxRecordSize if that is right`)
}

/** Calls `onLine` with each line's text. A line over the limit is rejected without being held. */
export function readLines(
  rows: RowWriter,
  limit: number,
  onLine: (text: string, line: number) => void,
): DocumentReader {
  let pieces: Buffer[] = []
  let length = 0
  let line = 1

  function append(piece: Buffer) {
    if (length <= limit) pieces.push(piece)
    if (length <= limit && length + piece.length > limit)
      rejectOversized(rows, line, Buffer.concat(pieces), limit)
    length += piece.length
  }

  function finish() {
    if (length <= limit) {
      const text = decodeText(pieces.length === 1 ? pieces[0] : Buffer.concat(pieces))
      onLine(text.replace(/^\ufeff|\r$/g, ''), line)
    }
    pieces = []
    length = 0
    line++
  }

  return {
    write(bytes) {
      let from = 0
      for (let end = bytes.indexOf(LINE_FEED); end >= 0; end = bytes.indexOf(LINE_FEED, from)) {
        append(bytes.subarray(from, end))
        finish()
        from = end + 1
      }
      if (from < bytes.length) append(bytes.subarray(from))
    },
    end() {
      if (length > 0) finish()
    },
  }
}

import { joined, NO_BYTES } from '../../core/encoding.ts'
import { LINE_FEED, RETURN } from '../bytes/ascii.ts'
import type { LineReader } from '../bytes/lines.ts'
import { INCOMPLETE, type Tokenizer } from './tokenizer.ts'

export interface RecordReader {
  readonly tokens: Tokenizer
  /** Reads what starts at `from` with its tokenizer, and gives where the rest starts, or INCOMPLETE. */
  take(bytes: Buffer, from: number, line: number, isLast: boolean): number
  oversized(head: string, line: number): void
  end(): void
}

/** Passes over what no record starts with: the marks of files that were joined, and the zeros and Ctrl-Z of old loggers. */
function skipDebris(bytes: Buffer, from: number): number {
  let at = from
  while (bytes[at] === 0 || bytes[at] === 26) at++
  return bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf ? at + 3 : at
}

/** Walks through whole lines a record at a time. It counts them, and holds those of an open quote. */
export function inRecords(reader: RecordReader): LineReader {
  let pending = NO_BYTES
  let line = 1
  let lastByte = 0

  function consume(bytes: Buffer, isLast: boolean) {
    let from = 0
    while (from < bytes.length) {
      const next = reader.take(bytes, skipDebris(bytes, from), line, isLast)
      if (next === INCOMPLETE) break
      line += reader.tokens.lines
      from = next
    }
    pending = bytes.subarray(from)
  }

  return {
    write(bytes) {
      const isSecondHalf = pending.length === 0 && lastByte === RETURN && bytes[0] === LINE_FEED
      lastByte = bytes.at(-1) ?? lastByte
      consume(isSecondHalf ? bytes.subarray(1) : joined(pending, bytes), false)
    },
    oversized(head) {
      consume(pending, true)
      lastByte = 0
      reader.oversized(head, line)
    },
    end() {
      consume(pending, true)
      reader.end()
    },
  }
}

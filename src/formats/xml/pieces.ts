// Cuts XML text into pieces that each end with a tag, so that nothing depends on how the bytes came.
import type { TextSettings } from '../../core/encoding.ts'
import { decodeText, encodingNamed, inUtf8, joined, NO_BYTES } from '../../core/encoding.ts'
import type { DocumentReader } from '../../core/format.ts'
import { withLineFeeds } from '../bytes/lines.ts'

export interface PieceReader {
  /** `line` is where the piece ends. */
  piece(text: string, line: number): void
  oversized(line: number): void
  end(rest: string, line: number): void
}

const LONGEST_DECLARATION = 200
const LONGEST_HELD_RUN = 1 << 16

function countLines(text: string): number {
  let count = 0
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++
  return count
}

function inPieces(limit: number, next: PieceReader): DocumentReader {
  let undecoded = NO_BYTES
  let pending = ''
  let isOversized = false
  let line = 1

  function add(text: string) {
    if (!isOversized && pending.length + text.length > limit) {
      next.oversized(line - countLines(pending))
      ;[isOversized, pending] = [true, '']
    }
    if (!isOversized) pending += text
    line += countLines(text)
  }

  return {
    write(more) {
      // A character may be cut in two, but not at an ASCII byte.
      const bytes = joined(undecoded, more)
      const end =
        bytes.length > LONGEST_HELD_RUN + more.length
          ? bytes.length
          : bytes.findLastIndex((byte) => byte < 128) + 1
      const text = decodeText(bytes, 0, end)
      undecoded = bytes.subarray(end)
      let from = 0
      for (let to = text.indexOf('>') + 1; to > 0; to = text.indexOf('>', from) + 1) {
        add(text.slice(from, to))
        if (!isOversized) next.piece(pending, line)
        pending = ''
        isOversized = false
        from = to
      }
      add(text.slice(from))
    },
    end: () => next.end(isOversized ? '' : pending + decodeText(undecoded), line),
  }
}

/** A declaration that can be read as ASCII is not in UTF-16, whatever it says. */
function declaredEncoding(head: Buffer): string | undefined {
  const [, label] =
    /^\s*<\?xml[^>]*encoding\s*=\s*["']([\w-]+)/.exec(head.toString('latin1', 0, LONGEST_DECLARATION)) ?? []
  const encoding = label && encodingNamed(label)
  return encoding && !encoding.startsWith('utf-') ? encoding : undefined
}

export function readPieces(settings: TextSettings, limit: number, next: PieceReader): DocumentReader {
  let head = NO_BYTES
  let reader: DocumentReader | undefined
  function begin() {
    reader = inUtf8(
      { ...settings, encoding: settings.encoding ?? declaredEncoding(head) },
      withLineFeeds(inPieces(limit, next)),
    )
    reader.write(head)
    return reader
  }
  return {
    write(bytes) {
      if (reader) return reader.write(bytes)
      head = joined(head, bytes)
      if (head.includes('>') || head.length >= LONGEST_DECLARATION) begin()
    },
    end: () => (reader ?? begin()).end(),
  }
}

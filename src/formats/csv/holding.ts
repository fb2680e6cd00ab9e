// Stages that hold whole lines back on their way to the reader.

import { joined, NO_BYTES } from '../../core/encoding.ts'
import { LINE_FEED, RETURN, SPACE } from '../bytes/ascii.ts'
import { isLineEnd, type LineReader } from '../bytes/lines.ts'

/** Where the last `count` lines start. Blank ones at the very end are not counted. */
function startOfLast(bytes: Buffer, count: number): number {
  let at = bytes.length
  while (at > 0 && bytes[at - 1] <= SPACE) at--
  for (let found = 0; at > 0; at--) {
    const startsLine = isLineEnd(bytes[at - 1]) && !(bytes[at - 1] === RETURN && bytes[at] === LINE_FEED)
    if (startsLine && ++found === count) break
  }
  return at
}

export function withoutFooter(lines: number, next: LineReader): LineReader {
  let held = NO_BYTES
  return {
    write(bytes) {
      held = joined(held, bytes)
      const start = startOfLast(held, lines)
      if (start > 0) next.write(held.subarray(0, start))
      held = held.subarray(start)
    },
    oversized(head) {
      next.write(held)
      held = NO_BYTES
      next.oversized(head)
    },
    end: () => next.end(),
  }
}

const PREVIEW_SIZE = 1 << 18

/** Shows `look` the first lines before `next` gets any. How many depends only on the text. */
export function withPreview(look: (lines: Buffer) => void, next: LineReader): LineReader {
  let held: Buffer[] | undefined = []
  let length = 0

  function release() {
    if (!held) return
    const bytes = Buffer.concat(held)
    held = undefined
    let end = Math.min(length, PREVIEW_SIZE)
    while (length >= PREVIEW_SIZE && end > 0 && !isLineEnd(bytes[end - 1])) end--
    look(bytes.subarray(0, end))
    next.write(bytes)
  }

  return {
    write(bytes) {
      if (!held) return next.write(bytes)
      held.push(bytes)
      length += bytes.length
      if (length >= PREVIEW_SIZE) release()
    },
    oversized(head) {
      release()
      next.oversized(head)
    },
    end() {
      release()
      next.end()
    },
  }
}

import { isAscii, isUtf8 } from 'node:buffer'
import type { DocumentReader } from '../../core/format.ts'
import { asWindows1252 } from '../../core/text.ts'

const MARKS = [
  { encoding: 'utf-8', mark: Buffer.from([0xef, 0xbb, 0xbf]) },
  { encoding: 'utf-16le', mark: Buffer.from([0xff, 0xfe]) },
  { encoding: 'utf-16be', mark: Buffer.from([0xfe, 0xff]) },
]

export const NO_BYTES: Buffer = Buffer.alloc(0)

export const joined = (first: Buffer, second: Buffer) =>
  first.length === 0 ? second : Buffer.concat([first, second])

/** UTF-8, but Windows-1252 for each run of bytes that is not. That has a character for every byte. */
export function decodeText(bytes: Buffer, from = 0, to = bytes.length): string {
  const text = bytes.toString('utf8', from, to)
  if (!text.includes('\ufffd')) return text
  return bytes.toString('latin1', from, to).replace(/[\x80-\xff]+/g, (run) => {
    const part = Buffer.from(run, 'latin1')
    return isUtf8(part) ? part.toString() : asWindows1252(run)
  })
}

/** The standard name behind a label such as `latin1`, if there is one. */
export function encodingNamed(label: string): string | undefined {
  try {
    return new TextDecoder(label).encoding
  } catch {
    return undefined
  }
}

/** Turns one piece after another into UTF-8. No piece at all says that the text has ended. */
function createTranscoder(encoding: string): (bytes?: Buffer) => Buffer {
  if (encoding === 'utf-8') return (bytes = NO_BYTES) => bytes
  if (encoding === 'windows-1252')
    return (bytes = NO_BYTES) =>
      isAscii(bytes) ? bytes : Buffer.from(asWindows1252(bytes.toString('latin1')))
  const decoder = new TextDecoder(encoding, { ignoreBOM: true })
  return (bytes) => Buffer.from(decoder.decode(bytes, { stream: bytes !== undefined }))
}

/** Text starts with a Latin character as a rule, and in UTF-16 half of that is a zero. */
function unmarkedEncoding([first, second]: Buffer): string {
  if (first > 0 && second === 0) return 'utf-16le'
  return first === 0 && second > 0 ? 'utf-16be' : 'utf-8'
}

/** Hands `next` the text without its byte order mark, in bytes that `decodeText` reads. */
export function inUtf8(stated: string | undefined, next: DocumentReader): DocumentReader {
  let head = NO_BYTES
  let transcode: ReturnType<typeof createTranscoder> | undefined

  function begin() {
    const marked = MARKS.find(({ mark }) => head.subarray(0, mark.length).equals(mark))
    transcode = createTranscoder(
      marked?.encoding ?? (stated && encodingNamed(stated)) ?? unmarkedEncoding(head),
    )
    next.write(transcode(head.subarray(marked?.mark.length)))
    return transcode
  }

  return {
    write(bytes) {
      if (transcode) return next.write(transcode(bytes))
      head = joined(head, bytes)
      if (head.length >= (head[0] === 0xef ? 3 : 2)) begin()
    },
    end() {
      const rest = (transcode ?? begin())()
      if (rest.length > 0) next.write(rest)
      next.end()
    },
  }
}

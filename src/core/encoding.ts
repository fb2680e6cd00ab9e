// Bytes to text. TextDecoder and iconv-lite do all the decoding. Three things remain ours, since no library does them:
// - The choice where no encoding is stated. Detectors go by statistics, and misread a small file whose only sign is
//   a ° or a µ. A stream also has to be read before the first such sign comes, and one log may have lines in both.
// - UTF-16 with no byte order mark, as some loggers and database exports write it.
// - Which record has the bytes that are invalid in a stated encoding. A strict decoder fails a whole chunk, and a
//   lenient one gives U+FFFD, which sound text may also spell.

import { isUtf8 } from 'node:buffer'
import { createRequire } from 'node:module'
import type { DocumentReader, RowWriter } from './format.ts'
import type { Document } from './source.ts'

export interface TextSettings {
  readonly encoding?: string
  /** Called once `INVALID_TEXT` has been put into the text. */
  onInvalidText?(): void
}

/** Stands for bytes that are not valid in a stated encoding. Unicode keeps it for such uses, so no data has it. */
export const INVALID_TEXT = '\ufdd0'

export const NO_BYTES: Buffer = Buffer.alloc(0)

const UTF_8_MARK = Buffer.from('\ufeff')

const require = createRequire(import.meta.url)

/** Node 20's TextDecoder takes Windows-1252 for Latin-1. Most input is UTF-8, so this is loaded on first use. */
const iconv = (): typeof import('iconv-lite') => require('iconv-lite')

export const joined = (first: Buffer, second: Buffer) =>
  first.length === 0 ? second : Buffer.concat([first, second])

/** UTF-8, but Windows-1252 for each run of bytes that is not. That has a character for every byte. */
export function decodeText(bytes: Buffer, from = 0, to = bytes.length): string {
  const text = bytes.toString('utf8', from, to)
  if (!text.includes('\ufffd')) return text
  return bytes.toString('latin1', from, to).replace(/[\x80-\xff]+/g, (run) => {
    const part = Buffer.from(run, 'latin1')
    return iconv().decode(part, isUtf8(part) ? 'utf-8' : 'windows-1252', { stripBOM: false })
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

/** A format's settings for one document. What the model states goes before what the document says of itself. */
export function textSettingsOf<Own extends TextSettings>(
  settings: Own,
  { charset }: Document,
  rows: RowWriter,
): Own {
  const encoding = settings.encoding ?? (charset && encodingNamed(charset))
  return encoding ? { ...settings, encoding, onInvalidText: () => rows.expectInvalidText?.() } : settings
}

/** Turns one piece after another into UTF-8. No piece at all says that the text has ended. */
type Transcoder = (bytes?: Buffer) => Buffer

function decoderFor(encoding: string): (bytes?: Uint8Array) => string {
  if (encoding === 'windows-1252') return (bytes = NO_BYTES) => iconv().decode(bytes, encoding)
  const decoder = new TextDecoder(encoding)
  return (bytes) => decoder.decode(bytes, { stream: bytes !== undefined })
}

/** Unicode text may spell U+FFFD itself. With one of its bytes changed, only invalid bytes still decode to it. */
function withoutReplacement(encoding: string, bytes?: Buffer): Buffer | undefined {
  const byte = encoding === 'utf-8' ? 0xbd : 0xfd
  if (!bytes?.includes(byte)) return bytes
  return bytes.map((each) => (each === byte ? byte - 1 : each)) as Buffer
}

function transcoderFor(encoding: string, isStated: boolean): Transcoder {
  if (encoding === 'utf-8' && !isStated) return (bytes = NO_BYTES) => bytes
  const decode = decoderFor(encoding)
  const probe = isStated && encoding.startsWith('utf-') ? decoderFor(encoding) : undefined
  return (bytes) => {
    const text = decode(bytes)
    const probed = probe?.(withoutReplacement(encoding, bytes)) ?? text
    const mark = (found: string, at: number) => (probed[at] === found ? INVALID_TEXT : found)
    return Buffer.from(isStated ? text.replaceAll('\ufffd', mark) : text)
  }
}

/** By a byte order mark, else as stated. Text starts with a Latin character as a rule, half of which is a zero in UTF-16. */
function encodingOf(head: Buffer, stated?: string): string {
  const start = head.toString('hex', 0, 3)
  const byMark = start === 'efbbbf' ? 'utf-8' : { fffe: 'utf-16le', feff: 'utf-16be' }[start.slice(0, 4)]
  const byZero = head.length > 1 && !head[0] !== !head[1] ? (head[0] ? 'utf-16le' : 'utf-16be') : 'utf-8'
  return byMark ?? (stated && encodingNamed(stated)) ?? byZero
}

/** Hands `next` the text without its byte order mark, in bytes that `decodeText` reads. */
export function inUtf8({ encoding, onInvalidText }: TextSettings, next: DocumentReader): DocumentReader {
  let head = NO_BYTES
  let transcode: Transcoder | undefined

  function pass(text: Buffer) {
    if (encoding && text.includes(INVALID_TEXT)) onInvalidText?.()
    next.write(text)
  }

  function begin() {
    transcode = transcoderFor(encodingOf(head, encoding), encoding !== undefined)
    pass(transcode(UTF_8_MARK.equals(head.subarray(0, 3)) ? head.subarray(3) : head))
    return transcode
  }

  return {
    write(bytes) {
      if (transcode) return pass(transcode(bytes))
      head = joined(head, bytes)
      if (head.length >= (head[0] === UTF_8_MARK[0] ? 3 : 2)) begin()
    },
    end() {
      const rest = (transcode ?? begin())()
      if (rest.length > 0) pass(rest)
      next.end()
    },
  }
}

/** A whole file as text. */
export function decodeFile(bytes: Buffer, encoding?: string): string {
  const pieces: Buffer[] = []
  const reader = inUtf8({ encoding }, { write: (piece) => pieces.push(piece), end() {} })
  reader.write(bytes)
  reader.end()
  return decodeText(Buffer.concat(pieces))
}

/** The `charset` of a Content-Type header, if it has one. */
export const charsetOf = (contentType = '') => contentType.match(/;\s*charset="?([^\s";]+)/i)?.[1]

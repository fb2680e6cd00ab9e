import { isUtf8 } from 'node:buffer'

const WINDOWS_1252 = new TextDecoder('windows-1252')

/** UTF-8, or else Windows-1252, which has a character for every byte. */
export function decodeText(bytes: Buffer, from = 0, to = bytes.length): string {
  const text = bytes.toString('utf8', from, to)
  if (!text.includes('\ufffd')) return text
  const part = bytes.subarray(from, to)
  return isUtf8(part) ? text : WINDOWS_1252.decode(part)
}

// Only the directory is read here, since fflate unpacks a whole entry at once or needs the file in order.
import crc32 from 'crc-32'
import { Inflate } from 'fflate'

const END_OF_DIRECTORY = Buffer.from('PK\x05\x06', 'latin1')
const DIRECTORY_ENTRY = 0x02014b50
const IS_IN_ZIP64 = 0xffffffff
/** Deflate packs at most a thousand to one, so a slice unpacks to a few megabytes at worst. */
const SLICE = 1 << 13

export interface Entry {
  readonly packed: Buffer
  readonly isStored: boolean
  /** As the directory claims. */
  readonly size: number
  readonly checksum: number
}

function zip64Values(extra: Buffer): number[] {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    const length = extra.readUInt16LE(at + 2) >> 3
    if (extra.readUInt16LE(at) === 1)
      return Array.from({ length }, (_, i) => Number(extra.readBigUInt64LE(at + 4 + 8 * i)))
  }
  return []
}

/** By name in lower case. */
export function entriesOf(zip: Buffer): Map<string, Entry> {
  const end = zip.lastIndexOf(END_OF_DIRECTORY)
  if (end < 0) throw new Error('it is no zip archive, or it is cut short')
  const entries = new Map<string, Entry>()
  let at = zip.readUInt32LE(end + 16)
  if (at === IS_IN_ZIP64) at = Number(zip.readBigUInt64LE(Number(zip.readBigUInt64LE(end - 12)) + 48))
  while (zip.readUInt32LE(at) === DIRECTORY_ENTRY) {
    const [nameLength, extraLength, commentLength] = [28, 30, 32].map((field) => zip.readUInt16LE(at + field))
    const extraAt = at + 46 + nameLength
    const large = zip64Values(zip.subarray(extraAt, extraAt + extraLength))
    const [size, packedSize, header] = [24, 20, 42]
      .map((field) => zip.readUInt32LE(at + field))
      .map((value) => (value === IS_IN_ZIP64 ? (large.shift() ?? value) : value))
    const start = header + 30 + zip.readUInt16LE(header + 26) + zip.readUInt16LE(header + 28)
    const name = zip
      .toString('utf8', at + 46, extraAt)
      .replaceAll('\\', '/')
      .toLowerCase()
    entries.set(name, {
      packed: zip.subarray(start, start + packedSize),
      isStored: zip.readUInt16LE(at + 10) === 0,
      size,
      checksum: zip.readInt32LE(at + 16),
    })
    at = extraAt + extraLength + commentLength
  }
  return entries
}

/** The entry's bytes, a portion at a time, and never more than the directory claims. */
function* inflated({ packed, isStored, size }: Entry): Generator<Buffer> {
  const pieces: Uint8Array[] = []
  const inflate = new Inflate((bytes) => pieces.push(bytes))
  let length = 0
  for (let from = 0; from < packed.length && length <= size; from += SLICE) {
    const slice = packed.subarray(from, from + SLICE)
    if (!isStored) inflate.push(slice, from + SLICE >= packed.length)
    const portion = isStored ? slice : Buffer.concat(pieces.splice(0))
    length += portion.length
    if (length <= size) yield portion
  }
  if (length !== size) throw new Error('a part of it is not of the size that it claims')
}

/** The entry's text, a portion at a time. The portions are empty until its checksum is known to be right. */
export function* unpack(entry: Entry): Generator<string> {
  let checksum = 0
  for (const portion of inflated(entry)) {
    checksum = crc32.buf(portion, checksum)
    yield ''
  }
  if (checksum !== entry.checksum) throw new Error('it is damaged: the checksum of a part is wrong')
  const decoder = new TextDecoder()
  for (const portion of inflated(entry)) yield decoder.decode(portion, { stream: true })
}

// How the blocks of a container file are unpacked.

import { createRequire } from 'node:module'
import { inflateRawSync } from 'node:zlib'
import { tooMuchHeld } from '../limits.ts'

/** Throws if the bytes are damaged, or unpack to more than `limit`. */
export type Codec = (packed: Buffer, limit: number) => Buffer

const require = createRequire(import.meta.url)

const tooLarge = (limit: number) => new Error(tooMuchHeld('it unpacks to', limit))

const deflate: Codec = (packed, limit) => {
  try {
    return inflateRawSync(packed, { maxOutputLength: limit })
  } catch (error) {
    throw error instanceof RangeError ? tooLarge(limit) : error
  }
}

const snappy: Codec = (packed, limit) => {
  let bytes: Buffer
  try {
    bytes = require('snappyjs').uncompress(packed.subarray(0, -4), limit)
  } catch (error) {
    throw /too big/.test(String(error)) ? tooLarge(limit) : error
  }
  if (require('crc-32').buf(bytes) !== packed.readInt32BE(packed.length - 4))
    throw new Error('its checksum is wrong')
  return bytes
}

const zstandard: Codec = (packed, limit) => {
  const pieces: Buffer[] = []
  let size = 0
  const { Decompress } = require('fzstd') as typeof import('fzstd')
  new Decompress((piece) => {
    size += piece.length
    if (size > limit) throw tooLarge(limit)
    pieces.push(Buffer.from(piece))
  }).push(packed, true)
  return Buffer.concat(pieces)
}

const bzip2: Codec = (packed, limit) => {
  let [bytes, size] = [Buffer.alloc(1 << 16), 0]
  require('seek-bzip').decode(packed, {
    writeByte(byte: number) {
      if (size === limit) throw tooLarge(limit)
      if (size === bytes.length) bytes = Buffer.concat([bytes], 2 * size)
      bytes[size++] = byte
    },
  })
  return bytes.subarray(0, size)
}

export const CODECS = new Map<string, Codec>(
  Object.entries({ null: (bytes: Buffer) => bytes, deflate, snappy, zstandard, bzip2 }),
)

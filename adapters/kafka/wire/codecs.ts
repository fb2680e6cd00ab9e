// Kafka's four codecs, in the framings that Java clients use. Each library is loaded when a batch first needs it.
import { createRequire } from 'node:module'
import { gunzipSync, gzipSync } from 'node:zlib'
import { zstdCompressor } from '../../../src/plugin.ts'

interface Codec {
  pack(bytes: Buffer): Promise<Buffer>
  /** Throws rather than unpack to much more than `limit` bytes. */
  unpack(bytes: Buffer, limit: number): Promise<Buffer>
}

interface Snappy {
  compress(bytes: Buffer): Buffer
  uncompress(bytes: Buffer, limit: number): Buffer
}

export const TOO_LARGE = 'it unpacks to more than sc:maxUnpackedSize'

const load = createRequire(import.meta.url)

const gzip: Codec = {
  pack: async (bytes) => gzipSync(bytes),
  async unpack(bytes, limit) {
    try {
      return gunzipSync(bytes, { maxOutputLength: limit })
    } catch (error) {
      throw error instanceof RangeError ? new Error(TOO_LARGE) : error
    }
  },
}

/** Java writes this mark, two version numbers, and then blocks that each start with their length. */
const SNAPPY_MARK = Buffer.from('\x82SNAPPY\0', 'latin1')
const SNAPPY_HEADER_SIZE = 16

function unpackBlock(block: Buffer, limit: number): Buffer {
  try {
    return (load('snappyjs') as Snappy).uncompress(block, limit)
  } catch (error) {
    throw /too big/.test(`${error}`) ? new Error(TOO_LARGE) : error
  }
}

const snappy: Codec = {
  pack: async (bytes) => (load('snappyjs') as Snappy).compress(bytes),
  async unpack(bytes, limit) {
    if (!bytes.subarray(0, SNAPPY_MARK.length).equals(SNAPPY_MARK)) return unpackBlock(bytes, limit)
    const blocks: Buffer[] = []
    for (let [at, left] = [SNAPPY_HEADER_SIZE, limit]; at < bytes.length; ) {
      const end = at + 4 + bytes.readUInt32BE(at)
      const block = unpackBlock(bytes.subarray(at + 4, end), left)
      blocks.push(block)
      ;[at, left] = [end, left - block.length]
    }
    return Buffer.concat(blocks)
  },
}

/** The format itself keeps a batch within 255 times its size. */
const lz4: Codec = {
  pack: async (bytes) => (await import('lz4-napi')).compressFrameSync(bytes),
  unpack: async (bytes) => (await import('lz4-napi')).decompressFrameSync(bytes),
}

const ZSTD_LEVEL = 3

/** Java's frames do not state their size, so they are read by a library that streams. That one cannot write. */
const zstd: Codec = {
  async pack(bytes) {
    const compress = await zstdCompressor()
    return Buffer.from(compress(bytes, ZSTD_LEVEL))
  },
  async unpack(bytes, limit) {
    const { Decompress } = await import('fzstd')
    const blocks: Uint8Array[] = []
    let size = 0
    const stream = new Decompress((block) => {
      size += block.length
      if (size > limit) throw new Error(TOO_LARGE)
      blocks.push(block)
    })
    stream.push(bytes, true)
    return Buffer.concat(blocks)
  },
}

/** By the number that a batch states. */
export const CODECS: readonly (Codec | undefined)[] = [undefined, gzip, snappy, lz4, zstd]

export const CODEC_NUMBERS = { Uncompressed: 0, Gzip: 1, Snappy: 2, Lz4: 3, Zstd: 4 } as const

import zlib from 'node:zlib'
import crc32 from 'crc-32'

/** CRC-32 as a signed number. Node's own is several times as fast, and came with 20.15. */
export const checksumOf = (bytes: Uint8Array) => (zlib.crc32 ? zlib.crc32(bytes) | 0 : crc32.buf(bytes))

import { pipeline, Readable } from 'node:stream'
import { createBrotliDecompress, createInflateRaw, createUnzip } from 'node:zlib'

export const ENCODINGS = 'gzip, deflate, br'

const ZLIB_HEADER = 0x78

/** The body of a reply. Unlike axios's own unpacking, it fails if the packed data is cut short. */
export async function unpacked(data: Readable, encoding = ''): Promise<Readable> {
  if (!/^((x-)?gzip|deflate|br)$/i.test(encoding)) return data
  const pieces = data[Symbol.asyncIterator]()
  const { value: first } = await pieces.next()
  if (!first) return Readable.from([])
  async function* all() {
    yield first
    yield* pieces
  }
  // Some servers send deflate without the header that it should have.
  const isRaw = /deflate/i.test(encoding) && first[0] !== ZLIB_HEADER
  const create = /br/i.test(encoding) ? createBrotliDecompress : isRaw ? createInflateRaw : createUnzip
  return pipeline(all, create(), () => {})
}

// A file's bytes, unpacked if it is gzip.
import { createReadStream } from 'node:fs'
import { open } from 'node:fs/promises'
import { pipeline } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { FatalError } from '../../src/plugin.ts'

/** Each chunk is a batch and a commit. Smaller ones are slower, and larger ones take more memory. */
export const CHUNK_SIZE = 1 << 18
/** A run with no durable state has memory to spare for these, which saves it up to a tenth of its time. */
export const LARGE_CHUNK_SIZE = 2 * CHUNK_SIZE
export const NOTHING: Buffer = Buffer.alloc(0)

const isZlibError = (error: unknown) => /^Z_/.test((error as NodeJS.ErrnoException).code ?? '')

export async function readStored(path: string, from: number, length: number): Promise<Buffer> {
  const file = await open(path)
  try {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, from)
    return buffer.subarray(0, bytesRead)
  } finally {
    await file.close()
  }
}

/** By its first bytes, since a download is often unpacked without being renamed. */
export async function isGzip(path: string): Promise<boolean> {
  const magic = await readStored(path, 0, 2)
  return magic.length < 2 ? /\.gz$/i.test(path) : magic[0] === 0x1f && magic[1] === 0x8b
}

/** Each piece comes with how many of the stored bytes have been used. A gzip file that breaks off just ends. */
export async function* readContent(
  path: string,
  isPacked: boolean,
  { size = CHUNK_SIZE, onBreak = (_: NodeJS.ErrnoException) => {} } = {},
) {
  const stored = createReadStream(path, { highWaterMark: size })
  const gunzip = isPacked ? pipeline(stored, createGunzip({ chunkSize: size }), () => {}) : undefined
  try {
    for await (const bytes of gunzip ?? stored)
      yield { bytes: bytes as Buffer, used: gunzip?.bytesWritten ?? stored.bytesRead }
  } catch (error) {
    if (!isZlibError(error)) throw error
    onBreak(error as NodeJS.ErrnoException)
  }
}

/** Fewer bytes if the content ends first. */
export async function readRange(path: string, from: number, to: number): Promise<Buffer> {
  if (!(await isGzip(path))) return readStored(path, from, to - from)
  const pieces: Buffer[] = []
  let offset = 0
  for await (const { bytes } of readContent(path, true)) {
    if (offset + bytes.length > from) pieces.push(bytes.subarray(Math.max(0, from - offset), to - offset))
    offset += bytes.length
    if (offset >= to) break
  }
  return Buffer.concat(pieces)
}

/** Damage shows only in the checksum at the end, and until then it unpacks to numbers that look right. */
export async function inspectGzip(path: string, limit: number, signal: AbortSignal) {
  let state = 'whole' as 'whole' | 'cut' | 'damaged'
  let size = 0
  const onBreak = ({ code }: NodeJS.ErrnoException) => {
    state = code === 'Z_BUF_ERROR' ? 'cut' : 'damaged'
  }
  for await (const { bytes } of readContent(path, true, { onBreak })) {
    size += bytes.length
    if (size > limit)
      throw new FatalError(
        `${path} unpacks to more than ${limit} bytes. Raise sc:maxUnpackedSize if that is right`,
      )
    if (signal.aborted) break
  }
  return state
}

export const describeBreak = (path: string, state: 'cut' | 'damaged') =>
  state === 'cut'
    ? `${path} is cut short, so its last records are missing. Copy it again`
    : `${path} is damaged, so none of it was read. Replace it with a good copy`

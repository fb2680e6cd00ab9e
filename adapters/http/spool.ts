import { createHash, randomUUID } from 'node:crypto'
import { type FileHandle, open, unlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const MOST_IN_MEMORY = 1 << 20
const CHUNK_SIZE = 1 << 16

/**
 * Holds a reply until it is whole, on disk if it is large. One that breaks off then yields no record, and a
 * slow sink cannot make the request time out.
 */
export class Spool {
  size = 0
  private readonly hash = createHash('sha256')
  private pieces: Buffer[] = []
  private file?: FileHandle

  async add(bytes: Buffer): Promise<void> {
    this.size += bytes.length
    this.hash.update(bytes)
    this.pieces.push(bytes)
    if (this.size <= MOST_IN_MEMORY) return
    if (!this.file) {
      const path = join(tmpdir(), `streamconnect-${randomUUID()}`)
      this.file = await open(path, 'wx+', 0o600)
      // Without a name, it goes when the process does.
      await unlink(path)
    }
    await this.file.writeFile(Buffer.concat(this.pieces.splice(0)))
  }

  digest = () => this.hash.copy().digest('base64url').slice(0, 22)

  /** A small reply is one piece, and so one commit. */
  async *read(): AsyncGenerator<{ bytes: Buffer; last: boolean }> {
    if (!this.file) return yield { bytes: Buffer.concat(this.pieces), last: true }
    for (let offset = 0; offset < this.size; ) {
      const { buffer, bytesRead } = await this.file.read(
        Buffer.allocUnsafe(CHUNK_SIZE),
        0,
        CHUNK_SIZE,
        offset,
      )
      offset += bytesRead
      yield { bytes: buffer.subarray(0, bytesRead), last: offset === this.size }
    }
  }

  async text(): Promise<string> {
    const pieces: Buffer[] = []
    for await (const { bytes } of this.read()) pieces.push(bytes)
    return Buffer.concat(pieces).toString()
  }

  close = async () => this.file?.close()
}

import type { FileHandle } from 'node:fs/promises'
import { FatalError } from '../../src/plugin.ts'
import { CHUNK_SIZE } from './content.ts'

const LINE_FEED = 10

/**
 * What an output file holds behind the end that the state knows of. A crash leaves the start of a write that will
 * come again. A state folder from a backup leaves committed events, which may never come again.
 */
export class Surplus {
  from: number
  readonly to: number
  private readonly file: FileHandle

  constructor(file: FileHandle, from: number, to: number) {
    this.file = file
    this.from = from
    this.to = to
  }

  get isEmpty(): boolean {
    return this.from === this.to
  }

  /** Moves past the first of these pieces for as long as they are there already, and gives their number. */
  async passOver(pieces: readonly Uint8Array[]): Promise<number> {
    for (const [i, piece] of pieces.entries()) {
      const end = this.from + piece.length
      if (end > this.to || !(await this.read(this.from, end)).equals(piece)) return i
      this.from = end
    }
    return pieces.length
  }

  /** Whether writing these in its place loses nothing. A power cut leaves zeros where data had yet to reach the disk. */
  async isStartOf(pieces: readonly Uint8Array[]): Promise<boolean> {
    const bytes = Buffer.concat(pieces)
    if (this.to - this.from > bytes.length) return false
    return (await this.read(this.from, this.to)).every((byte, i) => byte === bytes[i] || byte === 0)
  }

  /** Where these pieces can follow it. A last line with no end was never committed, and would spoil the next. */
  async endOfWholeRecords(next: readonly Uint8Array[]): Promise<number> {
    const terminator = next.findLast(({ length }) => length > 0)?.at(-1)
    if ((await this.read(this.to - 1, this.to))[0] === terminator) return this.to
    if (terminator !== LINE_FEED)
      throw new FatalError(
        'it has more than the state knows of, and may end in the middle of a record. Move it away, or name another sc:path',
      )
    for (let end = this.to; end > this.from; end -= CHUNK_SIZE) {
      const start = Math.max(this.from, end - CHUNK_SIZE)
      const at = (await this.read(start, end)).lastIndexOf(LINE_FEED)
      if (at >= 0) return start + at + 1
    }
    return this.from
  }

  private async read(from: number, to: number): Promise<Buffer> {
    const { buffer, bytesRead } = await this.file.read(Buffer.alloc(to - from), 0, to - from, from)
    return buffer.subarray(0, bytesRead)
  }
}

import { open } from 'node:fs/promises'
import type { Document } from '../../src/plugin.ts'
import { CHUNK_SIZE, NOTHING } from './content.ts'
import { type Fingerprint, hashOf, SAMPLE } from './fingerprint.ts'

/** How far the decoder has got in a file that is being followed. */
export class FileCursor {
  readonly document: Document
  offset = 0
  private head = NOTHING
  private tail = NOTHING

  constructor(document: Document) {
    this.document = document
  }

  /** In UTF-16 a zero follows the line feed. */
  get isInLine(): boolean {
    return /[^\r\n\0]\0?$/.test(this.tail.subarray(-2).toString('latin1'))
  }

  fingerprint = (): Fingerprint => ({ length: this.offset, head: hashOf(this.head), tail: hashOf(this.tail) })

  advance(bytes: Buffer): void {
    const room = SAMPLE - this.head.length
    if (room > 0) this.head = Buffer.concat([this.head, bytes.subarray(0, room)])
    this.tail = Buffer.concat([this.tail, bytes.subarray(-SAMPLE)]).subarray(-SAMPLE)
    this.offset += bytes.length
  }

  /** What follows, up to `size`. Each read overlaps the last, and so notices if the file is emptied and refilled. */
  async *readOn(path: string, size: number): AsyncGenerator<{ bytes: Buffer }> {
    const file = await open(path)
    try {
      while (this.offset < size) {
        const { tail, offset } = this
        const buffer = Buffer.allocUnsafe(tail.length + Math.min(CHUNK_SIZE, size - offset))
        const { bytesRead } = await file.read(buffer, 0, buffer.length, offset - tail.length)
        if (bytesRead <= tail.length || !buffer.subarray(0, tail.length).equals(tail)) return
        yield { bytes: buffer.subarray(tail.length, bytesRead) }
      }
    } finally {
      await file.close()
    }
  }
}

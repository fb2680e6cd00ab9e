import { statSync } from 'node:fs'
import { open } from 'node:fs/promises'
import type { Source } from '../../src/plugin.ts'
import { explained } from './errors.ts'

const CHUNK_SIZE = 1 << 16

export function createFileSource(path: string): Source {
  return {
    get rereadable() {
      return statSync(path, { throwIfNoEntry: false })?.isFile()
    },

    async *read({ checkpoint, signal }) {
      if (checkpoint === 'done') return
      const document = { position: { file: path }, id: path, strict: true }
      try {
        const file = await open(path)
        try {
          const { size } = await file.stat()
          for (let offset = 0, last = false; !last && !signal.aborted; ) {
            const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(CHUNK_SIZE), 0, CHUNK_SIZE, null)
            offset += bytesRead
            last = bytesRead === 0
            const chunks = [{ document, bytes: buffer.subarray(0, bytesRead), last }]
            yield {
              chunks,
              checkpoint: last ? 'done' : undefined,
              fraction: size > 0 ? offset / size : undefined,
            }
          }
        } finally {
          await file.close()
        }
      } catch (error) {
        throw explained(error, `read ${path}`)
      }
    },
  }
}

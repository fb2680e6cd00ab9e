import { type FileHandle, mkdir, open } from 'node:fs/promises'
import { dirname } from 'node:path'
import type { Sink } from '../../src/plugin.ts'
import { explained } from './errors.ts'

export function createFileSink(path: string, replace: boolean): Sink {
  let file: FileHandle | undefined
  /** The length after the last whole write. A failed write may have left part of a line behind it. */
  let length = replace ? 0 : undefined

  return {
    async open() {
      try {
        await mkdir(dirname(path), { recursive: true })
        file = await open(path, 'a')
        const stats = await file.stat()
        length = Math.min(length ?? Infinity, stats.size)
        if (stats.isFile() && stats.size > length) await file.truncate(length)
      } catch (error) {
        throw explained(error, 'write it')
      }
    },

    async write(parcels) {
      const bytes =
        parcels.length === 1 ? parcels[0].bytes : Buffer.concat(parcels.map((parcel) => parcel.bytes))
      await (file as FileHandle).writeFile(bytes)
      length = (length ?? 0) + bytes.length
      return []
    },

    async close() {
      await file?.close()
    },
  }
}

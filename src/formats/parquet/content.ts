// A Parquet file says at its end where everything is, so it must be read at any place.
import { closeSync, fstatSync, openSync, readSync, type Stats, statSync } from 'node:fs'

export interface Content {
  readonly size: number
  read(from: number, length: number): Buffer
}

/** Its message says all. Any other error in reading means that the file is damaged. */
export class Unreadable extends Error {}

function checkRange(from: number, length: number, size: number): void {
  if (!(from >= 0 && length >= 0 && from + length <= size)) throw new Error('it points outside itself')
}

export const contentOf = (bytes: Buffer): Content => ({
  size: bytes.length,
  read(from, length) {
    checkRange(from, length, bytes.length)
    return bytes.subarray(from, from + length)
  },
})

const stampOf = ({ ino, size, mtimeMs }: Stats) => `${ino} ${size} ${mtimeMs}`

/** The file is open only during a read, since a reader is not told when its document is given up. */
export function contentAt(path: string): Content {
  const stats = statSync(path)
  return {
    size: stats.size,
    read(from, length) {
      checkRange(from, length, stats.size)
      const file = openSync(path, 'r')
      try {
        const bytes = Buffer.allocUnsafeSlow(length)
        if (readSync(file, bytes, 0, length, from) < length || stampOf(fstatSync(file)) !== stampOf(stats))
          throw new Unreadable('it was changed while it was read')
        return bytes
      } finally {
        closeSync(file)
      }
    },
  }
}

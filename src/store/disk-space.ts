import fs from 'node:fs'

/** In bytes, for the disk that holds this file or folder. */
export function diskSpaceAt(path: string): { free: number; total: number } {
  const { bavail, blocks, bsize } = fs.statfsSync(path)
  return { free: bavail * bsize, total: blocks * bsize }
}

import { type BigIntStats, fstatSync, statSync } from 'node:fs'
import type { Document } from '../../src/plugin.ts'
import { unlessGone } from './errors.ts'
import type { Match } from './glob.ts'

/** A regular file as it stood when it was listed. */
export interface Listed extends Match {
  readonly size: number
  readonly modified: number
  /** Stays when the file is renamed. */
  readonly inode: string
  /** Changes when the file is written to or replaced. */
  readonly stamp: string
}

export function statOf(path: string | number): BigIntStats | undefined {
  try {
    return typeof path === 'number' ? fstatSync(path, { bigint: true }) : statSync(path, { bigint: true })
  } catch (error) {
    return unlessGone(error as NodeJS.ErrnoException)
  }
}

const placeOnDisk = (stats?: BigIntStats) => `${stats?.dev} ${stats?.ino}`

/** The matches that are regular files, without those that this process writes, by name or by redirection. */
export function filesAmong(matches: readonly Match[], written: readonly string[]): Listed[] {
  const own = new Set([...written, 1, 2].map(statOf).map(placeOnDisk))
  return matches.flatMap(({ path, values }) => {
    const stats = statOf(path)
    if (!stats?.isFile() || own.has(placeOnDisk(stats))) return []
    const { ino, size, mtimeMs, mtimeNs, birthtimeNs } = stats
    // A deleted file's number is soon given to another.
    const inode = `${ino} ${birthtimeNs}`
    return {
      path,
      values,
      size: Number(size),
      modified: Number(mtimeMs),
      inode,
      stamp: `${ino} ${size} ${mtimeNs}`,
    }
  })
}

/** Changes when any of the matches does, and costs much less than a listing. */
export const signatureOf = (matches: readonly Match[]): string =>
  matches
    .map(({ path }) => {
      const stats = statOf(path)
      return `${path}\0${stats?.ino} ${stats?.size} ${stats?.mtimeNs} ${stats?.ctimeNs}`
    })
    .join('\0')

export const documentOf = ({ path, values }: Match): Document => ({
  position: { file: path },
  values: new Map(values.map(([name, text]) => [name, text || null])),
})

// LMDB's file never shrinks, so after an outage it would keep the size of the longest queue.
import fs from 'node:fs'
import path from 'node:path'
import { type Database, openDatabase } from './database.ts'
import { diskSpaceAt } from './disk-space.ts'
import { syncFolder } from './manifest.ts'

/** Less is not worth a copy, and a busy queue would soon take it again. */
export const LEAST_TO_GIVE_BACK = 16e6
const LEAST_UNUSED_SHARE = 0.75

const copyOf = (file: string) => `${file}.new`
const readersOf = (file: string) => `${file}-lock`

export function unusedBytes(database: Database, file: string): number {
  const stats = database.getStats() as Record<string, number>
  const pages = stats.treeBranchPageCount + stats.treeLeafPageCount + stats.overflowPages
  return fs.statSync(file).size - pages * stats.pageSize
}

/** A kill may have left one. */
export function removeCopy(file: string): void {
  for (const each of [copyOf(file), readersOf(copyOf(file))]) fs.rmSync(each, { force: true })
}

/** Puts a dense copy in the file's place, where that is worth it and can be done. Gives the database to go on with. */
export function compact(database: Database, file: string): Database {
  const [{ size }, unused] = [fs.statSync(file), unusedBytes(database, file)]
  const isWorthIt = unused >= Math.max(LEAST_TO_GIVE_BACK, LEAST_UNUSED_SHARE * size)
  const hasRoom = diskSpaceAt(file).free > 2 * (size - unused) + LEAST_TO_GIVE_BACK
  // Windows renames no open file.
  if (!isWorthIt || !hasRoom || process.platform === 'win32') return database

  const copy = openDatabase(copyOf(file))
  try {
    copy.transactionSync(() => {
      for (const { key, value } of database.getRange({ start: Buffer.of(0) })) copy.putSync(key, value)
    })
    // The copy stays open and brings its own list of readers, so those of the old file cannot mislead it.
    fs.renameSync(readersOf(copyOf(file)), readersOf(file))
  } catch {
    copy.close()
    removeCopy(file)
    return database
  }
  fs.renameSync(copyOf(file), file)
  syncFolder(path.dirname(file))
  database.close()
  return copy
}

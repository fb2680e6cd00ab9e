// The lock on a state folder is a read transaction on an empty database. LMDB lists its readers under
// locks of the operating system, so it ends with its process however that ends, and outlasts no reboot.
import fs from 'node:fs'
import path from 'node:path'
import { FatalError, messageOf } from '../core/errors.ts'
import { type Database, openDatabase } from './database.ts'

const MAGIC = Buffer.from('dec0efbe', 'hex')
const EMPTY_DATABASE = 8192

function removeIfDamaged(file: string): void {
  if (!fs.existsSync(file)) return
  const bytes = fs.readFileSync(file)
  if (bytes.length > 0 && (bytes.length < EMPTY_DATABASE || !bytes.includes(MAGIC))) fs.rmSync(file)
}

export class InUseError extends FatalError {
  readonly holder: string

  constructor(folder: string, holder: string, advice = 'Stop that one, or give this run its own --state') {
    super(`the state folder ${folder} is in use by ${holder}. ${advice}`)
    this.holder = holder
  }
}

/**
 * A writer takes some 100 kB more than a reader, which tells under `serve`. The first lock is a writer even so, since
 * LMDB prints a line of its own when it refuses a reader.
 */
let isFirstLock = true

/** Gives the function that releases it. */
export function lockFolder(folder: string): () => void {
  const file = path.join(folder, 'lock.mdb')
  removeIfDamaged(file)
  const readOnly = !isFirstLock && Boolean(fs.statSync(file, { throwIfNoEntry: false })?.size)
  isFirstLock = false
  let database: Database | undefined
  let transaction: { done(): void } | undefined
  const release = () => {
    transaction?.done()
    database?.close()
  }

  try {
    database = openDatabase(file, readOnly)
    transaction = database.useReadTransaction()
  } catch (error) {
    // LMDB refuses a second reader with the same process id. Opening to read already makes one.
    if (!database && !messageOf(error).includes('No transaction to renew')) throw error
    release()
    throw new InUseError(folder, 'a process in another container')
  }
  database.readerCheck()
  const readers = [...database.readerList().matchAll(/^\s*(\d+) \w+ \d+$/gm)].map(([, pid]) => Number(pid))
  if (readers.length < 2) return release
  release()
  throw new InUseError(folder, `process ${readers.find((pid) => pid !== process.pid) ?? process.pid}`)
}

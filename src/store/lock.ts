// The lock on a state folder is a read transaction on an empty database. LMDB lists its readers under
// locks of the operating system, so it ends with its process however that ends, and outlasts no reboot.
import fs from 'node:fs'
import path from 'node:path'
import { FatalError } from '../core/errors.ts'
import { type Database, lmdb } from './database.ts'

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

type LockClass = { new (name: null, options: object): Database; prototype: Database }

/** The folders that this process has locked, by device and inode, since one may have several paths. */
const held = new Set<string>()

const readersOf = (database: Database) =>
  Array.from(database.readerList().matchAll(/^\s*(\d+) \w+ \d+$/gm), ([, pid]) => Number(pid))

/** Gives the function that releases it. */
export function lockFolder(folder: string): () => void {
  const file = path.join(folder, 'lock.mdb')
  const { dev, ino } = fs.statSync(folder, { bigint: true })
  const identity = `${dev} ${ino}`
  if (held.has(identity)) throw new InUseError(folder, `process ${process.pid}`)
  removeIfDamaged(file)
  // A writer takes some 100 kB more than a reader, which tells under `serve`. Only a writer makes the file.
  const readOnly = Boolean(fs.statSync(file, { throwIfNoEntry: false })?.size)
  const options = { path: file, noSubdir: true, readOnly, overlappingSync: false, isRoot: true }
  // As a class it has no transaction yet. LMDB would wait ten seconds for one, if a reader has this process's id.
  const Lock = lmdb().openAsClass(options) as unknown as LockClass
  let database: Database = Object.assign(Object.create(Lock.prototype), options)
  let transaction: { done(): void } | undefined
  const release = () => {
    transaction?.done()
    database.close()
    held.delete(identity)
  }

  try {
    let others = readersOf(database)
    if (others.length === 0) {
      database = new Lock(null, options)
      transaction = database.useReadTransaction()
      // Another may have come at the same moment.
      others = readersOf(database).filter((pid) => pid !== process.pid)
    }
    const [pid] = others
    if (pid)
      throw new InUseError(folder, pid === process.pid ? 'a process in another container' : `process ${pid}`)
  } catch (error) {
    release()
    throw error
  }
  held.add(identity)
  return release
}

// LMDB and its journal as one sorted map. A checkpoint moves what the journal holds into LMDB, together with a new
// epoch. That outdates the journal's records in the same commit, so a kill at any point leaves each change once.
// No cursor outlives a call of the store, since an open one keeps freed pages from being used again.
import fs from 'node:fs'
import path from 'node:path'
import { compact, LEAST_TO_GIVE_BACK, removeCopy, unusedBytes } from './compaction.ts'
import type { Database } from './database.ts'
import { diskSpaceAt } from './disk-space.ts'
import { decode, encode } from './encoding.ts'
import { type Changes, Journal, journalIn, LARGEST_JOURNAL, PAGE, readJournal, replay } from './journal.ts'
import { EPOCH_KEY, STATE_PREFIX } from './keys.ts'

/** More fills its own pages, and gains nothing by the journal. */
const SMALL_COMMIT = { bytes: 64 << 10, keys: 1000 }
/**
 * The values that wait for a checkpoint, as a share of the journal's size. More would swell the database, since the
 * pages that a checkpoint frees cannot be used again at once.
 */
const MOST_WAITING = 1 / 8
const MOST_OF_FREE_DISK = 0.01
/** A store that commits seldom needs no journal. */
export const COMMITS_BEFORE_JOURNAL = 16
/** A reader that was killed keeps freed pages from being used again, until its slot is cleared. */
const CHECKPOINTS_PER_READER_CHECK = 100

const byBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b))

const rangeOf = (prefix: string, first = prefix) => ({
  start: Buffer.from(first),
  end: Buffer.from(`${prefix}\x7f`),
})

function sizeOf(changes: Changes): number {
  let bytes = 0
  for (const value of changes.values()) bytes += value?.length ?? 0
  return bytes
}

export class JournaledDatabase {
  readonly file: string
  readonly pageSize: number
  private lmdb: Database
  private journal?: Journal
  /** Set while LMDB counts on the journal. */
  private epoch?: string
  private journaled: Changes = new Map()
  private journaledBytes = 0
  private readonly uncommitted: Changes = new Map()
  private smallCommits = 0
  private checkpoints = 0
  private readonly folder: string
  private readonly readOnly: boolean

  constructor(lmdb: Database, file: string, readOnly = false) {
    this.lmdb = lmdb
    this.file = file
    this.folder = path.dirname(file)
    this.readOnly = readOnly
    this.pageSize = (lmdb.getStats() as { pageSize: number }).pageSize
    // The journal first: whatever a running adapter does in between, the database then has all that it lacks.
    const bytes = readJournal(this.folder)
    this.epoch = this.savedEpoch()
    if (!readOnly) removeCopy(file)
    if (!this.epoch) return
    const { changes, end } = replay(bytes, this.epoch)
    this.journaled = changes
    this.journaledBytes = sizeOf(changes)
    if (!readOnly) this.journal = Journal.resume(this.folder, bytes, this.epoch, end)
  }

  /** This spares a copy, but is good only until the next read. */
  get(key: string): Buffer | undefined {
    if (this.uncommitted.has(key)) return this.uncommitted.get(key)
    return this.journaled.has(key) ? this.journaled.get(key) : this.lmdb.getBinaryFast(Buffer.from(key))
  }

  /** The entries whose keys have this prefix, in order, from the key `first` on. */
  *range(prefix: string, first = prefix): Iterable<readonly [key: string, value: Buffer]> {
    // A running adapter has made a checkpoint since this reader opened.
    if (this.readOnly && this.savedEpoch() !== this.epoch) this.journaled.clear()
    const changes = [...new Map([...this.journaled, ...this.uncommitted])]
      .filter(([key]) => key.startsWith(prefix) && key >= first)
      .sort(([a], [b]) => byBytes(a, b))
    const stored = this.lmdb.getRange(rangeOf(prefix, first))
    let next = 0
    for (const entry of stored) {
      const key = entry.key.toString()
      for (; next < changes.length && byBytes(changes[next][0], key) <= 0; next++)
        if (changes[next][1]) yield changes[next] as [string, Buffer]
      if (changes[next - 1]?.[0] !== key) yield [key, entry.value]
    }
    for (const [key, value] of changes.slice(next)) if (value) yield [key, value]
  }

  /** Within `transaction`. With no value, it removes the key. */
  set(key: string, value: Buffer | undefined): void {
    this.uncommitted.set(key, value)
  }

  /** All that `work` sets is on the disk when this returns, and none of it counts if this throws. */
  transaction(work: () => void): void {
    const { uncommitted } = this
    try {
      work()
      const bytes = sizeOf(uncommitted)
      const isSmall = uncommitted.size <= SMALL_COMMIT.keys && bytes <= SMALL_COMMIT.bytes
      if (isSmall && this.tryJournal(bytes)) return
      if (isSmall) this.provideJournal()
      this.checkpoint()
    } finally {
      uncommitted.clear()
    }
  }

  /** The room inside the file that what has been removed has left. */
  get reusableBytes(): number {
    return unusedBytes(this.lmdb, this.file)
  }

  /** Gives that room back to the disk, if it is most of the file. */
  compact(): void {
    if (fs.statSync(this.file).size < LEAST_TO_GIVE_BACK) return
    try {
      this.checkpoint()
    } catch {
      // The next commit that needs one says what is wrong.
      return
    }
    this.lmdb = compact(this.lmdb, this.file)
  }

  close(): void {
    try {
      if (this.journal) this.checkpoint({ isLast: true })
      if (this.journal) fs.rmSync(journalIn(this.folder))
    } catch {
      // On a full disk the journal stays, and the next run takes it in.
    }
    this.journal?.close()
    this.lmdb.close()
  }

  private savedEpoch(): string | undefined {
    const value = this.lmdb.get(Buffer.from(EPOCH_KEY))
    return value && (decode(value) as string)
  }

  private tryJournal(uncommittedBytes: number): boolean {
    const { journal, epoch, journaled, uncommitted } = this
    if (!journal || !epoch) return false
    let bytes = this.journaledBytes + uncommittedBytes
    for (const key of uncommitted.keys()) bytes -= journaled.get(key)?.length ?? 0
    if (bytes > MOST_WAITING * journal.size || !journal.append(epoch, uncommitted)) return false
    for (const [key, value] of uncommitted) journaled.set(key, value)
    this.journaledBytes = bytes
    return true
  }

  /**
   * A checkpoint writes each page of the state in which a key has changed. With about a page of journal for each key,
   * checkpoints are rare enough to stay a small part of what is written.
   */
  private provideJournal(): void {
    if (!this.journal && ++this.smallCommits % COMMITS_BEFORE_JOURNAL > 0) return
    try {
      this.journal ??= Journal.create(this.folder)
      const most = Math.min(LARGEST_JOURNAL, MOST_OF_FREE_DISK * diskSpaceAt(this.file).free)
      if (2 * this.journal.size > most) return
      const wanted = PAGE * this.lmdb.getKeysCount(rangeOf(STATE_PREFIX))
      let { size } = this.journal
      while (size < wanted && 2 * size <= most) size *= 2
      this.journal.growTo(size)
    } catch {
      // With no room for it, commits go on as they were.
    }
  }

  private checkpoint({ isLast = false } = {}): void {
    const { lmdb } = this
    const epoch = isLast ? undefined : this.journal?.newEpoch()
    const write = (value: Buffer | undefined, key: string) =>
      value ? lmdb.putSync(Buffer.from(key), value) : lmdb.removeSync(Buffer.from(key))
    if (++this.checkpoints % CHECKPOINTS_PER_READER_CHECK === 0) lmdb.readerCheck()
    lmdb.transactionSync(() => {
      this.journaled.forEach(write)
      this.uncommitted.forEach(write)
      if (epoch !== this.epoch) write(epoch === undefined ? undefined : encode(epoch), EPOCH_KEY)
    })
    this.epoch = epoch
    this.journaled.clear()
    this.journaledBytes = 0
    this.journal?.rewind()
  }
}

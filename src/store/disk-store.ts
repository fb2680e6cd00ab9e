// The durable store. Each commit is one synchronous LMDB transaction, which is on the disk when it returns.
// No cursor outlives a call, since an open one keeps freed pages from being used again.
import fs from 'node:fs'
import { constants } from 'node:os'
import path from 'node:path'
import type { StateEntry } from '../core/agent.ts'
import { FatalError, messageOf } from '../core/errors.ts'
import { formatSize } from '../core/text.ts'
import { type Database, paddingOf } from './database.ts'
import { diskSpaceAt } from './disk-space.ts'
import { decode, encode, lengthOfField } from './encoding.ts'
import { deadLetterKey, deadLettersAfter, METADATA_KEY, parcelKey, spaceKeys } from './keys.ts'
import {
  type Commit,
  DiskFullError,
  type Limits,
  type QueuedParcel,
  type Store,
  type StoredDeadLetter,
} from './store.ts'

/** The parcels from `first` up to `next` wait in it. `padding` is what they take in the file beyond their bytes. */
type Queue = Readonly<{ first: number; next: number; events: number; bytes: number; padding?: number }>

interface Metadata {
  readonly id: string
  readonly queues: Record<string, Queue>
  readonly letters: { last: number; bytes: number; discarded: number }
}

const QUOTA = 1e9
const DEAD_LETTER_QUOTA = 100e6
const DISK_FLOOR = { bytes: 100e6, share: 0.05 }
/** Paused sources go on below this share of the quota, so that they do not stop and start with each write. */
const RESUME_AT = 0.9

/** A reader that was killed keeps freed pages from being used again, until its slot is cleared. */
const COMMITS_PER_READER_CHECK = 100

const { ENOSPC, EDQUOT, EFBIG, EIO } = constants.errno
const NO_ROOM = [ENOSPC, EDQUOT, EFBIG, EIO]
const NEARLY_FULL_BYTES = 1 << 20

const bytesIn = ({ queues }: Metadata) =>
  Object.values(queues).reduce((sum, { bytes, padding = 0 }) => sum + bytes + padding, 0)

export class DiskStore implements Store {
  beforeCommit?: () => void
  readonly durable = true
  private metadata: Metadata
  private used: number
  private isOverQuota = false
  private commits = 0
  private isClosed = false
  private readonly database: Database
  private readonly pageSize: number
  private readonly file: string
  private readonly limits: Limits
  private readonly release: () => void

  static initialise(database: Database, id: string): void {
    const metadata: Metadata = { id, queues: {}, letters: { last: 0, bytes: 0, discarded: 0 } }
    database.transactionSync(() => database.putSync(METADATA_KEY, encode(metadata)))
  }

  constructor(database: Database, file: string, limits: Limits = {}, release = () => {}) {
    this.database = database
    this.pageSize = (database.getStats() as { pageSize: number }).pageSize
    this.file = file
    this.limits = limits
    this.release = release
    this.metadata = decode(database.get(METADATA_KEY) as Buffer) as Metadata
    this.used = bytesIn(this.metadata)
  }

  get id(): string {
    return this.metadata.id
  }

  get quota(): number {
    return this.limits.quota ?? QUOTA
  }

  get discardedDeadLetters(): number {
    return this.metadata.letters.discarded
  }

  commit(commit: Commit): void {
    this.beforeCommit?.()
    // A commit that fails leaves the metadata as it was, so a queue is replaced and never edited.
    const metadata = {
      ...this.metadata,
      queues: { ...this.metadata.queues },
      letters: { ...this.metadata.letters },
    }
    try {
      if (this.isClosed) throw new Error('it is closed')
      if (++this.commits % COMMITS_PER_READER_CHECK === 0) this.database.readerCheck()
      this.database.transactionSync(() => {
        this.writeParcels(commit, metadata)
        this.writeDeadLetters(commit, metadata)
        this.writeState(commit)
        this.database.putSync(METADATA_KEY, encode(metadata))
      })
    } catch (error) {
      throw this.explained(error)
    }
    this.metadata = metadata
    this.used = bytesIn(metadata)
  }

  load(space: string): StateEntry[] {
    return Array.from(
      this.database.getRange(spaceKeys(space).range),
      ({ value }) => decode(value) as StateEntry,
    )
  }

  holds = (space: string): boolean =>
    [...this.database.getKeys({ ...spaceKeys(space).range, limit: 1 })].length > 0

  peek(queue: string, bytes: number, from = this.sequence(queue)): QueuedParcel[] {
    const { next = 0 } = this.metadata.queues[queue] ?? {}
    const parcels: QueuedParcel[] = []
    for (let sequence = from, total = 0; sequence < next && total < bytes; sequence++) {
      const value = this.readInPlace(parcelKey(queue, sequence))
      total += value.length
      parcels.push(decode(value) as QueuedParcel)
    }
    return parcels
  }

  sequence = (queue: string): number => this.metadata.queues[queue]?.first ?? 0

  queued = (queue: string): number => this.metadata.queues[queue]?.events ?? 0

  backlog = (queue: string): number => this.metadata.queues[queue]?.bytes ?? 0

  whyFull(): string | undefined {
    const { quota } = this
    const { diskFloor } = this.limits
    this.isOverQuota = this.used >= (this.isOverQuota ? RESUME_AT * quota : quota)
    if (this.isOverQuota) return `the outbox has reached its --quota of ${formatSize(quota)}`

    if (!fs.existsSync(this.file)) {
      const message = `${this.file} was removed during the run, and with it the positions and the queued events. Restore its folder from a backup, or the next run starts afresh`
      throw new FatalError(message)
    }
    const { free, total } = diskSpaceAt(this.file)
    const floor = diskFloor ?? Math.min(DISK_FLOOR.bytes, DISK_FLOOR.share * total)
    const lacking = floor - free
    if (lacking <= 0 || lacking <= this.reusableBytes()) return undefined
    return `the disk of ${path.dirname(this.file)} is down to its --disk-floor of ${formatSize(floor)}`
  }

  letters(after: number, count: number): StoredDeadLetter[] {
    const range = this.database.getRange({ ...deadLettersAfter(after), limit: count })
    return Array.from(range, ({ value }) => decode(value) as StoredDeadLetter)
  }

  close(): void {
    if (this.isClosed) return
    this.isClosed = true
    this.database.close()
    this.release()
  }

  private explained(error: unknown): Error {
    const { code } = error as { code: number }
    // LMDB reports a write that the full disk cut short as EIO.
    const isFull = code === EIO && diskSpaceAt(this.file).free < NEARLY_FULL_BYTES
    const why = isFull ? 'No space left on device' : messageOf(error)
    const message = `cannot write to the state folder ${path.dirname(this.file)}: ${why}`
    return NO_ROOM.includes(code) ? new DiskFullError(message) : new FatalError(message)
  }

  /** The file never shrinks, so what has been delivered leaves its room inside it. */
  private reusableBytes(): number {
    const stats = this.database.getStats() as Record<string, number>
    const pages = stats.treeBranchPageCount + stats.treeLeafPageCount + stats.overflowPages
    return fs.statSync(this.file).size - pages * stats.pageSize
  }

  private writeParcels({ parcels = [], delivered = [] }: Commit, { queues }: Metadata): void {
    for (const [name, parcel] of parcels) {
      const { first = 0, next = 0, events = 0, bytes = 0, padding = 0 } = queues[name] ?? {}
      const value = encode(parcel)
      this.database.putSync(parcelKey(name, next), value)
      queues[name] = {
        first,
        next: next + 1,
        events: events + parcel.times.length,
        bytes: bytes + value.length,
        padding: padding + paddingOf(value.length, this.pageSize),
      }
    }
    for (const [name, count] of delivered)
      for (let i = 0; i < count; i++) queues[name] = this.withoutOldest(name, queues[name])
  }

  private withoutOldest(name: string, { first, next, events, bytes, padding = 0 }: Queue): Queue {
    const key = parcelKey(name, first)
    const value = this.readInPlace(key)
    const rest = {
      first: first + 1,
      next,
      events: events - lengthOfField(value, 'times'),
      bytes: bytes - value.length,
      // An earlier version counted none.
      padding: Math.max(0, padding - paddingOf(value.length, this.pageSize)),
    }
    this.database.removeSync(key)
    return rest
  }

  /** This spares a copy, but is good only until the next read. */
  private readInPlace = (key: Buffer) => this.database.getBinaryFast(key) as Buffer

  private writeDeadLetters(
    { letters = [], removedLetters = [] }: Commit,
    { letters: totals }: Metadata,
  ): void {
    for (const id of removedLetters) totals.bytes -= this.remove(deadLetterKey(id))?.length ?? 0
    for (const letter of letters) {
      const value = encode({ ...letter, id: ++totals.last })
      this.database.putSync(deadLetterKey(totals.last), value)
      totals.bytes += value.length
    }
    while (letters.length > 0 && totals.bytes > (this.limits.deadLetterQuota ?? DEAD_LETTER_QUOTA)) {
      const [oldest] = this.database.getKeys({ ...deadLettersAfter(0), limit: 1 })
      totals.bytes -= (this.remove(oldest) as Buffer).length
      totals.discarded++
    }
  }

  private writeState({ cleared = [], state = [] }: Commit): void {
    for (const space of cleared)
      for (const key of [...this.database.getKeys(spaceKeys(space).range)]) this.database.removeSync(key)
    for (const [space, entries] of state) {
      const keys = spaceKeys(space)
      for (const entry of entries) {
        if (entry[1] === undefined) this.database.removeSync(keys.of(entry[0]))
        else this.database.putSync(keys.of(entry[0]), encode(entry))
      }
    }
  }

  /** Gives the value that it removes. */
  private remove(key: Buffer): Buffer | undefined {
    const value = this.database.get(key)
    this.database.removeSync(key)
    return value
  }
}

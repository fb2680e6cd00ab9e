// The durable store. Each commit is synchronous, and is on the disk when it returns.
import fs from 'node:fs'
import { constants } from 'node:os'
import path from 'node:path'
import type { StateEntry } from '../core/agent.ts'
import { FatalError, messageOf } from '../core/errors.ts'
import { formatSize } from '../core/text.ts'
import { LEAST_TO_GIVE_BACK } from './compaction.ts'
import { type Database, paddingOf } from './database.ts'
import { diskSpaceAt } from './disk-space.ts'
import { decode, encode, lengthOfField } from './encoding.ts'
import type { JournaledDatabase } from './journaled-database.ts'
import { DEAD_LETTER_PREFIX, deadLetterKey, METADATA_KEY, parcelKey, spacePrefix, stateKey } from './keys.ts'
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
/** A live stream's queue is seldom quite empty. */
const DRAINED = 100e3

const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG', 'EIO'] as const
const NEARLY_FULL_BYTES = 1 << 20

const bytesIn = ({ queues }: Metadata) =>
  Object.values(queues).reduce((sum, { bytes, padding = 0 }) => sum + bytes + padding, 0)

export class DiskStore implements Store {
  beforeCommit?: () => void
  readonly durable = true
  private metadata: Metadata
  private used: number
  private isOverQuota = false
  /** The most that has been queued since the file was last seen to. An earlier run may have left any size. */
  private peak = Infinity
  private isClosed = false
  private readonly database: JournaledDatabase
  private readonly file: string
  private readonly limits: Limits
  private readonly release: () => void

  static initialise(database: Database, id: string): void {
    const metadata: Metadata = { id, queues: {}, letters: { last: 0, bytes: 0, discarded: 0 } }
    database.transactionSync(() => database.putSync(Buffer.from(METADATA_KEY), encode(metadata)))
  }

  constructor(database: JournaledDatabase, limits: Limits = {}, release = () => {}) {
    this.database = database
    this.file = database.file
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
      this.database.transaction(() => {
        this.writeParcels(commit, metadata)
        this.writeDeadLetters(commit, metadata)
        this.writeState(commit)
        this.database.set(METADATA_KEY, encode(metadata))
      })
    } catch (error) {
      throw this.explained(error)
    }
    this.metadata = metadata
    this.used = bytesIn(metadata)
    this.peak = Math.max(this.peak, this.used)
    if (commit.delivered?.length) this.shrinkIfDrained()
  }

  load(space: string): StateEntry[] {
    return Array.from(this.database.range(spacePrefix(space)), ([, value]) => decode(value) as StateEntry)
  }

  holds(space: string): boolean {
    const [first] = this.database.range(spacePrefix(space))
    return first !== undefined
  }

  peek(queue: string, bytes: number, from = this.sequence(queue)): QueuedParcel[] {
    const { next = 0 } = this.metadata.queues[queue] ?? {}
    const parcels: QueuedParcel[] = []
    for (let sequence = from, total = 0; sequence < next && total < bytes; sequence++) {
      const value = this.database.get(parcelKey(queue, sequence)) as Buffer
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
    if (lacking <= 0 || lacking <= this.database.reusableBytes) return undefined
    return `the disk of ${path.dirname(this.file)} is down to its --disk-floor of ${formatSize(floor)}`
  }

  letters(after: number, count: number): StoredDeadLetter[] {
    const letters: StoredDeadLetter[] = []
    for (const [, value] of this.database.range(DEAD_LETTER_PREFIX, deadLetterKey(after + 1))) {
      if (letters.length >= count) break
      letters.push(decode(value) as StoredDeadLetter)
    }
    return letters
  }

  close(): void {
    if (this.isClosed) return
    this.isClosed = true
    this.database.close()
    this.release()
  }

  private explained(error: unknown): Error {
    // LMDB gives an error's number, and Node its name.
    const { code } = error as { code: number | string }
    const name = NO_ROOM.find((each) => code === each || code === constants.errno[each])
    // LMDB reports a write that the full disk cut short as EIO.
    const isFull = name === 'ENOSPC' || (name === 'EIO' && diskSpaceAt(this.file).free < NEARLY_FULL_BYTES)
    const why = isFull ? 'No space left on device' : messageOf(error)
    const message = `cannot write to the state folder ${path.dirname(this.file)}: ${why}`
    return name ? new DiskFullError(message) : new FatalError(message)
  }

  private shrinkIfDrained(): void {
    if (this.peak < LEAST_TO_GIVE_BACK || this.used > DRAINED) return
    this.peak = 0
    this.database.compact()
  }

  private writeParcels({ restarted = [], parcels = [], delivered = [] }: Commit, { queues }: Metadata): void {
    for (const [name, sequence] of restarted) {
      const { first = 0, next = 0 } = queues[name] ?? {}
      for (let each = first; each < next; each++) this.database.set(parcelKey(name, each), undefined)
      queues[name] = { first: sequence, next: sequence, events: 0, bytes: 0 }
    }
    for (const [name, parcel] of parcels) {
      const { first = 0, next = 0, events = 0, bytes = 0, padding = 0 } = queues[name] ?? {}
      const value = encode(parcel)
      this.database.set(parcelKey(name, next), value)
      queues[name] = {
        first,
        next: next + 1,
        events: events + parcel.times.length,
        bytes: bytes + value.length,
        padding: padding + paddingOf(value.length, this.database.pageSize),
      }
    }
    for (const [name, count] of delivered)
      for (let i = 0; i < count; i++) queues[name] = this.withoutOldest(name, queues[name])
  }

  private withoutOldest(name: string, { first, next, events, bytes, padding = 0 }: Queue): Queue {
    const key = parcelKey(name, first)
    const value = this.database.get(key) as Buffer
    const rest = {
      first: first + 1,
      next,
      events: events - lengthOfField(value, 'times'),
      bytes: bytes - value.length,
      // An earlier version counted none.
      padding: Math.max(0, padding - paddingOf(value.length, this.database.pageSize)),
    }
    this.database.set(key, undefined)
    return rest
  }

  private writeDeadLetters(
    { letters = [], removedLetters = [] }: Commit,
    { letters: totals }: Metadata,
  ): void {
    const { database } = this
    const remove = (key: string) => {
      totals.bytes -= database.get(key)?.length ?? 0
      database.set(key, undefined)
    }
    for (const id of removedLetters) remove(deadLetterKey(id))
    for (const letter of letters) {
      const value = encode({ ...letter, id: ++totals.last })
      database.set(deadLetterKey(totals.last), value)
      totals.bytes += value.length
    }
    const quota = this.limits.deadLetterQuota ?? DEAD_LETTER_QUOTA
    if (letters.length === 0 || totals.bytes <= quota) return
    for (const [oldest] of database.range(DEAD_LETTER_PREFIX)) {
      remove(oldest)
      totals.discarded++
      if (totals.bytes <= quota) return
    }
  }

  private writeState({ cleared = [], state = [] }: Commit): void {
    const { database } = this
    for (const space of cleared)
      for (const [key] of database.range(spacePrefix(space))) database.set(key, undefined)
    for (const [space, entries] of state)
      for (const entry of entries)
        database.set(stateKey(space, entry[0]), entry[1] === undefined ? undefined : encode(entry))
  }
}

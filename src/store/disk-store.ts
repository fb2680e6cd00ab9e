// The durable store. Each commit is one synchronous LMDB transaction, which is on the disk when it returns.
// No cursor outlives a call, since an open one keeps freed pages from being used again.
import fs from 'node:fs'
import { constants } from 'node:os'
import path from 'node:path'
import type { StateEntry } from '../core/agent.ts'
import { FatalError, messageOf } from '../core/errors.ts'
import type { Parcel } from '../core/sink.ts'
import { formatSize } from '../core/text.ts'
import type { Database } from './database.ts'
import { diskSpaceAt } from './disk-space.ts'
import { decode, encode, lengthOfField } from './encoding.ts'
import { HEAD_KEY, letterKey, lettersAfter, parcelKey, spaceKeys } from './keys.ts'
import { type Commit, DiskFullError, type KeptLetter, type Limits, type Store } from './store.ts'

/** The parcels from `first` up to `next` wait in it. */
type Queue = Readonly<{ first: number; next: number; events: number; bytes: number }>

interface Head {
  readonly id: string
  readonly queues: Record<string, Queue>
  readonly letters: { last: number; bytes: number; discarded: number }
}

const QUOTA = 1e9
const DEAD_LETTER_QUOTA = 100e6
const DISK_FLOOR = { bytes: 100e6, share: 0.05 }
/** Paused sources go on below this share of the quota, so that they do not stop and start with each write. */
const RESUME_AT = 0.9

/** A reader that was killed keeps freed pages from being used again, until it is swept away. */
const COMMITS_PER_SWEEP = 100

const { ENOSPC, EDQUOT, EFBIG, EIO } = constants.errno
const NO_ROOM = [ENOSPC, EDQUOT, EFBIG, EIO]
const NEXT_TO_NO_BYTES = 1 << 20

const bytesIn = ({ queues }: Head) => Object.values(queues).reduce((sum, { bytes }) => sum + bytes, 0)

export class DiskStore implements Store {
  beforeCommit?: () => void
  readonly durable = true
  private head: Head
  private used: number
  private isOverQuota = false
  private commits = 0
  private isClosed = false
  private readonly database: Database
  private readonly file: string
  private readonly limits: Limits
  private readonly release: () => void

  static initialise(database: Database, id: string): void {
    const head: Head = { id, queues: {}, letters: { last: 0, bytes: 0, discarded: 0 } }
    database.transactionSync(() => database.putSync(HEAD_KEY, encode(head)))
  }

  constructor(database: Database, file: string, limits: Limits = {}, release = () => {}) {
    this.database = database
    this.file = file
    this.limits = limits
    this.release = release
    this.head = decode(database.get(HEAD_KEY) as Buffer) as Head
    this.used = bytesIn(this.head)
  }

  get id(): string {
    return this.head.id
  }

  get discardedLetters(): number {
    return this.head.letters.discarded
  }

  commit(commit: Commit): void {
    this.beforeCommit?.()
    // A commit that fails leaves the head as it was, so a queue is replaced and never edited.
    const head = { ...this.head, queues: { ...this.head.queues }, letters: { ...this.head.letters } }
    try {
      if (this.isClosed) throw new Error('it is closed')
      if (++this.commits % COMMITS_PER_SWEEP === 0) this.database.readerCheck()
      this.database.transactionSync(() => {
        this.writeParcels(commit, head)
        this.writeLetters(commit, head)
        this.writeState(commit)
        this.database.putSync(HEAD_KEY, encode(head))
      })
    } catch (error) {
      throw this.explained(error)
    }
    this.head = head
    this.used = bytesIn(head)
  }

  load(space: string): StateEntry[] {
    return Array.from(
      this.database.getRange(spaceKeys(space).range),
      ({ value }) => decode(value) as StateEntry,
    )
  }

  holds = (space: string): boolean =>
    [...this.database.getKeys({ ...spaceKeys(space).range, limit: 1 })].length > 0

  peek(queue: string, bytes: number, from = this.sequence(queue)): Parcel[] {
    const { next = 0 } = this.head.queues[queue] ?? {}
    const parcels: Parcel[] = []
    for (let sequence = from, total = 0; sequence < next && total < bytes; sequence++) {
      const value = this.lookAt(parcelKey(queue, sequence))
      total += value.length
      parcels.push(decode(value) as Parcel)
    }
    return parcels
  }

  sequence = (queue: string): number => this.head.queues[queue]?.first ?? 0

  queued = (queue: string): number => this.head.queues[queue]?.events ?? 0

  backlog = (queue: string): number => this.head.queues[queue]?.bytes ?? 0

  whyFull(): string | undefined {
    const { quota = QUOTA, diskFloor } = this.limits
    this.isOverQuota = this.used >= (this.isOverQuota ? RESUME_AT * quota : quota)
    if (this.isOverQuota) return `the outbox has reached its --quota of ${formatSize(quota)}`

    const { free, total } = diskSpaceAt(this.file)
    const floor = diskFloor ?? Math.min(DISK_FLOOR.bytes, DISK_FLOOR.share * total)
    const lacking = floor - free
    if (lacking <= 0 || lacking <= this.reusableBytes()) return undefined
    return `the disk of ${path.dirname(this.file)} is down to its --disk-floor of ${formatSize(floor)}`
  }

  letters(after: number, count: number): KeptLetter[] {
    const range = this.database.getRange({ ...lettersAfter(after), limit: count })
    return Array.from(range, ({ value }) => decode(value) as KeptLetter)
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
    const isFull = code === EIO && diskSpaceAt(this.file).free < NEXT_TO_NO_BYTES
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

  private writeParcels({ parcels = [], delivered = [] }: Commit, { queues }: Head): void {
    for (const [name, parcel] of parcels) {
      const { first = 0, next = 0, events = 0, bytes = 0 } = queues[name] ?? {}
      const value = encode(parcel)
      this.database.putSync(parcelKey(name, next), value)
      queues[name] = {
        first,
        next: next + 1,
        events: events + parcel.ends.length,
        bytes: bytes + value.length,
      }
    }
    for (const [name, count] of delivered)
      for (let i = 0; i < count; i++) queues[name] = this.withoutOldest(name, queues[name])
  }

  private withoutOldest(name: string, { first, next, events, bytes }: Queue): Queue {
    const key = parcelKey(name, first)
    const value = this.lookAt(key)
    const rest = {
      first: first + 1,
      next,
      events: events - lengthOfField(value, 'ends'),
      bytes: bytes - value.length,
    }
    this.database.removeSync(key)
    return rest
  }

  /** This spares a copy, but is good only until the next read. */
  private lookAt = (key: Buffer) => this.database.getBinaryFast(key) as Buffer

  private writeLetters({ letters = [], settled = [] }: Commit, { letters: tally }: Head): void {
    for (const id of settled) tally.bytes -= this.remove(letterKey(id))?.length ?? 0
    for (const letter of letters) {
      const value = encode({ ...letter, id: ++tally.last })
      this.database.putSync(letterKey(tally.last), value)
      tally.bytes += value.length
    }
    while (letters.length > 0 && tally.bytes > (this.limits.deadLetterQuota ?? DEAD_LETTER_QUOTA)) {
      const [oldest] = this.database.getKeys({ ...lettersAfter(0), limit: 1 })
      tally.bytes -= (this.remove(oldest) as Buffer).length
      tally.discarded++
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

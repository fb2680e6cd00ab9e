import type { DeadLetter, StateEntry } from '../core/agent.ts'
import type { Column } from '../core/batch.ts'
import { FatalError } from '../core/errors.ts'
import type { Parcel } from '../core/sink.ts'

/** A parcel as plain data. Its events are JSON, or the columns that the leaves of its schema name. */
export type QueuedParcel = Omit<Parcel, 'bytes' | 'ends' | 'payloads' | 'file' | 'rows'> &
  (Pick<Parcel, 'bytes' | 'ends'> | { readonly columns: readonly Column[] })

export interface NewDeadLetter extends DeadLetter {
  /** When it was written, in epoch milliseconds. */
  readonly time: number
  /** How often the state had been reset by then. */
  readonly generation: number
  /** What a retry needs, as plain data. */
  readonly again?: unknown
}

export interface StoredDeadLetter extends NewDeadLetter {
  /** Rises with each dead letter of a store, from 1. */
  readonly id: number
}

/** The effects of one turn of a pipeline, or of one write to a sink. It takes effect whole or not at all. */
export interface Commit {
  /** Only in a state folder: queues that are emptied first, and go on from this sequence. */
  readonly restarted?: readonly (readonly [queue: string, sequence: number])[]
  readonly parcels?: readonly (readonly [queue: string, parcel: QueuedParcel])[]
  /** The oldest parcels of these queues, which leave them. */
  readonly delivered?: readonly (readonly [queue: string, parcels: number])[]
  readonly letters?: readonly NewDeadLetter[]
  /** The ids of dead letters that leave the store. */
  readonly removedLetters?: readonly number[]
  /** Key spaces that are emptied before `state` is written. */
  readonly cleared?: readonly string[]
  /** Source positions and the state of steps, each under a space of its own. */
  readonly state?: readonly (readonly [space: string, entries: readonly StateEntry[]])[]
}

/** The commit had no effect, and may succeed once there is room. */
export class DiskFullError extends FatalError {}

export interface DeadLetterReader {
  /** Up to `count` dead letters with an id above `after`, oldest first. */
  letters(after: number, count: number): StoredDeadLetter[]
  /** The bytes that the queues may take in a file. */
  readonly quota?: number
  /** How many dead letters have gone to keep within their quota. */
  readonly discardedDeadLetters: number
  close(): void
}

/** The outbox, with one queue for each destination, the dead letters and the state of a run. */
export interface Store extends DeadLetterReader {
  /** Part of every client id, so that two adapters never share one. */
  readonly id: string
  /** State outlives the process, so it is worth saving. */
  readonly durable: boolean
  /** All is encoded before it returns, so the caller may go on editing its state in place. */
  commit(commit: Commit): void
  load(space: string): Iterable<StateEntry>
  /** Whether a space has any entry. */
  holds(space: string): boolean
  /**
   * The oldest parcels of a queue, or those from the sequence `from` on. They come to about this many bytes, and
   * are at least one if there is one.
   */
  peek(queue: string, bytes: number, from?: number): readonly QueuedParcel[]
  /** How many parcels have ever left a queue. */
  sequence(queue: string): number
  /** How many events wait in a queue. */
  queued(queue: string): number
  /** How many bytes wait in a queue. */
  backlog(queue: string): number
  /** While there is a reason, sources pause. */
  whyFull(): string | undefined
}

/** Bounds on what a run writes. Sizes are in bytes. */
export interface Limits {
  /**
   * Sources pause when this much is queued. The default is 1 GB, or 64 MiB for a stream with no state folder.
   */
  readonly quota?: number
  /** The oldest dead letters are dropped past this. The default is 100 MB. */
  readonly deadLetterQuota?: number
  /** Sources pause when the disk has this little left. The default is 100 MB, or 5% of a smaller disk. */
  readonly diskFloor?: number
  /** In milliseconds: how long a stream's records may wait for a commit, which then serves several. */
  readonly commitInterval?: number
}

export type StateReader = Pick<Store, 'load' | 'holds'>

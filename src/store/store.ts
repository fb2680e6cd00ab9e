import type { StateEntry } from '../core/agent.ts'
import type { Parcel } from '../core/sink.ts'

/** All that one turn of a pipeline did. It takes effect whole or not at all. */
export interface Commit {
  readonly parcels: readonly (readonly [queue: string, parcel: Parcel])[]
  /** Source positions and the state of steps, each under a space of its own. */
  readonly state: readonly (readonly [space: string, entries: readonly StateEntry[]])[]
}

/** The outbox, with one queue for each destination, and the state of a run. */
export interface Store {
  /** Part of every event id and client id, so that two adapters never share one. */
  readonly id: string
  /** State outlives the process, so it is worth saving. */
  readonly durable: boolean
  commit(commit: Commit): void
  load(space: string): Iterable<StateEntry>
  /** The oldest parcels of a queue, up to about this many bytes, and at least one if there is one. */
  peek(queue: string, bytes: number): readonly Parcel[]
  /** Drops the oldest parcels of a queue, once they are delivered. */
  remove(queue: string, count: number): void
  /** How many events wait in a queue. */
  queued(queue: string): number
  /** While this is false, sources pause. */
  hasRoom(): boolean
}

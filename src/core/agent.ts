import type { Batch, Origin } from './batch.ts'
import type { RowRef } from './origins.ts'

/** Each record that a sensor reads ends in exactly one of these. */
export const OUTCOMES = [
  'skipped',
  'rejected',
  'filtered',
  'duplicate',
  'reduced',
  'late',
  'passed',
  'held',
] as const

export type Outcome = (typeof OUTCOMES)[number]

export const COUNTERS = ['read', ...OUTCOMES, 'published'] as const

/** `published` counts events. Each record that was `read` is in exactly one of the others. */
export type Counters = Record<(typeof COUNTERS)[number], number>

/** A record that was dropped, or an event that a sink refused. */
export interface DeadLetter {
  readonly sensor: string
  /** In turn: it was unreadable, out of range, behind its windows, or refused by a sink. */
  readonly kind: 'rejected' | 'filtered' | 'late' | 'undeliverable'
  readonly reason: string
  /** Where it came from, such as `{ file, line }` or `{ topic }`. */
  readonly position: Origin['position']
  /** The record as it arrived. Binary data is in hexadecimal. */
  readonly raw: string
}

/** An agent that takes a row out of a batch says so here. */
export interface Outcomes {
  /** `of` names a single one or their key, so that they count for that key too. */
  count(counter: Outcome | 'read', records: number, of?: RowRef | string): void
  /** Counts the record and keeps a dead letter. */
  deadLetter(kind: 'rejected' | 'filtered' | 'late', reason: string, record: RowRef): void
}

/** A few records can cause any number of events. They leave in batches and commits of about this size. */
export const MOST_EVENTS_AT_ONCE = 32_768

/** An entry of an agent's state, as plain data. `undefined` deletes it. */
export type StateEntry = readonly [key: string, value: unknown]

/** One step of a sensor. Synchronous; its result never depends on where batches are cut. */
export interface Agent {
  process(batch: Batch): Batch
  /** Cuts a batch where the agent must wait for something. Each piece is processed before the next is cut. */
  split?(batch: Batch, signal: AbortSignal): AsyncIterable<Batch>
  /** It has a timer set, which time alone may bring to fire. */
  readonly isWaiting?: boolean
  /** The inputs that have had no event yet, and so hold back those of the others. */
  readonly awaited?: readonly number[]
  /** It has more events due than one batch may hold, and gives further ones for each empty batch. */
  readonly hasBacklog?: boolean
  /** The next record may leave it with such a backlog. */
  readonly mayFlood?: boolean
  /** It sends events on when watermarks come, so their order can depend on where those stand. */
  readonly emitsOnTimers?: boolean
  /** Takes the events of the sensor that controls this step, before the others that the same records caused. */
  control?(batches: readonly Batch[]): void
  /** The entries that changed since the last call. */
  save?(): Iterable<StateEntry>
  /** Called at most once, before the first batch. */
  restore?(entries: Iterable<StateEntry>): void
}

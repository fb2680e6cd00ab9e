import type { Outcome } from './agent.ts'
import type { Origin } from './batch.ts'
import type { Cell } from './schema.ts'

/** The event in hand. It is valid only during the call: keep `values()`, never the event. */
export interface Event {
  readonly time: number
  get(column: number): Cell
  values(): Cell[]
  origin(): Origin
  /** Sends it on, followed by any further columns. */
  forward(...extra: Cell[]): void
}

/** One key's part of the driver. It is valid only during the call. */
export interface KeyScope<State> {
  /** Plain data, which may be edited in place. A key with no state is forgotten. */
  state: State | undefined
  readonly watermark: number
  /** Sets the key's one timer, which fires when the watermark reaches it. `undefined` clears it. */
  wakeAt(time: number | undefined): void
  emit(values: readonly Cell[], origin?: Origin): void
  count(outcome: Outcome, records?: number): void
  deadLetter(kind: 'rejected' | 'late', reason: string, origin: Origin): void
}

/** A step that remembers. It says what happens to one event or one timer; the driver does the rest. */
export interface KeyedAgent<State> {
  onEvent(event: Event, key: KeyScope<State>): void
  onTimer?(time: number, key: KeyScope<State>): void
  /** Whether forgetting this state changes nothing for events after the watermark. */
  isSpent?(state: State, watermark: number): boolean
  /** What the next step may rely on, given this step's own watermark. Without it, the input's is passed on. */
  promise?(watermark: number): number
}

import type { Outcome, StateEntry } from './agent.ts'
import type { Batch, Column, Origin } from './batch.ts'
import type { RowRef } from './origins.ts'
import type { Cell } from './schema.ts'

/** The event in hand. It is valid only during the call: keep `values()`, never the event. */
export interface Event extends RowRef {
  /** Event time or, in a step that goes by the clock, the time of arrival. */
  readonly time: number
  get(column: number): Cell
  /** The whole column if it holds only doubles, with NaN for a missing one. Read at `row`, they need no boxing. */
  doubles(column: number): Float64Array | undefined
  values(): Cell[]
  origin(): Origin
  /** Sends it on, followed by any further columns. */
  forward(...extra: Cell[]): void
  /** Sends these values on in its place. */
  replace(values: readonly Cell[]): void
}

/** One key's part of the driver. It is valid only during the call. */
export interface KeyScope<State> {
  /** Plain data, which may be edited in place. A key with no state is forgotten. */
  state: State | undefined
  /** Plain data that all keys of the step share. */
  readonly shared: Record<string, number | undefined>
  readonly watermark: number
  /**
   * Sets the key's one timer, which fires when the watermark reaches it. `undefined` clears it.
   * Timers of one time fire in the order in which they were set, or else by `order`.
   */
  wakeAt(time: number | undefined, order?: number): void
  emit(values: readonly Cell[], origin?: Origin): void
  count(outcome: Outcome, records?: number): void
  /** Counts events that go into the state or, if negative, come out of it. The driver bounds their number. */
  remember(events: number): void
  /** As `remember`, for records whose outcome waits until they come out. */
  hold(records: number): void
  /** Accounts for an event that came too late. `why` starts its dead letter's reason. */
  late(event: Event, why: string): void
}

export interface Absorber<State> {
  /** Takes the event at a row if all it does is pass and add to the state. Else it changes nothing, and gives false. */
  absorb(state: State, row: number): boolean
}

/** A step that remembers. It says what happens to one event or one timer; the driver does the rest. */
export interface KeyedAgent<State> {
  onEvent(event: Event, key: KeyScope<State>): void
  /** A fast path for a batch with these columns. The driver may offer it any event in place of `onEvent`. */
  absorber?(columns: readonly Column[]): Absorber<State> | undefined
  onTimer?(time: number, key: KeyScope<State>): void
  /** The last time whose timers the end of input fires. Later ones are left for a later run. Without it, all fire. */
  horizon?(shared: KeyScope<State>['shared']): number
  /** An event of the sensor that steers this step. */
  onControl?(event: Event, shared: KeyScope<State>['shared']): void
  /** Whether forgetting this state changes nothing for events after the watermark. */
  isSpent?(state: State, watermark: number): boolean
  /**
   * For a step that holds events back, and so makes one stream of its inputs: what the next step may
   * rely on, given this step's own watermark. Without it, each input's own promise is passed on.
   */
  promise?(watermark: number): number
  /**
   * For a step that can promise nothing from its watermark alone: the earliest timestamp that may still
   * come of this state. If the input is in time order, the driver makes a promise of that.
   */
  oldest?(state: State): number
}

/** How far a step's time has come. It never goes back. */
export interface Watermark {
  /** What holds for every key. */
  readonly current: number
  of(key: string): number
  /** Called before a batch's events. Gives the time of each, if that is not their event time. */
  begin(batch: Batch): number | undefined
  observe(time: number, key: string): void
  /**
   * Events of this batch up to the time that it gives leave the watermark below `mark`, and it is enough to observe
   * the latest of them.
   */
  quietUntil(mark: number): number
  /** Called after a batch's events. Gives the keys whose own watermark the clock has moved. */
  finish(batch: Batch): Iterable<string>
  save(): Iterable<StateEntry>
  restore(entries: Iterable<StateEntry>): void
  /** Takes back the end of input that an earlier run met. If all had ended, time goes on from `reached`. */
  reopen(reached: number): void
}

import type { Outcome, StateEntry } from './agent.ts'
import type { Batch, Column, Origin } from './batch.ts'
import type { RowRef } from './origins.ts'
import type { Cell } from './schema.ts'

/** The current event. It is valid only during the call: keep `values()`, never the event. */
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
  /** After `forward`, changes a value of what was sent, at most once for each column. */
  set(column: number, cell: Cell): void
  /** Sends these values on in its place. */
  replace(values: readonly Cell[]): void
}

/** Plain data. An agent may add fields of its own. */
export interface HeldContent {
  readonly values: readonly Cell[]
  readonly origin?: Origin
}

export interface HeldEvent<Content = HeldContent | undefined> {
  /** Rises with each event that the step holds. */
  readonly id: number
  readonly time: number
  readonly content: Content
}

/** Events that a key holds, by time and then by arrival. The driver bounds their number, and saves them one by one. */
export interface EventBuffer<Content = HeldContent | undefined> {
  readonly first: HeldEvent<Content> | undefined
  readonly last: HeldEvent<Content> | undefined
  /** Without `content`, it holds the whole event for `release`, and copies it only if it outlasts its batch. */
  add(event: Pick<Event, 'time' | 'row'>, content?: Content): void
  /** The first one from this time on that passes the test. */
  find(from: number, test: (held: HeldEvent<Content>) => boolean): HeldEvent<Content> | undefined
  /** Both bounds are inclusive. */
  between(from: number, to: number): HeldEvent<Content>[]
  /** Takes the first one out. */
  shift(): HeldEvent<Content>
  update(held: HeldEvent<Content>, content: Content): void
}

/** One key's part of the driver. It is valid only during the call. */
export interface KeyScope<State> {
  /** Plain data, which may be edited in place. A key with no state and no held event is forgotten. */
  state: State | undefined
  /** Plain data that all keys of the step share. `clockSetAt` is when the clock was last set, if it has been. */
  readonly shared: Record<string, number | undefined>
  readonly watermark: number
  /**
   * Sets the key's one timer, which fires when the watermark reaches it. `undefined` clears it.
   * Timers of one time fire in the order in which they were set, or else by `order`.
   */
  wakeAt(time: number | undefined, order?: number): void
  emit(values: readonly Cell[]): void
  count(outcome: Outcome, records?: number): void
  /** Its name is that of the slots which describe its events' values, so that they follow a change of model. */
  buffer<Content extends HeldContent | undefined = undefined>(name?: string): EventBuffer<Content>
  /** Sends on an event that has left its buffer, followed by any further columns. */
  release(held: HeldEvent, ...extra: Cell[]): void
  /** Accounts for an event that came too late. `why` starts its dead letter's reason. */
  late(event: Event, why: string): void
}

/** Events in the order in which they came. */
export interface Events {
  readonly rows: Uint32Array
  readonly times: Float64Array
  /** The number of each one's key, from 0 up to `keyCount`. */
  readonly keys: Uint32Array
  readonly keyCount: number
}

/** The rows that a step puts out for a batch. */
export interface OutputRows {
  readonly size: number
  /** Sends these rows of the batch on. They must never fall. */
  forwardAll(rows: Uint32Array): void
  /** For each row that has been sent on, the row of the batch from which it takes this span of columns instead. */
  readFrom(columns: readonly [from: number, to: number], rows: Uint32Array): void
  /** Sets a cell of a row that has been sent on, at most once. */
  set(column: number, cell: Cell, row: number): void
}

export interface BulkScope<State> {
  readonly columns: readonly Column[]
  readonly output: OutputRows
  /** Turns to the key of this number. What an earlier call gave is the same object, and has turned too. */
  key(number: number): KeyScope<State>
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
  /**
   * All it does is hold each event until the watermark reaches it, and no event moves the watermark. The driver may
   * then pass on those that come in time order by itself.
   */
  readonly onlySorts?: boolean
  onTimer?(time: number, key: KeyScope<State>): void
  /** An event may come while timers are overdue, so the driver may spread a flood of them over several batches. */
  readonly toleratesBacklog?: boolean
  /** A flood is spread only once the step has had more keys than this, since that can change the order of keys. */
  readonly backlogAboveKeys?: number
  /** About how many events a leap in time can make due for one key. Without it, any number. */
  readonly eventsPerKey?: number
  /**
   * On a data set in time order, the timers that an event makes due fire before it, as they do where a batch ends
   * there. Otherwise a new key's turn among the others would depend on where that is.
   */
  readonly firesFirst?: boolean
  /** Called for each key when the input ends, before its timer fires. */
  onEnd?(key: KeyScope<State>): void
  /**
   * The last time whose timers the end of input fires. Later ones are left for a later run. Without it, all fire.
   * `shared.watermark` is the last one that the input gave.
   */
  horizon?(shared: KeyScope<State>['shared']): number
  /** An event of the sensor that controls this step. */
  onControl?(values: readonly Cell[], shared: KeyScope<State>['shared']): void
  /** What to save, for a state that only refers to memory of the agent's own. It is restored as a state. */
  plainState?(state: State): State
  /** Whether forgetting this state changes nothing for events after the watermark. */
  isSpent?(state: State, watermark: number): boolean
  /** Whether a key with no timer may be forgotten rather than stop the run at the limit of keys. */
  isExpendable?(state: State): boolean
  /**
   * For a step that holds events back, and so makes one stream of its inputs: the watermark of its
   * output, given its own. Without it, each input's watermark is passed on.
   */
  outputWatermark?(watermark: number): number
  /**
   * For a step that cannot tell that from its own watermark alone: the earliest timestamp that may still
   * come of this state. The driver makes a watermark of that, so no new key may bring an earlier one.
   */
  oldest?(state: State): number
}

/**
 * A step that takes many events in one loop over columns. Its results must not depend on how many come together.
 * Timers wait for it, so all that they may do is forget what no later event needs.
 */
export interface BulkAgent<State> extends Pick<KeyedAgent<State>, 'onTimer' | 'isSpent'> {
  /** It may hold one event in a buffer for each. */
  onEvents(events: Events, scope: BulkScope<State>): void
  /** An event that is this far behind the watermark is late, and does not come to it. */
  readonly late?: { readonly after: number; readonly why: string }
}

export type Delivery = Pick<Batch, 'arrival' | 'partitions'>

/** How far a step's time has come. It goes back only where a wrong clock had put it. */
export interface Watermark {
  /** What holds for every key. */
  readonly current: number
  of(key: string): number
  /** A copy of each input's mark, if it is just the slowest of those: neither the clock nor a partition bears on it. */
  ofInputs(): Float64Array | undefined
  /** The event that has put it where it is, if one has. */
  readonly leader?: { readonly key: string; readonly time: number }
  /** The inputs that it waits for, having had nothing from them, while it has from others. */
  readonly awaited: readonly number[]
  /** Called before a segment's events. Gives the time of each, if that is not their event time. */
  begin(batch: Delivery, input: number, hasEvents: boolean): number | undefined
  observe(time: number, key: string): void
  /**
   * Events of this batch up to the time that it gives leave the watermark below `mark`, and it is enough to observe
   * the latest of them.
   */
  quietUntil(mark: number): number
  /** Called after them, with their input's watermark. Gives the keys whose own watermark the clock has moved. */
  finish(watermark: number, hasEvents: boolean): Iterable<string> | undefined
  save(): Iterable<StateEntry>
  restore(entries: Iterable<StateEntry>): void
  /** Takes back the end of input that an earlier run met. If all had ended, time goes on from `reached`. */
  reopen(reached: number): void
  /** Forgets the marks that lie beyond this time, and says whether there were any. */
  forgetAfter(time: number): boolean
}

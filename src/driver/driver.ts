// The one driver of stateful steps. Its invariants:
// - An event is handled under the watermark that the events before it left; then the watermark moves.
// - Timers fire as soon as the watermark reaches them, earliest first, between two events.
// So nothing that an agent sees depends on where batches are cut.

import type { Agent, Ledger, Outcome, StateEntry } from '../core/agent.ts'
import { type Batch, END, identityReader, NO_WATERMARK, type Origin } from '../core/batch.ts'
import { FatalError } from '../core/errors.ts'
import type { Absorber, Event, KeyedAgent, KeyScope, Watermark } from '../core/keyed-agent.ts'
import type { Cell } from '../core/schema.ts'
import { formatIso } from '../time/iso.ts'
import { type Entry, KeyTable } from './key-table.ts'
import { type Keying, keyLimitOf, tooManyEvents } from './keying.ts'
import { Rows } from './rows.ts'
import type { WatermarkPlan } from './watermarks/by-input.ts'
import { createWatermark } from './watermarks/index.ts'

const OWN_ENTRY = 'driver'
const KEY_ENTRY = 'key '
const WATERMARK_ENTRY = 'watermark '

/** The entry of a step that begins in the middle of its input, with nothing else saved. */
export const MIDWAY_ENTRY = 'midway'

/** Saved entries, with the state of each key replaced. */
export const mapKeyStates = <State>(entries: readonly StateEntry[], change: (state: State) => State) =>
  entries.map(([name, value]): StateEntry => {
    if (!name.startsWith(KEY_ENTRY)) return [name, value]
    const [state, ...timer] = value as [State, ...unknown[]]
    return [name, [change(state), ...timer]]
  })

export function heldRecordsIn(entries: Iterable<StateEntry>): number {
  for (const [name, value] of entries) if (name === OWN_ENTRY) return (value as number[])[2]
  return 0
}

export class Driver<State> implements Agent, KeyScope<State> {
  shared: Record<string, number | undefined> = {}
  private remembered = 0
  private held = 0
  /** Of the batch in hand. The ledger is told once, since this is counted for nearly every event. */
  private passed = 0
  private isMidway = false
  private eventsSinceSearch = 0
  /** The latest time that has been dealt with. The end of input moves it to the last window that it closes. */
  private reached = NO_WATERMARK
  private readonly agent: KeyedAgent<State>
  private readonly keying: Keying
  private readonly marks: Watermark
  private readonly tolerance: number
  private readonly ledger: Ledger
  private readonly table: KeyTable<State>
  private entry!: Entry<State>
  private rows!: Rows

  /** `now` is noted as `shared.since`, unless restored state says that the step ran before. */
  constructor(
    agent: KeyedAgent<State>,
    keying: Keying,
    watermark: WatermarkPlan,
    ledger: Ledger,
    now: number,
  ) {
    const marks = createWatermark(watermark, now, keying.maxKeys)
    this.tolerance = watermark.tolerance
    const { most, refusal } = keyLimitOf(keying)
    this.agent = agent
    this.keying = keying
    this.marks = marks
    this.ledger = ledger
    this.shared.since = now
    this.table = new KeyTable(most, refusal, (state) => agent.isSpent?.(state, marks.current) ?? false)
  }

  process(batch: Batch): Batch {
    const { agent, marks, table, keying } = this
    const rows = new Rows(batch, keying.width)
    const keyOf = identityReader(batch.columns, keying.keyColumns)
    const times = batch.columns[keying.timeColumn] as Float64Array
    const absorber = agent.absorber?.(batch.columns)
    this.rows = rows
    const commonTime = marks.begin(batch)
    if (this.isMidway && batch.rows.length > 0)
      this.shared.missedUntil ??= this.missedUntil(times[batch.rows[0]])
    this.fireDue()
    for (let i = 0; i < batch.rows.length; i++) {
      if (absorber) i = this.absorbFrom(i, batch.rows, times, keyOf, absorber)
      if (i === batch.rows.length) break
      rows.row = batch.rows[i]
      rows.time = commonTime ?? times[rows.row]
      this.handle(table.open(keyOf(rows.row)))
    }
    for (const key of marks.finish(batch)) this.fireOwn(table.find(key))
    this.fireDue()
    this.ledger.count('passed', this.passed)
    this.passed = 0
    if (!agent.promise) return rows.toBatch(batch.watermark, batch.input)
    if (marks.current === END) return rows.toBatch(END, 0)
    return rows.toBatch(Math.max(agent.promise(marks.current), this.searchPromise(batch)), 0)
  }

  control(batch: Batch): void {
    const rows = new Rows(batch, 0)
    for (const row of batch.rows) {
      rows.row = row
      this.agent.onControl?.(rows, this.shared)
    }
  }

  *save(): Iterable<StateEntry> {
    yield [OWN_ENTRY, [this.shared, this.remembered, this.held, this.reached]]
    for (const [name, value] of this.marks.save()) yield [WATERMARK_ENTRY + name, value]
    for (const [key, value] of this.table.save()) yield [KEY_ENTRY + key, value]
  }

  restore(saved: Iterable<StateEntry>): void {
    const entries = [...saved]
    const under = (prefix: string) =>
      entries.flatMap(([name, value]): StateEntry[] =>
        name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
      )
    for (const [, own] of under(OWN_ENTRY))
      [this.shared, this.remembered, this.held, this.reached] = own as [
        typeof this.shared,
        number,
        number,
        number,
      ]
    this.isMidway = under(MIDWAY_ENTRY).length > 0
    this.marks.restore(under(WATERMARK_ENTRY))
    this.marks.reopen(this.reached)
    this.table.restore(under(KEY_ENTRY))
    // What an earlier run left waiting is read again, so that this run's counters add up too.
    this.ledger.count('read', this.held)
    this.ledger.count('held', this.held)
  }

  get isWaiting(): boolean {
    return this.table.timers.earliest < END
  }

  get state(): State | undefined {
    return this.entry.state
  }

  set state(state: State | undefined) {
    this.entry.state = state
  }

  get watermark(): number {
    return this.marks.of(this.entry.key)
  }

  wakeAt(time: number | undefined, order?: number): void {
    this.table.setTimer(this.entry, time, order)
  }

  emit(values: readonly Cell[], origin?: Origin): void {
    this.rows.emit(values, origin)
  }

  count(outcome: Outcome, records = 1): void {
    if (outcome === 'held') this.held += records
    if (outcome === 'passed') this.passed += records
    else this.ledger.count(outcome, records)
  }

  remember(events: number): void {
    this.remembered += events
    if (this.remembered > this.keying.maxBuffered)
      throw new FatalError(tooManyEvents(this.keying.maxBuffered))
  }

  hold(records: number): void {
    this.count('held', records)
    this.remember(records)
  }

  late(event: Event, why: string): void {
    if (this.keying.ignoresLate) {
      this.count('late')
      return
    }
    const { watermark } = this
    const now = watermark === END ? 'the input had ended' : `the watermark was at ${formatIso(watermark)}`
    const reason = `${why}: it is stamped ${formatIso(event.time)}, and ${now}. A larger sc:tolerance would wait for it`
    this.ledger.deadLetter('late', reason, event)
  }

  /** Events before the first one that it sees may be as late as it, under another key, or later by the tolerance. */
  private missedUntil(firstTime: number): number {
    return firstTime + this.tolerance + (this.keying.keyColumns.length > 0 ? 1 : 0)
  }

  private handle(entry: Entry<State>): void {
    this.entry = entry
    this.agent.onEvent(this.rows, this)
    this.table.close(entry)
    this.marks.observe(this.rows.time, entry.key)
    this.fireDue()
    this.fireOwn(entry)
  }

  /** Offers events to the agent's fast path while they fire no timer, and gives the position of the first that is left. */
  private absorbFrom(
    first: number,
    rows: Uint32Array,
    times: Float64Array,
    keyOf: (row: number) => string,
    absorber: Absorber<State>,
  ): number {
    const { marks, table } = this
    const limit = marks.quietUntil(table.timers.earliest)
    let latest = NO_WATERMARK
    let at = first
    for (; at < rows.length; at++) {
      const row = rows[at]
      const time = times[row]
      if (!(time <= limit)) break
      const entry = table.find(keyOf(row))
      if (!entry || !absorber.absorb(entry.state as State, row)) break
      table.close(entry)
      if (time > latest) latest = time
    }
    this.passed += at - first
    if (at > first) marks.observe(latest, '')
    return at
  }

  /** Looks at every key, so only once for as many events as there are keys. */
  private searchPromise({ rows }: Batch): number {
    const { agent, table } = this
    this.eventsSinceSearch += rows.length
    if (!agent.oldest || !this.keying.isInOrder || this.eventsSinceSearch < table.size) return NO_WATERMARK
    this.eventsSinceSearch = 0
    let promise = this.marks.current
    for (const state of table.states()) promise = Math.min(promise, agent.oldest(state) - 1)
    return promise
  }

  private fireDue(): void {
    const { timers } = this.table
    const { current } = this.marks
    if (current !== END) this.reached = current
    const limit = current === END ? (this.agent.horizon?.(this.shared) ?? END) : current
    for (let entry = timers.due(limit); entry; entry = timers.due(limit)) this.fire(entry)
  }

  /** A key's own watermark can be ahead of the one that holds for all. */
  private fireOwn(entry?: Entry<State>): void {
    if (this.marks.current === END && this.agent.horizon) return
    while (entry?.wakeAt !== undefined && entry.wakeAt <= this.marks.of(entry.key)) this.fire(entry)
  }

  private fire(entry: Entry<State>): void {
    const time = entry.wakeAt as number
    if (this.marks.current === END && time < END) this.reached = Math.max(this.reached, time)
    this.entry = entry
    this.table.setTimer(entry, undefined)
    this.agent.onTimer?.(time, this)
    this.table.close(entry)
  }
}

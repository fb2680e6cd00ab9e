// The one driver of stateful steps. Its invariants:
// - An event is handled under the watermark that the events before it left; then the watermark moves.
// - Timers fire as soon as the watermark reaches them, earliest first, between two events.
// - Each segment of a batch is handled as a batch of its own would be.
// - A bulk agent takes events in groups, and timers wait for each. A group ends before a limit could be met.
// So nothing that an agent sees depends on where batches are cut. The one exception is a flood of timers, which
// waits for further batches if the agent tolerates that.

import {
  type Agent,
  MOST_EVENTS_AT_ONCE,
  type Outcome,
  type Outcomes,
  type StateEntry,
} from '../core/agent.ts'
import { type Batch, countsBefore, END, NO_WATERMARK } from '../core/batch.ts'
import type { Clock } from '../core/clock.ts'
import type {
  Absorber,
  BulkAgent,
  Event,
  EventBuffer,
  HeldEvent,
  KeyedAgent,
  KeyScope,
  Watermark,
} from '../core/keyed-agent.ts'
import type { Log } from '../core/log.ts'
import type { Cell } from '../core/schema.ts'
import { formatIso } from '../time/iso.ts'
import { type Control, controlsIn } from './controls.ts'
import { Cursor } from './cursor.ts'
import { type Held, HeldEvents, SortedBuffer } from './event-buffer.ts'
import { EventGroup } from './event-group.ts'
import { type KeyEntry, KeyTable } from './key-table.ts'
import { type Keying, keyLimitOf } from './keying.ts'
import { whyLate } from './late.ts'
import { type Pass, passOf } from './pass.ts'
import {
  CLOCK_ENTRY,
  HELD_ENTRY,
  KEY_ENTRY,
  MIDWAY_ENTRY,
  OWN_ENTRY,
  WATERMARK_ENTRY,
} from './saved-state.ts'
import { passSorted } from './sorted-rows.ts'
import type { WatermarkPlan } from './watermarks/by-input.ts'
import { type ClockChange, ClockWatch, LEAP } from './watermarks/clock-watch.ts'
import { createWatermark } from './watermarks/index.ts'

const KEYS_SEARCHED_EACH_BATCH = 1000

export class Driver<State> implements Agent, KeyScope<State> {
  shared: Record<string, number | undefined> = {}
  /** How many records are counted as held. */
  private held = 0
  private controls: Control[] = []
  /** Of the current batch. Like `held`, it is reported once, since it is counted for nearly every event. */
  private passed = 0
  private isMidway = false
  private eventsSinceSearch = 0
  /** The latest time that has been dealt with. The end of input moves it to the last window that it closes. */
  private reached = NO_WATERMARK
  /** Set once the input has ended: the last time whose timers fire. */
  private horizon?: number
  /** Keys whose own watermark has reached a timer that has not fired. */
  private readonly overdue = new Set<KeyEntry<State>>()
  private readonly agent: Partial<KeyedAgent<State> & BulkAgent<State>>
  private readonly keying: Keying
  private readonly marks: Watermark
  private readonly tolerance: number
  private readonly firesFirst: boolean
  private readonly outcomes: Outcomes
  private readonly table: KeyTable<State>
  private readonly buffered: HeldEvents
  private readonly group = new EventGroup<State>()
  private readonly clockWatch?: ClockWatch
  private readonly log: Log
  /** `shared.since` is from this run, and so was read off a clock that may yet be set. */
  private isSinceOwn = true
  /** The agent is at the cursor's event, and not at a timer. */
  private isAtEvent = false
  /** In the current batch. Later segments would overtake a backlog, so they leave none unless it was foreseen. */
  private mayLeaveBacklog = false
  private entry!: KeyEntry<State>
  private cursor!: Cursor

  /** The time is noted as `shared.since`, unless restored state says that the step ran before. */
  constructor(
    given: KeyedAgent<State> | BulkAgent<State>,
    keying: Keying,
    watermark: WatermarkPlan,
    { outcomes, clock, log }: { outcomes: Outcomes; clock: Clock; log: Log },
  ) {
    const agent: Driver<State>['agent'] = given
    const now = clock.now()
    if (watermark.isLive) this.clockWatch = new ClockWatch(clock, watermark.by === 'clock')
    this.log = log
    const marks = createWatermark(watermark, now, keying.maxKeys)
    this.tolerance = watermark.tolerance
    this.firesFirst = Boolean(
      agent.firesFirst && keying.isInOrder && !watermark.isLive && watermark.by !== 'key',
    )
    const { most, refusal } = keyLimitOf(keying)
    this.agent = agent
    this.keying = keying
    this.marks = marks
    this.outcomes = outcomes
    this.shared.since = now
    this.buffered = new HeldEvents(keying.maxBuffered)
    this.table = new KeyTable(most, refusal, (state, isFull) =>
      Boolean(agent.isSpent?.(state, marks.current) || (isFull && agent.isExpendable?.(state))),
    )
  }

  process(batch: Batch): Batch {
    const { agent, keying, held } = this
    const { rows, columns, arrival, input = 0 } = batch
    const cursor = new Cursor(batch, keying.width)
    const { output } = cursor
    const absorber = agent.absorber?.(columns)
    this.cursor = cursor
    this.mayLeaveBacklog = batch.segments ? this.mayFlood : Boolean(agent.toleratesBacklog)
    this.table.begin(columns, keying.keyColumns)
    if (this.isMidway && rows.length > 0)
      this.shared.missedUntil ??= this.missedUntil(columns[keying.timeColumn][rows[0]] as number)
    for (const entry of this.overdue) if (!this.isOutputFull) this.fireOwn(entry)
    const change = this.clockWatch?.look(rows.length > 0)
    if (change) this.followClock(change)
    const pass = passOf(batch, keying.timeColumn, this.clockWatch?.adjust(batch) ?? batch)
    this.run(pass, absorber)
    this.handleGroup()
    this.buffered.endBatch(cursor)
    this.outcomes.count('held', this.held - held)
    this.outcomes.count('passed', this.passed)
    this.passed = 0
    // A step with a watermark of its own makes one stream of its inputs.
    const isMerging = agent.outputWatermark !== undefined
    const { ends, causes, watermarks, inputs } = pass.segments
    const counts = batch.segments && agent.onEvents ? countsBefore(ends, output.sources.rows) : pass.counts
    const made = output.finish(batch, counts)
    // A spread that adds fields is slow, which tells when batches are small.
    return {
      columns: made.columns,
      size: made.size,
      rows: made.rows,
      origins: made.origins,
      arrival,
      watermark: watermarks[ends.length - 1],
      input: isMerging ? 0 : input,
      segments: batch.segments && {
        ends: made.ends,
        causes,
        watermarks,
        inputs: isMerging ? undefined : inputs,
      },
    }
  }

  control(batches: readonly Batch[]): void {
    if (!this.agent.onControl) return
    this.applyControls(Infinity)
    this.controls = batches.flatMap(controlsIn)
    this.applyControls(0)
  }

  *save(): Iterable<StateEntry> {
    this.applyControls(Infinity)
    yield [OWN_ENTRY, [this.shared, this.buffered.count, this.held, this.reached]]
    if (this.clockWatch) yield [CLOCK_ENTRY, this.clockWatch.save()]
    for (const [name, value] of this.marks.save()) yield [WATERMARK_ENTRY + name, value]
    for (const [key, value] of this.table.save(this.agent.plainState)) yield [KEY_ENTRY + key, value]
    for (const [id, value] of this.buffered.save()) yield [HELD_ENTRY + id, value]
  }

  restore(saved: Iterable<StateEntry>): void {
    const entries = [...saved]
    const under = (prefix: string) =>
      entries.flatMap(([name, value]): StateEntry[] =>
        name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
      )
    for (const [, own] of under(OWN_ENTRY))
      [this.shared, , this.held, this.reached] = own as [typeof this.shared, number, number, number]
    this.isSinceOwn = under(OWN_ENTRY).length === 0
    this.clockWatch?.restore(under(CLOCK_ENTRY))
    this.isMidway = under(MIDWAY_ENTRY).length > 0
    this.marks.restore(under(WATERMARK_ENTRY))
    this.marks.reopen(this.reached)
    this.table.restore(under(KEY_ENTRY))
    for (const entry of this.agent.toleratesBacklog ? this.table.live() : [])
      if (this.isDue(entry) && (entry.wakeAt as number) > this.marks.current) this.overdue.add(entry)
    this.buffered.restore(under(HELD_ENTRY), (key, name) =>
      this.bufferOf(this.table.find(key) as KeyEntry<State>, name),
    )
    // What an earlier run left waiting is read again, so that this run's counters add up too.
    this.outcomes.count('read', this.held)
    this.outcomes.count('held', this.held)
  }

  get isWaiting(): boolean {
    return this.table.timers.earliest < END
  }

  get awaited(): readonly number[] {
    return this.marks.awaited
  }

  get hasBacklog(): boolean {
    if (!this.agent.toleratesBacklog) return false
    return this.overdue.size > 0 || this.table.timers.due(this.horizon ?? this.marks.current) !== undefined
  }

  get mayFlood(): boolean {
    const { toleratesBacklog = false, backlogAboveKeys = 0, eventsPerKey = Infinity } = this.agent
    const { peak } = this.table
    return toleratesBacklog && peak >= backlogAboveKeys && (peak + 1) * eventsPerKey > MOST_EVENTS_AT_ONCE
  }

  get emitsOnTimers(): boolean {
    return this.agent.onTimer !== undefined && this.agent.onEvents === undefined
  }

  private get isOutputFull(): boolean {
    const { backlogAboveKeys = 0 } = this.agent
    return (
      this.cursor.output.size >= MOST_EVENTS_AT_ONCE &&
      this.mayLeaveBacklog &&
      this.table.peak > backlogAboveKeys
    )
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

  emit(values: readonly Cell[]): void {
    this.cursor.output.emit(values)
  }

  buffer<Content>(name = 'row'): EventBuffer<Content> {
    return this.bufferOf(this.entry, name) as EventBuffer<unknown> as EventBuffer<Content>
  }

  release(held: HeldEvent, ...extra: Cell[]): void {
    const { output } = this.cursor
    if (held.content) output.emit(held.content.values, held.content.origin, extra.length)
    else output.forward((held as Held).row)
    output.setLast(extra)
  }

  count(outcome: Outcome, records = 1): void {
    if (outcome === 'held') this.held += records
    else if (outcome === 'passed') this.passed += records
    else if (!this.isAtEvent) this.outcomes.count(outcome, records, this.entry.key)
    else this.outcomes.count(outcome, records, records === 1 ? this.cursor : undefined)
  }

  late(event: Event, why: string): void {
    if (this.keying.ignoresLate) {
      this.count('late')
      return
    }
    const { leader } = this.marks
    const isOtherDevice = leader?.key !== this.entry.key && !this.keying.keysAreEvents
    const reason = whyLate(why, event.time, this.watermark, isOtherDevice ? leader : undefined)
    this.outcomes.deadLetter('late', reason, event)
  }

  private followClock({ now, by, wasAhead }: ClockChange): void {
    const { shared } = this
    shared.clockSetAt = now
    if (this.isSinceOwn) shared.since = (shared.since as number) + by
    if (!wasAhead) return
    const goesBack = this.marks.forgetAfter(now + LEAP)
    // A window that the wrong clock closed may now open again, without the events that it had.
    if (goesBack || (shared.since as number) > now) [shared.since, this.isSinceOwn] = [now, true]
    if (goesBack)
      this.log.warn(
        `this machine's clock has been set back to ${formatIso(now)}, so the watermark goes back too. What was stamped while it was ahead keeps that time`,
      )
  }

  /** Events before the first one that it sees may be as late as it, under another key, or later by the tolerance. */
  private missedUntil(firstTime: number): number {
    return firstTime + this.tolerance + (this.keying.keyColumns.length > 0 ? 1 : 0)
  }

  private run(pass: Pass, absorber: Absorber<State> | undefined): void {
    const { rows, times, bounds, counts, delivery } = pass
    const { causes, watermarks, inputs } = pass.segments
    const { agent, marks, table } = this
    const { output } = this.cursor
    for (let segment = 0; segment < bounds.length; segment++) {
      if (agent.onlySorts && table.size === 0) segment = this.sortFrom(segment, pass)
      if (segment === bounds.length) break
      const from = segment > 0 ? bounds[segment - 1] : 0
      const to = bounds[segment]
      this.applyControls(causes[segment])
      const commonTime = marks.begin(delivery, inputs ? inputs[segment] : delivery.input, to > from)
      this.fireDue()
      if (agent.onEvents) this.collect(from, to, rows, times)
      else
        for (let at = from; at < to; at++) {
          if (absorber) at = this.absorbFrom(at, to, rows, times, absorber)
          if (at < to) this.handle(rows[at], times, commonTime)
        }
      if (watermarks[segment] === END) this.handleGroup()
      const moved = marks.finish(watermarks[segment], to > from)
      if (moved) for (const key of moved) this.fireOwn(table.find(key))
      this.fireDue()
      counts[segment] = output.size
      if (agent.outputWatermark) watermarks[segment] = this.outputWatermark(to - from)
    }
  }

  /** Gives the first segment that the fast path has left. */
  private sortFrom(first: number, pass: Pass): number {
    const mostWaiting = Math.min(this.keying.maxKeys, this.keying.maxBuffered)
    const [segment, waiting] = passSorted(pass, first, mostWaiting, this.marks, this.cursor.output)
    const end = segment > 0 ? pass.bounds[segment - 1] : 0
    for (let at = waiting; at < end; at++) this.handle(pass.rows[at], pass.times)
    this.fireDue()
    return segment
  }

  private bufferOf(entry: KeyEntry<State>, name: string): SortedBuffer {
    entry.buffers ??= []
    for (const buffer of entry.buffers) if (buffer.name === name) return buffer
    const buffer = new SortedBuffer(this.buffered, entry.key, name)
    entry.buffers.push(buffer)
    return buffer
  }

  private applyControls(upToCause: number): void {
    const { controls } = this
    while (controls.length > 0 && controls[0].cause <= upToCause)
      this.agent.onControl?.(controls.shift()?.values ?? [], this.shared)
  }

  private handle(row: number, times: Float64Array, commonTime?: number): void {
    const { table, cursor } = this
    cursor.row = row
    cursor.time = commonTime ?? times[row]
    if (this.firesFirst) {
      this.marks.observe(cursor.time, table.at(row).key)
      this.fireDue()
    }
    const entry = table.open(row)
    this.entry = entry
    this.isAtEvent = true
    this.agent.onEvent?.(cursor, this)
    this.isAtEvent = false
    table.close(entry)
    this.marks.observe(cursor.time, entry.key)
    this.fireDue()
    this.fireOwn(entry)
  }

  private collect(from: number, to: number, rows: Uint32Array, times: Float64Array): void {
    const { agent, group, marks, table } = this
    for (let at = from; at < to; ) {
      const row = rows[at]
      if (group.isFull || (table.isCrowded && !table.at(row).isLive)) {
        this.handleGroup()
        group.makeRoom(Math.min(rows.length - at, this.keying.maxBuffered - this.buffered.count))
      }
      this.entry = table.open(row)
      const next = group.collect(at, to, rows, times, table, marks, agent.late?.after)
      if (next === at) this.refuseLate(rows[at++], times)
      else at = next
    }
  }

  private refuseLate(row: number, times: Float64Array): void {
    const { cursor, entry } = this
    cursor.row = row
    cursor.time = times[row]
    this.late(cursor, this.agent.late?.why ?? '')
    if (entry.indexInGroup < 0) this.table.close(entry)
    this.marks.observe(cursor.time, entry.key)
  }

  private handleGroup(): void {
    if (this.group.size === 0) return
    const [events, entries] = this.group.take()
    const { columns, output } = this.cursor
    const key = (number: number) => {
      this.entry = entries[number]
      return this
    }
    this.agent.onEvents?.(events, { columns, output, key })
    for (const entry of entries) this.table.close(entry)
    this.fireDue()
    for (const entry of entries) this.fireOwn(entry)
  }

  /** Offers events to the agent's fast path while they fire no timer, and gives the position of the first that is left. */
  private absorbFrom(
    first: number,
    end: number,
    rows: Uint32Array,
    times: Float64Array,
    absorber: Absorber<State>,
  ): number {
    const { marks, table } = this
    // An event that is late must not enter a window whose timer is overdue.
    if (table.timers.earliest <= marks.current) return first
    const limit = marks.quietUntil(table.timers.earliest)
    let latest = NO_WATERMARK
    let leader = ''
    let at = first
    for (; at < end; at++) {
      const row = rows[at]
      const time = times[row]
      if (!(time <= limit)) break
      const entry = table.at(row)
      if (!entry.isLive || !absorber.absorb(entry.state as State, row)) break
      table.close(entry)
      if (time <= latest) continue
      latest = time
      leader = entry.key
    }
    this.passed += at - first
    if (at > first) marks.observe(latest, leader)
    return at
  }

  private outputWatermark(newEvents: number): number {
    const { agent, table } = this
    const current = this.hasBacklog
      ? Math.min(this.marks.current, table.timers.earliest - 1)
      : this.marks.current
    if (current === END) return END
    const stated = agent.outputWatermark?.(current) ?? NO_WATERMARK
    // The search looks at every key, so with many it runs only once for as many events.
    // A segment counts as a batch, or events would leave at other moments than if their records had come alone.
    this.eventsSinceSearch += newEvents + KEYS_SEARCHED_EACH_BATCH
    if (!agent.oldest || this.eventsSinceSearch < table.size) return stated
    this.eventsSinceSearch = 0
    let found = current
    for (const { state } of table.live()) found = Math.min(found, agent.oldest(state as State) - 1)
    return Math.max(stated, found)
  }

  private fireDue(): void {
    if (this.group.size > 0) return
    const { timers } = this.table
    const { current } = this.marks
    if (current === END) this.horizon ??= this.endInput()
    else {
      // After an earlier end of input, `reached` may lie beyond the data.
      if (this.agent.horizon && current > this.reached) this.shared.watermark = current
      this.reached = current
    }
    if (timers.earliest > current) return
    const limit = this.horizon ?? current
    for (let entry = timers.due(limit); entry && !this.isOutputFull; entry = timers.due(limit))
      this.fire(entry)
  }

  /** Gives the horizon. */
  private endInput(): number {
    const { agent, table } = this
    for (const entry of agent.onEnd ? table.live() : []) {
      this.entry = entry
      agent.onEnd?.(this)
      table.close(entry)
    }
    return agent.horizon?.(this.shared) ?? END
  }

  private isDue({ key, wakeAt }: KeyEntry<State>): boolean {
    return wakeAt !== undefined && wakeAt <= (this.horizon ?? this.marks.of(key))
  }

  /** A key's own watermark can be ahead of the one that holds for all. */
  private fireOwn(entry?: KeyEntry<State>): void {
    if (!entry || entry.indexInGroup >= 0) return
    while (this.isDue(entry) && !this.isOutputFull) this.fire(entry)
    if (this.isDue(entry) && (entry.wakeAt as number) > this.marks.current) this.overdue.add(entry)
    else if (this.overdue.size > 0) this.overdue.delete(entry)
  }

  private fire(entry: KeyEntry<State>): void {
    const time = entry.wakeAt as number
    if (this.marks.current === END && time < END) this.reached = Math.max(this.reached, time)
    this.entry = entry
    this.table.setTimer(entry, undefined)
    this.agent.onTimer?.(time, this)
    this.table.close(entry)
  }
}

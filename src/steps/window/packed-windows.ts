// The fast path of tumbling windows. Most keys have one open window of doubles, which as objects takes some 600 bytes
// in ten places. Here it is a slot of a typed array, and the key's state is the slot's number. It opens, fills and
// closes in place. For all else the window is unpacked for the plain agent, so both give the same results and state.
import type { Absorber, Event, KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'
import { createAssigner } from '../../time/assigners.ts'
import { ACCUMULATOR_LENGTH, type Accumulator, accumulateAt } from './aggregates/accumulator.ts'
import {
  type Aggregation,
  addDoubles,
  type Doubles,
  doublesOf,
  keptOf,
  type Summary,
} from './aggregates/summary.ts'
import type { Panes, TimeWindows } from './time-windows.ts'

type State = Panes | number
type Key = KeyScope<State>

const PAGE_BITS = 7
const IN_PAGE = (1 << PAGE_BITS) - 1
/** In a slot. An accumulator whose count is 0 stands for none. */
const [ID, COUNT, ACCUMULATORS] = [0, 1, 2]

const isOfDoubles = (each: Accumulator | null) =>
  !each || (each.length === ACCUMULATOR_LENGTH && each.every((value) => typeof value === 'number'))

function canPack({ panes, fill, lastValues }: Panes): boolean {
  if (panes.length !== 1 || fill || lastValues || panes[0].published > 0) return false
  const { accumulators, flags, directions, traces, unknown } = panes[0].summary
  return flags.length === 0 && !directions && !traces && !unknown && accumulators.every(isOfDoubles)
}

class Slots {
  /** Pages, so that growing copies nothing. */
  private readonly pages: Float64Array[] = []
  private readonly length: number
  private readonly kept: Cell[][] = []
  private readonly free: number[] = []
  private used = 0
  private readonly keptLength: number
  /** What `view` gives, and the accumulators that it may have. */
  private readonly shown: Summary = { count: 0, kept: [], accumulators: [], flags: [] }
  private readonly spare: number[][]

  constructor({ aggregated, kept }: Aggregation) {
    this.length = ACCUMULATORS + ACCUMULATOR_LENGTH * aggregated.length
    this.keptLength = kept.length
    this.spare = aggregated.map(() => new Array(ACCUMULATOR_LENGTH).fill(0))
  }

  /** A window with no events yet. */
  open(id: number, kept: readonly Cell[]): number {
    const { length, keptLength } = this
    const slot = this.free.pop() ?? this.used++
    if (slot >> PAGE_BITS === this.pages.length) {
      this.pages.push(new Float64Array(length << PAGE_BITS))
      this.kept.push(new Array(keptLength << PAGE_BITS).fill(null))
    }
    const page = this.pages[slot >> PAGE_BITS]
    const start = (slot & IN_PAGE) * length
    for (let i = 0; i < length; i++) page[start + i] = i === ID ? id : 0
    for (let i = 0; i < keptLength; i++)
      this.kept[slot >> PAGE_BITS][(slot & IN_PAGE) * keptLength + i] = kept[i]
    return slot
  }

  release(slot: number): void {
    this.free.push(slot)
  }

  add(slot: number, { times, values }: Doubles, row: number): void {
    const page = this.pages[slot >> PAGE_BITS]
    const start = (slot & IN_PAGE) * this.length
    for (let i = 0, at = start + ACCUMULATORS; i < values.length; i++, at += ACCUMULATOR_LENGTH)
      if (!Number.isNaN(values[i][row])) accumulateAt(page, at, values[i], times, row)
    page[start + COUNT]++
  }

  idOf(slot: number): number {
    return this.pages[slot >> PAGE_BITS][(slot & IN_PAGE) * this.length + ID]
  }

  /** The window's summary, valid until the next call. */
  view(slot: number): Summary {
    const { shown, spare, keptLength } = this
    const page = this.pages[slot >> PAGE_BITS]
    const start = (slot & IN_PAGE) * this.length
    shown.count = page[start + COUNT]
    for (let i = 0; i < keptLength; i++)
      shown.kept[i] = this.kept[slot >> PAGE_BITS][(slot & IN_PAGE) * keptLength + i]
    for (let i = 0, at = start + ACCUMULATORS; i < spare.length; i++, at += ACCUMULATOR_LENGTH) {
      for (let part = 0; part < ACCUMULATOR_LENGTH; part++) spare[i][part] = page[at + part]
      shown.accumulators[i] = page[at] > 0 ? (spare[i] as Accumulator) : null
    }
    return shown
  }

  pack({ panes: [{ id, summary }] }: Panes): number {
    const slot = this.open(id, summary.kept)
    const page = this.pages[slot >> PAGE_BITS]
    const start = (slot & IN_PAGE) * this.length
    page[start + COUNT] = summary.count
    for (const [i, values] of summary.accumulators.entries())
      if (values) page.set(values as number[], start + ACCUMULATORS + i * ACCUMULATOR_LENGTH)
    return slot
  }

  unpack(slot: number): Panes {
    const { count, kept, accumulators } = this.view(slot)
    const copies = accumulators.map((values) => values && (values.slice() as Accumulator))
    const summary = { count, kept: kept.slice(), accumulators: copies, flags: [] }
    return { panes: [{ id: this.idOf(slot), published: 0, summary }] }
  }
}

/** Most events fall into their key's newest window, which is open until it is published. */
function absorberOf(slots: Slots, { anchor, size }: TimeWindows, doubles: Doubles): Absorber<State> {
  const { times } = doubles
  function isIn(id: number, row: number): boolean {
    const offset = times[row] - (anchor + id * size)
    return offset >= 0 && offset < size
  }
  return {
    absorb(state, row) {
      if (typeof state !== 'number') {
        const pane = state.panes.at(-1)
        return pane?.published === 0 && isIn(pane.id, row) && addDoubles(doubles, pane.summary, row)
      }
      if (!isIn(slots.idOf(state), row)) return false
      slots.add(state, doubles, row)
      return true
    },
  }
}

type Publish = (id: number, summary: Summary, revision: number, key: KeyScope<Panes>) => void

export function withPackedWindows(
  plain: KeyedAgent<Panes>,
  publish: Publish,
  windows: TimeWindows,
  aggregation: Aggregation,
): KeyedAgent<State> {
  const slots = new Slots(aggregation)
  const { lastId, endOf } = createAssigner(windows)
  /** Of the current batch. */
  let doubles: Doubles | undefined

  function handOver<Cause>(
    handle: (cause: Cause, key: KeyScope<Panes>) => void,
    cause: Cause,
    key: Key,
  ): void {
    const { state } = key
    if (typeof state === 'number') {
      key.state = slots.unpack(state)
      slots.release(state)
    }
    const own = key as KeyScope<Panes>
    handle(cause, own)
    if (own.state && canPack(own.state)) key.state = slots.pack(own.state)
  }

  function onEvent(event: Event, key: Key): void {
    const id = lastId(event.time)
    if (doubles && key.state === undefined && endOf(id) - 1 > key.watermark) {
      key.state = slots.open(id, keptOf(aggregation, event))
      slots.add(key.state, doubles, event.row)
      key.count('passed')
      key.wakeAt(endOf(id) - 1)
    } else handOver(plain.onEvent, event, key)
  }

  function onTimer(time: number, key: Key): void {
    const { state } = key
    if (typeof state === 'number' && windows.lateness === 0 && time >= endOf(slots.idOf(state)) - 1) {
      publish(slots.idOf(state), slots.view(state), 0, key as KeyScope<Panes>)
      slots.release(state)
      key.state = undefined
    } else if (plain.onTimer) handOver(plain.onTimer, time, key)
  }

  return {
    ...(plain as KeyedAgent<State>),
    onEvent,
    onTimer,
    absorber(columns) {
      doubles = doublesOf(aggregation, columns)
      return doubles && absorberOf(slots, windows, doubles)
    },
    isExpendable: (state) => typeof state !== 'number' && state.panes.length === 0,
    plainState: (state) => (typeof state === 'number' ? slots.unpack(state) : state),
  }
}

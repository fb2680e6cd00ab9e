// The fast path of tumbling windows. Most keys have one open window of doubles, which as objects takes some 600 bytes
// in ten places. Here it is a slot of a typed array, and the key's state is the slot's number. Whenever the plain agent
// has its turn, the window is unpacked for it, so both give the same results and save the same state.
import type { Absorber, KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'
import { ACCUMULATOR_LENGTH, type Accumulator, accumulateAt } from './aggregates/accumulator.ts'
import { type Aggregation, addDoubles, type Doubles, doublesOf } from './aggregates/summary.ts'
import type { Panes, TimeWindows } from './time-windows.ts'

type State = Panes | number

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
  readonly pages: Float64Array[] = []
  readonly length: number
  private readonly kept: Cell[][] = []
  private readonly free: number[] = []
  private used = 0
  private readonly keptLength: number

  constructor({ aggregated, kept }: Aggregation) {
    this.length = ACCUMULATORS + ACCUMULATOR_LENGTH * aggregated.length
    this.keptLength = kept.length
  }

  pack({ panes: [{ id, summary }] }: Panes): number {
    const slot = this.free.pop() ?? this.used++
    if (slot >> PAGE_BITS === this.pages.length) {
      this.pages.push(new Float64Array(this.length << PAGE_BITS))
      this.kept.push(new Array(this.keptLength << PAGE_BITS).fill(null))
    }
    const [page, kept] = [this.pages[slot >> PAGE_BITS], this.kept[slot >> PAGE_BITS]]
    let at = (slot & IN_PAGE) * this.length
    page[at + ID] = id
    page[at + COUNT] = summary.count
    at += ACCUMULATORS
    for (const values of summary.accumulators)
      for (let i = 0; i < ACCUMULATOR_LENGTH; i++) page[at++] = values ? (values[i] as number) : 0
    for (let i = 0; i < this.keptLength; i++) kept[(slot & IN_PAGE) * this.keptLength + i] = summary.kept[i]
    return slot
  }

  read(slot: number): Panes {
    const page = this.pages[slot >> PAGE_BITS]
    const [start, firstKept] = [(slot & IN_PAGE) * this.length, (slot & IN_PAGE) * this.keptLength]
    const accumulators: (Accumulator | null)[] = []
    for (let at = start + ACCUMULATORS; at < start + this.length; at += ACCUMULATOR_LENGTH) {
      const values: number[] = []
      for (let i = 0; i < ACCUMULATOR_LENGTH; i++) values.push(page[at + i])
      accumulators.push(page[at] > 0 ? (values as Accumulator) : null)
    }
    const kept = this.kept[slot >> PAGE_BITS].slice(firstKept, firstKept + this.keptLength)
    const summary = { count: page[start + COUNT], kept, accumulators, flags: [] }
    return { panes: [{ id: page[start + ID], published: 0, summary }] }
  }

  unpack(slot: number): Panes {
    this.free.push(slot)
    return this.read(slot)
  }
}

/** Most events fall into their key's newest window, which is open until it is published. */
function absorberOf(slots: Slots, { anchor, size }: TimeWindows, doubles: Doubles): Absorber<State> {
  const { times, values } = doubles
  const { pages, length } = slots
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
      const page = pages[state >> PAGE_BITS]
      const start = (state & IN_PAGE) * length
      if (!isIn(page[start + ID], row)) return false
      const first = start + ACCUMULATORS
      for (let i = 0; i < values.length; i++)
        if (page[first + i * ACCUMULATOR_LENGTH] === 0 && !Number.isNaN(values[i][row])) return false
      for (let i = 0; i < values.length; i++)
        if (!Number.isNaN(values[i][row]))
          accumulateAt(page, first + i * ACCUMULATOR_LENGTH, values[i], times, row)
      page[start + COUNT]++
      return true
    },
  }
}

export function withPackedWindows(
  plain: KeyedAgent<Panes>,
  windows: TimeWindows,
  aggregation: Aggregation,
): KeyedAgent<State> {
  const slots = new Slots(aggregation)
  const unpacking =
    <Cause>(handle: (cause: Cause, key: KeyScope<Panes>) => void) =>
    (cause: Cause, key: KeyScope<State>) => {
      if (typeof key.state === 'number') key.state = slots.unpack(key.state)
      handle(cause, key as KeyScope<Panes>)
      if (key.state && canPack(key.state)) key.state = slots.pack(key.state)
    }
  return {
    ...(plain as KeyedAgent<State>),
    onEvent: unpacking(plain.onEvent),
    onTimer: plain.onTimer && unpacking(plain.onTimer),
    absorber(columns) {
      const doubles = doublesOf(aggregation, columns)
      return doubles && absorberOf(slots, windows, doubles)
    },
    isExpendable: (state) => typeof state !== 'number' && state.panes.length === 0,
    plainState: (state) => (typeof state === 'number' ? slots.read(state) : state),
  }
}

import { END } from '../../core/batch.ts'
import type { Event, KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'
import { createAssigner, type Spacing } from '../../time/assigners.ts'
import { isInTimeRange } from '../../time/civil.ts'
import { createMedians } from './aggregates/median.ts'
import {
  type Aggregation,
  addToSummary,
  keptOf,
  type Summary,
  startSummary,
  summaryCells,
} from './aggregates/summary.ts'
import { type Closing, marksOf } from './closing.ts'
import { createOverTime, type OverTime } from './over-time.ts'
import { withPackedWindows } from './packed-windows.ts'
import { cover, lastIdOf, type Pane } from './panes.ts'

export interface TimeWindows extends Spacing, Closing {
  readonly type: 'time'
  /** Windows with no event go out too. */
  readonly fills?: true
}

export interface Panes extends OverTime {
  /** Earliest first. */
  panes: Pane[]
  /** Where windows are filled: the id of the next to go out, the key's values, and its turn among the keys. */
  fill?: { next: number; kept: Cell[]; order: number }
}

type Key = KeyScope<Panes>

/** Where each key closes one window at a time, those of this many keys fit into one batch. */
const MOST_KEYS_AT_ONCE = 1 << 17

/** Tags each event at once, with each of its windows that is still open. */
export function tagTimeWindows(windows: TimeWindows): KeyedAgent<never> {
  const { firstId, lastId, startOf, endOf } = createAssigner(windows)
  return {
    onEvent(event, key) {
      const [first, last] = [firstId(event.time), lastId(event.time)]
      const { watermark } = key
      const isOpen = (id: number) => endOf(id) - 1 + windows.lateness > watermark
      if (first > last) return key.count('skipped')
      if (!isOpen(last)) return key.late(event, 'its window had closed')
      key.count('passed')
      for (let id = first; id <= last; id++) {
        if (isOpen(id)) event.forward(id, startOf(id), endOf(id), ...marksOf(windows, startOf(id), 0, key))
      }
    },
  }
}

/** Keeps a summary of each window of a key, until the watermark and the allowed lateness pass it. */
export function aggregateTimeWindows(windows: TimeWindows, aggregation: Aggregation): KeyedAgent<unknown> {
  const assigner = createAssigner(windows)
  const { firstId, lastId, startOf, endOf } = assigner
  const { lateness, fills, size, advance } = windows
  const [overTime, medians] = [createOverTime(aggregation, assigner), createMedians(aggregation)]
  const waits = overTime?.waits ?? false
  const isPlainTumbling = size === advance && !windows.calendar && !overTime && !medians && !fills
  // A window that can be published again counts its own revisions.
  const longestPane = lateness > 0 ? 1 : Infinity
  const firstOpenId = (watermark: number) =>
    isInTimeRange(watermark) ? firstId(watermark - lateness + 1) : watermark
  const nextIdOf = ({ fill, panes }: Panes) =>
    fill?.next ?? panes.find(({ published }) => published === 0)?.id
  const closesAt = (state: Panes, id: number, key: Key) =>
    overTime && key.watermark < END ? overTime.settledAt(state, endOf(id)) : endOf(id) - 1
  const expiresAt = ([first]: Pane[]) => (first?.published > 0 ? endOf(first.id) - 1 + lateness : Infinity)

  function publish(id: number, summary: Summary, revision: number, key: Key): void {
    const [start, end] = [startOf(id), endOf(id)]
    const extent = overTime?.extentOf(key.state as Panes, start, end) ?? { start, end }
    const cells = summaryCells(aggregation, summary, end - 1, extent, medians?.between(start, end, key))
    const marks = marksOf(windows, start, revision, key)
    cells.push(id, start, end, summary.count, marks[0], marks[1])
    key.emit(cells)
  }

  const publishPane = (pane: Pane, key: Key) => publish(pane.id, pane.summary, pane.published++, key)

  function close(id: number, { panes, fill }: Panes, key: Key): void {
    const pane = panes.find(({ published }) => published === 0)
    if (pane?.id !== id) publish(id, startSummary(aggregation, fill?.kept ?? []), 0, key)
    else if (lastIdOf(pane) > id) publish(pane.id++, pane.summary, 0, key)
    else publishPane(pane, key)
    if (fill) fill.next++
  }

  function startFilling(state: Panes, id: number, kept: Cell[], { shared }: Key): void {
    shared.keys = (shared.keys ?? 0) + 1
    state.fill = { next: nextIdOf(state) ?? id, kept, order: shared.keys }
  }

  /** Forgets what no window needs any more, and wakes the key when the next one closes or expires. */
  function settle(key: Key): void {
    const state = key.state as Panes
    const { panes, fill, lastValues } = state
    if (overTime || medians) {
      const earliest = Math.min(fill?.next ?? Infinity, panes[0]?.id ?? Infinity)
      medians?.forgetBefore(panes.length > 0 ? startOf(panes[0].id) : Infinity, key)
      const open = Math.min(earliest, firstOpenId(key.watermark))
      if (Number.isFinite(open)) overTime?.forgetBefore(state, startOf(open))
    }
    const next = nextIdOf(state)
    if (next !== undefined) key.wakeAt(Math.min(closesAt(state, next, key), expiresAt(panes)), fill?.order)
    else if (panes.length > 0) key.wakeAt(expiresAt(panes))
    else if (!lastValues) key.state = undefined
  }

  function addToWindows(first: number, last: number, event: Event, key: Key): void {
    const { panes, fill } = key.state as Panes
    const { watermark } = key
    medians?.add(event, event.time, key)
    const start = () => startSummary(aggregation, keptOf(aggregation, event))
    for (
      let at = cover(panes, first, last, longestPane, start);
      at < panes.length && panes[at].id <= last;
      at++
    ) {
      addToSummary(aggregation, panes[at].summary, event, watermark - lateness)
      if (lateness > 0 && endOf(panes[at].id) - 1 <= watermark) publishPane(panes[at], key)
    }
    if (fill && first < fill.next) fill.next = first
  }

  /** A reading also changes the windows after its own that have gone out, if they start from it. */
  function noteReading(state: Panes, event: Event, key: Key): void {
    overTime?.note(state, event, state.fill ? endOf(state.fill.next - 1) : -Infinity)
    for (const pane of lateness > 0 ? state.panes : [])
      if (pane.published > 0 && overTime?.startsFrom(state, event, startOf(pane.id))) publishPane(pane, key)
  }

  function onEvent(event: Event, key: Key): void {
    const { time } = event
    const { watermark, shared } = key
    key.state ??= { panes: [] }
    const { state } = key
    const [earliest, last] = [firstId(time), lastId(time)]
    let first = earliest
    if (endOf(first) - 1 + lateness <= watermark) {
      // A window that waits for the key's next reading is still open.
      const waiting = waits ? nextIdOf(state) : undefined
      first = Math.max(first, Math.min(firstOpenId(watermark), waiting ?? Infinity))
    }
    if (fills) shared.latest = Math.max(shared.latest ?? time, time)
    if (fills && !state.fill && first < END) startFilling(state, first, keptOf(aggregation, event), key)

    const isLate = earliest <= last && first > last
    if (isLate) key.late(event, 'its window had closed')
    else key.count(first > last ? 'skipped' : 'passed')
    if (first <= last) addToWindows(first, last, event, key)
    // Where every window goes out, a late reading is still the best that is known for those to come.
    if (overTime && (!isLate || state.fill)) noteReading(state, event, key)
    settle(key)
  }

  const agent: KeyedAgent<Panes> = {
    onEvent,
    onTimer(time, key) {
      const state = key.state as Panes
      const { panes } = state
      // The model may have gained or lost sc:fill since the state was saved.
      if (fills && !state.fill && panes.length > 0)
        startFilling(state, panes[0].id, panes[0].summary.kept, key)
      if (!fills && state.fill) state.fill = undefined
      const id = nextIdOf(state)
      if (id !== undefined && closesAt(state, id, key) <= time) close(id, state, key)
      while (panes.length > 0 && expiresAt(panes) <= time) panes.shift()
      settle(key)
    },
    toleratesBacklog: lateness === 0,
    backlogAboveKeys: fills || size > advance ? 0 : MOST_KEYS_AT_ONCE,
    eventsPerKey: fills ? Infinity : Math.ceil(size / advance),
    firesFirst: !isPlainTumbling,
    onEnd: waits ? settle : undefined,
    horizon: fills
      ? ({ latest = -Infinity, watermark = -Infinity }) => {
          const reached = Math.max(latest, watermark + 1)
          return isInTimeRange(reached) ? endOf(lastId(reached)) - 1 : reached
        }
      : undefined,
    isExpendable: ({ panes }) => panes.length === 0,
    outputWatermark: (watermark) => watermark - (waits ? (aggregation.maxGap ?? Infinity) : lateness),
    oldest: waits
      ? (state) => (nextIdOf(state) === undefined ? Infinity : endOf(nextIdOf(state) as number) - 1)
      : undefined,
  }
  return isPlainTumbling ? withPackedWindows(agent, publish, windows, aggregation) : agent
}

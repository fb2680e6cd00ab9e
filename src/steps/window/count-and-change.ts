// Windows that follow the order of a key's events rather than their time: count and on-change windows.
import { END } from '../../core/batch.ts'
import type { Event, KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import type { Log } from '../../core/log.ts'
import type { Cell } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import { createMedians } from './aggregates/median.ts'
import {
  type Aggregation,
  addToSummary,
  keptOf,
  type Summary,
  startSummary,
  summaryCells,
} from './aggregates/summary.ts'

export interface CountWindows {
  readonly type: 'count'
  readonly size: number
  /** Without it, each window starts where the last one ends. */
  readonly advance?: number
  readonly maxWindows: number
  /** Where the controlling sensor's events have their `size` and `advance`. */
  readonly control?: { readonly size: number; readonly advance?: number }
}

export interface ChangeWindows {
  readonly type: 'change'
  readonly on: readonly number[]
}

export interface Run {
  id: number
  /** The time of its last event. */
  time: number
  summary?: Summary
  /** For a median: the number of its first event among all that the step has seen. */
  from?: number
}

/** How an event joins a window, and how a window leaves: as tagged events at once, or as one summary. */
function createContent(aggregation?: Aggregation) {
  const medians = createMedians(aggregation)
  return {
    /** Call for each event before `add`, with the earliest window that it is in. */
    see(event: Event, earliest: Run | undefined, key: KeyScope<unknown>) {
      if (!medians) return
      key.shared.events = (key.shared.events ?? 0) + 1
      medians.forgetBefore(earliest?.from ?? Infinity, key)
      if (earliest) medians.add(event, key.shared.events, key)
    },
    forgetAll: (key: KeyScope<unknown>) => medians?.forgetBefore(Infinity, key),
    add(run: Run, event: Event, key: KeyScope<unknown>) {
      if (!aggregation) return event.forward(run.id)
      run.time = event.time
      run.summary ??= startSummary(aggregation, keptOf(aggregation, event))
      if (medians) run.from ??= key.shared.events
      addToSummary(aggregation, run.summary, event, key.watermark)
      key.wakeAt(END)
    },
    /** `end` is the time of the event that ends it without being in it. */
    close({ id, time, summary, from = 0 }: Run, key: KeyScope<unknown>, end = time) {
      if (!aggregation || !summary) return
      const middles = medians?.between(from, Infinity, key)
      key.emit([
        ...summaryCells(aggregation, summary, time, { start: -Infinity, end }, middles),
        id,
        summary.count,
      ])
    },
    /** A summary bears the time of its last event, however long ago that was. */
    outputWatermark: aggregation && (() => -Infinity),
  }
}

export interface Counting {
  nextId: number
  /** How many more events come before the next window opens. */
  wait: number
  open: (Run & { room: number })[]
}

export function countWindows(
  windows: CountWindows,
  aggregation: Aggregation | undefined,
  log: Log,
): KeyedAgent<Counting> {
  const { see, add, close, outputWatermark } = createContent(aggregation)
  const isCount = (value: number) => Number.isSafeInteger(value) && value > 0
  let isRefusing = false

  return {
    outputWatermark,
    oldest: ({ open }) => open[0]?.time ?? Infinity,
    onEvent(event, key) {
      key.state ??= { nextId: 0, wait: 0, open: [] }
      const { state, shared } = key
      if (state.wait === 0) {
        const size = shared.size ?? windows.size
        state.open.push({ id: state.nextId++, time: event.time, room: size })
        state.wait = shared.advance ?? windows.advance ?? size
      }
      state.wait--
      key.count(state.open.length > 0 ? 'passed' : 'skipped')
      see(event, state.open[0], key)
      for (const run of state.open) {
        add(run, event, key)
        if (--run.room === 0) close(run, key)
      }
      state.open = state.open.filter(({ room }) => room > 0)
    },

    onTimer(_, key) {
      for (const run of (key.state as Counting).open.splice(0)) close(run, key)
    },

    onControl(values, shared) {
      const { control, maxWindows } = windows
      const given = [control?.size, control?.advance].map((column) =>
        column === undefined ? null : values[column],
      )
      const size = Number(given[0] ?? shared.size ?? windows.size)
      const advance = given[1] === null ? shared.advance : Number(given[1])
      const step = advance ?? windows.advance ?? size
      const isUsable = isCount(size) && isCount(step) && size <= step * maxWindows
      if (isUsable) Object.assign(shared, { size, advance })
      else if (!isRefusing)
        log.warn(
          `the window size ${show(size)} with the advance ${show(step)} cannot be used, so the old ones stay`,
        )
      isRefusing = !isUsable
    },
  }
}

export function changeWindows(
  { on }: ChangeWindows,
  aggregation?: Aggregation,
): KeyedAgent<Run & { values: Cell[] }> {
  const { see, add, close, forgetAll, outputWatermark } = createContent(aggregation)
  return {
    outputWatermark,
    oldest: ({ time }) => time,
    onEvent(event, key) {
      const current = key.state
      if (!current || on.some((column, i) => event.get(column) !== current.values[i])) {
        if (current) close(current, key, event.time)
        key.state = {
          id: current ? current.id + 1 : 0,
          time: event.time,
          values: on.map((column) => event.get(column)),
        }
      }
      key.count('passed')
      see(event, key.state, key)
      add(key.state as Run, event, key)
    },

    onTimer(_, key) {
      close(key.state as Run, key)
      forgetAll(key)
      key.state = undefined
    },
  }
}

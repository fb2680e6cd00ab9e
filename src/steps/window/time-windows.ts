import type { Column } from '../../core/batch.ts'
import type { Absorber, Event, KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import { createAssigner, type Spacing } from '../../time/assigners.ts'
import {
  type Aggregation,
  addDoubles,
  addToSummary,
  doublesOf,
  type Summary,
  startSummary,
  summaryCells,
} from './aggregates/summary.ts'
import type { Point } from './aggregates/trace.ts'
import { type Closing, marksOf } from './closing.ts'
import type { LastValues } from './last-values.ts'
import { lastBefore, noteLast } from './last-values.ts'

export interface TimeWindows extends Spacing, Closing {
  readonly type: 'time'
}

/** `published` counts how often the window has gone out. */
export type Pane = { id: number; published: number; summary: Summary }

export type Panes = { panes: Pane[]; lastValues?: LastValues }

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

/** Keeps a summary of each window of a key, earliest first, until the watermark and the allowed lateness pass it. */
export function aggregateTimeWindows(windows: TimeWindows, aggregation: Aggregation): KeyedAgent<Panes> {
  const assigner = createAssigner(windows)
  const { firstId, lastId, startOf, endOf } = assigner
  const weighted = [...aggregation.aggregated.entries()].filter(([, { isTimeWeighted }]) => isTimeWeighted)
  const { lateness } = windows
  const isTumbling = windows.size === windows.advance && !windows.calendar
  const dueAt = ({ id, published }: Pane) => endOf(id) - 1 + (published > 0 ? lateness : 0)

  function publish(pane: Pane, key: KeyScope<Panes>) {
    const { id, summary } = pane
    const start = startOf(id)
    const end = endOf(id)
    const cells = summaryCells(aggregation, summary, end - 1, end, (index) => {
      const last = lastBefore(key.state?.lastValues?.[index], start)
      return last && [start, last[1]]
    })
    cells.push(id, start, end, summary.count, ...marksOf(windows, start, pane.published++, key))
    key.emit(cells)
  }

  function setTimer({ panes, lastValues }: Panes, key: KeyScope<Panes>) {
    const unpublished = panes.find(({ published }) => published === 0)
    if (panes.length === 0 && !lastValues) key.state = undefined
    if (panes.length > 0) key.wakeAt(Math.min(dueAt(panes[0]), dueAt(unpublished ?? panes[0])))
  }

  /** Most events of a tumbling window fall into their key's newest, which is open until it is published. */
  function absorber(columns: readonly Column[]): Absorber<Panes> | undefined {
    const doubles = doublesOf(aggregation, columns)
    if (!doubles) return undefined
    const { anchor, size } = windows
    return {
      absorb({ panes }, row) {
        const { id, published, summary } = panes[panes.length - 1]
        const offset = doubles.times[row] - (anchor + id * size)
        return published === 0 && offset >= 0 && offset < size && addDoubles(doubles, summary, row)
      },
    }
  }

  /** A late reading also changes the windows after its own that have gone out, if they start from it. */
  function noteValues(event: Event, key: KeyScope<Panes>) {
    key.state ??= { panes: [] }
    key.state.lastValues ??= {}
    const { panes, lastValues } = key.state
    const noted = weighted.flatMap(([index, { column }]) => {
      const value = event.get(column)
      if (value === null) return []
      const point: Point = [event.time, Number(value)]
      lastValues[index] ??= []
      noteLast(lastValues[index], point, assigner, key.watermark - lateness)
      return { points: lastValues[index], point }
    })
    const startsFromIt = ({ id }: Pane) =>
      noted.some(({ points, point }) => lastBefore(points, startOf(id)) === point)
    if (lateness > 0)
      for (const pane of panes) if (pane.published > 0 && startsFromIt(pane)) publish(pane, key)
  }

  function onEvent(event: Event, key: KeyScope<Panes>) {
    const last = lastId(event.time)
    let id = firstId(event.time)
    if (id > last) {
      if (weighted.length > 0) noteValues(event, key)
      return key.count('skipped')
    }
    const { watermark } = key
    while (id <= last && endOf(id) - 1 + lateness <= watermark) id++
    if (id > last) return key.late(event, 'its window had closed')

    key.count('passed')
    key.state ??= { panes: [] }
    const { panes } = key.state
    const known = panes.length
    let at = known
    while (at > 0 && panes[at - 1].id >= id) at--
    for (; id <= last; id++, at++) {
      if (panes[at]?.id !== id)
        panes.splice(at, 0, { id, published: 0, summary: startSummary(aggregation, event) })
      addToSummary(aggregation, panes[at].summary, event, watermark - lateness)
      if (endOf(id) - 1 <= watermark) publish(panes[at], key)
    }
    if (weighted.length > 0) noteValues(event, key)
    if (panes.length > known) setTimer(key.state, key)
  }

  return {
    onEvent,
    absorber: isTumbling ? absorber : undefined,
    onTimer(time, key) {
      const state = key.state as Panes
      const { panes } = state
      const closing = panes.find((pane) => pane.published === 0 && dueAt(pane) <= time)
      if (closing) publish(closing, key)
      while (panes.length > 0 && panes[0].published > 0 && dueAt(panes[0]) <= time) panes.shift()
      setTimer(state, key)
    },
    isExpendable: ({ panes }) => panes.length === 0,
    outputWatermark: (watermark) => watermark - lateness,
  }
}

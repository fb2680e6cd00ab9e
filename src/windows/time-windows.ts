import type { Event, KeyedAgent, KeyScope } from '../core/keyed-agent.ts'
import { formatIso } from '../time/iso.ts'
import { type Aggregation, addToSummary, type Summary, startSummary, summaryCells } from './summary.ts'

export interface WindowStep {
  readonly kind: 'window'
  readonly size: number
  readonly anchor: number
  /** Without it, events are tagged. */
  readonly aggregation?: Aggregation
}

/** A key's open windows, earliest first. */
type Open = { id: number; summary: Summary }[]

export function timeWindows({ size, anchor, aggregation }: WindowStep): KeyedAgent<Open> {
  const startOf = (id: number) => anchor + id * size
  const lastMoment = (id: number) => startOf(id) + size - 1

  function add(aggregation: Aggregation, id: number, event: Event, key: KeyScope<Open>) {
    key.state ??= []
    const open = key.state
    let at = open.length
    while (at > 0 && open[at - 1].id >= id) at--
    if (open[at]?.id !== id) open.splice(at, 0, { id, summary: startSummary(aggregation, event) })
    addToSummary(aggregation, open[at].summary, event)
    key.wakeAt(lastMoment(open[0].id))
  }

  return {
    onEvent(event, key) {
      const id = Math.floor((event.time - anchor) / size)
      if (lastMoment(id) <= key.watermark) {
        const reason = `its window had closed: it is stamped ${formatIso(event.time)}, and the watermark is at ${formatIso(key.watermark)}. A larger sc:tolerance would wait for it`
        return key.deadLetter('late', reason, event.origin())
      }
      key.count('passed')
      if (aggregation) add(aggregation, id, event, key)
      else event.forward(id, startOf(id), startOf(id + 1))
    },

    onTimer(time, key) {
      const [{ id, summary }, ...open] = key.state as Open
      key.emit([
        ...summaryCells(aggregation as Aggregation, summary, time),
        id,
        startOf(id),
        time + 1,
        summary.count,
      ])
      key.state = open.length > 0 ? open : undefined
      if (open.length > 0) key.wakeAt(lastMoment(open[0].id))
    },

    promise: aggregation && ((watermark) => watermark),
  }
}

import type { Origin } from '../../core/batch.ts'
import type { Event, KeyedAgent } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'
import { releaseFirst, wakeForFirst } from '../order/agent.ts'

/** Merges the rows that share key and time. Each has its value in its own tag's column, and null in the others. */
export interface PivotStep {
  readonly kind: 'pivot'
  readonly flagColumn?: number
}

type Merged = { values: readonly Cell[]; origin: Origin }

const LONGEST_RAW = 65_536

/** A dead letter shows all the records of its event. It cannot be retried, since they are no one document. */
const together = ({ position, raw, order }: Origin, next: Origin): Origin => ({
  position,
  order,
  raw: raw.length < LONGEST_RAW ? `${raw}\n${next.raw}` : raw,
})

export function pivot({ flagColumn }: PivotStep): KeyedAgent<never> {
  const merge = ({ values, origin }: Merged, later: Event): Merged => ({
    values: values.map((earlier, column) =>
      column === flagColumn
        ? [...new Set([earlier, later.get(column)].flat())]
        : (later.get(column) ?? earlier),
    ),
    origin: together(origin, later.origin()),
  })

  return {
    onEvent(event, key) {
      const { time } = event
      if (time <= key.watermark)
        return key.late(event, 'it arrived too late to be merged with the other tags of its time')
      const buffer = key.buffer<Merged>()
      const [open] = buffer.between(time, time)
      if (open) {
        buffer.update(open, merge(open.content, event))
        return key.count('reduced')
      }
      buffer.add(event, { values: event.values(), origin: event.origin() })
      key.count('held')
      wakeForFirst(key)
    },
    onTimer: (_, key) => releaseFirst(key),
    outputWatermark: (watermark) => watermark,
  }
}

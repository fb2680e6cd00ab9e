import type { Origin } from '../../core/batch.ts'
import type { KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'

/** Merges the rows that share key and time. Each has its value in its own tag's column, and null in the others. */
export interface PivotStep {
  readonly kind: 'pivot'
  readonly flagColumn?: number
}

/** `arrival` counts the step's rows, and keeps ties in the order in which they began. */
type Merged = { time: number; arrival: number; values: Cell[]; origin: Origin }

const LONGEST_RAW = 65_536

/** A dead letter shows all the records of its event. It cannot be retried, since they are no one document. */
const together = ({ position, raw, order }: Origin, next: Origin): Origin => ({
  position,
  order,
  raw: raw.length < LONGEST_RAW ? `${raw}\n${next.raw}` : raw,
})

export function pivot({ flagColumn }: PivotStep): KeyedAgent<Merged[]> {
  function keep(open: Merged[], key: KeyScope<Merged[]>) {
    key.state = open.length > 0 ? open : undefined
    if (open.length > 0) key.wakeAt(open[0].time, open[0].arrival)
  }

  function merge({ values }: Merged, later: readonly Cell[]) {
    for (const [column, cell] of later.entries()) {
      if (column === flagColumn) values[column] = [...new Set([values[column], cell].flat())]
      else if (cell !== null) values[column] = cell
    }
  }

  return {
    onEvent(event, key) {
      const { time } = event
      if (time <= key.watermark) return key.late(event, 'the other tags of its time had gone')
      const open = key.state ?? []
      const before = open.findLastIndex((each) => each.time <= time)
      if (open[before]?.time === time) {
        merge(open[before], event.values())
        open[before].origin = together(open[before].origin, event.origin())
        return key.count('reduced')
      }
      key.shared.arrivals = (key.shared.arrivals ?? 0) + 1
      open.splice(before + 1, 0, {
        time,
        arrival: key.shared.arrivals,
        values: event.values(),
        origin: event.origin(),
      })
      key.hold(1)
      keep(open, key)
    },

    onTimer(_, key) {
      const open = key.state as Merged[]
      const { values, origin } = open.shift() as Merged
      key.hold(-1)
      key.emit(values, origin)
      keep(open, key)
    },

    promise: (watermark) => watermark,
  }
}

import type { Origin } from '../../core/batch.ts'
import type { KeyedAgent, KeyScope } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'

/** Holds each event until the watermark is `wait` past it, and lets them go in time order. */
export interface HoldStep {
  readonly kind: 'sort' | 'order' | 'delay'
  readonly wait: number
  /** An event that the watermark has passed is late, so that what goes out is never out of order. */
  readonly isStrict: boolean
}

/** `arrival` counts the step's events, and keeps ties in the order in which they came. */
export type Held = [time: number, arrival: number, values: Cell[], origin: Origin]

const isBefore = (a: Held, b: Held) => a[0] < b[0] || (a[0] === b[0] && a[1] < b[1])

// A key's events are a binary heap in a plain array, which can be saved as it is.
function push(heap: Held[], held: Held): void {
  let at = heap.length
  for (; at > 0 && isBefore(held, heap[(at - 1) >> 1]); at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1]
  heap[at] = held
}

function pop(heap: Held[]): Held {
  const [first] = heap
  const last = heap.pop() as Held
  let at = 0
  for (let child = 1; child < heap.length; child = 2 * at + 1) {
    if (child + 1 < heap.length && isBefore(heap[child + 1], heap[child])) child++
    if (!isBefore(heap[child], last)) break
    heap[at] = heap[child]
    at = child
  }
  if (heap.length > 0) heap[at] = last
  return first
}

export function holdEvents({ wait, isStrict }: HoldStep): KeyedAgent<Held[]> {
  function keep(heap: Held[], key: KeyScope<Held[]>) {
    key.state = heap.length > 0 ? heap : undefined
    if (heap.length > 0) key.wakeAt(heap[0][0] + wait, heap[0][1])
  }

  return {
    onEvent(event, key) {
      if (isStrict && event.time <= key.watermark) return key.late(event, 'its place in the order had gone')
      const heap = key.state ?? []
      key.shared.arrivals = (key.shared.arrivals ?? 0) + 1
      push(heap, [event.time, key.shared.arrivals, event.values(), event.origin()])
      key.hold(1)
      keep(heap, key)
    },

    onTimer(_, key) {
      const heap = key.state as Held[]
      const [, , values, origin] = pop(heap)
      key.hold(-1)
      key.emit(values, origin)
      keep(heap, key)
    },

    promise: (watermark) => (isStrict ? watermark - wait : -Infinity),
  }
}

export interface Timed {
  wakeAt: number | undefined
  /** Breaks ties: the timer that was set first fires first. */
  order: number
  /** Its place in the heap, or -1. */
  slot: number
}

const isBefore = (a: Timed, b: Timed) =>
  a.wakeAt === b.wakeAt ? a.order < b.order : (a.wakeAt as number) < (b.wakeAt as number)

/** A binary heap whose items know their place, so that a timer can be moved without leaving a stale copy. */
export class Timers<Item extends Timed> {
  private readonly heap: Item[] = []

  /** The earliest item, if its time has come. */
  due(watermark: number): Item | undefined {
    const first = this.heap[0]
    return first !== undefined && (first.wakeAt as number) <= watermark ? first : undefined
  }

  /** Call after `wakeAt` has changed. */
  update(item: Item): void {
    if (item.wakeAt !== undefined) {
      this.settle(item, item.slot < 0 ? this.heap.length : item.slot)
    } else if (item.slot >= 0) {
      const last = this.heap.pop() as Item
      if (last !== item) this.settle(last, item.slot)
      item.slot = -1
    }
  }

  private settle(item: Item, from: number): void {
    const { heap } = this
    let slot = from
    const moveHere = (other: Item) => {
      const vacated = other.slot
      heap[slot] = other
      other.slot = slot
      slot = vacated
    }
    while (slot > 0 && isBefore(item, heap[(slot - 1) >> 1])) moveHere(heap[(slot - 1) >> 1])
    while (slot >= from && 2 * slot + 1 < heap.length) {
      const [left, right] = [heap[2 * slot + 1], heap[2 * slot + 2]]
      const child = right !== undefined && isBefore(right, left) ? right : left
      if (!isBefore(child, item)) break
      moveHere(child)
    }
    heap[slot] = item
    item.slot = slot
  }
}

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

  get earliest(): number {
    return this.heap.length > 0 ? (this.heap[0].wakeAt as number) : Infinity
  }

  /** The earliest item, if its time has come. */
  due(watermark: number): Item | undefined {
    return this.heap.length > 0 && this.earliest <= watermark ? this.heap[0] : undefined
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
    while (slot > 0 && isBefore(item, heap[(slot - 1) >> 1])) slot = this.move(heap[(slot - 1) >> 1], slot)
    while (slot >= from && 2 * slot + 1 < heap.length) {
      const left = 2 * slot + 1
      const child =
        left + 1 < heap.length && isBefore(heap[left + 1], heap[left]) ? heap[left + 1] : heap[left]
      if (!isBefore(child, item)) break
      slot = this.move(child, slot)
    }
    this.move(item, slot)
  }

  /** Gives the slot that the item leaves. */
  private move(item: Item, to: number): number {
    const from = item.slot
    this.heap[to] = item
    item.slot = to
    return from
  }
}

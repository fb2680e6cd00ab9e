import { firstOf } from '../core/columns.ts'
import type { Events, Watermark } from '../core/keyed-agent.ts'
import type { KeyEntry, KeyTable } from './key-table.ts'

/** An agent may look back over all of them for each one. */
const MOST_EVENTS = 8192

/** Collects the events that a bulk agent will take together, and numbers their keys. */
export class EventGroup<State> {
  size = 0
  private room = 0
  /** The entry of each key, by its number. */
  private readonly entries: KeyEntry<State>[] = []
  private rows = new Uint32Array(0)
  private keys = new Uint32Array(0)
  private times = new Float64Array(0)

  get isFull(): boolean {
    return this.size >= this.room
  }

  /** Call before the first event. */
  makeRoom(events: number): void {
    this.room = Math.max(1, Math.min(events, MOST_EVENTS))
    if (this.room <= this.rows.length) return
    this.rows = new Uint32Array(this.room)
    this.keys = new Uint32Array(this.room)
    this.times = new Float64Array(this.room)
  }

  /**
   * Adds events from position `first` on, and lets them move the watermark. It gives the position of the first that
   * has no room, whose key is not live, or that is `lateness` or more behind the watermark.
   */
  collect(
    first: number,
    end: number,
    rows: Uint32Array,
    times: Float64Array,
    table: KeyTable<State>,
    marks: Watermark,
    lateness?: number,
  ): number {
    let at = first
    for (; at < end && this.size < this.room; at++) {
      const row = rows[at]
      const time = times[row]
      const entry = table.at(row)
      if (!entry.isLive || (lateness !== undefined && time + lateness <= marks.of(entry.key))) break
      if (entry.indexInGroup < 0) entry.indexInGroup = this.entries.push(entry) - 1
      this.rows[this.size] = row
      this.times[this.size] = time
      this.keys[this.size++] = entry.indexInGroup
      marks.observe(time, entry.key)
    }
    return at
  }

  /** They are valid until more are collected. */
  take(): [Events, KeyEntry<State>[]] {
    const { size } = this
    const entries = this.entries.splice(0)
    for (const entry of entries) entry.indexInGroup = -1
    this.size = this.room = 0
    const [rows, keys, times] = [
      firstOf(this.rows, size),
      firstOf(this.keys, size),
      firstOf(this.times, size),
    ]
    return [{ rows, keys, times, keyCount: entries.length }, entries]
  }
}

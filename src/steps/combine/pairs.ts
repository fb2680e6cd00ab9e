import { RowList } from '../../core/columns.ts'
import type { EventBuffer, Events, HeldEvent } from '../../core/keyed-agent.ts'
import type { Cell } from '../../core/schema.ts'

/** The values of an event's own source. One that has been in no pair yet is `isWaiting`. */
export type Half = { values: readonly Cell[]; isWaiting: boolean }

const NO_EVENTS: readonly HeldEvent<Half>[] = []

/**
 * The pairs that new events make with those that came before them, new or held. An event is known by its position,
 * and a side, which is the events of one key and source, by `2 * key + source`.
 */
export class Pairs {
  /** By pair: the row of the event that completed it, and the row that has each source's values. */
  readonly completing = new RowList()
  readonly rowsOfSource = [new RowList(), new RowList()]
  /** The pairs whose partner is held, and so in no row, and its values. */
  readonly withHeld = new RowList()
  readonly heldValues: Half['values'][] = []
  /** The pairs whose partner has the later time, and those times. */
  readonly restamped = new RowList()
  readonly laterTimes: number[] = []
  /** By event: 1 if it has been in no pair. */
  readonly isWaiting: Uint8Array
  /** By key: how many events have stopped waiting. */
  readonly partnered: Uint32Array
  /** How many found no partner when they came. */
  unpaired = 0
  /** The new events of a side are a linked list from the latest time back, which ends with -1. */
  private readonly latest: Int32Array
  private readonly previous: Int32Array
  private readonly heldUntil: Float64Array
  private readonly buffers: readonly EventBuffer<Half>[]
  private readonly events: Events

  /** `buffers` has the held events of each side. */
  constructor(events: Events, buffers: readonly EventBuffer<Half>[]) {
    this.isWaiting = new Uint8Array(events.rows.length)
    this.partnered = new Uint32Array(events.keyCount)
    this.latest = new Int32Array(buffers.length).fill(-1)
    this.previous = new Int32Array(events.rows.length)
    this.heldUntil = new Float64Array(buffers.length)
    for (let side = 0; side < buffers.length; side++)
      this.heldUntil[side] = buffers[side].last?.time ?? -Infinity
    this.buffers = buffers
    this.events = events
  }

  /** An event's partners go by time, and then as they came. */
  find(sources: Float64Array, within: number): void {
    const { rows, times, keys } = this.events
    const found = new Int32Array(rows.length)
    for (let i = 0; i < rows.length; i++) {
      const source = sources[rows[i]] | 0
      const other = 2 * keys[i] + 1 - source
      const from = times[i] - within
      const to = times[i] + within
      const held = this.heldUntil[other] >= from ? this.buffers[other].between(from, to) : NO_EVENTS
      let left = 0
      for (let at = this.latest[other]; at >= 0 && times[at] >= from; at = this.previous[at])
        if (times[at] <= to) found[left++] = at

      if (held.length + left === 0) {
        this.isWaiting[i] = 1
        this.unpaired++
      }
      for (let next = 0; next < held.length || left > 0; ) {
        const isHeldNext = next < held.length && (left === 0 || held[next].time <= times[found[left - 1]])
        if (isHeldNext) this.pairWithHeld(i, source, held[next++])
        else this.pairWithNew(i, source, found[--left])
      }
      this.insert(i, 2 * keys[i] + source)
    }
  }

  private pairWithNew(event: number, source: number, partner: number): void {
    const { rows, times, keys } = this.events
    this.add(event, source, rows[partner], times[partner])
    this.partnered[keys[event]] += this.isWaiting[partner]
    this.isWaiting[partner] = 0
  }

  private pairWithHeld(event: number, source: number, partner: HeldEvent<Half>): void {
    const { rows, keys } = this.events
    const { values, isWaiting } = partner.content
    this.withHeld.push(this.completing.length)
    this.heldValues.push(values)
    this.add(event, source, rows[event], partner.time)
    if (!isWaiting) return
    this.buffers[2 * keys[event] + 1 - source].update(partner, { values, isWaiting: false })
    this.partnered[keys[event]]++
  }

  private add(event: number, source: number, partnerRow: number, partnerTime: number): void {
    const { rows, times } = this.events
    if (partnerTime > times[event]) {
      this.restamped.push(this.completing.length)
      this.laterTimes.push(partnerTime)
    }
    this.completing.push(rows[event])
    this.rowsOfSource[source].push(rows[event])
    this.rowsOfSource[1 - source].push(partnerRow)
  }

  private insert(event: number, side: number): void {
    const { latest, previous } = this
    const { times } = this.events
    let later = -1
    let earlier = latest[side]
    for (; earlier >= 0 && times[earlier] > times[event]; earlier = previous[earlier]) later = earlier
    previous[event] = earlier
    if (later < 0) latest[side] = event
    else previous[later] = event
  }
}

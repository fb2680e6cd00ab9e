import type { StateEntry } from '../core/agent.ts'
import { FatalError } from '../core/errors.ts'
import type { EventBuffer, HeldContent, HeldEvent } from '../core/keyed-agent.ts'
import type { Cursor } from './cursor.ts'
import { tooManyEvents } from './keying.ts'

export type SavedEvent = [key: string, buffer: string, time: number, content: HeldContent]

export interface Held extends HeldEvent {
  content: HeldContent | undefined
  /** Its row in the current batch. */
  readonly row: number
  /** Until it has been taken out. */
  buffer: SortedBuffer | undefined
}

/** An insertion moves at most this many events. */
const LONGEST_CHUNK = 512

/** The index of the first item that passes a test, which all later ones pass too. */
function firstWhere<Item>(
  items: readonly Item[],
  test: (item: Item, time: number) => boolean,
  time: number,
): number {
  let low = 0
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >> 1
    if (test(items[middle], time)) high = middle
    else low = middle + 1
  }
  return low
}

// These take the time, since a closure for each search would be most of a join's garbage.
const isAfter = (held: Held, time: number) => held.time > time
const isFrom = (held: Held, time: number) => held.time >= time
const startsAfter = (chunk: readonly Held[], time: number) => chunk[0].time > time
const reaches = (chunk: readonly Held[], time: number) => chunk[chunk.length - 1].time >= time

/** A sorted list in chunks, so that neither its length nor the order of arrival makes an event expensive. */
export class SortedBuffer implements EventBuffer {
  readonly key: string
  readonly name: string
  private readonly all: HeldEvents
  /** Only a sole chunk may be empty. */
  private readonly chunks: Held[][] = [[]]

  constructor(all: HeldEvents, key: string, name: string) {
    this.all = all
    this.key = key
    this.name = name
  }

  get first(): Held | undefined {
    return this.chunks[0].length > 0 ? this.chunks[0][0] : undefined
  }

  get last(): Held | undefined {
    return this.chunks.at(-1)?.at(-1)
  }

  add({ time, row }: Pick<Cursor, 'time' | 'row'>, content?: HeldContent): void {
    this.insert(this.all.create(this, time, row, content))
  }

  /** It goes after those of the same time. */
  insert(held: Held): void {
    const { chunks } = this
    const last = chunks[chunks.length - 1]
    // Most events come in order.
    if (last.length === 0 || (last[last.length - 1].time <= held.time && last.length < LONGEST_CHUNK))
      last.push(held)
    else this.insertBySearch(held)
  }

  private insertBySearch(held: Held): void {
    const { chunks } = this
    const at = Math.max(0, firstWhere(chunks, startsAfter, held.time) - 1)
    const chunk = chunks[at]
    chunk.splice(firstWhere(chunk, isAfter, held.time), 0, held)
    if (chunk.length > LONGEST_CHUNK) chunks.splice(at + 1, 0, chunk.splice(LONGEST_CHUNK / 2))
  }

  between(from: number, to: number): Held[] {
    const { chunks } = this
    let found: Held[] | undefined
    for (let at = this.chunkFrom(from); at < chunks.length && chunks[at][0].time <= to; at++) {
      const part = chunks[at].slice(firstWhere(chunks[at], isFrom, from), firstWhere(chunks[at], isAfter, to))
      if (found) found.push(...part)
      else found = part
    }
    return found ?? []
  }

  find(from: number, test: (held: Held) => boolean): Held | undefined {
    const { chunks } = this
    for (let at = this.chunkFrom(from); at < chunks.length; at++)
      for (let i = firstWhere(chunks[at], isFrom, from); i < chunks[at].length; i++)
        if (test(chunks[at][i])) return chunks[at][i]
    return undefined
  }

  /** The index of the first chunk with an event from this time on. */
  private chunkFrom(time: number): number {
    return this.first ? firstWhere(this.chunks, reaches, time) : this.chunks.length
  }

  shift(): Held {
    const held = this.chunks[0].shift() as Held
    if (this.chunks[0].length === 0 && this.chunks.length > 1) this.chunks.shift()
    this.all.remove(held)
    return held
  }

  update(held: Held, content: HeldContent): void {
    held.content = content
    this.all.noteChange(held)
  }
}

/** The events in all buffers of a step. Each is saved as an entry of its own, so a commit writes only what changed. */
export class HeldEvents {
  count = 0
  private nextId = 1
  /** Those of the current batch, of which many leave before they need to be copied or saved. */
  private added: (Held | undefined)[] = []
  /** Absent until `restore`, so that a run with no durable state keeps no such list. */
  private changed?: Set<Held>
  private readonly limit: number

  constructor(limit: number) {
    this.limit = limit
  }

  create(buffer: SortedBuffer, time: number, row: number, content?: HeldContent): Held {
    if (++this.count > this.limit) throw new FatalError(tooManyEvents(this.limit))
    const held = { id: this.nextId++, time, content, row, buffer }
    this.added.push(held)
    return held
  }

  remove(held: Held): void {
    this.count--
    held.buffer = undefined
    const index = held.id - (this.nextId - this.added.length)
    if (index >= 0) this.added[index] = undefined
    else this.noteChange(held)
  }

  noteChange(held: Held): void {
    this.changed?.add(held)
  }

  /** Copies the events that outlast their batch. */
  endBatch(cursor: Cursor): void {
    for (const held of this.added) {
      if (!held) continue
      cursor.row = held.row
      held.content ??= { values: cursor.values(), origin: cursor.origin() }
      this.changed?.add(held)
    }
    this.added = []
  }

  *save(): Iterable<StateEntry> {
    for (const { id, buffer, time, content } of this.changed ?? [])
      yield [`${id}`, buffer && [buffer.key, buffer.name, time, content]]
    this.changed?.clear()
  }

  restore(saved: readonly StateEntry[], bufferOf: (key: string, name: string) => SortedBuffer): void {
    this.changed = new Set()
    this.count = saved.length
    for (const [name, value] of saved.toSorted(([a], [b]) => Number(a) - Number(b))) {
      const [key, bufferName, time, content] = value as SavedEvent
      const [id, buffer] = [Number(name), bufferOf(key, bufferName)]
      buffer.insert({ id, time, content, row: -1, buffer })
      this.nextId = id + 1
    }
  }
}

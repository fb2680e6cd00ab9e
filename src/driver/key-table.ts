import type { StateEntry } from '../core/agent.ts'
import { FatalError } from '../core/errors.ts'
import { type Timed, Timers } from './timers.ts'

export interface Entry<State> extends Timed {
  readonly key: string
  state: State | undefined
  /** The entry that was asked for after this one, the last time. */
  next: Entry<State> | undefined
}

const FEWEST_KEYS_TO_SWEEP = 10_000

/** The state and the timer of each key, bounded in number, with a note of which have changed. */
export class KeyTable<State> {
  readonly timers = new Timers<Entry<State>>()
  private readonly entries = new Map<string, Entry<State>>()
  /** Absent until the first `save` or `restore`, so that a run with no durable state keeps no such list. */
  private changed?: Set<string>
  private latest?: Entry<State>
  private nextOrder = 0
  private sweepAt = FEWEST_KEYS_TO_SWEEP
  private readonly maxKeys: number
  private readonly refusal: string
  private readonly isSpent: (state: State) => boolean

  constructor(maxKeys: number, refusal: string, isSpent: (state: State) => boolean) {
    this.maxKeys = maxKeys
    this.refusal = refusal
    this.isSpent = isSpent
  }

  get size(): number {
    return this.entries.size
  }

  *states(): Iterable<State> {
    for (const { state } of this.entries.values()) yield state as State
  }

  /** Devices tend to report in the same order each time, and with many keys a good guess is quicker than the map. */
  find(key: string): Entry<State> | undefined {
    const { latest } = this
    const guess = latest?.next
    const entry = guess?.key === key && guess.state !== undefined ? guess : this.entries.get(key)
    if (latest && entry !== guess) latest.next = entry
    this.latest = entry
    return entry
  }

  open(key: string): Entry<State> {
    let entry = this.entries.get(key)
    if (!entry) {
      if (this.entries.size >= Math.min(this.sweepAt, this.maxKeys)) this.sweep()
      entry = { key, state: undefined, wakeAt: undefined, order: 0, slot: -1, next: undefined }
      this.entries.set(key, entry)
    }
    return entry
  }

  /** Call when an agent has had the entry in hand. */
  close(entry: Entry<State>): void {
    this.changed?.add(entry.key)
    if (entry.state !== undefined) return
    this.setTimer(entry, undefined)
    this.entries.delete(entry.key)
    entry.next = undefined
  }

  setTimer(entry: Entry<State>, time: number | undefined, order?: number): void {
    if (entry.wakeAt === time && (order ?? entry.order) === entry.order) return
    entry.wakeAt = time
    entry.order = order ?? this.nextOrder++
    this.timers.update(entry)
  }

  *save(): Iterable<StateEntry> {
    for (const key of this.changed ?? this.entries.keys()) {
      const entry = this.entries.get(key)
      yield [key, entry && [entry.state, entry.wakeAt ?? null, entry.order]]
    }
    this.changed = new Set()
  }

  restore(saved: Iterable<StateEntry>): void {
    this.changed = new Set()
    for (const [key, value] of saved) {
      const [state, wakeAt, order] = value as [State, number | null, number]
      const entry = { key, state, wakeAt: wakeAt ?? undefined, order, slot: -1, next: undefined }
      this.entries.set(key, entry)
      this.timers.update(entry)
      this.nextOrder = Math.max(this.nextOrder, order + 1)
    }
  }

  /** Forgets the keys that nothing needs. It runs when their number has doubled, which costs little per event. */
  private sweep(): void {
    for (const entry of this.entries.values()) {
      if (entry.wakeAt !== undefined || !this.isSpent(entry.state as State)) continue
      entry.state = undefined
      this.close(entry)
    }
    this.sweepAt = Math.max(FEWEST_KEYS_TO_SWEEP, 2 * this.entries.size)
    if (this.entries.size >= this.maxKeys) throw new FatalError(this.refusal)
  }
}

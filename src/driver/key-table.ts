import type { StateEntry } from '../core/agent.ts'
import { type Column, identityReader } from '../core/batch.ts'
import { FatalError } from '../core/errors.ts'
import type { SortedBuffer } from './event-buffer.ts'
import { KeyCache } from './key-cache.ts'
import { type Timed, Timers } from './timers.ts'

export interface KeyEntry<State> extends Timed {
  readonly key: string
  state: State | undefined
  buffers: SortedBuffer[] | undefined
  /** It has state or held events. The table and the cache may still have one that has neither. */
  isLive: boolean
  /** Among the keys of the events that wait for a bulk agent, or -1. */
  indexInGroup: number
}

const newEntry = <State>(key: string): KeyEntry<State> => ({
  key,
  state: undefined,
  buffers: undefined,
  isLive: false,
  indexInGroup: -1,
  wakeAt: undefined,
  order: 0,
  slot: -1,
})

const FEWEST_KEYS_TO_SWEEP = 10_000
const MOST_IDLE_KEYS = 1024

/** The state and the timer of each key, bounded in number, with a note of which have changed. */
export class KeyTable<State> {
  /** How many keys are live. */
  size = 0
  /** The most that have been. */
  peak = 0
  readonly timers = new Timers<KeyEntry<State>>()
  private readonly entries = new Map<string, KeyEntry<State>>()
  /** Absent until `restore`, so that a run with no durable state keeps no such list. */
  private changed?: Set<string>
  private readonly cache = new KeyCache<KeyEntry<State>>()
  private keyOf!: (row: number) => string
  private nextOrder = 0
  private sweepAt = FEWEST_KEYS_TO_SWEEP
  private readonly maxKeys: number
  private readonly refusal: string
  private readonly isSpent: (state: State, isFull: boolean) => boolean

  constructor(maxKeys: number, refusal: string, isSpent: (state: State, isFull: boolean) => boolean) {
    this.maxKeys = maxKeys
    this.refusal = refusal
    this.isSpent = isSpent
  }

  *live(): Iterable<KeyEntry<State>> {
    for (const entry of this.entries.values()) if (entry.isLive) yield entry
  }

  /** Turns to a batch, whose rows `at` and `open` then take. */
  begin(columns: readonly Column[], keyColumns: readonly number[]): void {
    this.keyOf = identityReader(columns, keyColumns)
    this.cache.begin(
      keyColumns.map((column) => columns[column]),
      this.size,
    )
  }

  find(key: string): KeyEntry<State> | undefined {
    const entry = this.entries.get(key)
    return entry?.isLive ? entry : undefined
  }

  /** The entry of a row's key, which is not live if the key is new. */
  at(row: number): KeyEntry<State> {
    const cached = this.cache.get(row)
    return cached?.isLive ? cached : this.lookUp(row, cached)
  }

  private lookUp(row: number, cached?: KeyEntry<State>): KeyEntry<State> {
    const key = cached?.key ?? this.keyOf(row)
    const entry = this.entries.get(key) ?? cached ?? newEntry<State>(key)
    this.cache.set(row, entry)
    return entry
  }

  open(row: number): KeyEntry<State> {
    const entry = this.at(row)
    return entry.isLive ? entry : this.admit(entry)
  }

  /** A new key would make it look for some to forget. */
  get isCrowded(): boolean {
    return this.size >= Math.min(this.sweepAt, this.maxKeys)
  }

  private admit(entry: KeyEntry<State>): KeyEntry<State> {
    if (this.isCrowded) this.sweep()
    // Idle keys leave together. Most come back soon, and a map that loses and regains them makes much garbage.
    if (this.entries.size > 2 * this.size + MOST_IDLE_KEYS)
      for (const { key, isLive } of this.entries.values()) if (!isLive) this.entries.delete(key)
    this.entries.set(entry.key, entry)
    entry.isLive = true
    this.peak = Math.max(this.peak, ++this.size)
    return entry
  }

  /** Call when an agent is done with the entry. */
  close(entry: KeyEntry<State>): void {
    this.changed?.add(entry.key)
    if (entry.state !== undefined || entry.buffers?.some(({ first }) => first)) return
    this.setTimer(entry, undefined)
    if (entry.isLive) this.size--
    entry.isLive = false
  }

  setTimer(entry: KeyEntry<State>, time: number | undefined, order?: number): void {
    if (entry.wakeAt === time && (order ?? entry.order) === entry.order) return
    entry.wakeAt = time
    entry.order = order ?? this.nextOrder++
    this.timers.update(entry)
  }

  *save(plain = (state: State) => state): Iterable<StateEntry> {
    for (const key of this.changed ?? []) {
      const entry = this.find(key)
      yield [key, entry && [plain(entry.state as State), entry.wakeAt ?? null, entry.order]]
    }
    this.changed?.clear()
  }

  restore(saved: Iterable<StateEntry>): void {
    this.changed = new Set()
    for (const [key, value] of saved) {
      const [state, wakeAt, order] = value as [State, number | null, number]
      const entry = Object.assign(newEntry<State>(key), {
        state,
        wakeAt: wakeAt ?? undefined,
        order,
        isLive: true,
      })
      this.size = this.entries.set(key, entry).size
      this.peak = this.size
      this.timers.update(entry)
      this.nextOrder = Math.max(this.nextOrder, order + 1)
    }
  }

  /** Forgets the keys that nothing needs. It runs when their number has doubled, which costs little per event. */
  private sweep(): void {
    const isFull = this.size >= this.maxKeys
    for (const entry of this.entries.values()) {
      if (!entry.isLive || entry.wakeAt !== undefined || !this.isSpent(entry.state as State, isFull)) continue
      entry.state = undefined
      this.close(entry)
    }
    this.sweepAt = Math.max(FEWEST_KEYS_TO_SWEEP, 2 * this.size)
    if (this.size >= this.maxKeys) throw new FatalError(this.refusal)
  }
}

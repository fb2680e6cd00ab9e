import type { StateEntry } from '../../core/agent.ts'
import { NO_WATERMARK } from '../../core/batch.ts'
import { FatalError } from '../../core/errors.ts'
import type { Delivery } from '../../core/keyed-agent.ts'
import { InputWatermark, unlessAfter, type WatermarkPlan } from './by-input.ts'

interface KeyMark {
  mark: number
  /** What the key's events give, by the input that they came on. */
  observed: (number | null)[]
}

/** Each key's events move only its own watermark. Those of the inputs, and their end, move all. */
export class KeyWatermark extends InputWatermark {
  private readonly keys = new Map<string, KeyMark & { heardAt: number }>()
  private changed?: Set<string>
  private readonly maxKeys: number
  private readonly idleTimeout: number
  private arrival: number

  constructor(plan: WatermarkPlan, now: number, maxKeys: number) {
    super({ ...plan, idleTimeout: undefined }, now)
    this.idleTimeout = plan.idleTimeout ?? Infinity
    this.maxKeys = maxKeys
    this.arrival = now
  }

  override of(key: string): number {
    return Math.max(this.current, this.keys.get(key)?.mark ?? NO_WATERMARK)
  }

  override begin(batch: Delivery, input: number, hasEvents: boolean): undefined {
    super.begin(batch, input, hasEvents)
    this.arrival = batch.arrival
  }

  override observe(time: number, key: string): void {
    const own =
      this.keys.get(key) ??
      this.add(key, { mark: NO_WATERMARK, observed: new Array(this.plan.inputs).fill(null) })
    own.observed[this.input] = Math.max(own.observed[this.input] ?? NO_WATERMARK, this.markOf(time))
    let slowest = Infinity
    for (const mark of own.observed) slowest = Math.min(slowest, mark ?? Infinity)
    own.mark = Math.max(own.mark, slowest)
    own.heardAt = this.arrival
    this.changed?.add(key)
  }

  override finish(watermark: number, hasEvents: boolean): Iterable<string> | undefined {
    super.finish(watermark, hasEvents)
    // Looking at every key is for heartbeats, not for each batch of events.
    return this.idleTimeout === Infinity || hasEvents ? undefined : this.advanceIdleKeys()
  }

  override forgetAfter(time: number): boolean {
    let wasAny = super.forgetAfter(time)
    for (const [key, own] of this.keys) {
      wasAny ||= own.mark > time
      own.mark = unlessAfter(time, own.mark)
      own.observed = own.observed.map((mark) => mark && unlessAfter(time, mark))
      this.changed?.add(key)
    }
    return wasAny
  }

  private *advanceIdleKeys(): Iterable<string> {
    for (const [key, own] of this.keys) {
      const silence = this.silenceOn(this.input, own.heardAt)
      if (silence < this.idleTimeout) continue
      own.mark = Math.max(own.mark, ...own.observed.map((mark) => (mark ?? NO_WATERMARK) + silence))
      this.changed?.add(key)
      yield key
    }
  }

  override *save(): Iterable<StateEntry> {
    yield* super.save()
    for (const key of this.changed ?? this.keys.keys()) {
      const { mark, observed } = this.keys.get(key) as KeyMark
      yield [`of ${key}`, { mark, observed }]
    }
    this.changed = new Set()
  }

  override restore(entries: readonly StateEntry[]): void {
    super.restore(entries)
    for (const [name, value] of entries)
      if (name.startsWith('of ')) this.add(name.slice('of '.length), value as KeyMark)
    this.changed = new Set()
  }

  private add(key: string, mark: KeyMark) {
    if (this.keys.size >= this.maxKeys) {
      throw new FatalError(
        `more than ${this.maxKeys} keys have a watermark of their own. Check sc:Key, or raise sc:maxKeys`,
      )
    }
    const own = { ...mark, heardAt: this.arrival }
    this.keys.set(key, own)
    return own
  }
}

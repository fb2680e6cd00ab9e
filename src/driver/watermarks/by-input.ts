import type { StateEntry } from '../../core/agent.ts'
import { END, NO_WATERMARK } from '../../core/batch.ts'
import type { Delivery, Watermark } from '../../core/keyed-agent.ts'
import { PartitionMarks } from './by-partition.ts'

export interface WatermarkPlan {
  /**
   * `slowest` waits for every input; `fastest` waits for none, for steps that only use time to forget;
   * `key` gives each key its own; `clock` goes by arrival.
   */
  readonly by: 'slowest' | 'fastest' | 'key' | 'clock'
  readonly inputs: number
  readonly tolerance: number
  readonly idleTimeout?: number
  /** Its events come as they happen, so their times have to do with this machine's clock. */
  readonly isLive?: boolean
  /** Inputs on which a key may be held back behind the others, so that only the watermarks they declare count. */
  readonly declaring?: readonly number[]
}

type SavedPartitions = [input: number, marks: [string, number][]][]
type Saved = [current: number, observed: number[], declared: number[], partitions?: SavedPartitions]

const LEADER = 'leader'

/** The mark, unless it is later than this time without being the end of input. */
export const unlessAfter = (time: number, mark: number) => (mark > time && mark < END ? NO_WATERMARK : mark)

/** The clock never comes in but as a batch's time of arrival. An empty batch is a heartbeat. */
export class InputWatermark implements Watermark {
  current = NO_WATERMARK
  protected input = 0
  protected readonly plan: WatermarkPlan
  /** For each input: the watermark that its events give, the one that its batches declare, and when its last event came. */
  private observed: number[]
  private declared: number[]
  private readonly heardAt: number[]
  /** Of the inputs that come in partitions, and of the batch's own. */
  private readonly partitioned = new Map<number, PartitionMarks>()
  private partitions?: PartitionMarks
  private now = Number.NaN
  /** It goes by the inputs alone, and is up to date with their marks. */
  private isSettled = false
  /** The last event that moved it. They are kept apart, since nearly every event does. */
  private leaderKey = ''
  private leaderTime = NO_WATERMARK

  constructor(plan: WatermarkPlan, now: number) {
    const { by, inputs, tolerance, idleTimeout, declaring } = plan
    // In one shape, since each further one would make V8 compile the driver's loops again.
    this.plan = { by, inputs, tolerance, idleTimeout, declaring }
    this.observed = new Array(plan.inputs).fill(NO_WATERMARK)
    this.declared = new Array(plan.inputs).fill(NO_WATERMARK)
    this.heardAt = new Array(plan.inputs).fill(now)
    this.now = now
  }

  of(_key: string): number {
    return this.current
  }

  ofInputs(): Float64Array | undefined {
    if (this.plan.by !== 'slowest' || !this.goesByInputsAlone) return undefined
    return Float64Array.from(this.observed, (mark, input) => Math.max(mark, this.declared[input]))
  }

  private get goesByInputsAlone(): boolean {
    return this.plan.idleTimeout === undefined && this.partitioned.size === 0
  }

  get leader(): Watermark['leader'] {
    const { leaderKey: key, leaderTime: time } = this
    return this.current > NO_WATERMARK && this.current === this.markOf(time) ? { key, time } : undefined
  }

  get awaited(): number[] {
    const { observed, declared, plan } = this
    if (plan.by !== 'slowest' || this.current > NO_WATERMARK) return []
    const silent = [...observed.keys()].filter((i) => Math.max(observed[i], declared[i]) === NO_WATERMARK)
    return observed.some((mark) => mark > NO_WATERMARK) ? silent : []
  }

  begin(delivery: Delivery, input: number, hasEvents: boolean): number | undefined {
    this.input = input
    this.now = delivery.arrival
    if (!this.isSettled || delivery.partitions) this.noteDelivery(delivery, hasEvents)
    return undefined
  }

  private noteDelivery({ arrival, partitions }: Delivery, hasEvents: boolean): void {
    const { input } = this
    this.isSettled = false
    if (hasEvents) this.heardAt[input] = arrival
    if (partitions && !this.partitioned.has(input))
      this.partitioned.set(input, new PartitionMarks(this.plan.idleTimeout))
    this.partitions = this.partitioned.size > 0 ? this.partitioned.get(input) : undefined
    this.partitions?.begin(partitions, arrival, hasEvents)
  }

  observe(time: number, key: string): void {
    if (this.plan.declaring?.includes(this.input)) return
    const mark = this.markOf(time)
    const before = this.current
    this.partitions?.observe(mark)
    this.advance(this.partitions?.mark ?? mark)
    if (this.current === before) return
    this.leaderKey = key
    this.leaderTime = time
  }

  quietUntil(mark: number): number {
    const { by, inputs, tolerance } = this.plan
    const followsEvents = (by === 'slowest' || by === 'fastest') && inputs === 1 && !this.partitions
    return followsEvents ? mark + tolerance : -Infinity
  }

  finish(watermark: number, _hasEvents: boolean): Iterable<string> | undefined {
    if (this.isSettled && watermark <= this.declared[this.input]) return undefined
    if (this.partitions) this.advance(this.partitions.mark)
    if (watermark < END && this.plan.declaring?.includes(this.input)) this.advance(watermark)
    this.declared[this.input] = Math.max(this.declared[this.input], watermark)
    this.update()
    this.isSettled = this.goesByInputsAlone
    return undefined
  }

  *save(): Iterable<StateEntry> {
    const partitions = [...this.partitioned].map(([input, marks]) => [input, marks.save()])
    yield ['', [this.current, this.observed, this.declared, ...(partitions.length > 0 ? [partitions] : [])]]
    if (this.leaderKey) yield [LEADER, [this.leaderKey, this.leaderTime]]
  }

  restore(entries: Iterable<StateEntry>): void {
    for (const [name, value] of entries) {
      if (name === LEADER) [this.leaderKey, this.leaderTime] = value as [string, number]
      if (name !== '') continue
      ;[this.current, this.observed, this.declared] = value as Saved
      for (const [input, marks] of (value as Saved)[3] ?? [])
        this.partitioned.set(input, new PartitionMarks(this.plan.idleTimeout, marks))
    }
  }

  reopen(reached: number): void {
    this.declared = this.declared.map((mark) => (mark === END ? NO_WATERMARK : mark))
    if (this.current === END) this.current = reached
  }

  forgetAfter(time: number): boolean {
    const before = this.current
    this.isSettled = false
    this.current = unlessAfter(time, before)
    this.observed = this.observed.map((mark) => unlessAfter(time, mark))
    this.declared = this.declared.map((mark) => unlessAfter(time, mark))
    for (const [input, marks] of this.partitioned)
      if (marks.furthest > time) this.partitioned.set(input, marks.upTo(time))
    return this.current < before
  }

  protected markOf(time: number): number {
    return time - this.plan.tolerance - 1
  }

  /** For how long nothing has come on an input since a time, while nothing waited to be read. */
  protected silenceOn(input: number, heardAt: number): number {
    return this.partitioned.get(input)?.silenceSince(heardAt) ?? this.now - heardAt
  }

  private advance(mark: number): void {
    if (mark <= this.observed[this.input]) return
    this.observed[this.input] = mark
    if (this.plan.inputs > 1 && this.plan.by !== 'fastest') this.update()
    else if (mark > this.current) this.current = mark
  }

  private update(): void {
    const { idleTimeout } = this.plan
    const slowest = idleTimeout === undefined ? this.slowest() : this.slowestActive(idleTimeout)
    if (slowest > this.current) this.current = slowest
  }

  private slowest(): number {
    const { observed, declared } = this
    let slowest = Infinity
    for (let input = 0; input < observed.length; input++)
      slowest = Math.min(slowest, Math.max(observed[input], declared[input]))
    return slowest
  }

  /** Idle inputs do not count. When all are, or have ended, time moves on with the clock from the furthest. */
  private slowestActive(idleTimeout: number): number {
    let slowest = Infinity
    let furthest = NO_WATERMARK
    let shortestSilence = Infinity
    for (let input = 0; input < this.observed.length; input++) {
      const silence = this.silenceOn(input, this.heardAt[input])
      if (silence >= idleTimeout && this.declared[input] < END) {
        furthest = Math.max(
          furthest,
          (this.partitioned.get(input)?.furthest ?? this.observed[input]) + silence,
        )
        shortestSilence = Math.min(shortestSilence, silence)
      } else slowest = Math.min(slowest, Math.max(this.observed[input], this.declared[input]))
    }
    if (slowest === Infinity && shortestSilence < Infinity) {
      // Where only inputs that have ended have had events, time goes on from theirs.
      slowest = Math.max(...this.observed) + (furthest === NO_WATERMARK ? shortestSilence : 0)
      slowest = Math.max(slowest, furthest)
    }
    return slowest
  }
}

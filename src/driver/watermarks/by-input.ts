import type { StateEntry } from '../../core/agent.ts'
import { type Batch, END, NO_WATERMARK } from '../../core/batch.ts'
import type { Watermark } from '../../core/keyed-agent.ts'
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
}

type SavedPartitions = [input: number, marks: [string, number][]][]
type Saved = [current: number, observed: number[], promised: number[], partitions?: SavedPartitions]

/** The clock never comes in but as a batch's time of arrival. An empty batch is a heartbeat. */
export class InputWatermark implements Watermark {
  current = NO_WATERMARK
  protected input = 0
  protected readonly plan: WatermarkPlan
  /** For each input: the watermark that its events give, what its source has promised, and when it last spoke. */
  private observed: number[]
  private promised: number[]
  private readonly heardAt: number[]
  /** Of the inputs that come in partitions, and of the batch's own. */
  private readonly partitioned = new Map<number, PartitionMarks>()
  private partitions?: PartitionMarks
  private now: number

  constructor(plan: WatermarkPlan, now: number) {
    this.plan = plan
    this.observed = new Array(plan.inputs).fill(NO_WATERMARK)
    this.promised = new Array(plan.inputs).fill(NO_WATERMARK)
    this.heardAt = new Array(plan.inputs).fill(now)
    this.now = now
  }

  of(_key: string): number {
    return this.current
  }

  begin({ input = 0, rows, arrival, partitions }: Batch): number | undefined {
    this.input = input
    this.now = arrival
    if (rows.length > 0) this.heardAt[input] = arrival
    if (partitions && !this.partitioned.has(input))
      this.partitioned.set(input, new PartitionMarks(this.plan.idleTimeout))
    this.partitions = this.partitioned.get(input)
    this.partitions?.begin(partitions, arrival, rows.length > 0)
    return undefined
  }

  observe(time: number, _key: string): void {
    const mark = time - this.plan.tolerance - 1
    this.partitions?.observe(mark)
    this.advance(this.partitions?.mark ?? mark)
  }

  quietUntil(mark: number): number {
    const { by, inputs, tolerance } = this.plan
    const followsEvents = (by === 'slowest' || by === 'fastest') && inputs === 1 && !this.partitions
    return followsEvents ? mark + tolerance : -Infinity
  }

  finish({ watermark }: Batch): Iterable<string> {
    if (this.partitions) this.advance(this.partitions.mark)
    this.promised[this.input] = Math.max(this.promised[this.input], watermark)
    this.update()
    return []
  }

  *save(): Iterable<StateEntry> {
    const partitions = [...this.partitioned].map(([input, marks]) => [input, marks.save()])
    yield ['', [this.current, this.observed, this.promised, ...(partitions.length > 0 ? [partitions] : [])]]
  }

  restore(entries: Iterable<StateEntry>): void {
    for (const [name, value] of entries) {
      if (name !== '') continue
      ;[this.current, this.observed, this.promised] = value as Saved
      for (const [input, marks] of (value as Saved)[3] ?? [])
        this.partitioned.set(input, new PartitionMarks(this.plan.idleTimeout, marks))
    }
  }

  reopen(reached: number): void {
    this.promised = this.promised.map((mark) => (mark === END ? NO_WATERMARK : mark))
    if (this.current === END) this.current = reached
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

  /** The slowest input that is not idle counts. When all are, time moves on with the clock from the furthest. */
  private update(): void {
    const { idleTimeout = Infinity } = this.plan
    let [slowest, furthest, isAnyIdle] = [Infinity, NO_WATERMARK, false]
    for (let input = 0; input < this.observed.length; input++) {
      const silence = this.silenceOn(input, this.heardAt[input])
      const isIdle = silence >= idleTimeout && this.promised[input] < Infinity
      const seen = this.partitioned.get(input)?.furthest ?? this.observed[input]
      if (isIdle) furthest = Math.max(furthest, seen + silence)
      else slowest = Math.min(slowest, Math.max(this.observed[input], this.promised[input]))
      isAnyIdle ||= isIdle
    }
    this.current = Math.max(this.current, slowest === Infinity && isAnyIdle ? furthest : slowest)
  }
}

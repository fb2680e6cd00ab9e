import type { StateEntry } from '../../core/agent.ts'
import { type Batch, END, NO_WATERMARK } from '../../core/batch.ts'
import type { Watermark } from '../../core/keyed-agent.ts'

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

/** The clock never comes in but as a batch's time of arrival. An empty batch is a heartbeat. */
export class InputWatermark implements Watermark {
  current = NO_WATERMARK
  protected input = 0
  protected readonly plan: WatermarkPlan
  /** For each input: the watermark that its events give, what its source has promised, and when it last spoke. */
  private observed: number[]
  private promised: number[]
  private readonly heardAt: number[]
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

  begin({ input = 0, rows, arrival }: Batch): number | undefined {
    this.input = input
    this.now = arrival
    if (rows.length > 0) this.heardAt[input] = arrival
    return undefined
  }

  observe(time: number, _key: string): void {
    const mark = time - this.plan.tolerance - 1
    if (mark <= this.observed[this.input]) return
    this.observed[this.input] = mark
    if (this.plan.inputs > 1 && this.plan.by !== 'fastest') this.update()
    else if (mark > this.current) this.current = mark
  }

  finish({ watermark }: Batch): Iterable<string> {
    this.promised[this.input] = Math.max(this.promised[this.input], watermark)
    this.update()
    return []
  }

  *save(): Iterable<StateEntry> {
    yield ['', [this.current, this.observed, this.promised]]
  }

  restore(entries: Iterable<StateEntry>): void {
    for (const [name, value] of entries) {
      if (name === '') [this.current, this.observed, this.promised] = value as [number, number[], number[]]
    }
  }

  reopen(reached: number): void {
    this.promised = this.promised.map((mark) => (mark === END ? NO_WATERMARK : mark))
    if (this.current === END) this.current = reached
  }

  /** The slowest input that is not idle counts. When all are, time moves on with the clock from the furthest. */
  private update(): void {
    const { idleTimeout = Infinity } = this.plan
    let [slowest, furthest, isAnyIdle] = [Infinity, NO_WATERMARK, false]
    for (let input = 0; input < this.observed.length; input++) {
      const silence = this.now - this.heardAt[input]
      const isIdle = silence >= idleTimeout && this.promised[input] < Infinity
      if (isIdle) furthest = Math.max(furthest, this.observed[input] + silence)
      else slowest = Math.min(slowest, Math.max(this.observed[input], this.promised[input]))
      isAnyIdle ||= isIdle
    }
    this.current = Math.max(this.current, slowest === Infinity && isAnyIdle ? furthest : slowest)
  }
}

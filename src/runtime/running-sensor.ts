import type { Agent } from '../core/agent.ts'
import { type Batch, cellAt, keyReader } from '../core/batch.ts'
import type { Parcel } from '../core/sink.ts'
import { createJsonEncoder, textOf } from '../formats/json/encoder.ts'
import type { SensorPlan, SinkPlan } from '../plan/plan.ts'
import type { Commit, Store } from '../store/store.ts'
import { Account } from './account.ts'
import { createAgent } from './create-agent.ts'

/** One sensor's agents, its account, and the packing of its events. */
export class RunningSensor {
  readonly plan: SensorPlan
  readonly account: Account
  private readonly agents: readonly Agent[]
  private readonly encode: ReturnType<typeof createJsonEncoder>
  private readonly idPrefix: string
  private readonly hasWindow: boolean
  /** How many events it has ever published. */
  private sequence = 0

  constructor(plan: SensorPlan, store: Store) {
    this.plan = plan
    this.account = new Account(plan.name)
    this.agents = plan.steps.map((step) => createAgent(step, this.account, this.account.quality))
    this.encode = createJsonEncoder(plan.event)
    this.idPrefix = `${store.id}-${plan.name}-`
    this.hasWindow = plan.steps.some(({ kind }) => kind === 'window')
    if (!store.durable) return
    for (const [, sequence] of store.load(this.space())) this.sequence = sequence as number
    for (const [i, agent] of this.agents.entries()) agent.restore?.(store.load(this.space(i)))
  }

  /** The events that these records cause. */
  process(input: Batch, skipped: number): Batch {
    const { counters } = this.account
    counters.read += input.rows.length + skipped
    counters.skipped += skipped
    const output = this.agents.reduce((batch, agent) => agent.process(batch), input)
    // A window puts out more or fewer rows than it takes in, so it counts the records that pass itself.
    if (!this.hasWindow) counters.passed += output.rows.length
    return output
  }

  /** Counts the events as published, and gives a parcel of them for each sink. */
  publish(events: Batch): (readonly [SinkPlan, Parcel])[] {
    const { name, sinks, timeColumn, keyColumns } = this.plan
    const { rows, columns } = events
    const first = this.sequence
    this.sequence += rows.length
    this.account.counters.published += rows.length
    if (rows.length === 0 || sinks.length === 0) return []

    const times = new Float64Array(rows.length)
    for (let i = 0; i < rows.length; i++) times[i] = columns[timeColumn][rows[i]] as number
    const common = { sensor: name, idPrefix: this.idPrefix, first, times, ...this.encode(events) }
    return sinks.map((sink) => {
      const keys =
        sink.keyed && keyColumns.length > 0 ? Array.from(rows, keyReader(columns, keyColumns)) : undefined
      const values = sink.needs.map((leaf) =>
        Array.from(rows, (row) => textOf(leaf, cellAt(columns[leaf.column], row))),
      )
      return [sink, { ...common, keys, values }]
    })
  }

  /** Its events as the input of another sensor. One that stands for many records is its own origin. */
  asInput(events: Batch): Batch {
    const originOf = (row: number) => {
      const origin = events.originOf(row)
      if (origin.raw) return origin
      const { bytes } = this.encode({ ...events, rows: Uint32Array.of(row) })
      return { position: { sensor: this.plan.name }, raw: bytes.toString().trimEnd(), order: row }
    }
    return { ...events, originOf }
  }

  /** The state that has changed since the last call. */
  save(): Commit['state'] {
    const steps = this.agents.flatMap((agent, i) =>
      agent.save ? [[this.space(i), [...agent.save()]] as const] : [],
    )
    return [[this.space(), [['sequence', this.sequence]]], ...steps]
  }

  private space(step?: number): string {
    return `sensor ${this.plan.name}${step === undefined ? '' : ` ${this.plan.steps[step].kind}`}`
  }
}

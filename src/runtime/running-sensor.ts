import type { Agent } from '../core/agent.ts'
import { type Batch, NO_WATERMARK } from '../core/batch.ts'
import type { SensorPlan, Step } from '../plan/plan.ts'
import type { Commit } from '../store/store.ts'
import { Account } from './account.ts'
import { createAgent } from './create-agent.ts'
import { Publisher } from './publisher.ts'
import type { Surroundings } from './surroundings.ts'
import { RunningTable } from './table.ts'

interface Link {
  readonly step: Step
  readonly agent: Agent
}

/** One sensor's agents, tables and account. */
export class RunningSensor {
  readonly plan: SensorPlan
  readonly account: Account
  readonly publisher: Publisher
  readonly tables: readonly RunningTable[]
  private readonly shared: readonly Link[]
  /** For each input, its own steps and then the shared ones. */
  private readonly chains: readonly (readonly Link[])[]
  /** What each of the streams that leave the last step has promised. */
  private readonly promises: number[]
  private readonly hasWindow: boolean

  constructor(plan: SensorPlan, surroundings: Surroundings) {
    const { store, clock, log } = surroundings
    this.plan = plan
    this.account = new Account(plan.name)
    this.publisher = new Publisher(plan, store.id, surroundings.tap)
    this.tables = plan.tables.map((table) => new RunningTable(table, surroundings))
    const link = (step: Step) => ({
      step,
      agent: createAgent(step, { account: this.account, tables: this.tables, clock, log }),
    })
    this.shared = plan.steps.map(link)
    this.chains = plan.inputs.map(({ steps }) => [...steps.map(link), ...this.shared])
    this.promises = new Array(plan.streams).fill(NO_WATERMARK)
    this.hasWindow = plan.steps.some(({ kind }) => kind === 'window')
    if (!store.durable) return
    for (const [, sequence] of store.load(this.space())) this.publisher.sequence = sequence as number
    for (const { step, agent } of this.shared) agent.restore?.(store.load(this.space(step)))
  }

  /** The events that these records cause. It waits only where a table must be fetched for a new window. */
  async process(input: number, records: Batch, skipped: number, signal: AbortSignal): Promise<Batch[]> {
    const { counters } = this.account
    counters.read += records.rows.length + skipped
    counters.skipped += skipped
    const outputs = await this.through(this.chains[input], { ...records, input }, signal)
    return outputs.map((events) => {
      // A window puts out more or fewer rows than it takes in, so it counts the records that pass itself.
      if (!this.hasWindow) counters.passed += events.rows.length
      const stream = events.input ?? 0
      this.promises[stream] = Math.max(this.promises[stream], events.watermark)
      return { ...events, watermark: Math.min(...this.promises) }
    })
  }

  /** Takes the events of the sensor that resizes its window. */
  control(events: Batch): void {
    for (const { agent } of this.shared) agent.control?.(events)
  }

  /** The state that has changed since the last call. */
  save(): Commit['state'] {
    const steps = this.shared.flatMap(({ step, agent }) =>
      agent.save ? [[this.space(step), [...agent.save()]] as const] : [],
    )
    return [[this.space(), [['sequence', this.publisher.sequence]]], ...steps]
  }

  private async through(links: readonly Link[], records: Batch, signal: AbortSignal): Promise<Batch[]> {
    let batch = records
    for (const [i, { step, agent }] of links.entries()) {
      if (step.kind === 'lookup' && this.tables[step.table].followsWindows) {
        const outputs: Batch[] = []
        for await (const piece of this.tables[step.table].follow(batch, step.timeColumn, signal)) {
          outputs.push(...(await this.through(links.slice(i + 1), agent.process(piece), signal)))
        }
        return outputs
      }
      batch = agent.process(batch)
    }
    return [batch]
  }

  private space(step?: Step): string {
    return `sensor ${this.plan.name}${step ? ` ${step.kind}` : ''}`
  }
}

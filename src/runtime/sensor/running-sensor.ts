import type { Agent, Counters, Outcomes } from '../../core/agent.ts'
import { type Batch, NO_WATERMARK, segmentsOf } from '../../core/batch.ts'
import type { SensorPlan, Step } from '../../plan/plan.ts'
import { isStateful } from '../../plan/plan.ts'
import { createAgent, operatorOf } from '../../steps/index.ts'
import type { Commit } from '../../store/store.ts'
import type { TableFinder } from '../feed/shared-tables.ts'
import type { RunningTable } from '../feed/table.ts'
import { KeyWatch } from '../health/key-watch.ts'
import { watchKeySpread } from '../key-spread.ts'
import { Publisher } from '../outbox/publisher.ts'
import type { RunContext } from '../run-context.ts'
import { SEQUENCES, savedIn, stepSpace, TALLIES } from '../state/spaces.ts'
import { interleave } from './interleave.ts'
import { slowestOf } from './segments.ts'
import { SensorStats } from './stats.ts'

interface Link {
  readonly step: Step
  readonly agent: Agent
}

const emitsOnTimers = ({ agent }: Link) => agent.emitsOnTimers

/** Records that come into a sensor. */
export interface SensorInput {
  readonly input: number
  readonly records: Batch
  readonly skipped?: number
  readonly wasLate?: boolean
}

type Tally = Pick<Counters, 'read' | 'rejected'>

/** One sensor's agents, tables and stats. */
export class RunningSensor {
  readonly plan: SensorPlan
  readonly stats: SensorStats
  /** Only with durable state. */
  readonly health?: KeyWatch
  readonly publisher: Publisher
  readonly tables: readonly RunningTable[]
  private readonly shared: readonly Link[]
  /** For each input, the steps that come before the shared ones. */
  private readonly own: readonly (readonly Link[])[]
  /** Of each of the streams that leave the last step. */
  private readonly watermarks: Float64Array
  private readonly stepsCountPassed: boolean
  private readonly earlier: Tally = { read: 0, rejected: 0 }
  private readonly seeKeys?: (step: Step, batch: Batch) => void

  constructor(plan: SensorPlan, runContext: RunContext, tableFor: TableFinder) {
    const { store, catalogue, clock, log } = runContext
    this.plan = plan
    if (store.durable) this.health = new KeyWatch(plan, runContext)
    this.stats = new SensorStats(plan.name, this.health)
    this.publisher = new Publisher(plan, store, runContext.tap)
    this.tables = plan.tables.map(tableFor)
    const { stats, tables } = this
    const context = { quality: stats.quality, tables, agents: catalogue.agents, clock, log }
    const link = (step: Step, outcomes: Outcomes = stats) => ({
      step,
      agent: createAgent(step, { ...context, outcomes }),
    })
    const counting = plan.steps.findIndex((step) => operatorOf(step).countsPassed)
    this.stepsCountPassed = counting >= 0
    this.shared = plan.steps.map((step, i) =>
      link(step, counting >= 0 && i > counting ? stats.ofResults : stats),
    )
    this.own = plan.inputs.map(({ steps }) => steps.map((step) => link(step)))
    this.watermarks = new Float64Array(plan.streams).fill(NO_WATERMARK)
    if (runContext.shard) this.seeKeys = watchKeySpread(plan, log)
    if (!store.durable) return
    this.publisher.sequence = savedIn<number>(store, SEQUENCES).get(plan.name) ?? 0
    this.earlier = savedIn<Tally>(store, TALLIES).get(plan.name) ?? this.earlier
    for (const { step, agent } of this.shared)
      if (isStateful(step)) agent.restore?.(store.load(stepSpace(plan.name, step)))
  }

  /**
   * The events that these records cause. It waits only where a table must be fetched for a new window. If it `isLast`,
   * batches lose their segments once its own steps need none, and go faster from there.
   */
  async process(inputs: readonly SensorInput[], signal: AbortSignal, isLast: boolean): Promise<Batch[]> {
    const { counters } = this.stats
    let batches: Batch[] = []
    for (const { input, records, skipped = 0 } of inputs) {
      counters.read += records.rows.length + skipped
      counters.skipped += skipped
      this.health?.arrive(records, input)
      batches.push(...(await this.through(this.own[input], { ...records, input }, signal)))
    }
    if (batches.length > 1 && batches[0].segments) batches = [interleave(batches)]

    const wasLate = inputs.some((each) => each.wasLate)
    const links = wasLate
      ? this.shared.filter(({ step }) => !operatorOf(step).isSkippedByLateRetry)
      : this.shared
    const outputs: Batch[] = []
    for (const batch of batches) outputs.push(...(await this.through(links, batch, signal, isLast)))
    this.health?.leave(outputs)
    return outputs.map((output) => {
      // A step such as a window puts out more or fewer rows than it takes in, and counts the records itself.
      if (!this.stepsCountPassed) counters.passed += output.rows.length
      const { ends, causes, watermarks: given, inputs = output.input ?? 0 } = segmentsOf(output)
      const watermarks = slowestOf(this.watermarks, given, inputs)
      const segments = output.segments && { ends, causes, watermarks }
      return { ...output, watermark: watermarks[watermarks.length - 1], segments }
    })
  }

  /** Whether a heartbeat could change anything. Under sc:idleTimeout it decides what is late, even with no timer set. */
  get needsHeartbeat(): boolean {
    return this.shared.some(
      ({ step, agent }) => agent.isWaiting || (isStateful(step) && step.watermark.idleTimeout !== undefined),
    )
  }

  /** The inputs whose first event it waits for, while it holds those of others. */
  get awaited(): SensorPlan['inputs'] {
    const awaited = this.shared.flatMap(({ agent }) => agent.awaited ?? [])
    return this.plan.inputs.filter((_, input) => awaited.includes(input))
  }

  get hasBacklog(): boolean {
    return this.shared.some(({ agent }) => agent.hasBacklog)
  }

  get mayFlood(): boolean {
    return this.shared.some(({ agent }) => agent.mayFlood)
  }

  /** Takes the events of the sensor that resizes its window. */
  control(events: readonly Batch[]): void {
    for (const { agent } of this.shared) agent.control?.(events)
  }

  /** The state that has changed since the last call. */
  save(): NonNullable<Commit['state']> {
    const steps = this.shared.flatMap(({ step, agent }) =>
      agent.save && isStateful(step) ? [[stepSpace(this.plan.name, step), [...agent.save()]] as const] : [],
    )
    const { name } = this.plan
    const health = this.health?.saveIfDue() ?? []
    return [
      [SEQUENCES, [[name, this.publisher.sequence]]],
      [TALLIES, [[name, this.tally()]]],
      ...steps,
      ...health,
    ]
  }

  /** Counts across restarts, so that a run which was stopped on the way ends as an unbroken one would. */
  tally(): Tally {
    const { read, rejected } = this.stats.counters
    return { read: this.earlier.read + read, rejected: this.earlier.rejected + rejected }
  }

  private async through(
    links: readonly Link[],
    records: Batch,
    signal: AbortSignal,
    isLast = false,
  ): Promise<Batch[]> {
    const { partitions } = records
    // What a step puts out is as far out of order as the partitions that caused it.
    const pass = (agent: Agent, batch: Batch) =>
      partitions ? { ...agent.process(batch), partitions } : agent.process(batch)
    let batch = records
    for (const [i, { step, agent }] of links.entries()) {
      if (agent.split) {
        const outputs: Batch[] = []
        for await (const piece of agent.split(batch, signal)) {
          outputs.push(...(await this.through(links.slice(i + 1), pass(agent, piece), signal, isLast)))
        }
        return outputs
      }
      this.seeKeys?.(step, batch)
      batch = pass(agent, batch)
      if (isLast && batch.segments && !batch.segments.inputs && !links.slice(i + 1).some(emitsOnTimers))
        batch = { ...batch, segments: undefined }
    }
    return [batch]
  }
}

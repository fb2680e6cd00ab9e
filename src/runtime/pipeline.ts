import { setImmediate } from 'node:timers/promises'
import { type Batch, END, emptyBatch } from '../core/batch.ts'
import { FatalError } from '../core/errors.ts'
import type { Parcel } from '../core/sink.ts'
import type { FeedPlan, PipelinePlan, SinkPlan } from '../plan/plan.ts'
import { Feed } from './feed/feed.ts'
import { type Intake, partOf } from './feed/intake.ts'
import { type ReplayOptions, replay } from './feed/replay.ts'
import type { Outbox } from './outbox.ts'
import { RunningSensor } from './running-sensor.ts'
import type { Surroundings } from './surroundings.ts'

/** How many more events the run may publish. All its pipelines draw on it. */
export interface Allowance {
  readonly left: number
  spend(events: number): void
}

type Outgoing = (readonly [SinkPlan, Parcel])[]

/** Takes records through its sensors, turn by turn. A turn is synchronous, and ends in one commit. */
export class Pipeline {
  readonly plan: PipelinePlan
  readonly sensors: readonly RunningSensor[]
  feeds: readonly Feed[] = []
  /** How much of a finite input is done, from 0 to 1. */
  fraction?: number
  private readonly surroundings: Surroundings
  private readonly outbox: Outbox
  private readonly allowance: Allowance

  constructor(plan: PipelinePlan, surroundings: Surroundings, outbox: Outbox, allowance: Allowance) {
    this.plan = plan
    this.surroundings = surroundings
    this.outbox = outbox
    this.allowance = allowance
    this.sensors = plan.sensors.map((sensor) => new RunningSensor(sensor, surroundings.store))
  }

  /** Resolves when the input has ended or `signal` has aborted. Only the end of input closes windows. */
  async run(options: ReplayOptions, signal: AbortSignal): Promise<void> {
    this.feeds = await Promise.all(this.plan.feeds.map((feed) => Feed.create(feed, this.surroundings)))
    await Promise.all(this.feeds.map((feed) => this.pump(feed, options, signal)))
  }

  private async pump(feed: Feed, options: ReplayOptions, signal: AbortSignal): Promise<void> {
    const { store, clock } = this.surroundings
    const [[, checkpoint] = []] = store.load(`feed ${feed.plan.id}`)
    const isUseless = () => this.sensors.every(({ account }) => account.counters.passed === 0)
    for await (const intake of replay(() => feed.read(checkpoint, signal), options, {
      clock,
      signal,
      isUseless,
    })) {
      if (signal.aborted) break
      this.take(intake)
      // A data set can keep the loop busy with no I/O at all, which would starve signals and sinks.
      if (feed.plan.finite) await setImmediate()
      await this.outbox.room(signal)
      if (signal.aborted) break
    }
    if (signal.aborted) return

    const end = emptyBatch(feed.plan.fields.length, clock.now(), END)
    this.commit(this.pass(feed.plan, end, 0))
    if (checkpoint === undefined) this.failIfAllRejected(feed.plan)
  }

  /** Under a limit, records go in no faster than events may come out, so that none is read in vain. */
  private take(intake: Intake): void {
    const { feed, batch } = intake
    const outgoing: Outgoing = []
    let taken = 0
    do {
      const part = partOf(intake, taken, taken + this.allowance.left)
      taken += part.batch.rows.length
      outgoing.push(...this.pass(feed, part.batch, part.skipped))
    } while (taken < batch.rows.length && this.allowance.left > 0)

    const { checkpoint, acknowledge } = intake.progress(batch.rows[taken] ?? batch.size)
    this.commit(outgoing, [feed, checkpoint])
    acknowledge()
    this.fraction = intake.fraction
  }

  private pass(feed: FeedPlan, records: Batch, skipped: number): Outgoing {
    const outputs = new Map<string, Batch>()
    return this.sensors.flatMap((sensor) => {
      const { name, input, sinks } = sensor.plan
      const batch =
        'sensor' in input ? outputs.get(input.sensor) : input.feed === feed.id ? records : undefined
      if (!batch) return []
      const events = sensor.process(batch, 'feed' in input ? skipped : 0)
      outputs.set(name, sensor.asInput(events))
      if (sinks.length === 0) return sensor.publish(events)
      // With durable state, events past the limit could never be made again, so they go out too.
      const rows = this.surroundings.store.durable
        ? events.rows
        : events.rows.subarray(0, this.allowance.left)
      this.allowance.spend(rows.length)
      return sensor.publish({ ...events, rows })
    })
  }

  private commit(outgoing: Outgoing, position?: readonly [FeedPlan, unknown]): void {
    const state = this.surroundings.store.durable ? this.sensors.flatMap((sensor) => sensor.save()) : []
    if (position) state.push([`feed ${position[0].id}`, [['checkpoint', position[1]]]])
    const letters = this.sensors.flatMap(({ account }) => account.takeLetters())
    this.outbox.commit(outgoing, letters, state)
  }

  private failIfAllRejected(feed: FeedPlan): void {
    for (const { plan, account } of this.sensors) {
      const { read, rejected } = account.counters
      if (!('feed' in plan.input) || plan.input.feed !== feed.id || read === 0 || rejected < read) continue
      throw new FatalError(
        `${plan.name}: every record of ${feed.name} was rejected. Check the raw data model against the input`,
      )
    }
  }
}

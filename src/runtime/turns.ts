import { setImmediate } from 'node:timers/promises'
import { MOST_EVENTS_AT_ONCE } from '../core/agent.ts'
import { type Batch, NO_WATERMARK } from '../core/batch.ts'
import { isStateful, type PipelinePlan, type SensorPlan, type SinkPlan } from '../plan/plan.ts'
import type { Store } from '../store/store.ts'
import { type FeedBatch, type Progress, partOf, partsOf, timesOf } from './feed/feed-batch.ts'
import { type Interleaving, type Turn, watermarkBatch } from './feed/merge.ts'
import { checkHeap } from './heap-limit.ts'
import type { Outbox } from './outbox/outbox.ts'
import type { Outgoing } from './outbox/publisher.ts'
import { rowsBySegment } from './sensor/interleave.ts'
import type { RunningSensor, SensorInput } from './sensor/running-sensor.ts'
import { segmentByRecord, sensorsThatMeet } from './sensor/segments.ts'
import { type Results, Uncommitted } from './uncommitted.ts'

/** How many more events the run may publish. All its pipelines draw on it. */
export interface EventLimit {
  readonly left: number
  spend(events: number): void
}

/** A record that goes to one input of one sensor alone, and on to the sensors that read that one. */
export interface RetriedRecord {
  readonly sensor: string
  readonly input: number
  readonly batch: Batch
  /** The sensor's dedupe and reducer may have let it through before, and would hold it back as a repeat of itself. */
  readonly wasLate: boolean
}

/** Interleaving multiplies rows and columns. Larger parts are no faster, and take more memory. */
const MOST_SEGMENTED_ROWS = 4096

/** The quota is looked at between commits. With this much of it to an event, one of 400 bytes exceeds it by a tenth. */
const QUOTA_PER_EVENT = 4000

/** For a turn whose position is committed outside the store: changes its results before they are saved. */
export type Amendment = (results: Results) => Results

interface TurnOptions {
  readonly amend?: Amendment
  readonly mayWait?: boolean
}

type TurnInput = FeedBatch | RetriedRecord
/** The events that each sensor has put out in this pass, by its name. */
type Outputs = Map<string | undefined, Batch[]>

/** What comes in on each of a sensor's inputs. */
const inputsOf = ({ name, inputs }: SensorPlan, incoming: TurnInput, outputs: Outputs): SensorInput[] =>
  inputs.flatMap((from, input): SensorInput[] => {
    if ('feed' in incoming && 'feed' in from) {
      const own = partsOf(incoming).find(({ feed }) => feed.id === from.feed)
      return own ? [{ input, records: own.batch, skipped: own.skipped }] : []
    }
    if ('sensor' in incoming && incoming.sensor === name && incoming.input === input)
      return [{ input, records: incoming.batch, wasLate: incoming.wasLate }]
    const events = 'sensor' in from ? outputs.get(from.sensor) : undefined
    return events?.map((records) => ({ input, records })) ?? []
  })

/** Takes records through a pipeline's sensors. Turns never overlap. Each is one commit, unless it causes a flood of events. */
export class Turns {
  /** Once a turn has failed, the state in memory is ahead of the store's, so every later one fails too. */
  private last: Promise<unknown> = Promise.resolve()
  private readonly uncommitted: Uncommitted
  private uncommittedEvents = 0
  private readonly eventsPerCommit: number
  private readonly mostRecords: number
  private readonly statefulNames: readonly string[]
  private readonly plan: PipelinePlan
  private readonly sensors: readonly RunningSensor[]
  private readonly sharingSinks: ReadonlySet<RunningSensor>
  private readonly meeting: readonly RunningSensor[]
  /** Nothing comes after these that would need their segments. */
  private readonly lastSensors: ReadonlySet<RunningSensor>
  private readonly store: Store
  private readonly outbox: Outbox
  private readonly limit: EventLimit

  constructor(
    plan: PipelinePlan,
    sensors: readonly RunningSensor[],
    store: Store,
    outbox: Outbox,
    limit: EventLimit,
  ) {
    this.plan = plan
    this.sensors = sensors
    this.statefulNames = plan.sensors.filter(({ steps }) => steps.some(isStateful)).map(({ name }) => name)
    const labels = plan.sensors.flatMap(({ sinks }) => sinks.map(({ label }) => label))
    const isShared = ({ label }: SinkPlan) => labels.indexOf(label) < labels.lastIndexOf(label)
    this.sharingSinks = new Set(sensors.filter((sensor) => sensor.plan.sinks.some(isShared)))
    const meeting = sensorsThatMeet(
      plan.sensors,
      [...this.sharingSinks].map(({ plan }) => plan.name),
    )
    this.meeting = sensors.filter((sensor) => meeting.has(sensor.plan.name))
    const read = plan.sensors.flatMap(({ inputs }) =>
      inputs.flatMap((input) => ('sensor' in input ? input.sensor : [])),
    )
    this.lastSensors = new Set(
      sensors.filter(({ plan: { name } }) => !meeting.has(name) && !read.includes(name)),
    )
    const withinQuota = Math.ceil((store.quota ?? Infinity) / QUOTA_PER_EVENT / (labels.length || 1))
    this.eventsPerCommit = Math.min(MOST_EVENTS_AT_ONCE, withinQuota)
    this.mostRecords = Math.min(plan.mostRecords, withinQuota)
    this.uncommitted = new Uncommitted(store)
    this.store = store
    this.outbox = outbox
    this.limit = limit
  }

  /**
   * Gives the checkpoints that it has reached, by the order of their feeds in the turn. They are committed, unless
   * `mayWait` lets that be left to `flush`.
   */
  take(turn: Turn, signal: AbortSignal, options: TurnOptions = {}): Promise<unknown[]> {
    return this.inTurn(async () => (signal.aborted ? [] : this.run(turn, signal, options)))
  }

  /** For the next turn. */
  interleaving = (): Interleaving | undefined => {
    const mostRows = this.mostSegmented
    return mostRows > 1 ? { mostRows, longestRun: this.plan.rejoins ? 1 : Infinity } : undefined
  }

  /**
   * How many records may go through as segments of one batch. Under a limit, one may already make too many events.
   * A flood of events waits for later batches, and would be overtaken by the records after its cause.
   */
  private get mostSegmented(): number {
    const goesAlone = this.limit.left < Infinity || this.meeting.some(({ mayFlood }) => mayFlood)
    return goesAlone ? 1 : Math.min(MOST_SEGMENTED_ROWS, this.mostRecords)
  }

  /** Commits what has waited. */
  flush(signal: AbortSignal): Promise<void> {
    return this.inTurn(() => this.commit(signal))
  }

  /** A turn for dead letters, in which those with the ids `settled` leave the store. */
  retry(
    { records, outgoing, settled }: { records: RetriedRecord[]; outgoing: Outgoing; settled: number[] },
    signal: AbortSignal,
  ): Promise<void> {
    return this.inTurn(async () => {
      for (const each of records) await this.pass(each, outgoing, this.store.durable, signal)
      this.uncommitted.add(this.resultsWith(outgoing), [])
      await this.commit(signal, settled)
    })
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.last.then(work)
    this.last = done
    return done
  }

  private async run(turn: Turn, signal: AbortSignal, { amend, mayWait }: TurnOptions): Promise<unknown[]> {
    const outgoing: Outgoing = []
    const isFinal = this.store.durable || amend !== undefined
    const reached = new Map<string, () => Progress>()
    const positions = () => [...reached].map(([id, progress]) => [id, progress()] as const)
    const goesOn = () => this.limit.left > 0 && !signal.aborted
    /** A position that is committed outside the store cannot be in the middle of a turn. */
    const commitIfLarge = async () => {
      if (amend || this.uncommittedEvents < this.eventsPerCommit) return
      this.uncommitted.add(this.resultsWith(outgoing.splice(0)), positions())
      await this.commit(signal)
      await this.pace(signal)
    }
    for (const item of turn) {
      if (this.limit.left === 0 || (signal.aborted && !amend)) break
      const { feed, batch, progress, continues } = item
      let taken = 0
      do {
        const part = this.nextPart(item, taken)
        taken += part.batch.rows.length
        await this.pass(part, outgoing, isFinal, signal)
        if (progress) reached.set(feed.id, () => progress(batch.rows[taken] ?? batch.size))
        for (const { feed, batch, progress } of item.alongside ?? [])
          if (progress) reached.set(feed.id, () => progress(batch.size))
        while (this.sensors.some(({ hasBacklog }) => hasBacklog) && goesOn()) {
          await commitIfLarge()
          for (const each of this.plan.feeds)
            await this.pass(watermarkBatch(each, NO_WATERMARK, batch.arrival), outgoing, isFinal, signal)
        }
        if (taken < batch.rows.length) await commitIfLarge()
        // A position that is shared with other workers cannot be inside a message.
      } while (
        taken < batch.rows.length &&
        (amend ? this.limit.left > 0 || continues?.(batch.rows[taken]) : goesOn())
      )
    }
    const [results, last] = [this.resultsWith(outgoing), positions()]
    this.uncommitted.add(amend?.(results) ?? results, last)
    const waits = mayWait && this.uncommittedEvents < this.eventsPerCommit && this.uncommitted.canWait
    if (!waits) await this.commit(signal)
    return last.map(([, { checkpoint }]) => checkpoint)
  }

  /** Lets signals and sinks have their turn, and waits until the store can take more. */
  private async pace(signal: AbortSignal): Promise<void> {
    await setImmediate()
    await this.outbox.committer.room(signal)
  }

  /** Under a limit, records go in no faster than events may come out, so that none is read in vain. */
  private nextPart(item: FeedBatch, taken: number): FeedBatch {
    if (item.alongside) return item
    const { left } = this.limit
    const { mostRecords } = this
    const { rejoins } = this.plan
    if (!rejoins) return partOf(item, taken, taken + Math.min(left || 1, mostRecords))
    const part = partOf(item, taken, taken + this.mostSegmented)
    return { ...part, batch: segmentByRecord(part.batch, part.feed.ordered ? timesOf(part) : undefined) }
  }

  private async pass(
    incoming: TurnInput,
    outgoing: Outgoing,
    isFinal: boolean,
    signal: AbortSignal,
  ): Promise<void> {
    if (this.statefulNames.length > 0) checkHeap(this.statefulNames)
    const outputs: Outputs = new Map()
    const interleaved: { sensor: RunningSensor; batch: Batch }[] = []
    for (const sensor of this.sensors) {
      const { name, control } = sensor.plan
      if (control !== undefined) sensor.control(outputs.get(control) ?? [])
      const events = await sensor.process(
        inputsOf(sensor.plan, incoming, outputs),
        signal,
        this.lastSensors.has(sensor),
      )
      outputs.set(
        name,
        events.map((batch) => sensor.publisher.asInput(batch)),
      )
      for (const batch of events) {
        if (batch.segments && this.sharingSinks.has(sensor)) interleaved.push({ sensor, batch })
        else outgoing.push(...this.publish(sensor, batch, isFinal))
      }
    }
    if (interleaved.length === 0) return
    // A sink of several sensors gets their events record by record too.
    for (const [part, rows] of rowsBySegment(interleaved.map(({ batch }) => batch))) {
      const { sensor, batch } = interleaved[part]
      outgoing.push(...this.publish(sensor, { ...batch, rows }, isFinal))
    }
  }

  private publish({ plan, stats, publisher }: RunningSensor, events: Batch, isFinal: boolean): Outgoing {
    // Where the position outlives the run, events past the limit could never be made again, so they go out too.
    const isCut = plan.sinks.length > 0 && !isFinal && events.rows.length > this.limit.left
    const rows = isCut ? events.rows.subarray(0, this.limit.left) : events.rows
    if (plan.sinks.length > 0) this.limit.spend(rows.length)
    stats.counters.published += rows.length
    this.uncommittedEvents += rows.length
    return publisher.pack({ ...events, rows })
  }

  private resultsWith(outgoing: Outgoing): Results {
    return { outgoing, letters: this.sensors.flatMap(({ stats }) => stats.takeLetters()) }
  }

  /** Skips the commit for a heartbeat that causes nothing. What it moved goes with the next one. */
  private async commit(signal: AbortSignal, settled: readonly number[] = []): Promise<void> {
    this.uncommittedEvents = 0
    if (this.uncommitted.isEmpty && settled.length === 0) return
    const { outgoing, letters, state: positions, acknowledge } = this.uncommitted.take()
    const steps = this.store.durable ? this.sensors.flatMap((sensor) => sensor.save()) : []
    await this.outbox.commit(
      { outgoing, letters, state: [...steps, ...positions], removedLetters: settled },
      signal,
    )
    acknowledge()
  }
}

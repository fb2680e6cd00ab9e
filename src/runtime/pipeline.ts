import { setMaxListeners } from 'node:events'
import { setImmediate } from 'node:timers/promises'
import { END, NO_WATERMARK } from '../core/batch.ts'
import { elapsedOn, sleepInStep } from '../core/clock.ts'
import { FatalError } from '../core/errors.ts'
import { listOf } from '../core/text.ts'
import { type FeedPlan, isStateful, type PipelinePlan, type SinkPlan } from '../plan/plan.ts'
import { Feed } from './feed/feed.ts'
import { type FeedBatch, partsOf } from './feed/feed-batch.ts'
import { mergeByTime, watermarkBatch } from './feed/merge.ts'
import { type ReplayOptions, replay, replayOptionsIn } from './feed/replay.ts'
import type { TableFinder } from './feed/shared-tables.ts'
import type { Outbox } from './outbox/outbox.ts'
import type { RunContext } from './run-context.ts'
import { RunningSensor } from './sensor/running-sensor.ts'
import { checkpointIn } from './state/positions.ts'
import { hasPosition } from './state/resume.ts'
import { feedSpace, TALLIES } from './state/spaces.ts'
import { type Amendment, type EventLimit, Turns } from './turns.ts'

/** Streams start a little apart, which is not worth a word. */
const TIME_TO_START = 10_000

/** Keeps a pipeline's feeds, tables and heartbeat going. */
export class Pipeline {
  readonly plan: PipelinePlan
  readonly sensors: readonly RunningSensor[]
  /** It goes on from an earlier run's position. */
  private readonly isResumed: boolean
  feeds: readonly Feed[] = []
  /** Its events leave in the transactions of its source. */
  isTransactional = false
  private readonly fractions = new Map<string, number | undefined>()
  /** The sensors that have yet to say what they wait for. */
  private readonly unexplained: Set<RunningSensor>
  readonly turns: Turns
  private readonly sinks: readonly SinkPlan[]
  private readonly runContext: RunContext
  private readonly outbox: Outbox

  constructor(
    plan: PipelinePlan,
    runContext: RunContext,
    outbox: Outbox,
    limit: EventLimit,
    tableFor: TableFinder,
  ) {
    this.plan = plan
    this.runContext = runContext
    this.outbox = outbox
    this.sensors = plan.sensors.map((sensor) => new RunningSensor(sensor, runContext, tableFor))
    this.unexplained = new Set(this.sensors.filter((sensor) => sensor.plan.inputs.length > 1))
    this.sinks = plan.sensors.flatMap(({ sinks }) => sinks)
    this.isResumed = hasPosition(runContext.store, plan.feeds)
    this.turns = new Turns(plan, this.sensors, runContext.store, outbox, limit)
  }

  /** How much of the input is done, from 0 to 1, if all of it is finite and of known size. */
  get fraction(): number | undefined {
    const fractions = this.plan.feeds.map(({ id }) => this.fractions.get(id) ?? Number.NaN)
    return [fractions.reduce((sum, each) => sum + each, 0) / fractions.length].find(Number.isFinite)
  }

  /** Resolves when the input has ended or `stop` has aborted. Only the end of input closes windows. */
  async run(options: ReplayOptions, stop: AbortSignal): Promise<void> {
    const over = new AbortController()
    const signal = AbortSignal.any([stop, over.signal])
    // What has waited for a commit is acknowledged before the sources disconnect.
    const disconnect = this.runContext.commitInterval ? over.signal : signal
    setMaxListeners(0, signal, disconnect)
    const tables = this.sensors.flatMap((sensor) => sensor.tables)
    const tasks: Promise<void>[] = []
    try {
      await Promise.all(tables.map((table) => table.start(signal)))
      this.feeds = await Promise.all(this.plan.feeds.map((feed) => this.createFeed(feed)))
      await this.outbox.committer.room(signal)
      const [dataSets, streams] = [true, false].map((finite) =>
        this.feeds.filter(({ plan }) => plan.finite === finite),
      )
      const reading = [
        this.replayAll(dataSets, options, signal),
        ...streams.map((feed) => this.pump(feed, signal, disconnect)),
      ]
      const timed = [this.beat(streams, signal), this.commitInIntervals(signal, over)]
      tasks.push(...reading, ...timed, ...tables.map((table) => table.keepFresh(signal)))
      // These never end the run, unless they fail.
      await Promise.race([Promise.all(reading), Promise.all(timed).then(() => Promise.all(reading))])
    } catch (error) {
      if (error !== signal.reason) throw error
    } finally {
      over.abort()
      await Promise.allSettled(tasks)
      for (const { health } of this.sensors) health?.flush()
    }
  }

  /** For work that reads no feed. */
  async withTables(signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    try {
      await Promise.all(this.sensors.flatMap(({ tables }) => tables.map((table) => table.start(signal))))
      await work()
    } catch (error) {
      if (error !== signal.reason) throw error
    }
  }

  private createFeed(feed: FeedPlan): Promise<Feed> {
    const { sensors } = this.plan
    const { shard, dryRun } = this.runContext
    const kept = sensors.flatMap(({ steps }) => steps.filter(isStateful))
    const state = { stateful: kept.length > 0, onlyDedupes: kept.every(({ keying }) => keying.keysAreEvents) }
    const sinks = this.sinks.map(({ settings }) => settings)
    const downstream = { sensors: sensors.map(({ name }) => name), sinks }
    return Feed.create(feed, this.runContext, { ...state, downstream, shard, dryRun })
  }

  private checkpointOf({ plan }: Feed): unknown {
    return checkpointIn(this.runContext.store.load(feedSpace(plan.id)))
  }

  private async pump(feed: Feed, signal: AbortSignal, disconnect: AbortSignal): Promise<void> {
    const { clock, commitInterval } = this.runContext
    const started = elapsedOn(clock)
    const turn: FeedBatch[] = []
    for await (const item of feed.read(this.checkpointOf(feed), disconnect)) {
      this.isTransactional ||= item.transaction !== undefined
      turn.push(item)
      if (item.batch.partitions?.current !== undefined) continue
      const take = (amend?: Amendment) =>
        this.turns.take(turn.splice(0), signal, { amend, mayWait: !amend && commitInterval > 0 })
      if (!item.transaction) await take()
      else
        await this.runContext.transactions.run(item.transaction, take, () => this.outbox.caughtUp(this.sinks))
      if (this.unexplained.size > 0 && elapsedOn(clock) - started >= TIME_TO_START) this.explainWaiting()
      await this.outbox.committer.room(signal)
      // Awaited here, since leaving the loop disconnects the source.
      if (signal.aborted) return await this.turns.flush(signal)
    }
    await this.turns.take([watermarkBatch(feed.plan, END, clock.now())], signal)
    if (!signal.aborted) await this.conclude([feed], signal)
  }

  /** The last time is when the run stops. Only then is it `over`. */
  private async commitInIntervals(signal: AbortSignal, over: AbortController): Promise<void> {
    const { clock, commitInterval } = this.runContext
    if (commitInterval === 0) return
    while (!signal.aborted) {
      await this.turns.flush(signal)
      await sleepInStep(clock, commitInterval, signal)
    }
    await this.turns.flush(signal)
    over.abort()
  }

  private async replayAll(
    feeds: readonly Feed[],
    options: ReplayOptions,
    signal: AbortSignal,
  ): Promise<void> {
    if (feeds.length === 0) return
    const { clock, store } = this.runContext
    const checkpoints = feeds.map((feed) => this.checkpointOf(feed))
    const read = () =>
      mergeByTime(
        feeds.map((feed, i) => [feed.plan, feed.read(checkpoints[i], signal)]),
        () => clock.now(),
        signal,
        // Replay shifts, cuts and paces the parts of a turn one by one.
        replayOptionsIn(options).length === 0 ? this.turns.interleaving : undefined,
      )
    const publishesNothing = () =>
      this.sensors.every(({ stats: { counters } }) => counters.passed + counters.held === 0)
    for await (const turn of replay(read, options, { clock, signal, publishesNothing })) {
      await this.turns.take(turn, signal)
      for (const { feed, fraction, progress } of turn.flatMap(partsOf))
        if (progress) this.fractions.set(feed.id, fraction)
      // A data set can keep the loop busy with no I/O at all, which would starve signals and sinks.
      await setImmediate()
      if (store.durable) await this.outbox.demand(this.sinks, signal)
      await this.outbox.committer.room(signal)
      if (signal.aborted) return
    }
    if (signal.aborted) return
    this.explainWaiting()
    await this.conclude(feeds, signal)
  }

  private explainWaiting(): void {
    for (const sensor of this.unexplained) {
      const names = sensor.awaited.map((input) =>
        'feed' in input
          ? (this.plan.feeds.find(({ id }) => id === input.feed) as FeedPlan).name
          : input.sensor,
      )
      if (names.length === 0) continue
      this.unexplained.delete(sensor)
      this.runContext.log.warn(
        `${sensor.plan.name} holds its events until ${listOf(names)} has had one too, since that could be older. sc:idleTimeout limits the wait`,
      )
    }
  }

  /** Passes the time to steps that go by the clock, as an empty batch on each stream. */
  private async beat(streams: readonly Feed[], signal: AbortSignal): Promise<void> {
    const { heartbeat } = this.plan
    const { clock, commitInterval } = this.runContext
    const { committer } = this.outbox
    if (heartbeat === undefined || streams.length === 0) return
    const beats = () => streams.map(({ plan }) => watermarkBatch(plan, NO_WATERMARK, clock.now()))
    while (!signal.aborted) {
      // Sources that are paused for want of room are not silent, and get to speak first when there is room again.
      await committer.room(signal)
      await clock.sleep(heartbeat, signal)
      while (committer.hasRoom && !signal.aborted) {
        if (this.sensors.some((sensor) => sensor.needsHeartbeat))
          await this.turns.take(beats(), signal, { mayWait: commitInterval > 0 })
        await sleepInStep(clock, heartbeat, signal)
      }
    }
  }

  /** At the end of their input: fails if a sensor could use none of it. */
  private async conclude(feeds: readonly Feed[], signal: AbortSignal): Promise<void> {
    const { store, log } = this.runContext
    const readers = feeds.flatMap(({ plan: feed }) =>
      this.sensors
        .filter(({ plan }) => plan.inputs.some((input) => 'feed' in input && input.feed === feed.id))
        .map((sensor) => ({ feed, name: sensor.plan.name, ...sensor.tally() })),
    )
    const tallies = readers.map(({ name }) => [name, undefined] as const)
    if (store.durable) await this.outbox.commit({ state: [[TALLIES, tallies]] }, signal)

    if (this.isResumed && readers.every(({ read }) => read === 0))
      log.info(`nothing is new in ${feeds[0].plan.name} since the last run. --reset-state reads it all again`)
    const failed = readers.find(({ read, rejected }) => read > 0 && rejected >= read)
    if (!failed) return
    const then = store.durable ? ', and then use "dead-letters retry" or --reset-state' : ''
    throw new FatalError(
      `${failed.name}: every record of ${failed.feed.name} was rejected. Check the raw data model against the input${then}`,
    )
  }
}

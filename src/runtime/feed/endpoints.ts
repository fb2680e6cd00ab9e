// Reads a feed's endpoints side by side. Its invariants:
// - Each endpoint has its own position, back-off and watermark, and its failure stops no other.
// - A round holds at most one batch of each endpoint, and is one commit. An endpoint reads on only after that.
// - A data set's endpoints are read one after another, so that their records always come in the same order.
import { setMaxListeners } from 'node:events'
import { NO_WATERMARK } from '../../core/batch.ts'
import { sleepInStep } from '../../core/clock.ts'
import { messageOf } from '../../core/errors.ts'
import { Inbox } from '../../core/inbox.ts'
import type { Endpoint } from '../../core/source.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { Notifier } from '../notifier.ts'
import type { RunContext } from '../run-context.ts'
import type { DecodingCheckpoint } from './checkpoints.ts'
import type { FeedBatch, Progress } from './feed-batch.ts'
import { watermarkBatch } from './merge.ts'

export interface EndpointsCheckpoint {
  /** Those that are no longer listed too, since they may come back. */
  readonly endpoints?: readonly (readonly [name: string, checkpoint: unknown])[]
}

export interface EndpointAccess {
  list(signal: AbortSignal): AsyncIterable<readonly Endpoint[]>
  /** Retries by itself, so an error is the endpoint's end. */
  read(
    endpoint: Endpoint,
    checkpoint: DecodingCheckpoint | undefined,
    signal: AbortSignal,
  ): Promise<AsyncIterable<FeedBatch>>
  /** Holds a message for each endpoint that has failed for good, by its name. */
  readonly failures: Map<string, string>
}

interface Arrival {
  readonly name: string
  readonly item: FeedBatch
  readonly signal: AbortSignal
  readonly taken: Notifier
}

/** How long a silent endpoint holds event time back, unless the sensor has a sc:idleTimeout. */
const IDLE_TIMEOUT = 60_000
/** A round with no records tells the watermarks how long the silence has lasted. */
const EMPTY_ROUND_INTERVAL = 1000

export const endpointLabel = (feed: FeedPlan, name: string) => `${feed.name} (${name})`

export class EndpointSet {
  private positions: ReadonlyMap<string, unknown>
  private readonly running = new Map<string, AbortController>()
  private readonly tasks = new Set<Promise<void>>()
  /** `undefined` asks for a round although nothing has arrived. */
  private readonly inbox = new Inbox<Arrival | undefined>()
  private lastStarted?: Promise<void>
  private isListing = true
  private readonly feed: FeedPlan
  private readonly access: EndpointAccess
  private readonly context: Pick<RunContext, 'clock' | 'log'>

  constructor(
    feed: FeedPlan,
    saved: EndpointsCheckpoint,
    access: EndpointAccess,
    context: EndpointSet['context'],
  ) {
    this.positions = new Map(saved.endpoints)
    this.feed = feed
    this.access = access
    this.context = context
  }

  /** Ends when the list is final and every endpoint has ended or failed. */
  async *read(stop: AbortSignal): AsyncGenerator<FeedBatch> {
    const over = new AbortController()
    setMaxListeners(0, over.signal)
    this.spawn(this.followList(over.signal))
    if (!this.feed.finite) this.spawn(this.tick(over.signal))
    try {
      for await (const arrivals of this.inbox.takeUntil(stop)) {
        yield* this.round(arrivals.flatMap((each) => (each && !each.signal.aborted ? each : [])))
        if (!this.isListing && this.running.size === 0) return
      }
    } finally {
      over.abort()
      for (const controller of this.running.values()) controller.abort()
      await Promise.all(this.tasks)
    }
  }

  private *round(arrivals: readonly Arrival[]): Generator<FeedBatch> {
    const { feed, positions: before } = this
    const asOf = this.context.clock.now()
    const all = [...this.running.keys()]
    const status = { all, asOf, patience: feed.finite ? undefined : IDLE_TIMEOUT }
    const behind = new Set(feed.finite ? all : arrivals.map(({ name }) => name))
    const ends = arrivals.map(({ item }) => item.progress?.(item.batch.size))
    const positionsAfter = (reached: typeof ends) =>
      new Map([
        ...before,
        ...reached.flatMap((each, i) => (each ? [[arrivals[i].name, each.checkpoint] as const] : [])),
      ])
    // Before the commit, since an endpoint may leave the list and return while that is under way.
    if (arrivals.length > 0) this.positions = positionsAfter(ends)

    for (const [i, { name, item }] of arrivals.entries()) {
      // Only a round's last progress is committed, so it stands for the endpoints before it too.
      const progress = (through: number): Progress => {
        const reached = [...ends.slice(0, i), item.progress?.(through)]
        const acknowledge = () => {
          for (const each of reached) each?.acknowledge()
        }
        return { checkpoint: { endpoints: [...positionsAfter(reached)] }, acknowledge }
      }
      const batch = { ...item.batch, partitions: { ...status, current: name, behind } }
      yield { feed, batch, skipped: item.skipped, progress: item.progress && progress }
    }
    const last = watermarkBatch(feed, NO_WATERMARK, asOf)
    const partitions = { ...status, behind: new Set(feed.finite ? all : []) }
    yield { ...last, batch: { ...last.batch, partitions } }
    for (const { taken } of arrivals) taken.notify()
  }

  private async followList(signal: AbortSignal): Promise<void> {
    for await (const endpoints of this.access.list(signal)) {
      if (signal.aborted) return
      const listed = new Set(endpoints.map(({ name }) => name))
      for (const name of [...this.running.keys(), ...this.access.failures.keys()])
        if (!listed.has(name)) this.forget(name, 'is no longer listed')
      for (const endpoint of endpoints) if (!this.running.has(endpoint.name)) this.start(endpoint)
    }
    this.isListing = false
    this.inbox.push(undefined)
  }

  private forget(name: string, why: string): void {
    const outage = endpointLabel(this.feed, name)
    this.running.get(name)?.abort()
    this.running.delete(name)
    this.access.failures.delete(name)
    this.context.log.info(`${outage} ${why}`, { outage, isOver: true })
  }

  private start(endpoint: Endpoint): void {
    const controller = new AbortController()
    setMaxListeners(0, controller.signal)
    if (this.access.failures.has(endpoint.name)) this.forget(endpoint.name, 'is tried again')
    this.running.set(endpoint.name, controller)
    const ready = Promise.resolve(this.feed.finite && this.lastStarted)
    this.lastStarted = this.spawn(ready.then(() => this.pump(endpoint, controller.signal)))
  }

  private async pump(endpoint: Endpoint, signal: AbortSignal): Promise<void> {
    const { name } = endpoint
    const taken = new Notifier()
    if (signal.aborted) return
    const checkpoint = this.positions.get(name) as DecodingCheckpoint | undefined
    try {
      for await (const item of await this.access.read(endpoint, checkpoint, signal)) {
        this.inbox.push({ name, item, signal, taken })
        await taken.next(signal)
        if (signal.aborted) return
      }
    } catch (error) {
      if (signal.aborted) return
      const outage = endpointLabel(this.feed, name)
      const message = messageOf(error).startsWith(outage)
        ? messageOf(error)
        : `${outage}: ${messageOf(error)}`
      this.access.failures.set(name, message)
      this.context.log.error(message, { outage, isOver: false })
    }
    if (!signal.aborted) this.running.delete(name)
    this.inbox.push(undefined)
  }

  private async tick(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await sleepInStep(this.context.clock, EMPTY_ROUND_INTERVAL, signal)
      if (this.inbox.size === 0) this.inbox.push(undefined)
    }
  }

  private spawn(work: Promise<void>): Promise<void> {
    const task = work.catch((error) => this.inbox.fail(error)).finally(() => this.tasks.delete(task))
    this.tasks.add(task)
    return task
  }
}

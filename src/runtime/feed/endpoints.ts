// Reads a feed's endpoints side by side. Its invariants:
// - Each endpoint has its own position, back-off and watermark, and its failure stops no other.
// - A round holds at most one batch of each endpoint, and is one commit. An endpoint reads on only after that.
// - A data set's endpoints are read one after another, so that their records always come in the same order.
import { setMaxListeners } from 'node:events'
import { isDeepStrictEqual } from 'node:util'
import { NO_WATERMARK, type Partitions } from '../../core/batch.ts'
import { sleepInStep } from '../../core/clock.ts'
import { messageOf } from '../../core/errors.ts'
import { Inbox } from '../../core/inbox.ts'
import type { Endpoint, SourceContext } from '../../core/source.ts'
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

export interface ListedEndpoint extends Endpoint {
  /** In a fleet: the values of its row and the fields that they are filled into, or why it cannot be used. */
  readonly row?: SourceContext['row']
  readonly fields?: SourceContext['fields']
  readonly refusal?: string
}

export interface EndpointAccess {
  list(signal: AbortSignal): AsyncIterable<readonly ListedEndpoint[]>
  /** Retries by itself, so an error is the endpoint's end. */
  read(
    endpoint: ListedEndpoint,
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

const partOf = ({ name, item }: Arrival) =>
  item.batch.partitions?.current === undefined ? name : `${name} ${item.batch.partitions.current}`

export class EndpointSet {
  private readonly positions: Map<string, unknown>
  private readonly running = new Map<string, { endpoint: ListedEndpoint; controller: AbortController }>()
  /** Between two polls of a fleet's endpoint. */
  private readonly interval: number
  /** Of the endpoints that come in partitions themselves, each of which has its own watermark. */
  private readonly partitioned = new Map<string, Partitions>()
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
    const { interval } = feed.protocol as { interval?: unknown }
    this.interval = feed.fleet && !feed.finite && typeof interval === 'number' ? interval : 0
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
      for (const { controller } of this.running.values()) controller.abort()
      await Promise.all(this.tasks)
    }
  }

  private *round(arrivals: readonly Arrival[]): Generator<FeedBatch> {
    const { feed, positions } = this
    const asOf = this.context.clock.now()
    for (const { name, item } of arrivals)
      if (item.batch.partitions) this.partitioned.set(name, item.batch.partitions)
    const names = [...this.running.keys()]
    const all =
      this.partitioned.size === 0 ? names : names.flatMap((name) => this.partsOf(name, 'all') ?? name)
    const lagging = [...this.partitioned.keys()].flatMap((name) => this.partsOf(name, 'behind') ?? [])
    const status = {
      all,
      asOf,
      patience: feed.finite ? undefined : Math.max(IDLE_TIMEOUT, 2 * this.interval),
    }
    const behind = new Set(feed.finite ? all : [...lagging, ...arrivals.map(partOf)])
    const ends = arrivals.map(({ item }) => item.progress?.(item.batch.size))
    const positionsOf = (reached: typeof ends) =>
      reached.flatMap((each, i) => (each ? [[arrivals[i].name, each.checkpoint] as const] : []))
    // A data set's position is one value, since a sort may hold it back. A stream saves only what has moved.
    const before = feed.finite ? [...positions] : undefined
    // Before the commit, since an endpoint may leave the list and return while that is under way.
    for (const [name, position] of positionsOf(ends)) positions.set(name, position)

    for (const [i, { item }] of arrivals.entries()) {
      // Only a round's last progress is committed, so it stands for the endpoints before it too.
      const progress = (through: number): Progress => {
        const reached = [...ends.slice(0, i), item.progress?.(through)]
        const acknowledge = () => {
          for (const each of reached) each?.acknowledge()
        }
        const unacknowledged = () => reached.reduce((sum, each) => sum + (each?.unacknowledged?.() ?? 0), 0)
        const moved = positionsOf(reached)
        return before
          ? { checkpoint: { endpoints: [...new Map([...before, ...moved])] }, acknowledge }
          : { moved, acknowledge, unacknowledged }
      }
      const batch = { ...item.batch, partitions: { ...status, current: partOf(arrivals[i]), behind } }
      yield { feed, batch, skipped: item.skipped, progress: item.progress && progress }
    }
    const last = watermarkBatch(feed, NO_WATERMARK, asOf)
    const partitions = { ...status, behind: new Set(feed.finite ? all : lagging) }
    yield { ...last, batch: { ...last.batch, partitions } }
    for (const { taken } of arrivals) taken.notify()
  }

  private partsOf(name: string, which: 'all' | 'behind'): string[] | undefined {
    const parts = this.partitioned.get(name)?.[which]
    return parts && Array.from(parts, (part) => `${name} ${part}`)
  }

  private async followList(signal: AbortSignal): Promise<void> {
    for await (const endpoints of this.access.list(signal)) {
      if (signal.aborted) return
      const listed = new Set(endpoints.map(({ name }) => name))
      for (const name of [...this.running.keys(), ...this.access.failures.keys()])
        if (!listed.has(name)) this.forget(name, 'is no longer listed')
      for (const [i, endpoint] of endpoints.entries()) {
        const known = this.running.get(endpoint.name)
        // A row that has changed starts its endpoint again, from where it was.
        if (!known || !isDeepStrictEqual(known.endpoint.row, endpoint.row))
          this.start(endpoint, known ? 0 : (this.interval * i) / endpoints.length)
      }
    }
    this.isListing = false
    this.inbox.push(undefined)
  }

  private forget(name: string, why: string): void {
    this.running.get(name)?.controller.abort()
    this.running.delete(name)
    this.noteEndOfFailure(name, why)
  }

  private noteEndOfFailure(name: string, why: string): void {
    const outage = endpointLabel(this.feed, name)
    this.access.failures.delete(name)
    this.context.log.info(`${outage} ${why}`, { outage, isOver: true })
  }

  /** The delay spreads the polls of a fleet over their interval. */
  private start(endpoint: ListedEndpoint, delay: number): void {
    const controller = new AbortController()
    const { signal } = controller
    setMaxListeners(0, signal)
    this.running.get(endpoint.name)?.controller.abort()
    this.running.set(endpoint.name, { endpoint, controller })
    const ready = this.feed.finite
      ? this.lastStarted
      : delay > 0 && !endpoint.refusal && this.context.clock.sleep(delay, signal)
    this.lastStarted = this.spawn(Promise.resolve(ready).then(() => this.pump(endpoint, signal)))
  }

  private async pump(endpoint: ListedEndpoint, signal: AbortSignal): Promise<void> {
    const { name } = endpoint
    const { failures } = this.access
    const taken = new Notifier()
    if (signal.aborted) return
    const checkpoint = this.positions.get(name) as DecodingCheckpoint | undefined
    try {
      for await (const item of await this.access.read(endpoint, checkpoint, signal)) {
        if (failures.has(name)) this.noteEndOfFailure(name, 'is back')
        this.inbox.push({ name, item, signal, taken })
        await taken.next(signal)
        if (signal.aborted) return
      }
      if (failures.has(name) && !signal.aborted) this.noteEndOfFailure(name, 'is back')
    } catch (error) {
      if (signal.aborted) return
      const outage = endpointLabel(this.feed, name)
      const message = messageOf(error).startsWith(outage)
        ? messageOf(error)
        : `${outage}: ${messageOf(error)}`
      if (failures.get(name) !== message) this.context.log.error(message, { outage, isOver: false })
      failures.set(name, message)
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

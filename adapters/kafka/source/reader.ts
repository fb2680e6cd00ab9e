import {
  type Delivery,
  elapsedOn,
  FatalError,
  plural,
  type Reading,
  type SourceContext,
} from '../../../src/plugin.ts'
import type { KafkaSourceSettings } from '../settings.ts'
import { type Cluster, EARLIEST, LATEST } from '../wire/cluster.ts'
import { errorTypeOf } from '../wire/errors.ts'
import type { Offsets, Partition } from '../wire/partition.ts'
import type { TopicId } from '../wire/topic-ids.ts'
import { atMost } from '../wire/waiting.ts'
import type { Checkpoint } from './checkpoint.ts'
import { type MessageTools, type PartitionData, partitionDataOf } from './deliveries.ts'
import { Fetcher } from './fetcher.ts'
import type { Outages } from './outages.ts'

/** An idle broker keeps a round waiting, and so the records of the others, for this long. */
const LONGEST_WAIT = 200
const STOP_TIMEOUT = 4000
const METADATA_REFRESH_INTERVAL = 10_000

export type Deliveries = AsyncGenerator<Delivery>

/** What every way of reading a topic needs, for as long as one connection lasts. */
export class Reader {
  readonly cluster: Cluster
  readonly settings: KafkaSourceSettings
  readonly context: SourceContext
  readonly signal: AbortSignal
  readonly connected: () => void
  readonly topicIds: Map<string, string>
  readonly outages: Outages
  private readonly fetcher: Fetcher
  private readonly tools: Omit<MessageTools, 'hasIds'>
  private rounds = 0
  private isBehind = true
  private refreshedAt = 0
  private partitionCount = 0
  private refusal?: unknown

  constructor(
    cluster: Cluster,
    settings: KafkaSourceSettings,
    context: SourceContext,
    readMessages: MessageTools['readMessages'],
    outages: Outages,
    { signal, connected, checkpoint }: Reading,
  ) {
    this.outages = outages
    this.fetcher = new Fetcher(cluster, outages, context)
    this.cluster = cluster
    this.settings = settings
    this.context = context
    this.signal = signal
    this.connected = connected
    this.topicIds = new Map((checkpoint as Checkpoint | undefined)?.topicIds)
    this.tools = { readMessages, log: context.log }
  }

  /** A request cannot be called back, so a stop no longer waits for it. */
  unlessStopped<Result>(work: Promise<Result>): Promise<Result> {
    const { signal } = this
    return new Promise((resolve, reject) => {
      const stop = () => reject(signal.reason)
      if (signal.aborted) stop()
      signal.addEventListener('abort', stop)
      work.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop))
    })
  }

  /** For work that a stop does wait for. If the broker then takes too long, the connections go. */
  async evenIfStopped<Result>(work: Promise<Result>): Promise<Result> {
    await this.unlessStopped(work).catch(async () => {
      if (!(await atMost(this.context.clock, STOP_TIMEOUT, work))) await this.cluster.close()
    })
    return work
  }

  offsetsAt = (partitions: readonly Partition[], timestamp: number) =>
    this.unlessStopped(this.cluster.offsetsAt(partitions, timestamp))

  async allPartitions(): Promise<Partition[]> {
    this.refreshedAt = elapsedOn(this.context.clock)
    const topics = [...new Set(this.settings.topic)].sort()
    const all = await this.unlessStopped(this.cluster.partitionsOf(topics))
    await this.checkTopics(this.cluster.topicIds(topics))
    this.partitionCount = all.length
    return all
  }

  /** An offset means nothing in another topic of the same name. */
  private async checkTopics(ids: Promise<TopicId[]>): Promise<void> {
    for (const [topic, id] of await this.unlessStopped(ids)) {
      if ((this.topicIds.get(topic) ?? id) !== id)
        throw new FatalError(
          `the topic ${topic} was deleted and made anew, so reading on from the old position would skip records. Start again with --reset-state`,
        )
      this.topicIds.set(topic, id)
    }
  }

  /** Whether there are more than these by now. It asks only now and then, and no round waits for the answer. */
  hasGrown(known: readonly Partition[]): boolean {
    if (elapsedOn(this.context.clock) - this.refreshedAt >= METADATA_REFRESH_INTERVAL)
      this.allPartitions().catch((error) => {
        // The broker that was asked may be the only one that is down.
        if (error instanceof FatalError || errorTypeOf(error)) this.refusal = error
      })
    if (this.refusal) throw this.refusal
    return this.partitionCount > known.length
  }

  ownAmong(all: readonly Partition[]): Partition[] {
    const { index, count } = this.context.shard ?? { index: 0, count: 1 }
    const own = all.filter(({ partition }) => partition % count === index)
    if (own.length > 0) return own
    const most = Math.max(...all.map(({ partition }) => partition + 1))
    throw new FatalError(`${plural(most, 'partition')} cannot serve ${count} shards, and this one gets none`)
  }

  /** Where the model says to begin. A partition that is added to a topic which is being read begins at its start. */
  async startOf(
    partitions: readonly Partition[],
    isAdded: (partition: Partition) => boolean,
  ): Promise<Offsets> {
    const { start, startTime } = this.settings
    if (start !== 'Latest' && startTime === undefined) return this.unlessStopped(this.earliestOf(partitions))
    const offsets = await this.offsetsAt(partitions, EARLIEST)
    const fresh = partitions.filter((partition) => !isAdded(partition))
    const ends = await this.offsetsAt(fresh, LATEST)
    const found = startTime === undefined ? ends : await this.offsetsAt(fresh, Math.max(0, startTime))
    for (const [name, offset] of found) offsets.set(name, offset < 0 ? (ends.get(name) as number) : offset)
    return offsets
  }

  /** A partition that is down keeps EARLIEST as its offset, until a fetch finds out where that is. */
  private async earliestOf(partitions: readonly Partition[]): Promise<Offsets> {
    const { cluster } = this
    const unknown = (own: readonly Partition[]) => own.map(({ name }) => [name, EARLIEST] as const)
    const asking = cluster
      .byLeader(partitions)
      .map((own) => cluster.offsetsAt(own, EARLIEST).catch(() => unknown(own)))
    return new Map((await Promise.all(asking)).flatMap((offsets) => [...offsets]))
  }

  /** The partitions take turns at being first, since only that one is sure to get a large batch. */
  async fetch(
    partitions: readonly Partition[],
    from: Offsets,
    { to, most, hasIds = true }: { to?: Offsets; most?: number; hasIds?: boolean } = {},
  ) {
    const first = this.rounds++ % partitions.length
    const inTurn = [...partitions.slice(first), ...partitions.slice(0, first)]
    const { maxUnpackedSize, partitionTimeout } = this.settings
    const wanted = { from, to, most, wait: this.isBehind ? 0 : LONGEST_WAIT, maxUnpackedSize }
    const asOf = this.context.clock.now()
    const fetched: PartitionData[] = []
    const round = await this.unlessStopped(this.fetcher.round(inTurn, wanted))
    const moved = round.filter(({ partition, next }) => next !== from.get(partition.name))
    // A fetch goes by name, so only asking afterwards shows which topic has answered.
    await this.checkTopics(this.cluster.topicIdsAtLeaders(moved.map(({ partition }) => partition)))
    for (const each of round)
      fetched.push(await this.unlessStopped(partitionDataOf(each, { ...this.tools, hasIds })))
    this.isBehind = moved.length > 0 && fetched.some(({ hasMore }) => hasMore)
    return { fetched, asOf, from, patience: this.context.finite ? undefined : partitionTimeout }
  }
}

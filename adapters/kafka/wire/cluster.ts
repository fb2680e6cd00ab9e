import { setMaxListeners } from 'node:events'
import type { KafkaSettings } from '../settings.ts'
import { createPool, type Pool } from './client.ts'
import type { ClientContext } from './oauth.ts'
import { byTopic, type Offsets, type Partition, partitionOf } from './partition.ts'
import { ask, type Broker } from './requests.ts'
import { type TopicId, topicIdsAt } from './topic-ids.ts'

export const READ_COMMITTED = 1
export const [EARLIEST, LATEST] = [-2, -1]
const COORDINATORS = { group: 0, transaction: 1 }

/** Connections to one cluster. */
export class Cluster {
  private readonly pool: Pool
  private readonly closing = new AbortController()
  readonly closed: AbortSignal = this.closing.signal

  /** Only a sink `createsTopics`: a mistyped topic must not come into being by being read. */
  constructor(settings: KafkaSettings, context: ClientContext, createsTopics = false) {
    this.pool = createPool(settings, context, createsTopics, this.closed)
    // Each partition of a write may wait on it.
    setMaxListeners(0, this.closed)
  }

  connect = () => this.whileOpen(() => this.pool.connect())

  id = async () => (await this.whileOpen(() => this.pool.metadata())).clusterId

  refresh = () => this.whileOpen(() => this.pool.refreshMetadata())

  /** As they are now, in order. */
  async partitionsOf(topics: readonly string[]): Promise<Partition[]> {
    await this.whileOpen(() => this.pool.addMultipleTargetTopics(topics))
    await this.refresh()
    return topics.flatMap((topic) =>
      this.pool.findTopicPartitionMetadata(topic).map((_, partition) => partitionOf(topic, partition)),
    )
  }

  /** Makes sure that their leaders can be looked up. */
  async learnOf(partitions: readonly Partition[]): Promise<void> {
    const isKnown = ({ topic, partition }: Partition) =>
      partition < this.pool.findTopicPartitionMetadata(topic).length
    if (!partitions.every(isKnown)) await this.partitionsOf(partitions.map(({ topic }) => topic))
  }

  coordinatorOf = (kind: keyof typeof COORDINATORS, groupId: string) =>
    this.whileOpen(() => this.pool.findGroupCoordinator({ groupId, coordinatorType: COORDINATORS[kind] }))

  /** By the node that led them at the last refresh, or by -1 if none did. */
  byLeader(partitions: readonly Partition[]): Partition[][] {
    const led = new Map<number, Partition[]>()
    for (const partition of partitions) {
      const node = this.leadingNode(partition)
      if (!led.has(node)) led.set(node, [])
      led.get(node)?.push(partition)
    }
    return [...led.values()]
  }

  async leaderOf(partition: Partition): Promise<Broker> {
    const node = this.leadingNode(partition)
    if (node < 0) throw Object.assign(new Error(`${partition.name} has no leader`), { retriable: true })
    return this.whileOpen(() => this.pool.findBroker({ nodeId: `${node}` }))
  }

  /** Puts one question to each broker that leads some of the partitions. */
  async atLeaders<Answer>(
    partitions: readonly Partition[],
    question: (broker: Broker, own: Partition[]) => Promise<Answer[]>,
  ): Promise<Answer[]> {
    const asking = this.byLeader(partitions).map(async (own) => question(await this.leaderOf(own[0]), own))
    return (await Promise.all(asking)).flat()
  }

  /** The first offsets at or after a time, or -1. `LATEST` gives the end of what is committed. */
  async offsetsAt(partitions: readonly Partition[], timestamp: number): Promise<Offsets> {
    type Answer = { responses: { topic: string; partitions: { partition: number; offset: string }[] }[] }
    const found = await this.atLeaders(partitions, async (broker, own) => {
      const topics = byTopic(own, ({ partition }) => ({ partition, timestamp }))
      const { responses } = await ask<Answer>(broker, 'ListOffsets', 2, {
        isolationLevel: READ_COMMITTED,
        topics,
      })
      return responses.flatMap(({ topic, partitions }) =>
        partitions.map(
          ({ partition, offset }) => [partitionOf(topic, partition).name, Number(offset)] as const,
        ),
      )
    })
    return new Map(found)
  }

  anyBroker = () => this.whileOpen(() => this.pool.brokerPool.findConnectedBroker())

  topicIds = async (topics: readonly string[]) => topicIdsAt(await this.anyBroker(), topics)

  /** Other brokers may hear of a new topic later than those that serve it. */
  topicIdsAtLeaders = (partitions: readonly Partition[]): Promise<TopicId[]> =>
    this.atLeaders(partitions, (broker, own) =>
      topicIdsAt(broker, [...new Set(own.map(({ topic }) => topic))]),
    )

  async close(): Promise<void> {
    this.closing.abort()
    await this.pool.disconnect().catch(() => {})
  }

  private leadingNode({ topic, partition }: Partition): number {
    const all = this.pool.findTopicPartitionMetadata(topic)
    return all.find(({ partitionId }) => partitionId === partition)?.leader ?? -1
  }

  /** kafkajs connects again by itself, which would keep the process alive after the end. */
  private async whileOpen<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.closed.aborted) throw new Error('the connection is closed')
    try {
      return await work()
    } finally {
      if (this.closed.aborted) await this.close()
    }
  }
}

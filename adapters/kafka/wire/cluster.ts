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

/** Connections to one cluster. After any error, close it and make another. */
export class Cluster {
  private readonly pool: Pool
  private readonly closing = new AbortController()
  readonly closed: AbortSignal = this.closing.signal

  /** Only a sink `createsTopics`: a mistyped topic must not come into being by being read. */
  constructor(settings: KafkaSettings, context: ClientContext, createsTopics = false) {
    this.pool = createPool(settings, context, createsTopics)
    // Each partition of a write may wait on it.
    setMaxListeners(0, this.closed)
  }

  connect = () => this.whileOpen(() => this.pool.connect())

  id = async () => (await this.whileOpen(() => this.pool.metadata())).clusterId

  /** As they are now, in order. */
  async partitionsOf(topics: readonly string[]): Promise<Partition[]> {
    await this.whileOpen(() => this.pool.addMultipleTargetTopics(topics))
    await this.whileOpen(() => this.pool.refreshMetadata())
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

  leaderOf({ name, topic, partition }: Partition): Promise<Broker> {
    const found = this.pool.findTopicPartitionMetadata(topic).find((each) => each.partitionId === partition)
    if (!found || found.leader < 0) throw new Error(`${name} has no leader`)
    return this.whileOpen(() => this.pool.findBroker({ nodeId: `${found.leader}` }))
  }

  /** Puts one question to each broker that leads some of the partitions. */
  async atLeaders<Answer>(
    partitions: readonly Partition[],
    question: (broker: Broker, own: Partition[]) => Promise<Answer[]>,
  ): Promise<Answer[]> {
    const led = new Map<Broker, Partition[]>()
    for (const partition of partitions) {
      const broker = await this.leaderOf(partition)
      if (!led.has(broker)) led.set(broker, [])
      led.get(broker)?.push(partition)
    }
    return (await Promise.all([...led].map(([broker, own]) => question(broker, own)))).flat()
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

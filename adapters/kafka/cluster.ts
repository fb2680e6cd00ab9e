// kafkajs's consumer neither tells how far behind a partition is, nor fences a member's offsets in a transaction.
// So the source works one layer down, on its connections and requests. The version is pinned for that.
import { createRequire } from 'node:module'
import type kafkajs from 'kafkajs'
import { createClient } from './client.ts'
import type { KafkaSettings } from './index.ts'

export interface Partition {
  /** As Kafka's own tools write it, such as `readings-0`. */
  readonly name: string
  readonly topic: string
  readonly partition: number
}

export const partitionOf = (topic: string, partition: number): Partition => ({
  name: `${topic}-${partition}`,
  topic,
  partition,
})

/** By the name of a partition, the offset to read next. */
export type Offsets = Map<string, number>

export interface Exchange {
  readonly request: object
  readonly response: object
}

export interface Broker {
  readonly connectionPool: { send(exchange: Exchange): Promise<unknown> }
}

interface Pool {
  connect(): Promise<void>
  disconnect(): Promise<void>
  addMultipleTargetTopics(topics: readonly string[]): Promise<void>
  refreshMetadata(): Promise<void>
  metadata(): Promise<{ clusterId: string }>
  findTopicPartitionMetadata(topic: string): kafkajs.PartitionMetadata[]
  findBroker(which: { nodeId: string }): Promise<Broker>
  findGroupCoordinator(which: { groupId: string; coordinatorType: number }): Promise<Broker>
}

const internal = (path: string) => createRequire(import.meta.url)(`kafkajs/src/protocol/${path}`)
export const Encoder = internal('encoder.js')
export const Decoder = internal('decoder.js')
export const errorFor: (code: number) => Error = internal('error.js').createErrorFromCode
const { requests } = internal('requests/index.js')

export const READ_COMMITTED = 1
export const [EARLIEST, LATEST] = [-2, -1]
const COORDINATORS = { group: 0, transaction: 1 }

export const exchangeOf = (api: string, version: number, fields: object): Exchange =>
  requests[api].protocol({ version })(fields)

export const send = <Answer>(broker: Broker, exchange: Exchange) =>
  broker.connectionPool.send(exchange) as Promise<Answer>

export const ask = <Answer>(broker: Broker, api: string, version: number, fields: object) =>
  send<Answer>(broker, exchangeOf(api, version, fields))

/** As requests list them. */
export function byTopic<Fields>(partitions: readonly Partition[], fieldsOf: (each: Partition) => Fields) {
  return [...new Set(partitions.map(({ topic }) => topic))].map((topic) => ({
    topic,
    partitions: partitions.filter((each) => each.topic === topic).map(fieldsOf),
  }))
}

/** Connections to one cluster. After any error, close it and make another. */
export class Cluster {
  private readonly pool: Pool
  private readonly closing = new AbortController()
  readonly closed: AbortSignal = this.closing.signal

  constructor(settings: KafkaSettings, clientId: string) {
    const client = createClient(settings, clientId) as unknown as Record<symbol, (options: object) => Pool>
    const create = Object.getOwnPropertySymbols(client).find(({ description }) =>
      description?.endsWith('createCluster'),
    )
    // A mistyped topic must not come into being by being read.
    this.pool = client[create as symbol]({ allowAutoTopicCreation: false, metadataMaxAge: 300_000 })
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
      if (!led.get(broker)?.push(partition)) led.set(broker, [partition])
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

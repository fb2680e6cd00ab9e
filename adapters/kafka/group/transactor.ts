import { type Clock, messageOf, type RefusedEvent } from '../../../src/plugin.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import { type EventRecord, sendsOf } from '../sink/records.ts'
import type { Cluster } from '../wire/cluster.ts'
import { CODEC_NUMBERS } from '../wire/codecs.ts'
import { isRecordRefused } from '../wire/errors.ts'
import { byTopic, type Offsets, type Partition, partitionOf } from '../wire/partition.ts'
import { ask, type Broker } from '../wire/requests.ts'
import type { GroupGeneration } from './membership.ts'
import { commitInTransaction, type Producer } from './offsets.ts'
import { retryWhileBusy } from './waiting.ts'

const PRODUCE_TIMEOUT = 20_000
const SEQUENCES = 2 ** 31

/** A worker's transactions, each over all its output topics and its input's offsets. Any error is its end. */
export class Transactor {
  isOpen = false
  private readonly sequences = new Map<string, number>()
  private readonly cluster: Cluster
  private readonly coordinator: Broker
  private readonly producer: Producer
  private readonly clock: Clock

  /** Fences the one before it with this id, and aborts what that left open. */
  static async create(cluster: Cluster, transactionalId: string, transactionTimeout: number, clock: Clock) {
    const coordinator = await cluster.coordinatorOf('transaction', transactionalId)
    const { producerId, producerEpoch } = await retryWhileBusy(clock, () =>
      ask<Producer>(coordinator, 'InitProducerId', 1, { transactionalId, transactionTimeout }),
    )
    return new Transactor(cluster, coordinator, { transactionalId, producerId, producerEpoch }, clock)
  }

  private constructor(cluster: Cluster, coordinator: Broker, producer: Producer, clock: Clock) {
    this.cluster = cluster
    this.coordinator = coordinator
    this.producer = producer
    this.clock = clock
  }

  /** Takes the records of each partition, and gives those that Kafka never will. */
  async send(sink: KafkaSinkSettings, groups: readonly EventRecord[][]): Promise<RefusedEvent[]> {
    if (groups.length === 0) return []
    const partitions = groups.map(([{ message }]) => partitionOf(sink.topic, message.partition as number))
    await this.cluster.learnOf(partitions)
    await this.tell('AddPartitionsToTxn', { topics: byTopic(partitions, ({ partition }) => partition) })
    this.isOpen = true
    const refusals: RefusedEvent[] = []
    const sending = groups.map(async (records, i) => {
      for (const some of sendsOf(records)) await this.produce(sink, partitions[i], some, refusals)
    })
    // Nothing may be on its way when the transaction is aborted.
    await Promise.allSettled(sending)
    await Promise.all(sending)
    return refusals
  }

  async commit(
    generation: GroupGeneration,
    partitions: readonly Partition[],
    offsets: Offsets,
  ): Promise<void> {
    await this.tell('AddOffsetsToTxn', { groupId: generation.groupId })
    await retryWhileBusy(this.clock, () =>
      commitInTransaction(generation, this.producer, partitions, offsets),
    )
    await this.tell('EndTxn', { transactionResult: true })
    this.isOpen = false
  }

  /** Consumers wait behind an open one. */
  async abort(): Promise<void> {
    if (this.isOpen) await this.tell('EndTxn', { transactionResult: false })
    this.isOpen = false
  }

  private tell = (api: string, fields: object) =>
    retryWhileBusy(this.clock, () => ask(this.coordinator, api, 1, { ...this.producer, ...fields }))

  /** A send that is refused leaves no trace, so it is halved until the record at fault is found. */
  private async produce(
    sink: KafkaSinkSettings,
    to: Partition,
    records: EventRecord[],
    refusals: RefusedEvent[],
  ) {
    const { name, topic, partition } = to
    const firstSequence = this.sequences.get(name) ?? 0
    const fields = {
      ...this.producer,
      ...{
        acks: -1,
        timeout: PRODUCE_TIMEOUT,
        compression: CODEC_NUMBERS[sink.compression ?? 'Uncompressed'],
      },
      topicData: [
        {
          topic,
          partitions: [{ partition, firstSequence, messages: records.map(({ message }) => message) }],
        },
      ],
    }
    try {
      await retryWhileBusy(this.clock, async () => ask(await this.cluster.leaderOf(to), 'Produce', 7, fields))
      this.sequences.set(name, (firstSequence + records.length) % SEQUENCES)
    } catch (error) {
      if (!isRecordRefused(error)) throw error
      const [{ parcel, index }] = records
      if (records.length === 1)
        refusals.push({ parcel, index, reason: `Kafka refused it: ${messageOf(error)}` })
      else {
        await this.produce(sink, to, records.slice(0, records.length >> 1), refusals)
        await this.produce(sink, to, records.slice(records.length >> 1), refusals)
      }
    }
  }
}

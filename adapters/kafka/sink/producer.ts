import { type Clock, messageOf, type RefusedEvent } from '../../../src/plugin.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import type { Cluster } from '../wire/cluster.ts'
import { CODEC_NUMBERS } from '../wire/codecs.ts'
import { isOfType, isRecordRefused } from '../wire/errors.ts'
import { byTopic, type Partition, partitionOf } from '../wire/partition.ts'
import { ask, type Broker, send, versionFor } from '../wire/requests.ts'
import { retryWhileMoving } from '../wire/waiting.ts'
import { produceExchange } from './batch-writer.ts'
import { type EventRecord, sendsOf } from './records.ts'

export interface ProducerId {
  readonly transactionalId: string | null
  readonly producerId: string
  readonly producerEpoch: number
}

/** Is told of each send that the broker took, and of each single record that it never will. */
type OnSettled = (records: EventRecord[], refusal?: string) => void

const PRODUCE_TIMEOUT = 20_000
const TRANSACTION_TIMEOUT = 60_000
const SEQUENCES = 2 ** 31

function reasonFor(error: unknown, { key }: EventRecord): string {
  if (key === null && isOfType(error, 'INVALID_RECORD'))
    return 'Kafka refused it: a compacted topic needs a key. Give one of the properties sc:functionality sc:Key'
  return `Kafka refused it: ${messageOf(error)}`
}

/**
 * Numbers what it sends, so that trying again doubles nothing, and has one send in flight for each partition.
 * With a transactional id, all that it sends is in a transaction. Any error is its end.
 */
export class Producer {
  /** It has a transaction. */
  isOpen = false
  private isAborted = false
  private coordinator?: Broker
  private id: ProducerId
  private readonly sequences = new Map<string, number>()
  private readonly cluster: Cluster
  private readonly clock: Clock

  constructor(cluster: Cluster, clock: Clock, transactionalId: string | null) {
    this.cluster = cluster
    this.clock = clock
    this.id = { transactionalId, producerId: '-1', producerEpoch: -1 }
  }

  /** Fences the one before it with this transactional id, and settles what that left open. */
  async start(transactionTimeout = TRANSACTION_TIMEOUT): Promise<void> {
    const { producerId, producerEpoch } = await this.tell<ProducerId>('InitProducerId', {
      transactionTimeout,
    })
    this.id = { ...this.id, producerId, producerEpoch }
  }

  /** Takes the records of each partition, and gives those that Kafka never will. */
  async send(
    sink: KafkaSinkSettings,
    groups: readonly EventRecord[][],
    onSettled?: OnSettled,
  ): Promise<RefusedEvent[]> {
    if (groups.length === 0) return []
    const partitions = groups.map(([{ partition }]) => partitionOf(sink.topic, partition))
    await this.cluster.learnOf(partitions)
    if (this.id.transactionalId !== null) {
      await this.tell('AddPartitionsToTxn', { topics: byTopic(partitions, ({ partition }) => partition) })
      this.isOpen = true
    }
    const refusals: RefusedEvent[] = []
    const settle: OnSettled = (records, reason) => {
      if (reason) refusals.push({ parcel: records[0].parcel, index: records[0].index, reason })
      onSettled?.(records, reason)
    }
    const sending = groups.map(async (records, i) => {
      for (const some of sendsOf(records)) await this.produce(sink, partitions[i], some, settle)
    })
    // Nothing may be on its way when the transaction is aborted.
    await Promise.allSettled(sending)
    await Promise.all(sending)
    return refusals
  }

  /** Commits the transaction, with the offsets that `sendOffsets` gives to the group. */
  async commit(groupId: string, sendOffsets: (id: ProducerId) => Promise<unknown>): Promise<void> {
    await this.tell('AddOffsetsToTxn', { groupId })
    this.isOpen = true
    await this.retrying(() => sendOffsets(this.id))
    await this.tell('EndTxn', { transactionResult: true })
    this.isOpen = false
  }

  /** Consumers wait behind an open transaction. A write that is under way goes no further. */
  async abort(): Promise<void> {
    this.isAborted = true
    if (!this.isOpen) return
    this.isOpen = false
    await retryWhileMoving(this.clock, this.cluster.closed, (isRetry) =>
      this.tellOnce('EndTxn', { transactionResult: false }, isRetry),
    )
  }

  private retrying<Answer>(question: (isRetry: boolean) => Promise<Answer>): Promise<Answer> {
    return retryWhileMoving(this.clock, this.cluster.closed, (isRetry) => {
      if (this.isAborted) throw new Error('the write was given up')
      return question(isRetry)
    })
  }

  private tell = <Answer>(api: string, fields: object) =>
    this.retrying((isRetry) => this.tellOnce<Answer>(api, fields, isRetry))

  private async tellOnce<Answer>(api: string, fields: object, isRetry: boolean): Promise<Answer> {
    const { cluster, id } = this
    if (isRetry || !this.coordinator)
      this.coordinator = await (id.transactionalId === null
        ? cluster.anyBroker()
        : cluster.coordinatorOf('transaction', id.transactionalId))
    return ask(this.coordinator, api, versionFor(this.coordinator, api, 0, 1), { ...id, ...fields })
  }

  /** A send that is refused leaves no trace, so it is halved until the record at fault is found. */
  private async produce(sink: KafkaSinkSettings, to: Partition, records: EventRecord[], settle: OnSettled) {
    const { name, topic, partition } = to
    const firstSequence = this.sequences.get(name) ?? 0
    const production = {
      ...this.id,
      ...{
        acks: -1,
        timeout: PRODUCE_TIMEOUT,
        compression: CODEC_NUMBERS[sink.compression ?? 'Uncompressed'],
      },
      topicData: [{ topic, partitions: [{ partition, firstSequence, records }] }],
    }
    try {
      await this.retrying(async (isRetry) => {
        if (isRetry) await this.cluster.partitionsOf([topic])
        const leader = await this.cluster.leaderOf(to)
        await send(leader, produceExchange(versionFor(leader, 'Produce', 3, 7), production))
      })
      this.sequences.set(name, (firstSequence + records.length) % SEQUENCES)
      settle(records)
    } catch (error) {
      if (!isRecordRefused(error)) throw error
      if (records.length === 1) return settle(records, reasonFor(error, records[0]))
      await this.produce(sink, to, records.slice(0, records.length >> 1), settle)
      await this.produce(sink, to, records.slice(records.length >> 1), settle)
    }
  }
}

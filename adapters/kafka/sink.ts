// kafkajs can resolve a send that it never wrote. These rules close each known way to that:
// we choose the partition, each send is for one partition, one send is in flight at a time,
// the answer must name the partition, and a producer is never used again after a rejection.
import kafkajs, { type Producer } from 'kafkajs'
import { messageOf, type Parcel, type Refusal, type Sink, type SinkContext } from '../../src/plugin.ts'
import { createClient, errorTypeOf, explained, RETRY } from './client.ts'
import type { KafkaSettings } from './index.ts'
import { type EventRecord, nextSend, recordsByPartition } from './records.ts'

/** Errors that are about a record, not about the cluster. */
const REFUSALS = ['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE', 'INVALID_TIMESTAMP', 'INVALID_RECORD']

export function createKafkaSink(settings: KafkaSettings, { clientId }: SinkContext): Sink {
  const { topic } = settings
  const kafka = createClient(settings, clientId)
  let producer: Producer | undefined
  let partitions = 0
  /** The events that a failed write had already settled, so that trying again does not double them. */
  const settled = new Map<string, string | undefined>()
  const idOf = ({ parcel, index }: EventRecord) => `${parcel.idPrefix}${parcel.first + index}`

  async function replaceProducer() {
    await producer?.disconnect()
    producer = kafka.producer({
      idempotent: true,
      retry: RETRY,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    })
    await producer.connect()
  }

  async function countPartitions(): Promise<number> {
    // An empty send lets the broker create the topic, if that is its policy.
    await producer?.send({ topic, messages: [] })
    const admin = kafka.admin({ retry: RETRY })
    try {
      await admin.connect()
      return (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0].partitions.length
    } finally {
      await admin.disconnect()
    }
  }

  /** Where the broker refuses a send, it is halved until the one record at fault is found. */
  async function send(partition: number, records: EventRecord[]): Promise<void> {
    try {
      const messages = records.map(({ message }) => message)
      const answers = await (producer as Producer).send({ topic, messages, acks: -1 })
      if (!answers.some((answer) => answer.partition === partition && answer.errorCode === 0)) {
        throw new Error(`partition ${partition} did not confirm the write`)
      }
      for (const record of records) settled.set(idOf(record), undefined)
    } catch (error) {
      if (!REFUSALS.includes(errorTypeOf(error) ?? '')) throw error
      await replaceProducer()
      if (records.length === 1) settled.set(idOf(records[0]), `Kafka refused it: ${messageOf(error)}`)
      else
        for (const half of [records.slice(0, records.length >> 1), records.slice(records.length >> 1)])
          await send(partition, half)
    }
  }

  async function write(parcels: readonly Parcel[]): Promise<Refusal[]> {
    const groups = recordsByPartition(parcels, partitions)
    for (const [partition, records] of groups) {
      const waiting = records.filter((record) => !settled.has(idOf(record)))
      while (waiting.length > 0) await send(partition, waiting.splice(0, nextSend(waiting).length))
    }
    const refusals = [...groups.values()].flat().flatMap((record) => {
      const reason = settled.get(idOf(record))
      return reason ? { parcel: record.parcel, index: record.index, reason } : []
    })
    settled.clear()
    return refusals
  }

  return {
    async open() {
      try {
        await replaceProducer()
        partitions = await countPartitions()
      } catch (error) {
        throw explained(error)
      }
    },
    write: (parcels) => write(parcels).catch((error) => Promise.reject(explained(error))),
    close: async () => producer?.disconnect(),
  }
}

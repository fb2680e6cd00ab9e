// kafkajs can resolve a send that it never wrote. These rules close each known way to that:
// we choose the partition, each send is for one partition, one send is in flight at a time,
// the answer must name the partition, and a producer is never used again after a rejection.
import kafkajs, { type Admin, type Kafka, type Producer, type Transaction } from 'kafkajs'
import { messageOf } from '../../../src/plugin.ts'
import './batch-writer.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import { createClient, RETRY } from '../wire/client.ts'
import { CODEC_NUMBERS } from '../wire/codecs.ts'
import { isRecordRefused } from '../wire/errors.ts'
import type { EventRecord } from './records.ts'

/** Is told of each send that the broker took, and of each single record that it never will. */
export type OnSettled = (records: EventRecord[], refusal?: string) => void

/** The connection to one topic. With a transactional id, all that it sends is in a transaction. */
export class Sender {
  private kafka!: Kafka
  private producer?: Producer
  private current?: Transaction
  private readonly settings: KafkaSinkSettings
  private readonly clientId: string
  private readonly transactionalId?: string

  constructor(settings: KafkaSinkSettings, clientId: string, transactionalId?: string) {
    this.settings = settings
    this.clientId = clientId
    this.transactionalId = transactionalId
  }

  async open(): Promise<void> {
    const { topic } = this.settings
    this.kafka = createClient(this.settings, this.clientId)
    await this.replaceProducer()
    // An empty send lets the broker create the topic, if that is its policy.
    await this.producer?.send({ topic, messages: [] })
  }

  async ask<Answer>(question: (admin: Admin) => Promise<Answer>): Promise<Answer> {
    const admin = this.kafka.admin({ retry: RETRY })
    try {
      await admin.connect()
      return await question(admin)
    } finally {
      await admin.disconnect()
    }
  }

  /** A producer's first one fences all before it, and settles what they left open. */
  async transaction(): Promise<Transaction> {
    if (!this.current?.isActive()) this.current = await (this.producer as Producer).transaction()
    return this.current
  }

  /** Where the broker refuses a send, it is halved until the record at fault is found. That ends a transaction. */
  async send(records: EventRecord[], onSettled: OnSettled): Promise<void> {
    const { partition } = records[0].message
    try {
      const via = this.transactionalId ? await this.transaction() : (this.producer as Producer)
      const messages = records.map(({ message }) => message)
      const { topic, compression = 'Uncompressed' } = this.settings
      const answers = await via.send({ topic, messages, acks: -1, compression: CODEC_NUMBERS[compression] })
      if (!answers.some((answer) => answer.partition === partition && answer.errorCode === 0))
        throw new Error(`partition ${partition} did not confirm the write`)
      onSettled(records)
    } catch (error) {
      if (!isRecordRefused(error)) throw error
      await this.replaceProducer()
      if (records.length === 1) return onSettled(records, `Kafka refused it: ${messageOf(error)}`)
      await this.send(records.slice(0, records.length >> 1), onSettled)
      await this.send(records.slice(records.length >> 1), onSettled)
    }
  }

  /** Aborts an open transaction if it can, since consumers wait behind one. */
  async close(): Promise<void> {
    const { current, producer } = this
    this.current = undefined
    if (current?.isActive()) await current.abort().catch(() => {})
    await producer?.disconnect()
  }

  private async replaceProducer(): Promise<void> {
    await this.close()
    const { transactionalId } = this
    // kafkajs makes a transaction's sends idempotent by itself.
    this.producer = this.kafka.producer({
      ...(transactionalId ? { transactionalId } : { idempotent: true }),
      retry: RETRY,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    })
    await this.producer.connect()
  }
}

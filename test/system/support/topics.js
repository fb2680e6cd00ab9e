// Topics for the tests of the source. kcat writes what it can; kafkajs does what kcat has no way to.
import { randomUUID } from 'node:crypto'
import kafkajs from 'kafkajs'
import { brokersOf, kcat } from './kcat.js'

export const clientOf = (kafka) =>
  new kafkajs.Kafka({ brokers: brokersOf(kafka), logLevel: kafkajs.logLevel.NOTHING })

export async function withAdmin(kafka, work) {
  const admin = clientOf(kafka).admin()
  await admin.connect()
  return work(admin).finally(() => admin.disconnect())
}

async function create(kafka, topics) {
  await withAdmin(kafka, (admin) => admin.createTopics({ topics, waitForLeaders: false }))
  return topics.map(({ topic }) => topic)
}

const named = (numPartitions) => ({ topic: `t-${randomUUID().slice(0, 8)}`, numPartitions })
const KEEPING = { configEntries: [{ name: 'retention.ms', value: '-1' }] }

/** Creates a topic with a name of its own for each count of partitions. */
export const newTopics = (kafka, ...counts) => create(kafka, counts.map(named))

/** The same for records that are stamped over a week ago, which Kafka would delete at its next check. */
export const historyTopics = (kafka, ...counts) =>
  create(
    kafka,
    counts.map((count) => ({ ...named(count), ...KEEPING })),
  )

export const historyTopicNamed = (kafka, topic) => create(kafka, [{ topic, ...KEEPING }])

/** Each reading goes under its `id`, to the partition that Java clients choose unless `args` name one. */
export function produce(kafka, topic, readings, ...args) {
  const lines = readings.map((reading) => `${reading.id}|${JSON.stringify(reading)}\n`)
  return kcat(
    kafka,
    ['-P', '-t', topic, '-K|', '-X', 'partitioner=murmur2', '-X', 'enable.idempotence=true', ...args],
    lines.join(''),
  )
}

export const fromKafka = ({ url }, topic, terms = '') =>
  `a sc:Kafka ; sc:url "${url}" ; sc:topic "${topic}" ; ${terms}`

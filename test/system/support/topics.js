// Topics for the tests of the source. kcat writes what it can; kafkajs does what kcat has no way to.
import { randomUUID } from 'node:crypto'
import kafkajs from 'kafkajs'
import { kcat } from './kcat.js'

export const clientOf = ({ port }) =>
  new kafkajs.Kafka({ brokers: [`127.0.0.1:${port}`], logLevel: kafkajs.logLevel.NOTHING })

export async function withAdmin(kafka, work) {
  const admin = clientOf(kafka).admin()
  await admin.connect()
  return work(admin).finally(() => admin.disconnect())
}

/** Creates a topic with a name of its own for each count of partitions. */
export async function newTopics(kafka, ...counts) {
  const topics = counts.map((numPartitions) => ({ topic: `t-${randomUUID().slice(0, 8)}`, numPartitions }))
  await withAdmin(kafka, (admin) => admin.createTopics({ topics, waitForLeaders: false }))
  return topics.map(({ topic }) => topic)
}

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

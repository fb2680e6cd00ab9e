import mqtt from 'mqtt'
import { expect, onTestFinished, vi } from 'vitest'
import { folderWith } from '../../support/folder.js'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../../support/models.js'
import { consume, kcat } from '../support/kcat.js'

export const PATIENCE = { timeout: 120_000, interval: 200 }

/** mulberry32, so that SEED=n gives the same moments again. */
export function seeded(seed = Number(process.env.SEED ?? 20_170_619)) {
  let state = seed
  return () => {
    state = (state + 0x6d2b79f5) | 0
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state)
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
  }
}

export const toKafka = ({ url }, topic, terms = '') =>
  `sc:sink [ a sc:Kafka ; sc:url "${url}" ; sc:topic "${topic}" ; ${terms} ]`

/** A folder whose model takes JSON readings from an MQTT topic. */
export const gateway = ({ url }, topic, sensor) =>
  folderWith({
    'model.ttl':
      PREFIXES +
      model({
        kind: 'DataStream',
        protocol: `a sc:Mqtt ; sc:url "${url}" ; sc:topic "${topic}"`,
        format: 'a sc:Json',
        raw: RAW_TIME + RAW_KEY + RAW_VALUE + property('note'),
        schema: TIME + KEY + property('v') + property('note'),
        sensor,
      }),
  })

/** Recent, since Kafka deletes a record by its time. */
export const START = Date.now() - 3 * 86_400_000

export const reading = (v, note = '') => JSON.stringify({ t: START + v, id: `k${v % 7}`, v, note })

export const readingsUpTo = (count) => Array.from({ length: count }, (_, v) => [`k${v % 7}`, v])

export const readingsIn = async (kafka, topic) =>
  (await consume(kafka, topic)).map(({ key, event }) => [key, event.v])

/** A device, once the adapter has subscribed. The warning about an unreadable message shows that it has. */
export async function deviceFor(running, { url }, topic) {
  const client = await mqtt.connectAsync(url, { reconnectPeriod: 200 })
  client.on('error', () => {})
  onTestFinished(() => client.end(true))
  const publish = (payload) => client.publishAsync(topic, payload, { qos: 1 })
  await expect.poll(() => publish('knock').then(() => running.stderr), PATIENCE).toContain('rejected')
  return publish
}

/** Waits for so many records, and then stops the adapter, so that a double would have come too. */
export async function stopAfter(running, count, kafka, topic) {
  const arrived = async () => (await consume(kafka, topic).catch(() => [])).length
  await expect
    .poll(arrived, { ...PATIENCE, interval: 1000 })
    .toBeGreaterThanOrEqual(count)
    .then(undefined, () => console.error(running.stderr))
  running.child.kill('SIGTERM')
  expect((await running.exited).status, running.stderr).toBe(0)
}

const metadataOf = async (kafka, ...args) => JSON.parse(await kcat(kafka, ['-L', '-J', ...args]))

export const partitionsOf = async (kafka, topic) =>
  (await metadataOf(kafka, '-t', topic)).topics[0].partitions

/** Waits until a cluster has its three nodes, and each has every partition. */
export const untilInSync = (kafka) =>
  vi.waitFor(
    async () => {
      const { brokers, topics } = await metadataOf(kafka)
      expect(brokers).toHaveLength(3)
      expect(topics.flatMap(({ partitions }) => partitions).filter(({ isrs }) => isrs.length < 3)).toEqual([])
    },
    { ...PATIENCE, interval: 500 },
  )

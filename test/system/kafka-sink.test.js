import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import net from 'node:net'
import mqtt from 'mqtt'
import { expect, inject, onTestFinished, test, vi } from 'vitest'
import { systemClock } from '../../src/runtime/system-clock.ts'
import { cli, ROOT, startCli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { finish, loadModel, runModel, start } from '../support/run.js'
import { PATIENCE, START, toKafka } from './faults/support.js'
import { consume, kcat } from './support/kcat.js'
import { fromKafka, historyTopicNamed, historyTopics, produce, withAdmin } from './support/topics.js'

const kafka = inject('kafka')
const mosquitto = inject('mosquitto')

/** Replays rows of t, id and v. Gives the topic's records, and the dead letters. */
async function replay(topic, rows, terms) {
  const folder = folderWith({ 'model.ttl': PREFIXES + model(terms), in: `t,id,v\n${rows.join('\n')}\n` })
  const args = ['run', 'model.ttl', '--sink', `${kafka.url}/${topic}`, '--dead-letters', 'letters']
  const { status, stderr } = await cli(args, { cwd: folder.root })
  expect(status, stderr).toBe(0)
  return { records: await consume(kafka, topic), letters: jsonLines(folder.read('letters')) }
}

/** Starts a copy of an example, so that it leaves nothing in the checkout. */
function startExample(name, args, env) {
  const { root } = folderWith()
  fs.cpSync(`${ROOT}/models/${name}`, root, { recursive: true })
  return startCli(['run', root, ...args], { env: { KAFKA_URL: kafka.url, ...env } })
}

const sampleOf = (file) => fs.readFileSync(`${ROOT}/models/${file}`, 'utf8').trim().split('\n')

async function expectExample(running, name, topic, key) {
  const { status, stderr } = await running.exited
  expect(status, stderr).toBe(0)
  const records = await consume(kafka, topic)
  const expected = sampleOf(`${name}/expected.jsonl`)
  expect(records.map(({ key, ts, payload }) => [key, ts, payload])).toEqual(
    expected.map((line) => [key, JSON.parse(line).timestamp, line]),
  )
  expect(records.map(({ headers }) => headers[0])).toEqual(expected.map(() => 'id'))
  expect(new Set(records.map(({ headers }) => headers[1])).size).toBe(expected.length)
}

test('a replayed CSV file arrives with its keys, timestamps, values and ids', async () => {
  await historyTopicNamed(kafka, 'compressor')
  const running = startExample('csv-replay', ['--sink', `${kafka.url}/compressor`])
  await expectExample(running, 'csv-replay', 'compressor', 'c1')
})

test('so does a polled REST endpoint', async () => {
  await historyTopicNamed(kafka, 'weather')
  const answers = sampleOf('rest-poll/sample.json')
  const server = http.createServer((_, response) => response.end(`[${answers}]`)).listen(0, '127.0.0.1')
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, 'listening')
  const running = startExample('rest-poll', ['--limit', '2'], {
    STATION_URL: `http://127.0.0.1:${server.address().port}`,
  })
  await expectExample(running, 'rest-poll', 'weather', 'roof')
})

test('so do MQTT devices', async () => {
  await historyTopicNamed(kafka, 'tank.levels')
  const device = await mqtt.connectAsync(mosquitto.url)
  onTestFinished(() => device.end(true))
  const running = startExample('mqtt-devices', ['--limit', '2'], { MQTT_URL: mosquitto.url })
  // The warning about an unreadable message shows that it has subscribed.
  const knock = () => device.publishAsync('tanks/t0/level', 'knock').then(() => running.stderr)
  await expect.poll(knock, { timeout: 60_000 }).toContain('rejected')
  for (const line of sampleOf('mqtt-devices/sample.mqtt'))
    await device.publishAsync(...line.split(' '), { qos: 1 })
  await expectExample(running, 'mqtt-devices', 'tank.levels', 't1')
})

test("each key goes to the partition that Java's murmur2 chooses", async () => {
  const keys = ['a', 'ab', 'abc', 'abcd', 'pump-7', 'Kühler', 'é', '温度計', '🌡', 'Ωmega'].flatMap((key) => [
    key,
    `${key}1`,
    `ü${key}`,
  ])
  const { records } = await replay(
    'ours',
    keys.map((key) => `${Date.now()},${key},1`),
  )
  const lines = keys.map((key) => `${key}\t1\n`).join('')
  await kcat(kafka, ['-P', '-t', 'theirs', '-K', '\t', '-X', 'partitioner=murmur2'], lines)
  const partitions = (all) => Object.fromEntries(all.map(({ key, partition }) => [key, partition]))
  expect(new Set(records.map(({ partition }) => partition)).size).toBe(3)
  expect(partitions(records)).toEqual(partitions(await consume(kafka, 'theirs')))
})

test('many events arrive once each, in order for each key', async () => {
  const numbers = Array.from({ length: 30_000 }, (_, i) => i)
  const { records } = await replay(
    'many',
    numbers.map((i) => `${START + i},k${i % 7},${i}`),
  )
  for (let k = 0; k < 7; k++) {
    const values = records.filter(({ key }) => key === `k${k}`).map(({ event }) => event.v)
    expect(values).toEqual(numbers.filter((i) => i % 7 === k))
  }
})

test('a record that is too large is a dead letter, and the rest flow', async () => {
  const terms = {
    raw: RAW_TIME + RAW_KEY + property('v', 'sc:runtimeType xsd:string'),
    schema: TIME + KEY + property('v'),
  }
  const { records, letters } = await replay(
    'large',
    ['x', 'y'.repeat(2e6), 'z'].map((v) => `${START},a,${v}`),
    terms,
  )
  expect(records.map(({ event }) => event.v)).toEqual(['x', 'z'])
  expect(letters.map(({ kind }) => kind)).toEqual(['undeliverable'])
})

test('an event from before 1970 arrives, and one that the broker finds too far ahead is a dead letter', async () => {
  await historyTopicNamed(kafka, 'times')
  const times = [1000, -86_400_000, -1, Date.UTC(2200, 0), 2000]
  const { records, letters } = await replay(
    'times',
    times.map((time) => `${time},a,1`),
  )
  expect(records.map(({ event }) => event.timestamp)).toEqual([1000, -86_400_000, -1, 2000])
  // Java clients throw on a record with a negative timestamp.
  expect(records.map(({ ts }) => ts)).toEqual([1000, 0, 0, 2000])
  expect(letters).toMatchObject([{ kind: 'undeliverable', reason: expect.stringContaining('timestamp') }])
})

test.each(['ExactlyOnce', 'AtLeastOnce'])(
  'refused records cost no new connection, with sc:%s',
  async (delivery) => {
    const [topic] = await historyTopics(kafka, 1)
    const connect = vi.spyOn(net, 'connect')
    onTestFinished(() => connect.mockRestore())
    const numbers = Array.from({ length: 100 }, (_, i) => i)
    const rows = numbers.map((i) => `${i % 5 === 0 ? Date.UTC(2200, 0) : i},k${i % 5},${i}\n`)
    const sensor = toKafka(kafka, topic, `sc:delivery sc:${delivery}`)
    const options = { state: folderWith().at('state'), onEvent: undefined }
    const { letters } = await runModel(model({ sensor }), `t,id,v\n${rows.join('')}`, options)
    expect(letters).toHaveLength(20)
    expect((await consume(kafka, topic)).map(({ event }) => event.v)).toEqual(
      numbers.filter((i) => i % 5 > 0),
    )
    expect(connect).toHaveBeenCalledTimes(1)
  },
)

test('a run whose every event is refused fails, and says that a compacted topic needs a key', async () => {
  const topics = [{ topic: 'compacted', configEntries: [{ name: 'cleanup.policy', value: 'compact' }] }]
  await withAdmin(kafka, (admin) => admin.createTopics({ topics, waitForLeaders: false }))
  const turtle = model({ schema: TIME + property('v'), sensor: toKafka(kafka, 'compacted') })
  const folder = folderWith({ 'model.ttl': PREFIXES + turtle, in: 't,id,v\n1,a,1\n2,a,2\n' })
  const { status, stderr } = await cli(['run', 'model.ttl', '--dead-letters', 'letters'], {
    cwd: folder.root,
  })
  expect(stderr).toMatch(/every event was refused.*a compacted topic needs a key.*sc:Key/)
  expect([status, jsonLines(folder.read('letters')).length]).toEqual([1, 2])
})

test.each([
  ['alone', () => ''],
  ['in a group', (input) => `sc:group "${input}"`],
])('a sink uses partitions that are added while it runs, %s', async (_, terms) => {
  const [input, output, theirs] = await historyTopics(kafka, 1, 1, 3)
  let ahead = 0
  const clock = { ...systemClock, now: () => Date.now() + ahead }
  const protocol = fromKafka(kafka, input, terms(input))
  const turtle = model({ kind: 'DataStream', protocol, format: 'a sc:Json', sensor: toKafka(kafka, output) })
  const running = start(await loadModel(turtle), {
    clock,
    state: folderWith().at('state'),
    limit: 13,
    onEvent: undefined,
  })
  await produce(kafka, input, [{ t: 0, id: 'first', v: 0 }])
  await expect.poll(() => consume(kafka, output), PATIENCE).toHaveLength(1)

  await withAdmin(kafka, (admin) =>
    admin.createPartitions({ topicPartitions: [{ topic: output, count: 3 }] }),
  )
  // Kafka answers before its broker knows of them, and the sink looks only once.
  const partitions = async () =>
    JSON.parse(await kcat(kafka, ['-L', '-J', '-t', output])).topics[0].partitions
  await expect.poll(partitions, PATIENCE).toHaveLength(3)
  const readings = Array.from({ length: 12 }, (_, v) => ({ t: v, id: `k${v}`, v }))
  await produce(kafka, theirs, readings)
  ahead = 10_000
  await produce(kafka, input, readings)
  await finish(running)
  const partitionsIn = async (topic) =>
    Object.fromEntries((await consume(kafka, topic)).map(({ key, partition }) => [key, partition]))
  expect(await partitionsIn(output)).toEqual({ first: 0, ...(await partitionsIn(theirs)) })
})

test('the broker is told sc:transactionTimeout, and one that it does not allow ends the run', async () => {
  const [topic] = await historyTopics(kafka, 1)
  const publish = (timeout) =>
    runModel(
      model({ sensor: toKafka(kafka, topic, `sc:transactionTimeout "${timeout}"`) }),
      't,id,v\n1,a,1\n',
      {
        state: folderWith().at('state'),
        onEvent: undefined,
      },
    )
  await publish('PT15M')
  await expect(publish('PT16M')).rejects.toThrow(/transaction.max.timeout.ms.*sc:transactionTimeout/)
  expect(await consume(kafka, topic)).toHaveLength(1)
})

import fs from 'node:fs'
import { createRequire } from 'node:module'
import kafkajs from 'kafkajs'
import { expect, inject, onTestFinished, test, vi } from 'vitest'
import { createKafkaSource } from '../../adapters/kafka/source/index.ts'
import { guess, load, retryDeadLetters } from '../../src/index.ts'
import { systemClock } from '../../src/runtime/system-clock.ts'
import { registryWith } from '../adapters/support/registry.js'
import { modelFile, served } from '../server/support.js'
import { folderWith } from '../support/folder.js'
import { model, property, RAW_VALUE } from '../support/models.js'
import { finish, loadModel, runModel, start } from '../support/run.js'
import { PATIENCE, toKafka } from './faults/support.js'
import { consume, kcat } from './support/kcat.js'
import { clientOf, fromKafka, historyTopics, newTopics, produce, withAdmin } from './support/topics.js'

const kafka = inject('kafka')
const connections = createRequire(import.meta.url)('kafkajs/src/network/connectionPool.js').prototype
const [FETCH, METADATA, JOIN_GROUP, API_VERSIONS] = [1, 3, 11, 18]
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i)
const reading = (v) => ({ t: v * 100, id: `k${v % 5}`, v })
const stamped = (v) => ({ value: JSON.stringify(reading(v)), timestamp: `${v * 1000}` })
const modelOf = (topic, terms, more) =>
  model({ protocol: fromKafka(kafka, topic, terms), format: 'a sc:Json', ...more })
const valuesIn = ({ events }) => events.map(({ v }) => v)
const sorted = (values) => values.toSorted((a, b) => a - b)
const SUMS = { v: 'sc:aggregate sc:Sum', sensor: 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]' }

const makeAnew = (topic) =>
  withAdmin(kafka, async (admin) => {
    await admin.deleteTopics({ topics: [topic] })
    await admin.createTopics({ topics: [{ topic, numPartitions: 1 }], waitForLeaders: false })
  })

async function producerOf(options) {
  const producer = clientOf(kafka).producer({
    ...options,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  })
  await producer.connect()
  onTestFinished(() => producer.disconnect())
  return producer
}

test('every codec is read and written, and a data set reads several topics to their ends', async () => {
  const codecs = ['Gzip', 'Snappy', 'Lz4', 'Zstd']
  const [first, second, output] = await historyTopics(kafka, 3, 1, 1)
  for (const [i, codec] of codecs.entries())
    await produce(
      kafka,
      i < 2 ? first : second,
      range(i * 500, i * 500 + 500).map(reading),
      '-z',
      codec.toLowerCase(),
    )
  const both = `sc:topic "${second}"`
  expect(sorted(valuesIn(await runModel(modelOf(first, both))))).toEqual(range(0, 2000))

  for (const codec of codecs) {
    const sensor = toKafka(kafka, output, `sc:compression sc:${codec}`)
    await runModel(modelOf(second, '', { sensor }), {}, { onEvent: undefined })
  }
  expect((await consume(kafka, output)).map(({ event }) => event.v)).toEqual(
    codecs.flatMap(() => range(1000, 2000)),
  )
  // Only a batch that was packed can be too large to unpack.
  await expect(runModel(modelOf(output, 'sc:maxUnpackedSize 10'))).rejects.toThrow(
    'every record of raw was rejected',
  )
})

test("a record's timestamp, key and headers are properties, a tombstone is skipped, and aborted records are not read", async () => {
  const [topic] = await historyTopics(kafka, 1)
  const producer = await producerOf({ transactionalId: topic })
  const write = async (messages, end) => {
    const transaction = await producer.transaction()
    await transaction.send({ topic, messages })
    await transaction[end]?.()
  }
  await write(
    [
      { ...stamped(1), key: 'pump', headers: { unit: 'C' } },
      { key: 'pump', value: null },
    ],
    'commit',
  )
  await write([stamped(2)], 'abort')
  await write([{ ...stamped(3), key: Buffer.of(0xff, 1) }, { value: '{"v":' }], 'commit')
  await write([stamped(4)], 'leave open')

  const names = ['kafka.key', 'kafka.header.unit'].map((name) => property(name)).join('')
  const schema = RAW_VALUE + names + property('kafka.offset', 'sc:runtimeType xsd:long')
  const { lines, counters, letters } = await runModel(modelOf(topic, '', { raw: schema, schema }))
  expect(lines).toEqual([
    '{"timestamp":1000,"v":1,"kafka.key":"pump","kafka.header.unit":"C","kafka.offset":0}',
    '{"timestamp":3000,"v":3,"kafka.key":"0xff01","kafka.header.unit":null,"kafka.offset":5}',
  ])
  expect(counters).toMatchObject({ read: 4, skipped: 1, rejected: 1 })
  expect(letters).toMatchObject([{ position: { topic, partition: 0, offset: 6 }, raw: '{"v":' }])
})

test('it starts at a time or at the end, and the position outlasts a stop in the middle of a message', async () => {
  const [topic] = await historyTopics(kafka, 2)
  const producer = await producerOf()
  const send = (messages) =>
    producer.send({ topic, messages: messages.map((each) => ({ ...each, partition: 0 })) })
  await send(range(1, 6).map(stamped))
  expect(valuesIn(await runModel(modelOf(topic, 'sc:startTime "1970-01-01T00:00:04Z"')))).toEqual([4, 5])

  const loaded = await loadModel(modelOf(topic, 'sc:start sc:Latest', { kind: 'DataStream' }))
  const state = folderWith().at('state')
  const first = start(loaded, { state, limit: 1 })
  await expect.poll(() => send([stamped(6)]).then(() => valuesIn(first)), PATIENCE).toEqual([6])
  await finish(first)
  await send([{ value: JSON.stringify(range(7, 10).map(reading)) }, stamped(10)])
  const rest = []
  while (!rest.includes(10)) rest.push(...valuesIn(await finish(start(loaded, { state, limit: 1 }))))
  expect(rest.filter((v) => v !== 6)).toEqual(range(7, 11))
})

test('offsets that retention has removed are reported, and a topic that is made anew stops the run', async () => {
  const [topic] = await newTopics(kafka, 1)
  await produce(kafka, topic, range(0, 10).map(reading))
  const [loaded, state] = [
    await loadModel(modelOf(topic, '', { kind: 'DataStream' })),
    folderWith().at('state'),
  ]
  await finish(start(loaded, { state, limit: 2 }))
  await withAdmin(kafka, async (admin) => {
    await admin.fetchTopicOffsets(topic)
    await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '7' }] })
  })

  const resumed = await finish(start(loaded, { state, limit: 3 }))
  const reason = expect.stringContaining(`offsets 2 to 6 of ${topic}-0 were removed before they were read`)
  expect(valuesIn(resumed)).toEqual([7, 8, 9])
  expect(resumed).toMatchObject({ letters: [{ kind: 'rejected', reason }], messages: [reason] })

  await makeAnew(topic)
  await expect(start(loaded, { state }).finished).rejects.toThrow(/made anew.*--reset-state/)
})

test('a partition with a long backlog makes no record late, and an empty one does not stall the windows', async () => {
  const [topic] = await newTopics(kafka, 3)
  const padded = (t) => ({ t, id: 'a', v: 1, padding: 'x'.repeat(200) })
  await produce(kafka, topic, range(0, 10_001).map(padded), '-p', '0', '-X', 'batch.num.messages=200')
  await produce(kafka, topic, [0, 5000, 10_000].map(padded), '-p', '1')
  const running = start(
    await loadModel(modelOf(topic, 'sc:partitionTimeout "PT0S"', { kind: 'DataStream', ...SUMS })),
  )
  const sums = range(0, 10).map((id) => ({ sum: id % 5 === 0 ? 1001 : 1000 }))
  await expect.poll(() => valuesIn(running), PATIENCE).toEqual(sums)
  running.stop()
  expect((await finish(running)).counters).toMatchObject({ read: 10_004, late: 0 })
})

test('guess reads a topic without joining a group, and takes the key that its records lack', async () => {
  const [topic] = await newTopics(kafka, 2)
  await kcat(
    kafka,
    ['-P', '-t', topic, '-K|'],
    range(0, 30)
      .map((v) => `pump-${v % 3}|{"flow":${v}.5}\n`)
      .join(''),
  )
  const send = vi.spyOn(connections, 'send')
  onTestFinished(() => send.mockRestore())
  const { turtle } = await guess(`${kafka.url}/${topic}`)
  const running = start(await load({ file: 'guess.ttl', text: turtle }), { limit: 30 })
  await running.finished
  expect(running.events.find(({ flow }) => flow === 4.5)).toEqual({
    timestamp: expect.any(Number),
    kafka_key: 'pump-1',
    flow: 4.5,
  })
  const requests = send.mock.calls.map(([{ request }]) => request.apiKey)
  expect([requests.includes(FETCH), requests.includes(JOIN_GROUP)]).toEqual([true, false])
  await expect(guess(`${kafka.url}/no-such-topic`)).rejects.toThrow('the topic no-such-topic does not exist')
})

test("the editor guesses and previews a topic on an allowed host, and leaves the model's group alone", async () => {
  const [topic] = await newTopics(kafka, 2)
  await produce(kafka, topic, range(0, 20).map(reading))
  const server = await served({}, { allowHost: [`127.0.0.1:${kafka.port}`] })
  const source = JSON.stringify({ source: `${kafka.url}/${topic}` })
  const guessed = await server.post('/api/guess', source, { 'content-type': 'application/json' })
  expect((await guessed.json()).turtle).toContain('a sc:Kafka')

  const draft = modelFile('a', {
    kind: 'DataStream',
    format: 'a sc:Json',
    protocol: fromKafka(kafka, topic, `sc:group "${topic}"`),
  })
  expect((await (await server.post('/api/preview', draft)).json()).events).toHaveLength(20)
  const { groups } = await withAdmin(kafka, (admin) => admin.listGroups())
  expect(groups.map(({ groupId }) => groupId)).not.toContain(topic)
})

test("a byte that has changed on the broker's disk makes its batch a dead letter", async () => {
  const [topic] = await newTopics(kafka, 1)
  for (const v of [1, 2.5, 3]) await produce(kafka, topic, [reading(v)])
  const file = `${kafka.folder}/data/${topic}-0/${'0'.repeat(20)}.log`
  const descriptor = fs.openSync(file, 'r+')
  fs.writeSync(descriptor, '6', fs.readFileSync(file).indexOf('"v":2.5') + 4)
  fs.closeSync(descriptor)
  const result = await runModel(modelOf(topic))
  expect(valuesIn(result)).toEqual([1, 3])
  expect(result.letters).toMatchObject([{ reason: expect.stringMatching(/offsets 1 to 1 .*checksum/) }])
})

test.each([
  ['with no group', () => ''],
  ['in a group', (topic) => `sc:group "${topic}"`],
])('a topic that is made anew and is already longer stops a run %s, and the next', async (_, terms) => {
  const [topic] = await newTopics(kafka, 1)
  await produce(kafka, topic, range(0, 3).map(reading))
  const loaded = await loadModel(modelOf(topic, terms(topic), { kind: 'DataStream' }))
  const state = folderWith().at('state')
  const running = start(loaded, { state, limit: 4 })
  const ended = running.finished.catch((error) => error.message)
  await expect.poll(() => valuesIn(running), PATIENCE).toEqual([0, 1, 2])
  await makeAnew(topic)
  await produce(kafka, topic, range(10, 20).map(reading))

  expect(await ended).toMatch(/made anew.*--reset-state/)
  await expect(start(loaded, { state, limit: 1 }).finished).rejects.toThrow(
    `the topic ${topic} was deleted and made anew`,
  )
  expect(valuesIn(await finish(start(loaded, { state, resetState: true, limit: 10 })))).toEqual(range(10, 20))
})

test('a topic that is made anew between two fetches gives no record', async () => {
  const [topic] = await newTopics(kafka, 1)
  await produce(kafka, topic, range(0, 3).map(reading))
  const settings = { url: kafka.url, topic: [topic], maxUnpackedSize: 1 << 20 }
  const source = createKafkaSource(settings, { clientId: topic, clock: systemClock })
  const deliveries = source.read({ signal: new AbortController().signal })
  onTestFinished(() => deliveries.return())
  const readOn = async () => {
    for (;;) if ((await deliveries.next()).value.chunks.length > 0) return
  }
  await readOn()
  await makeAnew(topic)
  await produce(kafka, topic, range(10, 20).map(reading))
  await expect(readOn()).rejects.toThrow('was deleted and made anew')
})

test.each([4, 5, 6, 7])(
  'a broker that offers Fetch up to version %i, and no topic ids, is read',
  async (most) => {
    const [topic] = await newTopics(kafka, 2)
    await produce(kafka, topic, range(0, 10).map(reading))
    const [{ send }, offered, used] = [connections, { [FETCH]: most, [METADATA]: 6 }, new Set()]
    const older = vi.spyOn(connections, 'send').mockImplementation(async function (exchange) {
      const { apiKey, apiVersion } = exchange.request
      if (apiKey in offered) used.add(`${apiKey} ${apiVersion}`)
      const answer = await send.call(this, exchange)
      if (apiKey === API_VERSIONS)
        for (const each of answer.apiVersions) each.maxVersion = offered[each.apiKey] ?? each.maxVersion
      return answer
    })
    onTestFinished(() => older.mockRestore())
    expect(sorted(valuesIn(await runModel(modelOf(topic))))).toEqual(range(0, 10))
    expect([...used]).toEqual([`${METADATA} 6`, `${FETCH} ${most}`])
  },
)

test("a schema's id or GUID may be in a header, and a retry still has it", async () => {
  const [topic] = await historyTopics(kafka, 1)
  const guid = '00112233-4455-6677-8899-aabbccddeeff'
  const registry = await registryWith([{ schema: { type: 'object' } }])
  const heads = [Buffer.from(`01${guid.replaceAll('-', '')}`, 'hex'), Buffer.of(0, 0, 0, 0, 1)]
  const messages = heads.map((head, v) => ({ ...stamped(v), headers: { __value_schema_id: head } }))
  await (await producerOf()).send({ topic, messages })
  const [loaded, state] = [
    await loadModel(modelOf(topic, `sc:registry "${registry.url}"`)),
    folderWith().at('state'),
  ]
  const read = await finish(start(loaded, { state }))
  expect([valuesIn(read), read.letters]).toMatchObject([[1], [{ reason: expect.stringContaining(guid) }]])

  registry.fault = ({ path }) => path === `/schemas/guids/${guid}` && { schemaType: 'JSON', schema: '{}' }
  const events = []
  await retryDeadLetters(loaded, {}, { state, onEvent: ({ data }) => events.push(data) })
  expect(valuesIn({ events })).toEqual([0])
})

import { spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import mqtt from 'mqtt'
import { expect, inject, onTestFinished, test } from 'vitest'
import { load } from '../../src/index.ts'
import { systemClock } from '../../src/runtime/system-clock.ts'
import { CLI, cli, startCli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { finish, start } from '../support/run.js'
import { faultsBetween } from './faults/checker.js'
import { PATIENCE, readingsIn, toKafka } from './faults/support.js'
import { consume, kcat } from './support/kcat.js'
import { fromKafka, historyTopics, newTopics, produce, withAdmin } from './support/topics.js'

const kafka = inject('kafka')
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i)
const reading = (v) => ({ t: v * 10, id: `k${v % 24}`, v })
const inGroup = (topic) => fromKafka(kafka, topic, `sc:group "${topic}" ; sc:sessionTimeout "PT3S"`)
const streamOf = (protocol, terms) =>
  PREFIXES + model({ kind: 'DataStream', protocol, format: 'a sc:Json', ...terms })
const says = (running, text) => expect.poll(() => running.stderr, PATIENCE).toMatch(text)
const WINDOWS = 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]'

async function stop(...workers) {
  for (const { child } of workers) child.kill('SIGTERM')
  for (const { exited } of workers) expect(await exited).toMatchObject({ status: 0 })
}

/** Records that the group has yet to commit. */
const lagOf = (topic) =>
  withAdmin(kafka, async (admin) => {
    const [{ partitions }] = await admin.fetchOffsets({ groupId: topic, topics: [topic] })
    const ends = await admin.fetchTopicOffsets(topic)
    const sum = (all) => all.reduce((total, { offset }) => total + Math.max(0, offset), 0)
    return sum(ends) - sum(partitions)
  })

/** Freezes a worker while its transaction holds records, which shows as an end that no longer moves. */
async function freezeInTransaction({ child }, topic) {
  const endOf = (level) => kcat(kafka, ['-Q', '-t', `${topic}:0:-1`, '-X', `isolation.level=${level}`])
  const openAt = async () => {
    const [committed, written] = await Promise.all([endOf('read_committed'), endOf('read_uncommitted')])
    return committed === written ? undefined : committed
  }
  for (let tries = 0; tries < 1000; tries++) {
    child.kill('SIGSTOP')
    const before = await openAt()
    // The transaction of a worker that runs would be over by then.
    if (before && before === (await setTimeout(250).then(openAt))) return
    child.kill('SIGCONT')
    await setTimeout(5 + (tries % 40))
  }
  throw new Error('the worker was never caught in a transaction')
}

test('three workers share a topic while one is killed, one stalls and another joins, and each record takes effect once', async () => {
  const [input, all, high] = await historyTopics(kafka, 6, 1, 2)
  const second = `:high sc:source :s ; sc:where [ sc:from "v" ; sc:minValue 500 ] ; ${toKafka(kafka, high, 'sc:compression sc:Lz4')} ;
    sc:schema ( ${KEY} ${property('v')} ) .`
  const { root } = folderWith({ 'm.ttl': streamOf(inGroup(input), { sensor: toKafka(kafka, all) }) + second })
  const worker = (name) => startCli(['run', 'm.ttl', '--state', name], { cwd: root })
  let [sent, isSending] = [0, true]
  const sending = (async () => {
    for (; isSending; sent += 100)
      await produce(kafka, input, range(sent, sent + 100).map(reading), '-X', 'linger.ms=0')
  })()

  const [a, b, c] = ['a', 'b', 'c'].map(worker)
  try {
    for (const each of [a, b, c]) await says(each, /has 2 partitions/)
    await freezeInTransaction(a, all)
    a.child.kill('SIGKILL')
    b.child.kill('SIGSTOP')
    const d = worker('d')
    await says(d, /has 3 partitions/)
    // The one comes back to partitions that it has lost, the other to an outbox whose records were read again.
    b.child.kill('SIGCONT')
    const again = worker('a')
    await says(again, /this worker has/)
    isSending = false
    await sending
    await expect.poll(() => lagOf(input), PATIENCE).toBe(0)
    await stop(again, b, c, d)
    for (const each of [b, c, d]) expect(each.stderr).toMatch(/s: [1-9][\d,]* read/)
  } finally {
    isSending = false
    await sending
  }

  const expected = range(0, sent).map((v) => [`k${v % 24}`, v])
  expect(faultsBetween(expected, await readingsIn(kafka, all))).toEqual([])
  expect(faultsBetween(expected.slice(500), await readingsIn(kafka, high))).toEqual([])
})

test('a worker that wakes up with records in hand that another has published is fenced', async () => {
  const [input, output] = await historyTopics(kafka, 1, 1)
  const folder = folderWith({ 'm.ttl': streamOf(inGroup(input), { sensor: toKafka(kafka, output) }) })
  await produce(kafka, input, range(0, 10).map(reading))
  let successor
  // It blocks this process, heartbeat and all, until another worker has published the same records.
  const see = () => {
    successor ??= spawnSync(process.execPath, [CLI, 'run', 'm.ttl', '--limit', '10'], {
      cwd: folder.root,
      timeout: 120_000,
    })
  }
  const zombie = start(await load(folder.at('m.ttl')), {
    state: false,
    onEvent: undefined,
    tap: { wants: () => true, see },
  })
  await expect.poll(() => zombie.messages.join(), PATIENCE).toMatch(/went on without this worker.*is back/)
  zombie.stop()
  await zombie.finished

  const written = await kcat(kafka, [
    '-C',
    '-t',
    output,
    '-e',
    '-q',
    '-X',
    'isolation.level=read_uncommitted',
  ])
  expect(successor.status).toBe(0)
  expect(jsonLines(written)).toHaveLength(20)
  expect((await consume(kafka, output)).map(({ event }) => event.v)).toEqual(range(0, 10))
})

test('a worker warns of a member that runs other sensors, and one that only prints takes nothing', async () => {
  const [input] = await newTopics(kafka, 2)
  const other = `:other sc:source :raw ; sc:schema ( ${property('v')} ) .`
  const folder = folderWith({ 'm.ttl': streamOf(inGroup(input)) + other })
  await produce(kafka, input, range(0, 10).map(reading))
  const printed = await cli(['run', 'm.ttl', '--sensor', 's', '--sink', '-', '--limit', '10'], {
    cwd: folder.root,
  })
  expect(jsonLines(printed.stdout)).toHaveLength(10)
  expect(await lagOf(input)).toBe(10)

  const loaded = await load(folder.at('m.ttl'))
  const workers = ['s', 'other'].map((sensor) => start(loaded, { sensor }))
  await expect
    .poll(() => workers.flatMap(({ messages }) => messages).join(), PATIENCE)
    .toContain('does not run the same sensors')
  for (const worker of workers) worker.stop()
  await Promise.all(workers.map(({ finished }) => finished))
})

test('a worker stops between messages, sets a refused event aside, and gives a file each event once', async () => {
  const [input, output] = await historyTopics(kafka, 1, 1)
  const raw = RAW_TIME + RAW_KEY + RAW_VALUE
  const sensor = `${toKafka(kafka, output)} ; sc:sink [ a sc:File ; sc:path "out.jsonl" ]`
  const folder = folderWith({ 'm.ttl': streamOf(inGroup(input), { raw, sensor }) })
  const tooFarAhead = { t: Date.UTC(2200, 0, 1), id: 'k3', v: 3 }
  const messages = [[reading(0), reading(1), reading(2)], tooFarAhead, reading(4), reading(5)]
  await kcat(kafka, ['-P', '-t', input], messages.map((each) => `${JSON.stringify(each)}\n`).join(''))

  for (const limit of ['2', '3']) {
    const args = ['run', 'm.ttl', '--limit', limit, '--dead-letters', 'dead.jsonl']
    expect(await cli(args, { cwd: folder.root })).toMatchObject({ status: 0 })
  }
  expect((await consume(kafka, output)).map(({ event }) => event.v)).toEqual([0, 1, 2, 4, 5])
  expect(jsonLines(folder.read('out.jsonl')).map(({ v }) => v)).toEqual(range(0, 6))
  expect(jsonLines(folder.read('dead.jsonl'))).toMatchObject([{ kind: 'undeliverable' }])
  expect(await lagOf(input)).toBe(0)
})

test('two shards and a merging sensor give the result of one worker, though a shard is killed', async () => {
  const [input, parts, merged, whole] = await historyTopics(kafka, 4, 4, 1, 1)
  const aggregates = 'sc:aggregate sc:Max, sc:Sum, sc:Count'
  const results = ['max', 'sum', 'count'].map((name) => property(name, 'sc:runtimeType xsd:double')).join('')
  const taken = (name, aggregate) =>
    property(name, `sc:from ( "v" "${name}" ) ; sc:aggregate sc:${aggregate}`)
  const { root } = folderWith({
    'shard.ttl': streamOf(inGroup(input), { v: aggregates, sensor: `${WINDOWS} ; ${toKafka(kafka, parts)}` }),
    'merge.ttl': streamOf(fromKafka(kafka, parts, 'sc:partitionTimeout "PT5M"'), {
      raw: property('v', `sc:schema ( ${results} )`),
      schema: taken('max', 'Max') + taken('sum', 'Sum') + taken('count', 'Sum'),
      sensor: `${WINDOWS} ; ${toKafka(kafka, merged)}`,
    }),
    'one.ttl': streamOf(fromKafka(kafka, input, 'sc:partitionTimeout "PT5M"'), {
      schema: TIME + property('v', aggregates),
      sensor: `${WINDOWS} ; ${toKafka(kafka, whole)}`,
    }),
  })
  const run = (...args) => startCli(['run', ...args], { cwd: root })
  const count = (topic) => expect.poll(async () => (await consume(kafka, topic)).length, PATIENCE)

  await produce(kafka, input, range(0, 1550).map(reading))
  const [killed, other] = ['0/2', '1/2'].map((shard) => run('shard.ttl', '--shard', shard))
  const [merging, one] = [run('merge.ttl'), run('one.ttl')]
  await count(merged).toBe(14)
  killed.child.kill('SIGKILL')
  await produce(kafka, input, range(1550, 3050).map(reading))
  const restarted = run('shard.ttl', '--shard', '2/2')
  await count(merged).toBe(29)
  await count(whole).toBe(30)
  await stop(restarted, other, merging, one)

  const ofOne = (await consume(kafka, whole)).map(({ event: { window, v } }) => ({ id: window.id, ...v }))
  const ofShards = (await consume(kafka, merged)).map(({ event: { window, max, sum, count } }) => ({
    ...{ id: window.id, max: max.max, sum: sum.sum, count: count.sum },
  }))
  expect(ofOne).toEqual(
    range(0, 30).map((id) => ({ id, max: 100 * id + 99, sum: 10_000 * id + 4950, count: 100 })),
  )
  expect(ofShards).toEqual(ofOne.slice(0, 29))
})

test('a shard says what it reads, and warns of a key that is spread over partitions', async () => {
  const [input] = await newTopics(kafka, 4)
  const terms = { kind: 'DataSet', v: 'sc:aggregate sc:Count', sensor: WINDOWS }
  const loaded = await load(folderWith({ 'm.ttl': streamOf(fromKafka(kafka, input), terms) }).at('m.ttl'))
  const saidBy = async (shard) => (await finish(start(loaded, { shard }))).messages.join()
  await produce(kafka, input, range(0, 100).map(reading))
  const said = await saidBy('2/2')
  expect(said).toContain(`0/2 (the same as 2/2) reads ${input}-0 and ${input}-2`)
  expect(said).not.toContain('other shards')

  for (const partition of ['0', '2'])
    await produce(kafka, input, [{ t: 0, id: 'both', v: 1 }], '-p', partition)
  expect(await saidBy('0/2')).toMatch(/the key "both" is in the partitions . and ., so other shards/)
})

test('a partition that is added is read from its start, alone and in a group, and stops a shard with state', async () => {
  const [input] = await newTopics(kafka, 1)
  // Readers look for new partitions every ten seconds.
  let ahead = 0
  const clock = { ...systemClock, now: () => Date.now() + ahead }
  const begin = async (protocol, terms, shard) => {
    const folder = folderWith({ 'm.ttl': streamOf(`${protocol} ; sc:start sc:Latest`, terms) })
    return start(await load(folder.at('m.ttl')), { clock, shard })
  }
  const readers = [
    await begin(fromKafka(kafka, input)),
    await begin(inGroup(input)),
    await begin(fromKafka(kafka, input), { sensor: 'sc:dedupe [ sc:within "PT1M" ]' }, '0/1'),
  ]
  const refusal = readers[2].finished.catch(({ message }) => message)
  const knock = () => kcat(kafka, ['-P', '-t', input], 'knock')
  await expect
    .poll(() => knock().then(() => readers.every(({ letters }) => letters.length > 0)), PATIENCE)
    .toBe(true)

  const topicPartitions = [{ topic: input, count: 2 }]
  await withAdmin(kafka, (admin) => admin.createPartitions({ topicPartitions }))
  await produce(kafka, input, range(0, 5).map(reading), '-p', '1')
  ahead = 10_000
  for (const { events, stop, finished } of readers.slice(0, 2)) {
    await expect.poll(() => events.map(({ v }) => v), PATIENCE).toEqual(range(0, 5))
    stop()
    await finished
  }
  expect(await refusal).toContain('now has 2 partitions')
})

test('a plan with state does not join a worker that runs already, and that one goes on', async () => {
  const [input, output] = await historyTopics(kafka, 2, 1)
  const terms = {
    schema: TIME + property('v', 'sc:aggregate sc:Count'),
    sensor: `${WINDOWS} ; ${toKafka(kafka, output)}`,
  }
  const { root } = folderWith({ 'm.ttl': streamOf(inGroup(input), terms) })
  const counts = () =>
    expect.poll(async () => (await consume(kafka, output)).map(({ event }) => event.v.count), PATIENCE)
  await produce(kafka, input, range(0, 150).map(reading))
  const first = startCli(['run', 'm.ttl', '--state', 'a'], { cwd: root })
  await counts().toEqual([100])

  const second = await cli(['run', 'm.ttl', '--state', 'b'], { cwd: root })
  expect(second.status).toBe(1)
  expect(second.stderr).toMatch(/shares the consumer group .* keeps state between events.*--shard/)
  await produce(kafka, input, range(150, 250).map(reading))
  await counts().toEqual([100, 100])
  await stop(first)
})

test('two workers on one machine share an MQTT subscription', async () => {
  const { url } = inject('mosquitto')
  const topic = `shared/${randomUUID()}`
  const folder = folderWith({
    'm.ttl': streamOf(`a sc:Mqtt ; sc:url "${url}" ; sc:topic "$share/workers/${topic}"`),
  })
  const workers = [start(await load(folder.at('m.ttl'))), start(await load(folder.at('m.ttl')))]
  const device = await mqtt.connectAsync(url)
  onTestFinished(() => device.end(true))
  const publish = (payload) => device.publishAsync(topic, payload, { qos: 1 })
  await expect
    .poll(() => publish('knock').then(() => workers.every(({ letters }) => letters.length > 0)), PATIENCE)
    .toBe(true)

  await Promise.all(range(0, 200).map((v) => publish(JSON.stringify(reading(v)))))
  const values = () => workers.flatMap(({ events }) => events.map(({ v }) => v)).sort((a, b) => a - b)
  await expect.poll(values, PATIENCE).toEqual(range(0, 200))
  for (const worker of workers) worker.stop()
  for (const { finished } of workers) expect((await finished).sensors.s.published).toBeGreaterThan(0)
})

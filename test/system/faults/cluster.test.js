// Three Kafka nodes, of which one at a time is lost. LEADER_KILLS=12 runs the full suite.
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startKafkaCluster } from '../../../scripts/services/kafka.mjs'
import { startCli } from '../../support/cli.js'
import { folderWith, jsonLines } from '../../support/folder.js'
import { model, PREFIXES } from '../../support/models.js'
import { kcat } from '../support/kcat.js'
import { fromKafka, newTopics, produce, withAdmin } from '../support/topics.js'
import { faultsBetween } from './checker.js'
import {
  PATIENCE,
  partitionsOf,
  readingsIn,
  readingsUpTo,
  seeded,
  stopAfter,
  toKafka,
  untilInSync,
} from './support.js'

const KILLS = Number(process.env.LEADER_KILLS ?? 1)

let kafka
beforeAll(async () => {
  kafka = await startKafkaCluster()
  await untilInSync(kafka)
})
afterAll(() => kafka.remove())

const readings = (from, to) =>
  Array.from({ length: to - from }, (_, i) => ({ t: Date.now(), id: `k${(from + i) % 7}`, v: from + i }))

/** Gives a function that starts the adapter, each time on the same state. */
function adapter(protocol, sensor) {
  const { root } = folderWith({
    'model.ttl': PREFIXES + model({ kind: 'DataStream', format: 'a sc:Json', protocol, sensor }),
  })
  return (...args) => startCli(['run', 'model.ttl', '--state', 'state', ...args], { cwd: root })
}

test(`${KILLS} kills of a leader, and of the adapters, change nothing`, {
  timeout: 180_000 + KILLS * 60_000,
}, async () => {
  const random = seeded()
  const [input, ...outputs] = await newTopics(kafka, 3, 3, 3)
  const starters = [
    adapter(fromKafka(kafka, input), toKafka(kafka, outputs[0])),
    adapter(fromKafka(kafka, input, 'sc:group "workers"'), toKafka(kafka, outputs[1])),
  ]
  let running = starters.map((start) => start())
  let [sent, isSending] = [0, true]
  const sending = (async () => {
    for (; isSending; await sleep(200)) {
      await produce(kafka, input, readings(sent, sent + 50))
      sent += 50
    }
  })()
  /** Resolves once both have published something that is sent from now on. */
  function untilFlowing() {
    const args = ['-C', '-q', '-c', `${sent + 51}`, '-X', 'isolation.level=read_committed']
    return Promise.all(outputs.map((output) => kcat(kafka, [...args, '-t', output])))
  }

  await untilFlowing()
  for (let round = 0; round < KILLS; round++) {
    await untilInSync(kafka)
    const { leader } = (await partitionsOf(kafka, [input, ...outputs][round % 3]))[Math.floor(random() * 3)]
    await sleep(random() * 1000)
    await kafka.nodes[leader - 1].stop('SIGKILL')
    await untilFlowing()
    for (const { child } of running) child.kill('SIGKILL')
    for (const each of running) expect((await each.exited).status, each.stderr).toBe(null)
    running = starters.map((start) => start())
    await kafka.nodes[leader - 1].start()
  }
  isSending = false
  await sending

  for (const [i, output] of outputs.entries()) {
    await stopAfter(running[i], sent, kafka, output)
    expect(faultsBetween(readingsUpTo(sent), await readingsIn(kafka, output))).toEqual([])
  }
})

test('a partition with no leader keeps no other waiting, and is read once it has one', async () => {
  await untilInSync(kafka)
  const topic = 'unreplicated'
  const replicaAssignment = [0, 1, 2].map((partition) => ({ partition, replicas: [partition + 1] }))
  await withAdmin(kafka, (admin) =>
    admin.createTopics({ topics: [{ topic, replicaAssignment }], waitForLeaders: false }),
  )
  const send = (partition, v) =>
    produce(kafka.nodes[partition], topic, readings(v, v + 1), '-p', `${partition}`)
  const untilRead = (running, ...values) =>
    expect
      .poll(
        () =>
          jsonLines(running.stdout)
            .map(({ v }) => v)
            .sort(),
        { ...PATIENCE, timeout: 25_000 },
      )
      .toEqual(values)
  const start = () => adapter(fromKafka(kafka, topic))('--sink', '-')

  for (const partition of [0, 1, 2]) await send(partition, partition)
  const early = start()
  await untilRead(early, 0, 1, 2)
  // First it is silent, and then it is gone.
  kafka.nodes[2].signal('SIGSTOP')
  await sleep(1000)
  await send(0, 3)
  await untilRead(early, 0, 1, 2, 3)
  await kafka.nodes[2].stop('SIGKILL')

  await expect.poll(async () => (await partitionsOf(kafka, topic))[2].leader, PATIENCE).toBe(-1)
  const late = start()
  await send(1, 4)
  await untilRead(early, 0, 1, 2, 3, 4)
  await untilRead(late, 0, 1, 3, 4)

  await kafka.nodes[2].start()
  await send(2, 5)
  for (const running of [early, late]) {
    await untilRead(running, 0, 1, 2, 3, 4, 5)
    expect(running.stderr).toMatch(
      /partition unreplicated\S+ is down[\s\S]*partition unreplicated\S+ is back/,
    )
    expect(running.stderr).not.toContain('removed')
  }
})

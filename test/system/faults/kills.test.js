// KILLS=50 LEADER_KILLS=12 runs the full suite. Each round kills both adapters.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { startKafka, startKafkaCluster } from '../../../scripts/services/kafka.mjs'
import { startMosquitto } from '../../../scripts/services/mosquitto.mjs'
import { cli, startCli } from '../../support/cli.js'
import { folderWith, jsonLines } from '../../support/folder.js'
import { KEY, model, PREFIXES, property, TIME } from '../../support/models.js'
import { consume, kcat } from '../support/kcat.js'
import { faultsBetween } from './checker.js'
import {
  deviceFor,
  gateway,
  partitionsOf,
  reading,
  readingsIn,
  readingsUpTo,
  START,
  seeded,
  stopAfter,
  toKafka,
  untilInSync,
} from './support.js'

const KILLS = Number(process.env.KILLS ?? 6)
const LEADER_KILLS = Number(process.env.LEADER_KILLS ?? 1)
const [LONGEST_START, LONGEST_WORK] = [8000, 1000]
const ROWS_PER_SECOND = 100

/** Enough to outlast all lives at their pace, with a row to reject now and then. */
function history(random, rounds) {
  const rows = Array.from({ length: (rounds + 5) * 12 * ROWS_PER_SECOND }, (_, i) => {
    const value = i % 97 === 0 ? 'broken' : (random() * 100).toFixed(3)
    return `${START + i * 1000},k${Math.floor(random() * 7)},${value}\n`
  })
  return `t,id,v\n${rows.join('')}`
}

function windowing(kafka) {
  const window = 'sc:window [ a sc:Sliding ; sc:size "PT60S" ; sc:advance "PT20S" ]'
  return model({
    sensor: `${window} ; ${toKafka(kafka, 'windows')} ; sc:sink [ a sc:File ; sc:path "out" ]`,
    schema: TIME + KEY + property('v', 'sc:aggregate sc:Mean, sc:StdDev, sc:Count'),
  })
}

/** Gives where the topic's partitions end, or nothing while Kafka is away. */
const endOf = (kafka, topic) =>
  kcat(kafka, ['-Q', '-m', '1', ...[0, 1, 2].flatMap((at) => ['-t', `${topic}:${at}:-1`])]).catch(() => '')

/** Most lives end while they write to Kafka, and some while they start. Tells which. */
async function liveAndDie(args, cwd, random, endOfTopic) {
  const [diesStarting, span] = [random() < 0.15, random() * LONGEST_WORK]
  const before = await endOfTopic()
  const running = startCli(args, { cwd })
  let hasWritten = false
  for (const until = Date.now() + LONGEST_START; !diesStarting && !hasWritten && Date.now() < until; ) {
    await sleep(200)
    const now = await endOfTopic()
    // Settling its predecessor's transaction moves each partition by one.
    const [from, to] = [before, now].map((text) =>
      [...text.matchAll(/offset (\d+)/g)].reduce((sum, [, end]) => sum + Number(end), 0),
    )
    hasWritten = to > from + 3
  }
  await sleep(span)
  running.child.kill('SIGKILL')
  expect((await running.exited).status, running.stderr).toBe(null)
  return hasWritten
}

const restart = (broker, signal) => broker.stop(signal).then(broker.start)

/** `harmKafka` is called at some moment of each round. */
async function survivesKills(kafka, rounds, harmKafka) {
  const mosquitto = await startMosquitto()
  onTestFinished(() => Promise.all([kafka.remove(), mosquitto.remove()]))
  const random = seeded()
  const files = folderWith({ 'model.ttl': PREFIXES + windowing(kafka), in: history(random, rounds) })
  const fromFile = ['run', 'model.ttl', '--state', 'state', '--dead-letters', 'letters']
  const live = gateway(
    mosquitto,
    'readings',
    `sc:dedupe [ sc:within "PT1H" ] ; ${toKafka(kafka, 'readings')}`,
  )

  const first = startCli(['run', 'model.ttl'], { cwd: live.root })
  const publish = await deviceFor(first, mosquitto, 'readings')
  first.child.kill('SIGKILL')
  await first.exited
  let [sent, isSending] = [0, true]
  const sending = (async () => {
    for (; isSending; await sleep(25)) await Promise.all([0, 1, 2, 3, 4].map(() => publish(reading(sent++))))
  })()

  const whileWriting = [0, 0]
  for (let round = 0; round < rounds; round++) {
    const moment = sleep(random() * 2000)
    const lives = await Promise.all([
      liveAndDie([...fromFile, '--speed', `${ROWS_PER_SECOND}`], files.root, random, () =>
        endOf(kafka, 'windows'),
      ),
      liveAndDie(['run', 'model.ttl'], live.root, random, () => endOf(kafka, 'readings')),
      // Mosquitto keeps its sessions only through an orderly stop.
      round % 7 === 1 && moment.then(() => restart(mosquitto, 'SIGTERM')),
      moment.then(() => harmKafka(round)),
    ])
    for (const i of [0, 1]) whileWriting[i] += Number(lives[i])
  }
  isSending = false
  await sending

  const last = await cli(fromFile, { cwd: files.root })
  expect(last.status, last.stderr).toBe(0)
  await stopAfter(startCli(['run', 'model.ttl'], { cwd: live.root }), sent, kafka, 'readings')
  expect(faultsBetween(readingsUpTo(sent), await readingsIn(kafka, 'readings'))).toEqual([])

  const calm = await cli(['run', 'model.ttl', '--sink', '-', '--dead-letters', 'calm'], { cwd: files.root })
  const expected = calm.stdout
    .trimEnd()
    .split('\n')
    .map((line) => [JSON.parse(line).id, line])
  const windows = (await consume(kafka, 'windows')).map(({ key, payload }) => [key, payload])
  expect(faultsBetween(expected, windows)).toEqual([])
  expect(files.read('out') === calm.stdout).toBe(true)
  expect(jsonLines(files.read('letters'))).toEqual(jsonLines(files.read('calm')))
  console.info(
    `${sent} readings, ${expected.length} windows; killed while writing: ${whileWriting.join(' and ')} times`,
  )
  expect(Math.min(...whileWriting)).toBeGreaterThan(0)
}

test(`${KILLS} kills, among restarts of both brokers, change nothing`, {
  timeout: 120_000 + KILLS * 20_000,
}, async () => {
  const kafka = await startKafka()
  await survivesKills(kafka, KILLS, (round) => round % 12 === 3 && restart(kafka, 'SIGKILL'))
})

test(`nor do they on three Kafka nodes, among ${LEADER_KILLS} kills of a leader`, {
  timeout: 180_000 + LEADER_KILLS * 90_000,
}, async () => {
  const kafka = await startKafkaCluster()
  await untilInSync(kafka)
  await survivesKills(kafka, 3 * LEADER_KILLS, async (round) => {
    if (round % 3 !== 2) return
    const [{ leader }] = await partitionsOf(kafka, round % 2 ? 'readings' : 'windows')
    await restart(kafka.nodes[leader - 1], 'SIGKILL')
    await untilInSync(kafka)
  })
})

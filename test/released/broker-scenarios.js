// As in scenarios.js, with real brokers. A broker's address is part of a source's identity, so the ports are fixed.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { KEEPS_HISTORY, startKafka } from '../../scripts/services/kafka.mjs'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { property } from '../support/models.js'
import { consume, kcat } from '../system/support/kcat.js'
import { withAdmin } from '../system/support/topics.js'
import { modelOf, rawModel, sensor } from './models.js'
import { HEADER, rows, START } from './scenarios.js'
import { clockAt, outputsOf, runAt, until } from './site.js'

const [MQTT_PORT, KAFKA_PORT, PUSH_PORT] = [21883, 21992, 21880]
const MQTT = `a sc:Mqtt ; sc:url "mqtt://127.0.0.1:${MQTT_PORT}"`
const KAFKA = `a sc:Kafka ; sc:url "kafka://127.0.0.1:${KAFKA_PORT}"`
const FOLLOWED = rawModel('DataStream', 'a sc:File ; sc:path "in.csv"')
const SUMS = sensor('sums', 'sc:window [ a sc:Counting ; sc:size 4 ]', property('v', 'sc:aggregate sc:Sum'))
const clock = clockAt(START)

const asJson = (line) => {
  const [t, id, v, n, tag] = line.trim().split(',')
  return `{"t":${t},"id":"${id}","v":${v},"n":${n},"tag":"${tag}"}`
}

async function using(starting, work) {
  const broker = await starting
  return work(broker).finally(() => broker.remove())
}
const withKafka = (work) => using(startKafka({ port: KAFKA_PORT, settings: KEEPS_HISTORY }), work)
const withMosquitto = (work) => using(startMosquitto({ port: MQTT_PORT }), work)
const mosquitto = (program, args, input) =>
  execFileSync(program, ['-h', '127.0.0.1', '-p', `${MQTT_PORT}`, '-q', '1', ...args], { input }).toString()

/** A topic of two partitions with a key in each. */
async function fill(kafka, seconds) {
  await withAdmin(kafka, (admin) => admin.createTopics({ topics: [{ topic: 'raw', numPartitions: 2 }] }))
  for (const [partition, id] of ['a', 'b'].entries()) {
    const lines = rows(0, seconds).filter((line) => line.includes(`,${id},`))
    await kcat(kafka, ['-P', '-t', 'raw', '-p', `${partition}`], lines.map(asJson).join('\n'))
  }
}
const hasRead = (count) => (sensors) => sensors.sums.read >= count

const kafkaSource = {
  files: { 'model.ttl': modelOf(rawModel('DataStream', `${KAFKA} ; sc:topic "raw"`, 'a sc:Json'), SUMS) },
  before: (product, site) =>
    withKafka(async (kafka) => {
      await fill(kafka, 6)
      await runAt(product, site, { isDone: hasRead(12) })
    }),
  after: (product, site) =>
    withKafka(async (kafka) => {
      await fill(kafka, 13)
      const counts = await runAt(product, site, { isDone: hasRead(14) })
      return { counts, lines: outputsOf(site)['sums.jsonl'].sort() }
    }),
}

/** The broker has the session under the client id that the release made up, and messages wait in it. */
const mqttSource = {
  files: { 'model.ttl': modelOf(rawModel('DataStream', `${MQTT} ; sc:topic "raw"`, 'a sc:Json'), SUMS) },
  before: (product, site) =>
    withMosquitto(async (broker) => {
      mosquitto('mosquitto_pub', ['-t', 'raw', '-r', '-m', asJson(rows(0, 1)[0])])
      await runAt(product, site, { clock, isDone: hasRead(1) })
      site.write('client-id', /as (sc-\w+)/.exec(fs.readFileSync(broker.logFile, 'utf8'))[1])
    }),
  after: (product, site) =>
    withMosquitto(async () => {
      mosquitto('mosquitto_sub', ['-t', 'raw', '-c', '-i', site.read('client-id'), '-E'])
      mosquitto('mosquitto_pub', ['-t', 'raw', '-l'], `${rows(1, 5).map(asJson).join('\n')}\n`)
      const counts = await runAt(product, site, { clock, isDone: hasRead(8) })
      return { counts, outputs: outputsOf(site) }
    }),
}

async function push(product, site, lines) {
  const post = () =>
    fetch(`http://127.0.0.1:${PUSH_PORT}/in?token=0123456789abcdef`, {
      method: 'POST',
      body: HEADER + lines.join(''),
    })
  let isPosted = false
  const running = runAt(product, site, { clock, isDone: () => isPosted })
  await until(() => post().catch(() => false))
  isPosted = true
  return { counts: await running, outputs: outputsOf(site) }
}
const PUSH = `a sc:HttpPush ; sc:url "http://127.0.0.1:${PUSH_PORT}/in" ; sc:token "0123456789abcdef"`

/** With no `state`, as users run it: the state is in the default folder. The broker stops before any event comes. */
function queuedFor(sink, withBroker, listen) {
  const inSite = async (site, work) => {
    const folder = process.cwd()
    process.chdir(site.root)
    return work().finally(() => process.chdir(folder))
  }
  const sensors = [
    sensor('json', '', property('n'), ':raw', `[ ${sink} ; sc:topic "json" ]`),
    sensor('csv', '', property('n'), ':raw', `[ ${sink} ; sc:topic "csv" ; sc:format [ a sc:Csv ] ]`),
  ]
  return {
    files: { 'model.ttl': modelOf(FOLLOWED, sensors), 'in.csv': HEADER + rows(0, 2).join('') },
    before: (product, site) =>
      withBroker(async (broker) => {
        await broker.stop()
        const options = { state: undefined, isDone: ({ csv }) => csv.read >= 4, drain: 100 }
        await inSite(site, () => runAt(product, site, options).catch((error) => error))
        if (!fs.existsSync(site.at('.streamconnect'))) throw new Error('there is no default state folder')
      }),
    after: (product, site) =>
      withBroker(async (broker) => {
        const received = listen(broker)
        await inSite(site, () =>
          runAt(product, site, { state: undefined, isDone: () => true, drain: 60_000 }),
        )
        return received()
      }),
  }
}

export const BROKER_SCENARIOS = {
  'kafka-source': kafkaSource,
  'mqtt-source': mqttSource,
  push: {
    files: { 'model.ttl': modelOf(rawModel('DataStream', PUSH), SUMS) },
    before: (product, site) => push(product, site, rows(0, 3)),
    after: (product, site) => push(product, site, rows(3, 9)),
  },
  'queued-kafka': queuedFor(KAFKA, withKafka, (kafka) => async () => ({
    json: (await consume(kafka, 'json')).map(({ key, ts, payload }) => [key, ts, payload]),
    csv: await kcat(kafka, ['-C', '-t', 'csv', '-e', '-q']),
  })),
  'queued-mqtt': queuedFor(MQTT, withMosquitto, () => {
    const session = ['-t', '#', '-c', '-i', 'listener', '-v']
    mosquitto('mosquitto_sub', [...session, '-E'])
    return () =>
      mosquitto('mosquitto_sub', [...session, '-C', '8', '-W', '30'])
        .split('\n')
        .sort()
  }),
}

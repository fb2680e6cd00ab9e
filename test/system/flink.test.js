// The exported SQL on a real Flink, against `run` on the same input.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { promisify } from 'node:util'
import kafkajs from 'kafkajs'
import { afterAll, expect, inject, test, vi } from 'vitest'
import { startFlink } from '../../scripts/services/flink.mjs'
import { CLI } from '../support/cli.js'
import { model, PREFIXES, property, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import {
  asCsv,
  asJson,
  disordered,
  STATELESS_CSV,
  STATELESS_JSON,
  WINDOWS,
  windowed,
} from './support/flink-cases.js'
import { consume, kcat } from './support/kcat.js'

// The jobs are planned one after another, so on a busy machine the last waits long.
vi.setConfig({ testTimeout: 600_000 })

const kafka = inject('kafka')
const flink = startFlink()
const root = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-test-'))
afterAll(async () => {
  await flink.remove()
  fs.rmSync(root, { recursive: true })
})

/** A folder with the model and its input, and the command line in it. */
function project({ input = '', ...terms }) {
  const cwd = fs.mkdtempSync(path.join(root, 'case-'))
  fs.writeFileSync(path.join(cwd, 'model.ttl'), PREFIXES + model(terms))
  fs.writeFileSync(path.join(cwd, 'in'), input)
  const cli = async (...args) => (await promisify(execFile)(process.execPath, [CLI, ...args], { cwd })).stdout
  return { cli, read: (name) => fs.readFileSync(path.join(cwd, name), 'utf8'), cwd }
}

/** Java writes 1.0E7 for 10000000. Nothing else is evened out: not a digit, nor the order of the keys. */
const canonical = (line) =>
  line.replace(/(?<=[:,[])-?\d\.\d+E-?\d+(?=[,}\]])/g, (number) => String(Number(number)))

const eventsIn = (text) => text.split('\n').filter(Boolean).map(canonical).sort()

async function throughFiles(terms) {
  const { cli, read, cwd } = project(terms)
  const ours = eventsIn(await cli('run', 'model.ttl', '--report', 'report'))
  expect(await flink.run(await cli('export', 'flink', 'model.ttl', '--sink', 'out'))).toBe('')
  const parts = fs.readdirSync(path.join(cwd, 'out')).map((name) => read(`out/${name}`))
  return { ours, theirs: eventsIn(parts.join('')), counters: JSON.parse(read('report')).sensors.s }
}

test.concurrent.for([
  ['JSON', STATELESS_JSON],
  ['CSV', STATELESS_CSV],
])('awkward %s gives the same events', async ([, terms]) => {
  const { ours, theirs, counters } = await throughFiles(terms)
  expect(theirs).toEqual(ours)
  expect(Math.min(counters.published, counters.rejected)).toBeGreaterThan(4)
})

test.concurrent.for(['sliding', 'session'])(
  '%s windows over a disordered file are the same',
  async (kind) => {
    const terms = windowed(`${WINDOWS[kind]} ; sc:tolerance "PT1S"`)
    const { ours, theirs, counters } = await throughFiles({ ...terms, input: asJson(disordered(2000)) })
    expect(theirs).toEqual(ours)
    expect(Math.min(counters.late, counters.filtered, counters.rejected)).toBeGreaterThan(20)
  },
)

test.concurrent('with no tolerance nothing is late, and a standard deviation does not cancel', async () => {
  const records = disordered(1000, -200_000).map((each) => ({ ...each, n: each.n && each.n + 1e9 }))
  const terms = {
    ...windowed(WINDOWS.tumbling, ', sc:StdDev'),
    format: 'a sc:Csv',
    input: asCsv(records.reverse()),
  }
  const { ours, theirs, counters } = await throughFiles(terms)
  // Its last digits depend on the order of the additions.
  const close = (line) =>
    JSON.parse(line, (key, value) => (key === 'stdDev' && value ? expect.closeTo(value, 5) : value))
  expect(theirs.map((line) => JSON.parse(line))).toEqual(ours.map(close))
  expect([counters.late, counters.published > 200]).toEqual([0, true])
})

test.concurrent('a spelling that only `run` reads stops the job', async () => {
  const { cli } = project({ input: 't,id,v\n1,a,"1,234.5"\n' })
  const failure = await flink.run(await cli('export', 'flink', 'model.ttl'))
  expect(failure).toContain('state sc:decimalChar to read this number: 1,234.5')
})

/** Fills one partition of a new topic, and gives the terms that read it. */
async function topicOf(topic, lines, ...args) {
  await kcat(kafka, ['-P', '-t', topic, '-p', '0', ...args], lines)
  return `a sc:Kafka ; sc:url "${kafka.url}" ; sc:topic "${topic}"`
}

/** What a consumer sees of a topic. */
async function recordsOf(topic) {
  const records = await consume(kafka, topic)
  return records
    .map(({ partition, key, ts, payload }) => `${partition} ${key} ${ts} ${canonical(payload)}`)
    .sort()
}

/** The test's own choices: one reader for its one full partition, and commits with no wait. */
const tuned = (sql) => sql.replace("'10 s';", "'200 ms';\nSET 'parallelism.default' = '1';")

test.concurrent.for(['tumbling', 'uneven'])('%s windows from Kafka to Kafka are the same', async (kind) => {
  const topic = `flink-${kind}-${process.pid}`
  // Across partitions, what is late depends on the order in which they are fetched.
  const admin = new kafkajs.Kafka({ brokers: [`127.0.0.1:${kafka.port}`], logLevel: 0 }).admin()
  await admin.createTopics({ topics: [{ topic, numPartitions: 1 }], waitForLeaders: false })
  await admin.disconnect()
  const protocol = await topicOf(topic, asJson(disordered(1000)))
  const { cli, read } = project({ ...windowed(`${WINDOWS[kind]} ; sc:tolerance "PT1S"`), protocol })
  await cli('run', 'model.ttl', '--sink', `${kafka.url}/${topic}-ours`, '--report', 'report')
  const sql = await cli('export', 'flink', 'model.ttl', '--sink', `${kafka.url}/${topic}-theirs`)
  expect(await flink.run(tuned(sql))).toBe('')
  expect(await recordsOf(`${topic}-theirs`)).toEqual(await recordsOf(`${topic}-ours`))
  expect(JSON.parse(read('report')).sensors.s.late).toBeGreaterThan(20)
})

test.concurrent('a stream closes its sessions past idle partitions, and no dropped event closes one', async () => {
  const topic = `flink-stream-${process.pid}`
  const start = Date.UTC(2026, 0, 1)
  // The second is dropped for its value, and the third for being years ahead of the clock.
  const readings = [
    [0, 1],
    [60_000, 200],
    [1e12, 1],
    [2000, 2],
    [9000, 3],
    [30_000, 4],
  ]
  const lines = readings.map(([time, v]) => `a|${start + time},${v}\n`).join('')
  const { cli } = project({
    kind: 'DataStream',
    protocol: `${await topicOf(topic, lines, '-K', '|', '-H', 'line=7')} ; sc:partitionTimeout "PT0.5S"`,
    format: 'a sc:Csv ; sc:header false ; sc:delimiter ","',
    raw:
      RAW_TIME +
      RAW_VALUE +
      property('kafka.key') +
      property('kafka.header.line', 'sc:runtimeType xsd:int') +
      property('kafka.timestamp', 'sc:runtimeType xsd:dateTime'),
    schema:
      TIME +
      property('id', 'sc:from "kafka.key" ; sc:functionality sc:Key') +
      property('line', 'sc:from "kafka.header.line" ; sc:functionality sc:Key') +
      property('sent', 'sc:from "kafka.timestamp" ; sc:aggregate sc:Max') +
      property('v', 'sc:hidden true ; sc:maxValue 100') +
      property('w', 'sc:compute "v * 0.1" ; sc:aggregate sc:Sum'),
    sensor: WINDOWS.session,
  })
  const sql = await cli('export', 'flink', 'model.ttl', '--sink', `${kafka.url}/${topic}-theirs`)
  const ended = flink.run(tuned(sql))
  await cli('run', 'model.ttl', '--sink', `${kafka.url}/${topic}-ours`, '--limit', '2')
  const ours = await recordsOf(`${topic}-ours`)
  expect(ours).toEqual([
    expect.stringContaining('"w":{"sum":0.3}'),
    expect.stringContaining('"partial":true'),
  ])
  const same = vi.waitFor(async () => expect(await recordsOf(`${topic}-theirs`)).toEqual(ours), {
    timeout: 500_000,
    interval: 1000,
  })
  expect(await Promise.race([ended, same.then(() => 'the same')])).toBe('the same')
})

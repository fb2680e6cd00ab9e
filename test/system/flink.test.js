// The exported SQL on a real Flink, against `run` on the same input.
import { execFile } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { promisify } from 'node:util'
import { afterAll, expect, inject, test, vi } from 'vitest'
import { startFlink } from '../../scripts/services/flink.mjs'
import { csvMisreadings, jsonMisreadings } from '../../src/export/flink/source/misreadings.ts'
import { CLI } from '../support/cli.js'
import { jsonLines } from '../support/folder.js'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import {
  asCsv,
  asJson,
  CSV_MESSAGES,
  disordered,
  FORMULAS,
  JSON_MESSAGES,
  STATELESS_CSV,
  STATELESS_JSON,
  WINDOWS,
  windowed,
  withFormulas,
} from './support/flink-cases.js'
import { consume, kcat } from './support/kcat.js'
import { fromKafka, historyTopics, produce } from './support/topics.js'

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
function project({ input = '', more = '', ...terms }) {
  const cwd = fs.mkdtempSync(path.join(root, 'case-'))
  fs.writeFileSync(path.join(cwd, 'model.ttl'), PREFIXES + model(terms) + more)
  fs.writeFileSync(path.join(cwd, 'in'), input)
  const cli = async (...args) => (await promisify(execFile)(process.execPath, [CLI, ...args], { cwd })).stdout
  const read = (...names) => fs.readFileSync(path.join(cwd, ...names), 'utf8')
  const partsOf = (folder) =>
    fs
      .readdirSync(path.join(cwd, folder))
      .map((name) => read(folder, name))
      .join('')
  return { cli, read, partsOf, cwd }
}

/** Java writes 1.0E7 for 10000000. Nothing else is evened out: not a digit, nor the order of the keys. */
const canonical = (line) =>
  line.replace(/(?<=[:,[])-?\d\.\d+E-?\d+(?=[,}\]])/g, (number) => String(Number(number)))

const eventsIn = (text) => text.split('\n').filter(Boolean).map(canonical).sort()

async function throughFiles(terms) {
  const { cli, read, partsOf } = project(terms)
  const ours = eventsIn(await cli('run', 'model.ttl', '--report', 'report'))
  expect(await flink.run(await cli('export', 'flink', 'model.ttl', '--sink', 'out'))).toBe('')
  return { ours, theirs: eventsIn(partsOf('out')), counters: JSON.parse(read('report')).sensors.s }
}

test.concurrent.for([
  ['JSON', STATELESS_JSON],
  ['CSV', STATELESS_CSV],
])('awkward %s gives the same events', async ([, terms]) => {
  const { ours, theirs, counters } = await throughFiles(terms)
  expect(theirs).toEqual(ours)
  expect(Math.min(counters.published, counters.rejected)).toBeGreaterThan(4)
})

test.concurrent.for(Object.entries(FORMULAS))(
  'formulas with %s give the same events',
  async ([, formulas]) => {
    const where = `sc:where [ sc:when 'coalesce(u > 5, true) or t < 400' ]`
    const { ours, theirs, counters } = await throughFiles(withFormulas(formulas, where))
    expect(theirs).toEqual(ours)
    expect(counters).toMatchObject({ skipped: 80, published: 720 })
  },
)

test.concurrent('words in a value of no stated type give the same numbers', async () => {
  const cells = [
    ['2', '3'],
    ['inf', 'true'],
    ['NaN', 'false'],
    ['x', '1'],
    ['1', 'x'],
    ['-1.#INF', 'n/a'],
  ]
  const { ours, theirs } = await throughFiles({
    input: `t,v,on\n${cells.map((row, t) => `${t},${row}\n`).join('')}`,
    format: 'a sc:Csv',
    raw: RAW_TIME + property('v') + property('on'),
    schema:
      TIME +
      property('v', 'sc:runtimeType xsd:double') +
      property('on', 'sc:hidden true') +
      property('w', 'sc:compute "on * 2"'),
  })
  expect(ours).toHaveLength(4)
  expect(theirs).toEqual(ours)
})

test.concurrent.for([
  ['sliding', { v: 'sc:Min, sc:Last' }],
  ['session', { v: 'sc:Sum, sc:First, sc:Last' }],
])('%s windows over a disordered file are the same', async ([kind, aggregates]) => {
  const where = `sc:where [ sc:when 'id != "b" or v > 50' ]`
  const terms = windowed(`${WINDOWS[kind]} ; sc:tolerance "PT1S" ; ${where}`, aggregates)
  const { ours, theirs, counters } = await throughFiles({ ...terms, input: asJson(disordered(2000)) })
  expect(theirs).toEqual(ours)
  expect(Math.min(counters.late, counters.filtered, counters.rejected)).toBeGreaterThan(20)
})

test.concurrent('with no tolerance nothing is late, and a standard deviation does not cancel', async () => {
  const records = disordered(1000, -200_000).map((each) => ({ ...each, n: each.n && each.n + 1e9 }))
  // Their deviation is exactly half a step.
  const half = [1, 1, 1, 1.02].map((v) => ({ t: 0, id: 'half', v }))
  const { ours, theirs, counters } = await throughFiles({
    raw: RAW_TIME + RAW_KEY + RAW_VALUE + property('n', 'sc:runtimeType xsd:long'),
    schema:
      TIME +
      KEY +
      property('v', 'sc:resolution 0.02 ; sc:aggregate sc:StdDev') +
      property('n', 'sc:resolution 1 ; sc:aggregate sc:Mean, sc:StdDev'),
    sensor: WINDOWS.tumbling,
    input: asCsv([...records.reverse(), ...half]),
  })
  expect(theirs).toEqual(ours)
  expect([counters.late, counters.published > 200]).toEqual([0, true])
})

test.concurrent.for([
  ['1,a,"1,234.5"', 'set sc:decimalChar to read this number: 1,234.5'],
  ['1," a",2', 'Flink would drop the blanks inside these quotes: 1," a",2'],
])('the row %s, which only `run` reads, stops the job', async ([row, why]) => {
  const { cli } = project({ input: `t,id,v\n${row}\n` })
  expect(await flink.run(await cli('export', 'flink', 'model.ttl'))).toContain(why)
})

test.concurrent('the watch knows the messages that Flink would misread from those that it would not', async () => {
  const cases = [
    ...JSON_MESSAGES.map(([message, word]) => ({ kind: 'json', message, word })),
    ...CSV_MESSAGES.map(([message, word]) => ({ kind: 'csv', message, word })),
  ]
  const { cwd, partsOf } = project({ input: asJson(cases.map((each, place) => ({ ...each, place }))) })
  const formats = { json: jsonMisreadings([{ path: ['a', 'id'] }], false), csv: csvMisreadings([1], ',') }
  const verdicts = Object.entries(formats).flatMap(([format, misreadings]) =>
    misreadings.map(({ when, why }) => `WHEN kind = '${format}' AND ${when} THEN '${why}'`),
  )
  const at = (name) => `WITH ('connector' = 'filesystem', 'path' = '${cwd}/${name}', 'format' = 'json');\n`
  const sql = `CREATE TABLE messages (place INT, kind STRING, message STRING) ${at('in')}
    CREATE TABLE verdicts (place INT, why STRING) ${at('out')}
    INSERT INTO verdicts SELECT place, CASE ${verdicts.join(' ')} END FROM messages`
  expect(await flink.run(sql)).toBe('')
  const found = new Map(jsonLines(partsOf('out')).map(({ place, why }) => [place, why]))
  expect(cases.map(({ message }, index) => [message, found.get(index)])).toEqual(
    cases.map(({ message, word }) => [message, word ? expect.stringContaining(word) : null]),
  )
})

/** Fills one partition of a new topic, and gives the terms that read it. */
async function topicOf(topic, lines, ...args) {
  await kcat(kafka, ['-P', '-t', topic, '-p', '0', ...args], lines)
  return fromKafka(kafka, topic)
}

/** What a consumer sees of a topic. */
async function recordsOf(topic) {
  const records = await consume(kafka, topic)
  return records
    .map(({ partition, key, ts, payload }) => `${partition} ${key} ${ts} ${canonical(payload)}`)
    .sort()
}

test.concurrent.for([
  ['tumbling', { n: 'sc:Sum, sc:Mean' }],
  ['uneven', { v: 'sc:Max, sc:First' }],
])('%s windows from Kafka to Kafka are the same', async ([kind, aggregates]) => {
  const [topic] = await historyTopics(kafka, 1)
  const protocol = await topicOf(topic, asJson(disordered(1000)))
  const terms = windowed(`${WINDOWS[kind]} ; sc:tolerance "PT1S"`, aggregates)
  const { cli, read } = project({ ...terms, protocol })
  await cli('run', 'model.ttl', '--sink', `${kafka.url}/${topic}-ours`, '--report', 'report')
  const sql = await cli('export', 'flink', 'model.ttl', '--sink', `${kafka.url}/${topic}-theirs`)
  expect(await flink.run(sql)).toBe('')
  expect(await recordsOf(`${topic}-theirs`)).toEqual(await recordsOf(`${topic}-ours`))
  expect(JSON.parse(read('report')).sensors.s.late).toBeGreaterThan(20)
})

test.concurrent('chained sensors over several partitions fill each sink, until fetching would decide what is late', async () => {
  const [topic, out] = await historyTopics(kafka, 4, 1)
  const readings = Array.from({ length: 600 }, (_, i) => ({ t: (i ^ 3) * 100, id: `k${i % 5}`, v: i }))
  await produce(kafka, topic, readings)
  const { cli, partsOf } = project({
    protocol: fromKafka(kafka, topic),
    format: 'a sc:Json',
    v: 'sc:maxValue 555',
    more: `:counts a sc:VirtualSensor ; sc:source :s ; ${WINDOWS.tumbling} ; sc:tolerance "PT1S" ;
      sc:sink [ ${fromKafka(kafka, out)} ], [ a sc:File ; sc:path "out" ] ;
      sc:schema ( ${KEY} ${property('v', 'sc:aggregate sc:Max, sc:Count')} ) .`,
  })
  const ours = eventsIn(await cli('run', 'model.ttl', '--sensor', 'counts', '--sink', '-'))
  const sql = await cli('export', 'flink', 'model.ttl')
  expect(await flink.run(sql)).toBe('')
  expect(ours).toHaveLength(60)
  expect(eventsIn(partsOf('out'))).toEqual(ours)
  expect((await consume(kafka, out)).map(({ payload }) => payload).sort()).toEqual(ours)

  await produce(kafka, topic, readings.slice(0, 1))
  expect(await flink.run(sql)).toContain('would decide whether this event is late')
})

test.concurrent('a stream closes its sessions past idle partitions, and no dropped event closes one', async () => {
  const [topic] = await historyTopics(kafka, 3)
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
    protocol: `${await topicOf(topic, lines, '-K', '|', '-H', 'line=7')} sc:partitionTimeout "PT0.5S"`,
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
  // This job never ends, and publishes at its checkpoints.
  const ended = flink.run(sql.replace("'10 s';", "'1 s';"))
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

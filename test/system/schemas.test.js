// Real Kafka and a real Apicurio Registry, with Python's clients on the other side.
import { afterAll, beforeAll, expect, inject, test } from 'vitest'
import { startApicurio } from '../../scripts/services/apicurio.mjs'
import { record } from '../formats/support/avro.js'
import { project } from '../state/support.js'
import { cli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { KEY, model, property, RAW_KEY, TIME } from '../support/models.js'
import { finish, runModel } from '../support/run.js'
import { kcat } from './support/kcat.js'
import { python } from './support/python.js'
import { fromKafka, historyTopics } from './support/topics.js'

const kafka = inject('kafka')
let apicurio
beforeAll(async () => {
  apicurio = await startApicurio()
}, 600_000)
afterAll(() => apicurio?.remove())

const T = 1767225600000
const CODECS = { none: 'Uncompressed', gzip: 'Gzip', snappy: 'Snappy', lz4: 'Lz4', zstd: 'Zstd' }
const FIELDS = {
  t: { type: 'long', logicalType: 'timestamp-millis' },
  id: 'string',
  v: ['null', 'double'],
  n: 'long',
}
const AVRO = record(FIELDS)
const JSON_SCHEMA = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'Reading',
  type: 'object',
  properties: {
    t: { type: 'integer' },
    id: { type: 'string' },
    v: { type: ['number', 'null'], maximum: 999 },
  },
}
const READINGS = Array.from({ length: 200 }, (_, i) => ({
  t: T + i,
  id: `Ø-${i % 23}`,
  v: i % 7 ? i / 4 : null,
  n: 2n ** 62n + BigInt(i),
}))
const LINES = READINGS.map(({ t, id, v, n }) => `{"timestamp":${t},"id":"${id}","v":${v},"n":${n}}`)

const ends = (topic) => ({ broker: `127.0.0.1:${kafka.port}`, topic, registry: apicurio.url })
const at = (topic, terms = '') => fromKafka(kafka, topic, `sc:registry "${apicurio.url}" ; ${terms}`)
const sink = (topic, terms) => `sc:sink [ ${at(topic, terms)} ]`
const byTime = (records) =>
  records.map(({ value }) => value).sort((a, b) => (a.timestamp < b.timestamp ? -1 : 1))

const readings = (terms) =>
  model({
    raw: `${property('t', 'sc:runtimeType xsd:dateTime ; sc:unit unit:MilliSEC')} ${RAW_KEY}
      ${property('v', 'sc:unit unit:BAR')} ${property('n', 'sc:runtimeType xsd:long')}`,
    schema: TIME + KEY + property('v') + property('n'),
    format: 'a sc:Avro',
    ...terms,
  })

const CSV = `t,id,v,n\n${READINGS.map(({ t, id, v, n }) => `${t},${id},${v ?? ''},${n}\n`).join('')}`
const publish = async (terms) =>
  finish(await project(readings({ format: 'a sc:Csv', ...terms }), { in: CSV }).start({ onEvent: undefined }))

async function ask(path, method, body) {
  const headers = { 'content-type': 'application/vnd.schemaregistry.v1+json' }
  return (await fetch(`${apicurio.url}/${path}`, { method, headers, body: JSON.stringify(body) })).json()
}

const register = (topic, schema) =>
  ask(`subjects/${topic}-value/versions`, 'POST', { schema: JSON.stringify(schema) })

test('with each codec, Python and we read each other, and agree on the partition of each key', async () => {
  const codecs = Object.keys(CODECS)
  const [theirs, ...ours] = await historyTopics(kafka, 5, ...codecs.map(() => 5))
  const share = (i) => READINGS.filter((_, index) => index % codecs.length === i)
  await python(
    codecs.map((codec, i) => ['produce', { ...ends(theirs), records: share(i), schema: AVRO, codec }]),
  )
  const sensor = codecs.map((codec, i) =>
    sink(ours[i], `sc:compression sc:${CODECS[codec]} ; sc:format [ a sc:Avro ]`),
  )
  const { counters } = await finish(
    await project(readings({ protocol: at(theirs), sensor: sensor.join(' ; ') })).start({
      onEvent: undefined,
    }),
  )
  expect(counters).toMatchObject({ read: 200, published: 200 })

  const [original, ...copies] = await python(
    [theirs, ...ours].map((topic) => ['consume', { ...ends(topic), kind: 'Avro' }]),
  )
  const partitions = (records) => new Set(records.map(({ key, partition }) => `${key} ${partition}`))
  const iso = (time) => new Date(time).toISOString().replace('Z', '+00:00')
  expect(partitions(original).size).toBe(23)
  for (const copy of copies) {
    expect(byTime(copy)).toEqual(READINGS.map(({ t, id, v, n }) => ({ timestamp: iso(t), id, v, n: `${n}` })))
    expect(partitions(copy)).toEqual(partitions(original))
  }
  expect((await ask(`subjects/${ours[0]}-value/versions/latest`)).schema).toContain(
    'http://qudt.org/vocab/unit/BAR',
  )
})

test('JSON Schema, in and out, and a second run registers no second version', async () => {
  const [theirs, ours] = await historyTopics(kafka, 1, 1)
  await python([['produce', { ...ends(theirs), records: READINGS, schema: JSON_SCHEMA }]])
  expect((await runModel(readings({ protocol: at(theirs), format: 'a sc:Json' }))).lines).toEqual(LINES)

  await publish({ sensor: sink(ours) })
  const [records] = await python([['consume', { ...ends(ours), kind: 'Json' }]])
  expect(byTime(records)).toEqual(READINGS.map(({ t, id, v, n }) => ({ timestamp: t, id, v, n: `${n}` })))
  await publish({ sensor: sink(ours) })
  expect(await ask(`subjects/${ours}-value/versions`)).toEqual([1])
})

test('a reader follows the versions of a subject, rejects what has no schema, and guess reads the topic', async () => {
  const [topic] = await historyTopics(kafka, 1)
  const later = record({
    site: 'string',
    id: 'string',
    t: FIELDS.t,
    v: { field: { type: 'float', unit: 'bar' } },
  })
  // Its default was never measured, so no earlier record gets it.
  const latest = record({
    ...FIELDS,
    v: { field: { type: FIELDS.v, unit: 'bar' } },
    n: { field: { type: 'long', default: 7 } },
  })
  await python([
    ['produce', { ...ends(topic), records: READINGS.slice(1, 2), schema: AVRO }],
    ['produce', { ...ends(topic), records: [{ site: 'x', id: 'b', t: T + 9, v: 1.1 }], schema: later }],
    ['produce', { ...ends(topic), records: [{ id: 'c', t: T + 10, v: null }], schema: latest }],
  ])
  await kcat(kafka, ['-P', '-t', topic], '\0\0\x7f\x7f\x7f.\nplain\n')
  const { lines, letters } = await runModel(readings({ protocol: at(topic) }))
  expect(lines).toEqual([
    LINES[1],
    `{"timestamp":${T + 9},"id":"b","v":1.1,"n":null}`,
    `{"timestamp":${T + 10},"id":"c","v":null,"n":7}`,
  ])
  expect(letters).toMatchObject([
    { reason: "the record's schema 8355711 is not in the registry", position: { offset: 3 } },
    { reason: expect.stringContaining('does not start with a zero byte'), raw: 'plain' },
  ])

  const { root, read } = folderWith()
  const guess = (...args) => cli(['guess', `${kafka.url}/${topic}`, '-o', 'm.ttl', ...args], { cwd: root })
  expect(await guess()).toMatchObject({ status: 2, stderr: expect.stringContaining('--registry') })
  const { status, stderr } = await guess('--registry', apicurio.url)
  expect(status, stderr).toBe(0)
  expect(read('m.ttl')).toContain('[ sc:runtimeName "v" ; sc:unit unit:BAR ]')
  const { stdout } = await cli(['run', 'm.ttl', '--limit', '2'], { cwd: root })
  expect(jsonLines(stdout)).toMatchObject([{ timestamp: T + 1 }, { timestamp: T + 9, site: 'x', v: 1.1 }])
})

test("a mismatch stops the run before any event, and sc:Lax writes to the subject's version", async () => {
  const [topic] = await historyTopics(kafka, 1)
  const site = { field: { type: 'string', default: 'north' } }
  await register(
    topic,
    record({ id: 'string', site, v: FIELDS.v, timestamp: { type: 'long', logicalType: 'timestamp-micros' } }),
  )
  await ask(`config/${topic}-value`, 'PUT', { compatibility: 'BACKWARD' })
  const fields = /\n {2}site: the subject has it.*\n {2}n: the sensor has it/
  await expect(publish({ sensor: sink(topic, 'sc:match sc:Strict') })).rejects.toThrow(fields)
  const schema = TIME + KEY + property('n', 'sc:required true')
  await expect(publish({ schema, sensor: sink(topic, 'sc:format [ a sc:Avro ]') })).rejects.toThrow(
    /refuses the schema.*\n {2}site: /,
  )
  await expect(publish({ sensor: sink(topic, 'sc:version 2') })).rejects.toThrow('has no version 2')

  await publish({ sensor: sink(topic, 'sc:match sc:Lax') })
  const [records] = await python([['consume', { ...ends(topic), kind: 'Avro' }]])
  expect(records).toHaveLength(200)
  expect(records[1].value).toEqual({
    id: 'Ø-1',
    site: 'north',
    v: 0.25,
    timestamp: '2026-01-01T00:00:00.001+00:00',
  })
  expect(await ask(`subjects/${topic}-value/versions`)).toEqual([1])
})

test("fastavro and we read each other's files, with each codec, and its single-object encoding", async () => {
  const codecs = ['null', 'deflate', 'snappy', 'zstandard', 'bzip2']
  const folder = folderWith({ 'reading.avsc': JSON.stringify(AVRO) })
  await publish({
    sensor: `sc:sink [ a sc:File ; sc:path "${folder.at('ours')}" ; sc:format [ a sc:Avro ] ]`,
  })
  const [records] = await python([
    ['read_container', { path: folder.at('ours') }],
    ['write_single_object', { path: folder.at('single'), schema: AVRO, record: READINGS[1] }],
    ...codecs.map((codec) => [
      'write_container',
      { path: folder.at(codec), schema: AVRO, records: READINGS, codec },
    ]),
  ])
  expect(records).toMatchObject(READINGS.map(({ id, v, n }) => ({ id, v, n: `${n}` })))

  const format = `a sc:Avro ; sc:schemaFile "${folder.at('reading.avsc')}"`
  const linesOf = async (name) =>
    (await runModel(readings({ protocol: `a sc:File ; sc:path "${folder.at(name)}"`, format }))).lines
  for (const codec of codecs) expect(await linesOf(codec), codec).toEqual(LINES)
  expect(await linesOf('single')).toEqual([LINES[1]])
})

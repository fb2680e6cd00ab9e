// How many records a second one worker takes from Kafka, and two together. It needs Java 17, Maven and kcat.
import assert from 'node:assert'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { KEEPS_HISTORY, startKafka } from '../../scripts/services/kafka.mjs'
import { CLI, measure, median, ROUNDS, writeLines } from '../measure.mjs'

const RECORDS = Number(process.env.RECORDS ?? 500_000)
const [KEYS, PER_MINUTE, PARTITIONS] = [1000, 100_000, 6]
const START = Date.UTC(2020, 0, 1)

function reading(row) {
  const [id, time] = [`device-${row % KEYS}`, START + Math.floor((row * 60_000) / PER_MINUTE)]
  return `${id}|${JSON.stringify({ time, id, temp_f: ((row * 7919) % 10_000) / 100 })}`
}

const modelOf = (url, topic, { isGroup, isWindowed, isDiscarded, compression = 'Uncompressed' }) => `
  @prefix sc: <urn:streamconnect:> . @prefix unit: <http://qudt.org/vocab/unit/> .
  @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix : <urn:bench#> .
  :raw a sc:${isGroup ? 'DataStream' : 'DataSet'} ; sc:format [ a sc:Json ] ;
    sc:protocol [ a sc:Kafka ; sc:url "${url}" ; sc:topic "in" ${isGroup ? `; sc:group "${topic}"` : ''} ] ;
    sc:schema ( [ sc:runtimeName "time" ; sc:runtimeType xsd:dateTime ; sc:unit unit:MilliSEC ]
      [ sc:runtimeName "id" ; sc:runtimeType xsd:string ] [ sc:runtimeName "temp_f" ; sc:unit unit:DEG_F ] ) .
  :clean a sc:VirtualSensor ; sc:source :raw ;
    ${isWindowed ? 'sc:window [ a sc:Tumbling ; sc:size "PT1M" ] ; sc:tolerance "PT1S" ;' : ''}
    sc:schema ( [ sc:runtimeName "time" ; sc:functionality sc:Timestamp ] [ sc:runtimeName "id" ; sc:functionality sc:Key ]
      [ sc:runtimeName "temp" ; sc:from "temp_f" ; sc:unit unit:DEG_C ; sc:resolution 0.01
        ${isWindowed ? '; sc:aggregate sc:Mean, sc:Max' : ''} ] ) ;
    sc:sink [ ${isDiscarded ? 'a sc:Discard' : `a sc:Kafka ; sc:url "${url}" ; sc:topic "${topic}" ; sc:compression sc:${compression}`} ] .`

const CASES = [
  ['no sink', 1, { isDiscarded: true }],
  ['to Kafka', 1, {}],
  ['to Kafka, lz4', 1, { compression: 'Lz4' }],
  ['to Kafka, in a group', 1, { isGroup: true }],
  ['to Kafka, two in a group', 2, { isGroup: true }],
  ['windows to Kafka', 1, { isWindowed: true }],
  ['windows to Kafka, two shards', 2, { isWindowed: true }],
]

export default async function workers(cwd) {
  const kafka = await startKafka({ settings: { ...KEEPS_HISTORY, 'num.partitions': PARTITIONS } })
  const kcat = (...args) =>
    execFileSync('kcat', ['-b', `127.0.0.1:${kafka.port}`, ...args], { cwd, maxBuffer: 1 << 28 })
  let runs = 0

  /** A group reads a stream, which has no end, so each of its workers stops at its share of the events. */
  async function once(count, options) {
    const topic = `out-${runs++}`
    fs.writeFileSync(path.join(cwd, 'model.ttl'), modelOf(kafka.url, topic, options))
    const shareOf = (i) =>
      options.isGroup ? ['--limit', `${RECORDS / count}`] : ['--shard', `${i}/${count}`]
    const run = (_, i) =>
      measure([CLI, 'run', 'model.ttl', '--state', `${topic}-${i}`, ...shareOf(i)], { cwd })
    const all = await Promise.all(Array.from({ length: count }, run))
    if (!options.isDiscarded) {
      const written = kcat(
        '-C',
        '-t',
        topic,
        '-e',
        '-q',
        '-f',
        '.',
        '-X',
        'isolation.level=read_committed',
      ).length
      assert.equal(written, options.isWindowed ? KEYS * Math.ceil(RECORDS / PER_MINUTE) : RECORDS)
    }
    const most = (key) => Math.max(...all.map((each) => each[key]))
    return { wall: most('wall'), memory: most('memory'), cpu: all.reduce((sum, { cpu }) => sum + cpu, 0) }
  }

  try {
    writeLines(path.join(cwd, 'in.txt'), '', RECORDS, reading)
    kcat(
      '-P',
      '-t',
      'in',
      '-K|',
      '-X',
      'partitioner=murmur2',
      '-X',
      'enable.idempotence=true',
      '-l',
      'in.txt',
    )
    for (const [name, count, options] of CASES) {
      const rounds = []
      for (let round = 0; round < ROUNDS; round++) rounds.push(await once(count, options))
      const [wall, cpu, memory] = ['wall', 'cpu', 'memory'].map((key) =>
        median(rounds.map((each) => each[key])),
      )
      const rate = (seconds) => (Math.round(RECORDS / seconds / 1000) * 1000).toLocaleString('en').padStart(7)
      console.log(
        `  ${name.padEnd(29)} ${rate(wall)} a second, ${rate(cpu)} a CPU second, ${memory.toFixed(0)} MiB`,
      )
    }
  } finally {
    await kafka.remove()
  }
}

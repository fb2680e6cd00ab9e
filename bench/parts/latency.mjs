// The time from publishing a reading to receiving its event, through Mosquitto both ways and with durable state.
import assert from 'node:assert'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import mqtt from 'mqtt'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { eventOf } from '../baselines/event.mjs'
import { inBench, wellsFrom, whileRunning } from '../live.mjs'
import { CLI, median, ROUNDS } from '../measure.mjs'
import { under } from '../targets.mjs'
import { asJson, createWells, ROWS } from '../wells.mjs'

/** One goes each millisecond. The first are reported apart, since Node is still compiling then. */
const [WARMING, TIMED] = [Math.min(ROWS, 20_000), Math.min(ROWS, 20_000)]
const PATIENCE = 30_000

function createReadings() {
  const cellsAt = createWells()
  const readings = []
  for (let row = 0; readings.length <= WARMING + TIMED; row++) {
    const message = asJson(cellsAt(row))
    const event = eventOf(JSON.parse(message))
    if (event) readings.push({ message, event: JSON.stringify(event) })
  }
  return readings
}

async function until(isDone, meanwhile = () => {}) {
  for (const end = Date.now() + PATIENCE; !isDone(); await setTimeout(100)) {
    assert(Date.now() < end, 'events are missing')
    meanwhile()
  }
}

const percentile = (share, delays) => delays.toSorted((a, b) => a - b)[Math.floor(share * delays.length)]

/** The delay of each event, in milliseconds. */
async function timeThrough(url, from, to) {
  const [probe, ...readings] = createReadings()
  const client = await mqtt.connectAsync(url, { protocolVersion: 5, properties: { receiveMaximum: 1000 } })
  const [sent, received] = [[], []]
  const publish = ({ message }) => client.publish(from, message, { qos: 1 })
  let isThrough = false
  client.stream.setNoDelay()
  client.on('message', (_, payload) => {
    const event = `${payload}`
    if (event === probe.event) isThrough = true
    else received.push({ event, time: performance.now() })
  })
  try {
    await client.subscribeAsync(to, { qos: 1 })
    await until(
      () => isThrough,
      () => publish(probe),
    )
    for (const start = performance.now(); sent.length < readings.length; await setTimeout(1)) {
      const due = Math.min(readings.length, performance.now() - start)
      while (sent.length < due) publish(readings[sent.push(performance.now()) - 1])
    }
    await until(() => received.length >= readings.length)
  } finally {
    await client.endAsync(true)
  }
  for (const [i, { event }] of received.entries()) assert.equal(event, readings[i]?.event)
  return received.map(({ time }, i) => time - sent[i])
}

export default async function latency(cwd) {
  const { url, remove } = await startMosquitto({ config: ['allow_anonymous true', 'set_tcp_nodelay true'] })
  const at = (topic) => `a sc:Mqtt ; sc:url "${url}" ; sc:topic "${topic}"`
  const sides = {
    'plain script': (from, to) => [inBench('baselines/relay.mjs'), url, from, to],
    'with a flush': (from, to) => [inBench('baselines/flushing-relay.mjs'), url, from, to],
    streamconnect(from, to) {
      fs.writeFileSync(path.join(cwd, 'model.ttl'), wellsFrom(at(from), at(to)))
      return [CLI, 'run', 'model.ttl', '--state', from]
    },
  }
  const rounds = []
  try {
    for (let round = 0; round < ROUNDS; round++) {
      for (const [name, argsFor] of Object.entries(sides)) {
        const [from, to] = [`in-${rounds.length}`, `out-${rounds.length}`]
        const delays = await whileRunning(argsFor(from, to), { cwd }, () => timeThrough(url, from, to))
        rounds.push({ name, delays })
      }
    }
  } finally {
    await remove()
  }

  const [plain, flushing, ours] = Object.keys(sides).map((side) => {
    const own = rounds.filter(({ name }) => name === side)
    const figure = (share, from, to) =>
      median(own.map(({ delays }) => percentile(share, delays.slice(from, to))))
    const [p50, p99, early] = [figure(0.5, WARMING), figure(0.99, WARMING), figure(0.99, 0, WARMING)]
    console.log(
      `  ${side.padEnd(14)} p50 ${p50.toFixed(1)} ms, p99 ${p99.toFixed(1)} ms; while warming, p99 ${early.toFixed(1)} ms`,
    )
    return p99
  })
  console.log(`  ${TIMED} events timed, the same text and order from each`)
  const baseline = `MQTT.js: ${plain.toFixed(1)} ms, with a flush ${flushing.toFixed(1)} ms`
  return [{ workload: 'p99 from MQTT to MQTT, 1,000 a second', baseline, ...under(10, ours, 'ms') }]
}

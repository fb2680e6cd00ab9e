// MQTT QoS 1 in and a file out, with durable state, beside a subscriber that keeps nothing. It needs Mosquitto.
import fs from 'node:fs'
import path from 'node:path'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { eventOf } from '../baselines/event.mjs'
import { inBench, wellsFrom } from '../live.mjs'
import { CLI, compareLines, measure, ROUNDS, race } from '../measure.mjs'
import { atLeast, under } from '../targets.mjs'
import { asJson, createWells, ROWS } from '../wells.mjs'

/** The broker holds them all in memory, once for each run. */
const MESSAGES = Math.min(ROWS, 500_000)

function countEvents() {
  const cellsAt = createWells()
  let events = 0
  for (let row = 0; row < MESSAGES; row++) if (eventOf(JSON.parse(asJson(cellsAt(row))))) events++
  return events
}

export default async function mqtt(cwd) {
  const { url, remove } = await startMosquitto({ config: ['allow_anonymous true', 'set_tcp_nodelay true'] })
  const limit = `${countEvents()}`
  const plain = (round) => [inBench('baselines/mqtt.mjs'), url, `plain-${round}`, 'plain.jsonl', limit]
  function ours(round) {
    const protocol = `a sc:Mqtt ; sc:url "${url}" ; sc:topic "wells" ; sc:clientId "ours-${round}"`
    fs.writeFileSync(path.join(cwd, 'model.ttl'), wellsFrom(protocol, 'a sc:File ; sc:path "ours.jsonl"'))
    fs.rmSync(path.join(cwd, 'ours.jsonl'), { force: true })
    return [CLI, 'run', 'model.ttl', '--state', `state-${round}`, '--limit', limit]
  }

  try {
    const clientIds = Array.from({ length: ROUNDS }, (_, round) => [`plain-${round}`, `ours-${round}`]).flat()
    await measure([inBench('backlog.mjs'), url, `${MESSAGES}`, ...clientIds])
    const { speedUp, memory } = await race(plain, ours, { cwd })
    const { lines } = await compareLines(path.join(cwd, 'ours.jsonl'), path.join(cwd, 'plain.jsonl'))
    console.log(`  ${MESSAGES} messages in, ${lines} events out, the same text from both`)
    return [
      { workload: 'MQTT QoS 1 in, durable', baseline: 'MQTT.js, keeping nothing', ...atLeast(0.6, speedUp) },
      { workload: 'peak memory, MQTT in', ...under(128, memory, 'MiB') },
    ]
  } finally {
    await remove()
  }
}

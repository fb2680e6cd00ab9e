// What 200 sensors with durable state cost while nothing arrives. It needs Mosquitto.
import assert from 'node:assert'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import mqtt from 'mqtt'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { whileRunning } from '../live.mjs'
import { CLI, median, ROUNDS } from '../measure.mjs'
import { under } from '../targets.mjs'

const SENSORS = Array.from({ length: 200 }, (_, i) => ({
  name: `s${i}`,
  source: ['mqtt', 'mqtt', 'mqtt', 'file', 'poll'][i % 5],
  isWindowed: i % 4 === 0,
}))
/** Each poll and each connection's ping falls due once in a round. */
const SECONDS = Number(process.env.SECONDS_IDLE ?? 60)
/** Node tidies its heap for a while after a start. */
const SETTLING = 20_000
const READING = '{"id":"a","temp_f":212}'

function modelOf(broker, site) {
  const protocols = {
    mqtt: (name) => `a sc:Mqtt ; sc:url "${broker}" ; sc:topic "in/${name}"`,
    file: (name) => `a sc:File ; sc:path "${name}.jsonl"`,
    poll: (name) => `a sc:HttpPoll ; sc:url "${site}/${name}" ; sc:interval "PT1M"`,
  }
  const sensorOf = ({ name, source, isWindowed }) => `
    :${name}-raw a sc:DataStream ; sc:protocol [ ${protocols[source](name)} ] ; sc:format [ a sc:Json ] ;
      sc:schema ( [ sc:runtimeName "id" ; sc:runtimeType xsd:string ] [ sc:runtimeName "temp_f" ; sc:unit unit:DEG_F ] ) .
    :${name} a sc:VirtualSensor ; sc:source :${name}-raw ;
      ${isWindowed ? 'sc:window [ a sc:Tumbling ; sc:size "PT10S" ; sc:time sc:ProcessingTime ] ;' : ''}
      sc:schema ( [ sc:runtimeName "id" ; sc:functionality sc:Key ]
        [ sc:runtimeName "temp" ; sc:from "temp_f" ; sc:unit unit:DEG_C ${isWindowed ? '; sc:aggregate sc:Mean' : ''} ] ) ;
      sc:sink [ a sc:Mqtt ; sc:url "${broker}" ; sc:topic "out/${name}" ] .`
  return `@prefix sc: <urn:streamconnect:> . @prefix unit: <http://qudt.org/vocab/unit/> .
    @prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix : <urn:bench#> .${SENSORS.map(sensorOf).join('')}`
}

export default async function idle(cwd) {
  const { url, remove } = await startMosquitto()
  const site = http.createServer((request, response) => {
    if (request.headers['if-none-match']) response.writeHead(304).end()
    else response.writeHead(200, { etag: '"1"' }).end(READING)
  })
  await once(site.listen(0, '127.0.0.1'), 'listening')
  const client = await mqtt.connectAsync(url)
  const heard = new Set()
  client.on('message', (topic, payload) => {
    const { temp } = JSON.parse(payload)
    if ((temp.mean ?? temp) === 100) heard.add(topic)
  })

  /** Each sensor first proves with one event that it is running. */
  async function shares(cpu) {
    for (const end = Date.now() + 60_000; heard.size < SENSORS.length; await setTimeout(100))
      assert(Date.now() < end, `only ${heard.size} sensors have published their event`)
    await setTimeout(SETTLING)
    const percents = []
    for (let round = 0; round < ROUNDS; round++) {
      const before = await cpu()
      await setTimeout(SECONDS * 1000)
      percents.push((100 * ((await cpu()) - before)) / SECONDS)
    }
    return percents
  }

  try {
    await client.subscribeAsync('out/#')
    for (const { name, source } of SENSORS) {
      if (source === 'file') fs.writeFileSync(path.join(cwd, `${name}.jsonl`), `${READING}\n`)
      if (source === 'mqtt') await client.publishAsync(`in/${name}`, READING, { qos: 1, retain: true })
    }
    fs.writeFileSync(path.join(cwd, 'model.ttl'), modelOf(url, `http://127.0.0.1:${site.address().port}`))
    const percents = await whileRunning([CLI, 'run', 'model.ttl', '--state', 'state'], { cwd }, shares)
    console.log(
      `  ${percents.map((each) => `${each.toFixed(2)}%`).join(', ')} of a core, over ${SECONDS} s each`,
    )
    return [{ workload: '200 idle sensors, share of a core', ...under(2, median(percents), '%') }]
  } finally {
    await client.endAsync(true)
    site.close()
    await remove()
  }
}

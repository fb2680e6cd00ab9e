// `npm start`: serves models/oil-rig over a simulated rig, and prints what a subscriber receives.
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import mqtt from 'mqtt'
import { serve } from 'streamconnect'
import { startRig } from './rig.mjs'

// Under npm, Ctrl-C arrives twice: from the terminal, and passed on.
const stopped = new Promise((stop) => {
  process.on('SIGINT', stop).on('SIGTERM', stop)
  process.stdout.on('error', stop)
})

const environment = await startRig()
const subscriber = await mqtt.connectAsync(environment.RIG_BROKER)
await subscriber.subscribeAsync('rig/#', { qos: 1 })

// A copy is served, in the rig's scratch folder, so that trying the editor changes nothing in the checkout.
const folder = path.dirname(environment.RIG_HISTORY)
fs.copyFileSync(
  path.join(import.meta.dirname, '../models/oil-rig/model.ttl'),
  path.join(folder, 'oil-rig.ttl'),
)
const token = randomUUID()
subscriber.on('message', (topic, payload) => console.log(`${topic.padEnd(16)} ${payload}`))
const server = await serve(folder, {
  port: 0,
  token,
  environment,
  allowEnv: Object.keys(environment),
  allowHost: ['127.0.0.1'],
  log: { info: console.error, warn: console.error, error: console.error },
})
console.error(`A simulated oil rig reports in °F:
  a REST probe   ${environment.RIG_URL}
  MQTT pumps     ${environment.RIG_BROKER}, topics devices/+/temp
  a Modbus meter ${environment.RIG_METER}
  a CSV history  ${environment.RIG_HISTORY}
The editor is at ${server.link}
models/oil-rig/model.ttl promises °C, at most 350. A subscriber to rig/# receives this. Ctrl-C stops it.
`)

const ask = (route, method) =>
  fetch(`${server.url}/api/${route}`, { method, headers: { authorization: `Bearer ${token}` } })
await ask('sensors/hourly/replay', 'POST')

await stopped
console.error()
for (const { name, counters } of await (await ask('sensors')).json()) {
  console.error(
    `${name}: ${counters.read} read, ${counters.filtered} filtered, ${counters.published} published`,
  )
}
await server.close()
process.exit()

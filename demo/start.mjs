// `npm start`: runs models/oil-rig against a simulated rig, and prints what a subscriber receives.
import path from 'node:path'
import mqtt from 'mqtt'
import { load, run } from 'streamconnect'
import { startRig } from './rig.mjs'

const environment = await startRig()
console.error(`A simulated oil rig reports in °F:
  a REST probe   ${environment.RIG_URL}
  MQTT pumps     ${environment.RIG_BROKER}, topics devices/+/temp
  a CSV history  ${environment.RIG_HISTORY}
models/oil-rig/model.ttl promises °C, at most 350. A subscriber to rig/# receives this. Ctrl-C stops it.
`)

const subscriber = await mqtt.connectAsync(environment.RIG_BROKER)
subscriber.on('message', (topic, payload) => console.log(`${topic.padEnd(16)} ${payload}`))
await subscriber.subscribeAsync('rig/#', { qos: 1 })

const model = await load(path.join(import.meta.dirname, '../models/oil-rig'), { environment })
const running = run(model, {
  state: false,
  log: { info: console.error, warn: console.error, error: console.error },
  onDeadLetter: ({ sensor, kind, reason }) => console.error(`(${sensor} ${kind} a record: ${reason})`),
})
// Under npm, Ctrl-C arrives twice: from the terminal, and passed on.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, running.stop)
process.stdout.on('error', running.stop)

const { sensors } = await running.finished
console.error()
for (const [name, { read, filtered, published }] of Object.entries(sensors)) {
  console.error(`${name}: ${read} read, ${filtered} filtered, ${published} published`)
}
process.exit()

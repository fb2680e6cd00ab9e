// A program that leaves the wells' readings waiting in an MQTT broker, for each of the given client ids.
import mqtt from 'mqtt'
import { asJson, createWells } from './wells.mjs'

const IN_FLIGHT = 20
const [url, rows, ...clientIds] = process.argv.slice(2)

for (const clientId of clientIds) {
  const properties = { sessionExpiryInterval: 3600 }
  const client = await mqtt.connectAsync(url, { clientId, clean: false, protocolVersion: 5, properties })
  await client.subscribeAsync('wells', { qos: 1 })
  await client.endAsync()
}

const client = await mqtt.connectAsync(url)
const cellsAt = createWells()
let row = 0
async function publishOn() {
  while (row < Number(rows)) await client.publishAsync('wells', asJson(cellsAt(row++)), { qos: 1 })
}
await Promise.all(Array.from({ length: IN_FLIGHT }, publishOn))
await client.endAsync()

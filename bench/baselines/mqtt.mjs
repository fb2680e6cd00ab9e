import fs from 'node:fs'
import mqtt from 'mqtt'
import { eventOf } from './event.mjs'

const [url, clientId, output, limit] = process.argv.slice(2)
const out = fs.createWriteStream(output)
const properties = { sessionExpiryInterval: 3600, receiveMaximum: 1000 }
const client = mqtt.connect(url, { clientId, clean: false, protocolVersion: 5, properties })
let left = Number(limit)

client.subscribe('wells', { qos: 1 })
client.on('message', (_, payload) => {
  const event = left > 0 && eventOf(JSON.parse(payload))
  if (!event) return
  out.write(`${JSON.stringify(event)}\n`)
  if (--left === 0) client.end(true, () => out.end())
})

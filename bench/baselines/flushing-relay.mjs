// The least that a durable relay must do: one flush to the disk for all that has arrived, and then publish it.
import fs from 'node:fs'
import mqtt from 'mqtt'
import { eventOf } from './event.mjs'

const [url, from, to] = process.argv.slice(2)
const client = mqtt.connect(url, { protocolVersion: 5, properties: { receiveMaximum: 1000 } })
const log = fs.openSync(`${from}.log`, 'a')
const waiting = []

function flush() {
  fs.writeSync(log, `${waiting.join('\n')}\n`)
  fs.fdatasyncSync(log)
  for (const event of waiting.splice(0)) client.publish(to, event, { qos: 1 })
}

client.stream.setNoDelay()
client.subscribe(from, { qos: 1 })
client.on('message', (_, payload) => {
  const event = eventOf(JSON.parse(payload))
  if (event && waiting.push(JSON.stringify(event)) === 1) setImmediate(flush)
})

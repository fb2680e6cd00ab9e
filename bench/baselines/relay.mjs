import mqtt from 'mqtt'
import { eventOf } from './event.mjs'

const [url, from, to] = process.argv.slice(2)
const client = mqtt.connect(url, { protocolVersion: 5, properties: { receiveMaximum: 1000 } })

client.stream.setNoDelay()
client.subscribe(from, { qos: 1 })
client.on('message', (_, payload) => {
  const event = eventOf(JSON.parse(payload))
  if (event) client.publish(to, JSON.stringify(event), { qos: 1 })
})

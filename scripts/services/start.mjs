// Runs Mosquitto and Apache Kafka on their usual ports on loopback, until Ctrl-C. Their data goes with them.
import { startKafka } from './kafka.mjs'
import { startMosquitto } from './mosquitto.mjs'

const services = []
const removeAll = () => Promise.all(services.map((service) => service.remove()))
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, removeAll)

try {
  services.push(await startMosquitto({ port: 1883 }))
  services.push(await startKafka({ port: 9092 }))
  console.log(`${services.map(({ url }) => url).join('\n')}\nCtrl-C stops them.`)
} catch (error) {
  console.error(error.message)
  await removeAll()
  process.exit(1)
}

import { startKafka } from './kafka.mjs'
import { startMosquitto } from './mosquitto.mjs'

const USAGE = `Usage: npm run services

Runs Mosquitto on 127.0.0.1:1883 and Apache Kafka on 127.0.0.1:9092, until Ctrl-C. Their data goes with them.`

const [argument] = process.argv.slice(2)
if (argument !== undefined) {
  const isAsked = argument === '--help' || argument === '-h'
  console[isAsked ? 'log' : 'error'](USAGE)
  process.exit(isAsked ? 0 : 2)
}

// A service goes when this process exits, also one that is still starting.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0))

try {
  const services = [await startMosquitto({ port: 1883 }), await startKafka({ port: 9092 })]
  console.log(`${services.map(({ url }) => url).join('\n')}\nCtrl-C stops them.`)
} catch (error) {
  console.error(error.message)
  process.exit(1)
}

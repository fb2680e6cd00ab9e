import fs from 'node:fs'
import kafkajs from 'kafkajs'
import Papa from 'papaparse'
import { eventOf } from './event.mjs'

const [input, broker, topic] = process.argv.slice(2)
const kafka = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING })
const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })
await producer.connect()

const file = fs.createReadStream(input, 'utf8')
Papa.parse(file, {
  header: true,
  skipEmptyLines: true,
  // A chunk is about 1,000 rows, which is near the size of send that kafkajs does best.
  async chunk({ data }, parser) {
    file.pause()
    parser.pause()
    const events = data.map((row) => eventOf(row)).filter(Boolean)
    const messages = events.map((event) => ({ key: event.id, value: JSON.stringify(event) }))
    await producer.send({ topic, messages })
    parser.resume()
    file.resume()
  },
  complete: () => producer.disconnect(),
})

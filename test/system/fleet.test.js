import { expect, inject, test } from 'vitest'
import { clientOf } from '../adapters/support/mqtt-suite.js'
import { KEY, model, property, RAW_KEY, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'
import { fromKafka, historyTopics, produce } from './support/topics.js'

const TABLE = `:raw sc:forEach :assets . :assets a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "assets" ] ;
  sc:format [ a sc:Csv ] ; sc:schema ( ${RAW_KEY + property('topic')} ) .`
const fleetOf = (protocol, terms) =>
  model({ kind: 'DataStream', protocol, format: 'a sc:Json', ...terms }) + TABLE

test('each row subscribes to its own MQTT topic', async () => {
  const { url } = inject('mosquitto')
  const client = await clientOf(url)
  for (const v of [1, 2, 3])
    await client.publishAsync(`fleet/${v}/up`, `{"t":1,"v":${v}}`, { qos: 1, retain: true })
  const turtle = fleetOf(`a sc:Mqtt ; sc:url "${url}" ; sc:topic "fleet/{topic}/up"`)
  const { events, messages } = await runModel(turtle, { assets: 'id,topic\nall,+\na,1\nb,2\n' }, { limit: 2 })
  expect(events.map(({ id, v }) => id + v).sort()).toEqual(['a1', 'b2'])
  expect(messages.join()).toContain('its topic "+" cannot stand in an MQTT topic')
})

test("each partition of each row's Kafka topic has its own watermark", async () => {
  const kafka = inject('kafka')
  const topics = await historyTopics(kafka, 3, 2)
  const readings = Array.from({ length: 30_000 }, (_, i) => ({ t: i, id: `k${i % 50}`, v: 1 }))
  for (const topic of topics) await produce(kafka, topic, readings)
  const turtle = fleetOf(fromKafka(kafka, '{topic}'), {
    schema: TIME + KEY + property('v', 'sc:aggregate sc:Sum'),
    sensor: 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]',
  })
  const { events, letters, messages } = await runModel(
    turtle,
    { assets: `id,topic\na,${topics[0]}\nb,${topics[1]}\nc,no topic\n` },
    { limit: 58 },
  )
  expect(letters).toEqual([])
  expect(messages.join()).toContain(
    'raw (no topic): its row in assets cannot be used: sc:topic does not take its values',
  )
  expect(events.map(({ v }) => v.sum)).toEqual(new Array(58).fill(1000))
})

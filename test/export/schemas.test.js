import fs from 'node:fs'
import specs from '@asyncapi/specs'
import Ajv from 'ajv'
import Ajv2020 from 'ajv/dist/2020.js'
import addFormats from 'ajv-formats'
import { expect, test } from 'vitest'
import { describe, load } from '../../src/index.ts'
import { typeOf } from '../formats/support/avro.js'
import { ROOT } from '../support/cli.js'
import { KEY, model, property, TIME } from '../support/models.js'
import { finish, loadModel, start } from '../support/run.js'

const lenient = { strict: false, logger: false }

/** The official schema brings its own copy of draft-07's. */
const isAsyncApi = addFormats(new Ajv({ ...lenient, meta: false, validateSchema: false })).compile(
  specs.schemas['3.0.0'],
)

function described(loaded, sensor) {
  const [asyncapi, avro, json] = ['asyncapi', 'avro', 'json-schema'].map((as) =>
    JSON.parse(describe(loaded, { sensor, as })),
  )
  expect(isAsyncApi(asyncapi) || isAsyncApi.errors).toBe(true)
  expect(new Ajv2020(lenient).validateSchema(json)).toBe(true)
  expect(typeOf(avro).typeName).toBe('record')
  return { asyncapi, avro, json }
}

test.each(fs.readdirSync(`${ROOT}/models`))('the descriptions of %s pass their validators', async (name) => {
  const loaded = await load(`${ROOT}/models/${name}/model.ttl`)
  for (const sensor of loaded.sensors) described(loaded, sensor)
})

test('events validate against their JSON Schema and their AsyncAPI payload', async () => {
  const pair = property('pair', 'sc:elements ( [ sc:from "id" ] [ sc:from "v" ] )')
  const schema =
    TIME +
    KEY +
    pair +
    property('v', 'sc:unit unit:BAR ; sc:maxValue 5') +
    property('at', 'sc:from "t" ; sc:runtimeType xsd:dateTime')
  const sensor = 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]'
  const loaded = await loadModel(model({ schema, sensor }), { in: 't,id,v\n1,a,1\n2,b,\n' })
  const { asyncapi, json } = described(loaded)
  const { events } = await finish(start(loaded))
  const { payload } = asyncapi.channels.s.messages.event
  for (const isValid of [
    addFormats(new Ajv2020(lenient)).compile(json),
    addFormats(new Ajv(lenient)).compile(payload),
  ]) {
    expect(events.map((event) => isValid(event))).toEqual([true, true])
    expect([isValid({ ...events[0], v: 6 }), isValid({ ...events[0], pair: [1, 1] })]).toEqual([false, false])
  }
})

test('Avro states times, units, comments and defaults', async () => {
  const { avro } = described(await loadModel(model({ v: 'sc:unit unit:BAR ; rdfs:comment "At the head."' })))
  expect(avro.fields).toEqual([
    { name: 'timestamp', type: { type: 'long', logicalType: 'timestamp-millis' } },
    { name: 'id', type: 'string' },
    {
      name: 'v',
      type: ['null', 'double'],
      default: null,
      doc: 'At the head.',
      'x-unit': 'http://qudt.org/vocab/unit/BAR',
    },
  ])
})

test('AsyncAPI names brokers, topics and formats, and no credentials', async () => {
  const sensor = `sc:sink
    [ a sc:Kafka ; sc:url "kafkas://a:9093,b:9093" ; sc:topic "out" ; sc:format [ a sc:Avro ] ;
      sc:username "hunter" ; sc:password "hunter-two" ; sc:mechanism sc:ScramSha512 ],
    [ a sc:Mqtt ; sc:url "mqtt://hunter:hunter-two@c:1883" ; sc:topic "out/{id}" ; sc:format [ a sc:SenML ] ],
    [ a sc:File ; sc:path "out" ]`
  const { asyncapi, avro } = described(await loadModel(model({ sensor })))
  expect(JSON.stringify(asyncapi)).not.toContain('hunter')
  expect(Object.values(asyncapi.servers)).toMatchObject([
    { host: 'a:9093', protocol: 'kafka-secure', security: [{ type: 'scramSha512' }] },
    { host: 'b:9093' },
    { host: 'c:1883', protocol: 'mqtt' },
  ])
  expect(Object.values(asyncapi.channels)).toMatchObject([
    { address: 'out', messages: { event: { payload: { schema: avro } } } },
    {
      address: 'out/{id}',
      parameters: { id: {} },
      messages: { event: { contentType: 'application/senml+json' } },
    },
  ])
  expect(isAsyncApi({ ...asyncapi, servers: { a: { host: 'a' } } })).toBe(false)
})

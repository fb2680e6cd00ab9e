// What senders do that pysparkplug does not, and faults. test/system has the real edge node.
import { once } from 'node:events'
import net from 'node:net'
import { deflateSync, gzipSync } from 'node:zlib'
import { Aedes } from 'aedes'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { Nodes } from '../../adapters/sparkplug/nodes.ts'
import { decodePayload, encodePayload } from '../../adapters/sparkplug/payload.ts'
import { Rebirths } from '../../adapters/sparkplug/rebirths.ts'
import { senderOf, wholeNodesOf } from '../../adapters/sparkplug/topics.ts'
import { metricValue } from '../../adapters/sparkplug/values.ts'
import { served } from '../server/support.js'
import { handClock } from '../support/clock.js'
import { PREFIXES, property } from '../support/models.js'
import { findingsOf, finish, loadModel, start } from '../support/run.js'

const [INT16, DOUBLE, TEMPLATE] = [2, 10, 19]
const overWire = (payload) => decodePayload(encodePayload(payload))
const declared = (name, alias, doubleValue, more) => ({ name, alias, datatype: DOUBLE, doubleValue, ...more })
const withProperty = (key, value) => ({ properties: { keys: [key], values: [value] } })

test('a negative integer is the same in its own width, in 32 bits and in 64', () => {
  fc.assert(
    fc.property(fc.constantFrom(1, 2, 3), fc.integer(), (datatype, any) => {
      const bits = 4 << datatype
      const whole = BigInt.asIntN(bits, BigInt(any))
      const metrics = [
        { intValue: Number(BigInt.asUintN(bits, whole)) },
        { intValue: Number(BigInt.asUintN(32, whole)) },
        { longValue: `${BigInt.asUintN(64, whole)}` },
      ]
      expect(overWire({ metrics }).metrics.map((each) => metricValue(each, datatype))).toEqual([
        whole,
        whole,
        whole,
      ])
    }),
  )
})

test('an integer of unknown type, a bad quality and a broken array are bad values', () => {
  const values = [
    metricValue({ intValue: 65535 }),
    metricValue({ doubleValue: 1, ...withProperty('Quality', { intValue: 500 }) }, DOUBLE),
    metricValue({ bytesValue: Buffer.alloc(3) }, 23),
    metricValue({ bytesValue: Buffer.from('ffffff7f00', 'hex') }, 32),
  ]
  for (const value of values) expect(value).toHaveProperty('why')
  expect(metricValue({ doubleValue: 1, ...withProperty('Quality', { intValue: 192 }) }, DOUBLE)).toBe(1)
})

test.each([gzipSync, deflateSync])('a compressed payload is unpacked: %#', (pack) => {
  const body = pack(encodePayload({ seq: 7, metrics: [{ alias: 1, doubleValue: 2 }] }))
  expect(overWire({ uuid: 'SPBV1.0_COMPRESSED', body })).toEqual({
    seq: 7n,
    metrics: [{ alias: 1n, doubleValue: 2 }],
  })
})

test('whatever a damaged payload decodes to can be followed', () => {
  const metrics = [
    declared('a', 1, 2),
    { name: 'b', datatype: 23, bytesValue: Buffer.alloc(4) },
    { name: 'c', datatype: INT16, intValue: 3 },
  ]
  const sound = encodePayload({ timestamp: 1, seq: 0, metrics })
  const nodes = new Nodes({ onMissed() {}, onBirthOrDeath() {} })
  let followed = 0
  for (let at = 0; at < sound.length; at++) {
    for (let byte = 0; byte < 256; byte++) {
      let payload
      try {
        payload = decodePayload(sound.with(at, byte))
      } catch {
        continue
      }
      const device = nodes.follow(senderOf('spBv1.0/P/NBIRTH/N'), payload)
      followed += [...device.update(payload, new Set('abc'), 0)].length
    }
  }
  expect(followed).toBeGreaterThan(1000)
})

test.each([
  ['spBv1.0/#', 'spBv1.0/#'],
  ['spBv1.0/P/#', 'spBv1.0/P/#'],
  ['spBv1.0/P/DDATA/#', 'spBv1.0/P/+/#'],
  ['spBv1.0/{site}/DDATA/N/D', 'spBv1.0/+/+/N/#'],
])('%s is subscribed to as %s', (topic, filter) => expect(wholeNodesOf(topic)).toBe(filter))

describe('a session', () => {
  function session() {
    const missed = []
    const nodes = new Nodes({ onMissed: (_, what) => missed.push(what), onBirthOrDeath() {} })
    function send(type, seq, metrics, device = 'D') {
      const payload = overWire({ timestamp: 5, seq, metrics })
      const sender = senderOf(`spBv1.0/P/${type}/N${type[0] === 'D' ? `/${device}` : ''}`)
      const snapshots = nodes.follow(sender, payload)?.update(payload, new Set(['a', 'b', 'm/rpm']), 0) ?? []
      return Array.from(snapshots, ({ time, values }) => ({ time, ...Object.fromEntries(values) }))
    }
    send('NBIRTH', 0, [{ name: 'bdSeq', alias: 9, datatype: 4, longValue: 3 }])
    send('DBIRTH', 1, [declared('a', 1, 10), declared('b', 2, 20)])
    return { send, missed, nodes }
  }
  const A = [{ alias: 1, doubleValue: 11 }]

  test('gives a record for each timestamp, and keeps history apart', () => {
    const { send } = session()
    const metrics = [
      { alias: 2, doubleValue: 21, timestamp: 8 },
      { alias: 1, isNull: true, timestamp: 7 },
      { alias: 1, doubleValue: 1, timestamp: 2, isHistorical: true },
    ]
    expect(send('DDATA', 2, metrics)).toEqual([
      { time: 2, a: 1 },
      { time: 7, a: null, b: 20 },
      { time: 8, a: null, b: 21 },
    ])
  })

  test('counts through 255, and notices a gap', () => {
    const { send, missed } = session()
    for (let seq = 2; seq < 300; seq++) send('DDATA', seq % 256, A)
    expect(missed).toEqual([])
    send('DDATA', 45, A)
    expect(missed).toEqual(['messages were lost: number 45 came in place of 44'])
  })

  test('ends with its own death, named by alias, and not with an earlier one', () => {
    const { send } = session()
    send('NDEATH', undefined, [{ alias: 9, longValue: 2 }])
    expect(send('DDATA', 2, A)).toEqual([{ time: 5, a: 11, b: 20 }])
    send('NDEATH', undefined, [{ alias: 9, longValue: 3 }])
    expect(send('DDATA', 3, A)).toEqual([])
  })

  test("forgets a dead device's values", () => {
    const { send } = session()
    send('DDEATH', 2)
    expect(send('DDATA', 3, [{ name: 'a', doubleValue: 1 }])).toEqual([{ time: 5, a: 1 }])
  })

  test('outlives a cut connection only if nothing was missed', () => {
    const { send, nodes } = session()
    nodes.reconnected()
    expect(send('DDATA', 2, A)).toHaveLength(1)
    nodes.reconnected()
    expect(send('DDATA', 9, A)).toEqual([])
  })

  test("reads a template's members by the types of their birth", () => {
    const { send } = session()
    const motor = (rpm) => ({ alias: 1, templateValue: { metrics: [{ name: 'rpm', ...rpm }] } })
    send('DBIRTH', 2, [{ name: 'm', datatype: TEMPLATE, ...motor({ datatype: INT16, intValue: 1 }) }], 'E')
    expect(send('DDATA', 3, [motor({ intValue: 65535 })], 'E')).toEqual([{ time: 5, 'm/rpm': -1n }])
    expect(send('DDATA', 4, [{ alias: 1, isNull: true }], 'E')).toEqual([{ time: 5, 'm/rpm': null }])
  })
})

test('a node is asked once in an interval, and a request that had to wait is not lost', async () => {
  const [clock, sent, node] = [handClock(), [], { group: 'P', node: 'N' }]
  const rebirths = new Rebirths({ rebirth: true, rebirthInterval: 5000 }, clock)
  const client = { connected: true, publish: (topic) => sent.push(`${clock.now()} ${topic}`) }
  rebirths.sendOn({ client }, new AbortController().signal)
  for (let i = 0; i < 100; i++) rebirths.ask(node)
  await clock.advance(6000)
  rebirths.ask(node)
  rebirths.cancel(node)
  await clock.advance(60_000)
  expect(sent).toEqual(['0 spBv1.0/P/NCMD/N', '5000 spBv1.0/P/NCMD/N'])
})

const modelOf = (url, topic = 'spBv1.0/P/#', raw = property('v', 'sc:metric "a" ; sc:unit unit:DEG_C')) => `
:raw a sc:DataStream ; sc:protocol [ a sc:Sparkplug ; sc:url "${url}" ; sc:topic "${topic}" ; sc:rebirth false ] ;
  sc:schema ( ${property('device')} ${raw} ) .
:s sc:source :raw ; sc:schema ( ${property('device', 'sc:functionality sc:Key')} ${property('v')} ) .`

test('another unit, other metrics, a broken message and a missed birth each cost only themselves', async () => {
  const broker = await Aedes.createBroker()
  const server = net.createServer(broker.handle).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => broker.close(() => server.close()))
  const published = []
  broker.on('publish', ({ topic }, client) => client && published.push(topic))
  const subscribed = once(broker, 'subscribe')
  const running = start(await loadModel(modelOf(`mqtt://127.0.0.1:${server.address().port}`)))
  await subscribed
  const inUnit = (stringValue) => [declared('a', 1, 20, withProperty('engUnit', { stringValue }))]
  for (const [seq, [topic, metrics]] of [
    ['NBIRTH/N', inUnit('degC')],
    ['DBIRTH/N/us', inUnit('°F')],
    ['DBIRTH/N/other', [declared('z', 1, 0)]],
    ['DDATA/N/unborn', [{ alias: 1, doubleValue: 3 }]],
    ['DDATA/N/us'],
    ['NDATA/N', [{ alias: 1, doubleValue: 21 }]],
  ].entries()) {
    const payload = metrics ? encodePayload({ timestamp: 1000 + seq, seq, metrics }) : Buffer.from('{"a":1}')
    await new Promise((sent) => broker.publish({ topic: `spBv1.0/P/${topic}`, payload }, sent))
  }
  await expect
    .poll(() => running.events)
    .toEqual([
      { timestamp: 1000, device: '', v: 20 },
      { timestamp: 1001, device: 'us', v: null },
      { timestamp: 1005, device: '', v: 21 },
    ])
  running.stop()
  const { counters, messages } = await finish(running)
  expect(counters).toMatchObject({ skipped: 2, rejected: 1, badValues: { v: 1 } })
  expect(messages.join()).toContain('its birth says "°F"')
  expect(published).toEqual([])
})

test.each([
  [modelOf('mqtt://b', 'plant/#'), 'starts with spBv1.0/'],
  [modelOf('mqtt://b', 'spBv1.0/Plant'), 'matches no data'],
  [modelOf('mqtt://b', 'spBv1.0/Plant/Line1/#'), 'matches no data'],
  [modelOf('mqtt://b', undefined, property('v') + property('node', 'sc:metric "n"')), 'is not a metric here'],
])('check refuses case %#', async (turtle, message) => {
  expect(await findingsOf(turtle)).toEqual([expect.stringContaining(message)])
})

test('a model from the API needs leave to reach its broker', async () => {
  const reply = await (await served({})).put('m.ttl', PREFIXES + modelOf('mqtt://127.0.0.1:1'))
  expect(await reply.text()).toContain('--allow-host 127.0.0.1:1')
})

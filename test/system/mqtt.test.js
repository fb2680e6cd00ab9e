import { describe, expect, inject, onTestFinished, test } from 'vitest'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { freePort } from '../../scripts/services/service.mjs'
import { until } from '../adapters/support/lives.js'
import { clientOf, subscribing, testBroker } from '../adapters/support/mqtt-suite.js'
import { finish, loadModel, runModel, start } from '../support/run.js'
import { makeCertificates } from './support/certificates.js'

describe.each(['5', '3.1.1'])('Mosquitto with MQTT %s', (version) =>
  testBroker(() => inject('mosquitto'), `sc:mqttVersion "${version}"`),
)

/** Its own Mosquitto, with one retained message on `t`. */
async function brokerWith(config = []) {
  const broker = await startMosquitto({ config: ['allow_anonymous true', ...config] })
  onTestFinished(broker.remove)
  await (await clientOf(broker.url)).publishAsync('t', '{"v":1}', { qos: 1, retain: true })
  return broker
}

const firstOf = async (url, terms = '') =>
  (await runModel(subscribing(url, `sc:topic "t" ; ${terms}`), {}, { limit: 1 })).events[0].v

test('TLS with a private authority and a client certificate, and WebSocket', async () => {
  const { at, trust, identity } = makeCertificates()
  const tls = [`cafile ${at('ca.pem')}`, `certfile ${at('server.pem')}`, `keyfile ${at('server.key')}`]
  const [mqtts, ws, wss] = [await freePort(), await freePort(), await freePort()]
  const listener = (port) => [`listener ${port} 127.0.0.1`, 'socket_domain ipv4']
  await brokerWith([
    ...[...listener(mqtts), ...tls, 'require_certificate true'],
    ...[...listener(ws), 'protocol websockets'],
    ...[...listener(wss), 'protocol websockets', ...tls],
  ])
  expect(await firstOf(`mqtts://127.0.0.1:${mqtts}`, `${trust} ; ${identity}`)).toBe(1)
  expect(await firstOf(`ws://127.0.0.1:${ws}/mqtt`)).toBe(1)
  expect(await firstOf(`wss://127.0.0.1:${wss}`, trust)).toBe(1)
  await expect(firstOf(`mqtts://127.0.0.1:${mqtts}`, identity)).rejects.toThrow('sc:caFile')
  await expect(firstOf(`wss://127.0.0.1:${wss}`)).rejects.toThrow('sc:caFile')
  await expect(firstOf(`mqtts://127.0.0.1:${mqtts}`, trust)).rejects.toThrow('sc:certFile')
})

test('a restart of the broker loses nothing, and adds no retained reading', async () => {
  const broker = await brokerWith()
  const running = start(await loadModel(subscribing(broker.url, 'sc:topic "t"')))
  await until(() => expect(running.events).toHaveLength(1))
  await (await clientOf(broker.url)).publishAsync('other', '', { qos: 1 })
  await broker.stop()
  await broker.start()
  await (await clientOf(broker.url)).publishAsync('t', '{"v":2}', { qos: 1 })
  await until(() => expect(running.events.map(({ v }) => v)).toEqual([1, 2]))
  running.stop()
  expect((await finish(running)).messages).toEqual([expect.stringContaining('is down'), 'raw is back'])
})

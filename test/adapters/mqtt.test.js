import { once } from 'node:events'
import net from 'node:net'
import { Aedes } from 'aedes'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { filtersFor } from '../../adapters/mqtt/filters.ts'
import { createTopicReader } from '../../adapters/mqtt/topics.ts'
import { model } from '../support/models.js'
import { findingsOf, loadModel, runModel, start } from '../support/run.js'
import { subscribing, testBroker } from './support/mqtt-suite.js'

async function startAedes(options) {
  const broker = await Aedes.createBroker(options)
  const server = net.createServer({ noDelay: true }, broker.handle).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => broker.close(() => server.close()))
  return { url: `mqtt://127.0.0.1:${server.address().port}` }
}

describe('a broker that speaks only 3.1.1', () => testBroker(startAedes))

test.each([
  ['sc:username', '', { authenticate: (_client, _user, _password, done) => done(null, false) }],
  ['permissions', '', { authorizeSubscribe: (_client, _subscription, done) => done(null, null) }],
  ['sc:mqttVersion', 'sc:mqttVersion 5', {}],
])('a refusal ends the run, and points to %s', async (advice, terms, options) => {
  const { url } = await startAedes(options)
  await expect(runModel(subscribing(url, `sc:topic "t" ; ${terms}`))).rejects.toThrow(advice)
})

test('a plan whose only state is sc:dedupe takes a shared subscription, with a warning', async () => {
  const asked = []
  const authorizeSubscribe = (_client, subscription, done) => {
    asked.push(subscription.topic)
    done(null, subscription)
  }
  const { url } = await startAedes({ authorizeSubscribe })
  const protocol = `a sc:Mqtt ; sc:url "${url}" ; sc:topic "$share/g/t"`
  const sensor = 'sc:dedupe [ sc:within "PT1M" ]'
  const running = start(await loadModel(model({ kind: 'DataStream', protocol, sensor })))
  await expect.poll(() => asked).toEqual(['$share/g/t'])
  running.stop()
  await running.finished
  expect(running.messages.join()).toContain('sc:dedupe misses a double')
})

test.each(['sc:qos 2', 'sc:caFile "ca"', 'sc:password "p"', 'sc:sessionExpiry "P1D" ; sc:cleanSession true'])(
  '%s is a model error',
  async (terms) => {
    const findings = await findingsOf(subscribing('mqtt://127.0.0.1', `sc:topic "t" ; ${terms}`))
    expect(findings).toEqual([expect.stringContaining(terms.split(' ')[0])])
  },
)

test("each of the model's topics matches exactly one filter", () => {
  const levels = (...words) => fc.array(fc.constantFrom(...words), { minLength: 1, maxLength: 3 })
  const template = fc
    .tuple(levels('a', 'b', '+'), fc.constantFrom('', '/#'))
    .map(([l, end]) => l.join('/') + end)
  const holds = (templates, topic) => {
    const matching = filtersFor(templates).filter((filter) => createTopicReader([filter])(topic.join('/')))
    expect(createTopicReader(templates)(topic.join('/')) ? [1] : [0, 1]).toContain(matching.length)
  }
  fc.assert(fc.property(fc.array(template, { maxLength: 4 }), levels('a', 'b', 'c'), holds), {
    numRuns: 1000,
  })
})

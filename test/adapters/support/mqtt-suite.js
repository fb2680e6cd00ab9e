// What must hold on every broker. `broker()` gives its `url`, and `terms` go into each model.
import { randomUUID } from 'node:crypto'
import { connectAsync } from 'mqtt'
import { expect, onTestFinished, test } from 'vitest'
import { model, property, RAW_VALUE } from '../../support/models.js'
import { finish, loadModel, start } from '../../support/run.js'
import { livesOf, until } from './lives.js'

export const subscribing = (url, terms, extra = '') =>
  model({
    kind: 'DataStream',
    protocol: `a sc:Mqtt ; sc:url "${url}" ; ${terms}`,
    format: 'a sc:Json',
    raw: RAW_VALUE + extra,
    schema: property('v'),
  })

export async function clientOf(url) {
  const client = await connectAsync(url, { reconnectPeriod: 0 })
  onTestFinished(() => client.endAsync(true))
  return client
}

export function testBroker(broker, terms = '') {
  /** Topics and the client id are each test's own. */
  async function setUp() {
    const { url } = await broker()
    const root = randomUUID().slice(0, 8)
    const client = await clientOf(url)
    const send = (topic, v, retain = false) =>
      client.publishAsync(`${root}/${topic}`, `{"v":${v}}`, { qos: 1, retain })
    async function reader(topics, more = '', { durable, extra } = {}) {
      const list = topics.map((topic) => `"${root}/${topic}"`).join(', ')
      const turtle = subscribing(url, `sc:topic ${list} ; sc:clientId "${root}" ; ${terms} ; ${more}`, extra)
      const state = livesOf(await loadModel(turtle), { durable })
      /** Resolves once it has subscribed. */
      state.start = async (options) => {
        const before = state.sourceCheckpoint
        const life = state.live(options)
        await until(() => expect(state.sourceCheckpoint).not.toBe(before))
        return life
      }
      state.sees = (values) => until(() => expect(state.values()).toEqual(values))
      return state
    }
    return { url, root, client, send, reader }
  }

  test('takes names from topics, and each message once where filters overlap', async () => {
    const { send, reader } = await setUp()
    const r = await reader(['{line}/t', 'a/+', '{line+}/deep'], '', {
      extra: property('line', 'sc:runtimeType xsd:string'),
    })
    await r.start()
    for (const [v, topic] of ['a/t', 'b/other', 'x/y/deep', 'a/z'].entries()) await send(topic, v)
    await r.sees([0, 2, 3])
    expect(r.rows.map(({ line }) => line)).toEqual(['a', 'x/y', null])
  })

  test('acknowledges only after the commit', async () => {
    const { send, reader } = await setUp()
    const r = await reader(['t'])
    let stopped
    const life = await r.start({
      beforeCommit: () => {
        stopped = life.stop()
      },
    })
    await send('t', 1)
    await until(() => expect(stopped).toBeDefined())
    await stopped
    expect(r.values()).toEqual([])
    const second = await r.start()
    await r.sees([1])
    await second.stop()
    await r.start()
    await send('t', 2)
    await r.sees([1, 2])
  })

  test("loses none of a stored session's messages", async () => {
    const { send, reader } = await setUp()
    const r = await reader(['t'])
    await (await r.start()).stop()
    const values = Array.from({ length: 200 }, (_, i) => i)
    for (const v of values) await send('t', v, v % 2 === 0)
    await r.start()
    await r.sees(values)
  })

  test.each([
    ['', true, [1, 2, 3]],
    ['', false, [1, 2, 3]],
    ['sc:retained sc:Never', true, [2, 3]],
    ['sc:retained sc:Always', true, [1, 2, 1, 3]],
    ['sc:cleanSession true ; sc:qos 0', false, [2, 3]],
  ])('a retained message and a restart, with "%s" and durable state %s', async (more, durable, values) => {
    const { send, reader } = await setUp()
    await send('old', 1, true)
    const r = await reader(['+'], more, { durable })
    const life = await r.start()
    await r.sees(values.slice(0, values.indexOf(2)))
    await send('live', 2)
    await until(() => expect(r.values()).toContain(2))
    await life.stop()
    await r.start()
    await r.sees(values.slice(0, -1))
    await send('live', 3)
    await r.sees(values)
  })

  test('follows a change of topics, and keeps what waited', async () => {
    const { send, reader } = await setUp()
    const [before, after] = [await reader(['#']), await reader(['a/+'])]
    await (await before.start()).stop()
    await send('b', 0)
    await send('a/1', 1)
    after.saved = before.saved
    await after.start()
    await send('a/1', 2)
    await send('a/1', 3)
    await after.sees([1, 2, 3])
  })

  test('with sc:retain, a late subscriber gets the last event', async () => {
    const { url, root, client } = await setUp()
    const sensor = `sc:sink [ a sc:Mqtt ; sc:url "${url}" ; sc:topic "${root}/{id}" ; sc:retain true ; ${terms} ]`
    const loaded = await loadModel(model({ sensor }), { in: 't,id,v\n0,a,1\n1,a,2\n' })
    await finish(start(loaded, { onEvent: undefined }))
    const received = []
    client.on('message', (_, payload, { retain }) => received.push([JSON.parse(payload).v, retain]))
    await client.subscribeAsync(`${root}/#`, { qos: 1 })
    await until(() => expect(received).toEqual([[2, true]]))
  })

  test('publishes in order, and makes a dead letter of what cannot go', async () => {
    const { url, root, client } = await setUp()
    const received = []
    client.on('message', (topic, payload) => received.push([topic, JSON.parse(payload).v]))
    await client.subscribeAsync(`${root}/#`, { qos: 1 })
    const sensor = `sc:sink [ a sc:Mqtt ; sc:url "${url}" ; sc:topic "${root}/{id}" ; sc:maxPacketSize 300 ; ${terms} ]`
    const rows = Array.from({ length: 100 }, (_, v) => `${v},a,${v}\n`).join('')
    const loaded = await loadModel(model({ sensor }), {
      in: `t,id,v\n0,#,0\n0,${'x'.repeat(300)},0\n${rows}`,
    })
    const { letters } = await finish(start(loaded, { onEvent: undefined }))
    expect(letters.map(({ kind }) => kind)).toEqual(['undeliverable', 'undeliverable'])
    await until(() => expect(received).toEqual(Array.from({ length: 100 }, (_, v) => [`${root}/a`, v])))
  })
}

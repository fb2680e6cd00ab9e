// Ways in which a broker lets a message go with no word.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import net from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { startMosquitto } from '../../scripts/services/mosquitto.mjs'
import { clientOf, subscribing } from '../adapters/support/mqtt-suite.js'
import { served } from '../server/support.js'
import { cli, startCli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { KEY, model, PREFIXES, TIME } from '../support/models.js'

async function broker(options) {
  const started = await startMosquitto(options)
  onTestFinished(() => started.remove())
  return started
}

async function listen(url, topic) {
  const client = await clientOf(url)
  const packets = []
  client.on('message', (_topic, _payload, packet) => packets.push(packet))
  await client.subscribeAsync(topic, { qos: 1, rap: true })
  return packets
}

test('an event that the broker hangs up on is a dead letter, and the others arrive', async () => {
  const { url } = await broker()
  const packets = await listen(url, 'deep/#')
  const sink = (name, levels) => `:${name} sc:source :raw ; sc:schema ( ${TIME + KEY} ) ;
    sc:sink [ a sc:Mqtt ; sc:url "${url}" ; sc:topic "deep/${'x/'.repeat(levels)}{id}" ] .`
  const folder = folderWith({
    'model.ttl': PREFIXES + model() + sink('good', 1) + sink('bad', 250),
    in: 't,id,v\n1,a,1\n2,b,2\n',
  })
  const { stderr } = await cli(['run', 'model.ttl', '--dead-letters', 'letters'], { cwd: folder.root })
  expect(jsonLines(folder.read('letters')), stderr).toMatchObject(
    Array(2).fill({ sensor: 'bad', reason: expect.stringMatching(/hangs up/) }),
  )
  await expect.poll(() => packets.map(({ topic }) => topic)).toEqual(['deep/x/a', 'deep/x/b'])
})

test('one dropped connection is no reason for MQTT 3.1.1', async () => {
  const { port } = await broker()
  const versions = []
  const proxy = net.createServer((socket) =>
    socket.once('data', (connect) => {
      if (versions.push(connect[connect.indexOf('MQTT') + 4]) === 1) return socket.destroy()
      const upstream = net.connect(port, '127.0.0.1').on('error', () => {})
      upstream.write(connect)
      socket
        .on('error', () => {})
        .pipe(upstream)
        .pipe(socket)
    }),
  )
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => proxy.close())
  const { root } = folderWith({ 'model.ttl': PREFIXES + model(), in: 't,id,v\n1,a,1\n' })
  await cli(['run', 'model.ttl', '--sink', `mqtt://127.0.0.1:${proxy.address().port}/out`], { cwd: root })
  expect(versions).toEqual([5, 5])
})

test('two sinks on one topic each keep their own quality of service', async () => {
  const { url } = await broker()
  const packets = await listen(url, 'both')
  const sink = (qos) => `sc:sink [ a sc:Mqtt ; sc:url "${url}" ; sc:topic "both" ; sc:qos ${qos} ]`
  const turtle = `${model({ sensor: sink(1) })} :other sc:source :raw ; ${sink(0)} ; sc:schema ( ${TIME} ) .`
  const { root } = folderWith({ 'model.ttl': PREFIXES + turtle, in: 't,id,v\n1,a,1\n' })
  expect((await cli(['run', 'model.ttl'], { cwd: root })).stderr).toMatch(/warning.*another sc:qos/)
  await expect.poll(() => packets.length).toBe(2)
  expect(Object.fromEntries(packets.map(({ qos, payload }) => [qos, 'v' in JSON.parse(payload)]))).toEqual({
    0: false,
    1: true,
  })
})

test('a lost session and a publisher at QoS 0 are each said once, and counted', async () => {
  const first = await startMosquitto()
  const { port, url } = first
  const publish = (...args) =>
    execFileSync('mosquitto_pub', ['-h', '127.0.0.1', '-p', `${port}`, '-t', 'in', '-m', '{"v":1}', ...args])
  const { root, read } = folderWith({ 'model.ttl': PREFIXES + subscribing(url, 'sc:topic "in"') })
  publish('-r', '-q', '1')
  const adapter = startCli(['run', 'model.ttl', '--state', 'state', '--report', 'report'], { cwd: root })
  const hasPublished = (count) => expect.poll(() => jsonLines(adapter.stdout).length).toBe(count)
  try {
    await hasPublished(1)
    publish()
    publish()
    await hasPublished(3)
  } finally {
    await first.remove()
  }
  await broker({ port })
  await expect.poll(() => adapter.stderr).toContain('has lost the session')
  adapter.child.kill('SIGTERM')
  const { stderr } = await adapter.exited
  expect(stderr.match(/sends at QoS 0/g)).toHaveLength(1)
  expect(stderr).toContain('messagesAtQos0 (2) and lostSessions (1)')
  expect(JSON.parse(read('report')).sensors.s.lapses).toEqual({ messagesAtQos0: 2, lostSessions: 1 })
})

test('a shortened expiry is said once, and counted in the metrics at each connection', async () => {
  const { port } = await broker()
  const sockets = []
  // Mosquitto grants any expiry, so its first packet gets the property that other brokers send.
  const proxy = net.createServer((socket) => {
    sockets.push(socket.on('error', () => {}))
    const upstream = net.connect(port, '127.0.0.1').on('error', () => {})
    socket.on('close', () => upstream.destroy()).pipe(upstream)
    upstream.once('data', ([type, length, flags, reason, propertiesLength, ...rest]) => {
      const anHour = [0x11, 0, 0, 0x0e, 0x10]
      socket.write(Buffer.from([type, length + 5, flags, reason, propertiesLength + 5, ...anHour, ...rest]))
      upstream.pipe(socket)
    })
  })
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => proxy.close())
  const turtle = subscribing(`mqtt://127.0.0.1:${proxy.address().port}`, 'sc:topic "in"')
  const server = await served({ 'model.ttl': `${PREFIXES + turtle} :s sc:sink [ a sc:Discard ] .` })
  const hasCounted = (count) =>
    expect
      .poll(async () => (await server.ask('/metrics')).text())
      .toContain(`streamconnect_lapses_total{sensor="s",kind="shortenedSessions"} ${count}`)
  await hasCounted(1)
  sockets[0].destroy()
  await hasCounted(2)
  const { messages } = await (await server.ask('/api/sensors/s')).json()
  expect(JSON.stringify(messages).match(/for only 3600 s/g)).toHaveLength(1)
})

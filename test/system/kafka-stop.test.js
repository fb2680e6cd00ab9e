// A stop is not held up by a broker or a registry that does not answer.
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { startKafka } from '../../scripts/services/kafka.mjs'
import { freePort } from '../../scripts/services/service.mjs'
import { startCli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { model, PREFIXES } from '../support/models.js'
import { PATIENCE, toKafka } from './faults/support.js'
import { consume, kcat } from './support/kcat.js'
import { fromKafka, newTopics, produce } from './support/topics.js'

/** Under the ten seconds that sinks get for what is queued, and far under kafkajs's thirty. */
const LONGEST_STOP = 9000
const TO_FILE = 'sc:sink [ a sc:File ; sc:path "out" ]'

let kafka
beforeAll(async () => {
  kafka = await startKafka()
})
afterAll(() => kafka.remove())

function start(parts, ...args) {
  const { root } = folderWith({
    'model.ttl': PREFIXES + model({ kind: 'DataStream', format: 'a sc:Json', ...parts }),
  })
  return Object.assign(startCli(['run', 'model.ttl', ...args], { cwd: root }), { root })
}

async function expectQuickStop(running) {
  running.child.kill('SIGTERM')
  const timer = setTimeout(() => running.child.kill('SIGKILL'), LONGEST_STOP)
  const { status, stderr } = await running.exited
  clearTimeout(timer)
  expect(status, stderr).toBe(0)
}

const closedPort = async () => ({
  port: await freePort(),
  tried: (running) => expect.poll(() => running.stderr, PATIENCE).toContain('is down'),
})

async function blackHole() {
  const server = net.createServer((socket) => socket.on('error', () => {})).listen(0, '127.0.0.1')
  onTestFinished(() => server.close())
  await once(server, 'listening')
  const reached = once(server, 'connection').then(([socket]) => once(socket, 'data'))
  return { port: server.address().port, tried: () => reached }
}

const at = (port) => ({ url: `kafka://127.0.0.1:${port}` })
const registryAt = (port) => `sc:registry "http://127.0.0.1:${port}"`
const ENDS = {
  source: (port) => start({ protocol: fromKafka(at(port), 'in') }),
  group: (port) => start({ protocol: fromKafka(at(port), 'in', 'sc:group "g"') }),
  sink: (port) => start({ sensor: toKafka(at(port), 'out') }, '--input', '-'),
  async registry(port) {
    const [topic] = await newTopics(kafka, 1)
    await kcat(kafka, ['-P', '-t', topic], '\0\0\0\0\x01{}\n')
    return start({ protocol: fromKafka(kafka, topic, registryAt(port)) })
  },
}

test.each(
  Object.keys(ENDS).flatMap((end) => [
    [end, 'closed', closedPort],
    [end, 'silent', blackHole],
  ]),
)('a run stops while the port of its %s is %s', async (end, _, open) => {
  const { port, tried } = await open()
  const running = await ENDS[end](port)
  await tried(running)
  await expectQuickStop(running)
})

test('runs stop when their broker has frozen', async () => {
  const [input, output] = await newTopics(kafka, 1, 1)
  await produce(kafka, input, [{ t: Date.now(), id: 'a', v: 1 }])
  const sinks = `${toKafka(kafka, output)} ; ${TO_FILE}`
  const runs = [
    start({ protocol: fromKafka(kafka, input), sensor: TO_FILE }),
    start({ protocol: fromKafka(kafka, input, 'sc:group "shared"'), sensor: sinks }),
    start(
      {
        protocol: fromKafka(kafka, input, 'sc:group "alone"'),
        sensor: `sc:dedupe [ sc:within "PT1H" ] ; ${TO_FILE}`,
      },
      '--state',
      'state',
    ),
  ]
  for (const running of runs)
    await expect
      .poll(() => fs.readFileSync(path.join(running.root, 'out'), 'utf8'), PATIENCE)
      .toContain('"v":1')
  await expect.poll(() => consume(kafka, output), PATIENCE).toHaveLength(1)
  kafka.signal('SIGSTOP')
  await Promise.all(runs.map(expectQuickStop))
})

import { expect, onTestFinished, test } from 'vitest'
import { startKafka } from '../../scripts/services/kafka.mjs'
import { startCli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { model, PREFIXES } from '../support/models.js'
import { consume } from './support/kcat.js'

const PATIENCE = { timeout: 90_000, interval: 300 }

test('Kafka is down at the start and killed later, and every event arrives in order', async () => {
  const kafka = await startKafka()
  onTestFinished(() => kafka.remove())
  await kafka.stop('SIGKILL')
  const { root } = folderWith({ 'model.ttl': PREFIXES + model({ kind: 'DataStream', format: 'a sc:Json' }) })
  const running = startCli(['run', 'model.ttl', '--input', '-', '--sink', `${kafka.url}/outage`], {
    cwd: root,
  })
  const sent = []
  function send(count) {
    for (let i = 0; i < count; i++) {
      running.child.stdin.write(`{"t":${Date.now()},"id":"a","v":${sent.length}}\n`)
      sent.push(sent.length)
    }
  }
  const outages = () => running.stderr.split(' is down').length - 1
  const arrived = async () => (await consume(kafka, 'outage').catch(() => [])).map(({ event }) => event.v)

  send(100)
  await expect.poll(outages, PATIENCE).toBe(1)
  await kafka.start()
  await expect.poll(arrived, PATIENCE).toEqual(sent)

  await kafka.stop('SIGKILL')
  send(100)
  await expect.poll(outages, PATIENCE).toBe(2)
  await kafka.start()
  send(100)
  running.child.stdin.end()
  expect((await running.exited).status, running.stderr).toBe(0)
  expect(await arrived()).toEqual(sent)
})

import { once } from 'node:events'
import fs from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { startKafka } from '../../../scripts/services/kafka.mjs'
import { startCli } from '../../support/cli.js'
import { faultsBetween } from './checker.js'
import { gateway, PATIENCE, reading, readingsIn, readingsUpTo, toKafka } from './support.js'

const EVENTS = 200_000
const NOTE = 'n'.repeat(600)

/** Without the pages of mapped files, which the system takes back as it needs them. */
const memoryOf = ({ pid }) =>
  1024 * fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(/RssAnon:\s*(\d+)/)[1]

test('200,000 events taken in while Kafka is down all arrive, and memory stays flat', {
  timeout: 480_000,
}, async () => {
  const kafka = await startKafka()
  onTestFinished(() => kafka.remove())
  await kafka.stop('SIGKILL')
  const { root } = gateway({ url: 'mqtt://127.0.0.1' }, 'unused', toKafka(kafka, 'backlog'))
  const running = startCli(['run', 'model.ttl', '--input', '-'], { cwd: root })
  const { stdin } = running.child
  const memory = []
  for (let v = 0; v < EVENTS; v++) {
    if (!stdin.write(`${reading(v, NOTE)}\n`)) await once(stdin, 'drain')
    if (v % 1000 === 0) memory.push(memoryOf(running.child))
  }
  // Its warning shows that all before it is committed.
  stdin.write('the end\n')
  await expect.poll(() => running.stderr, PATIENCE).toMatch(/rejected/)
  await expect.poll(() => running.stderr, PATIENCE).toMatch(/is down/)

  // The least of a stretch is what is live, without the garbage. 90 MB of events lie between the two.
  const [early, late] = [memory.slice(30, 70), memory.slice(160)].map((stretch) => Math.min(...stretch))
  console.info(`memory: ${Math.round(early / 1e6)} MB early, ${Math.round(late / 1e6)} MB late`)
  expect(late - early).toBeLessThan(40e6)

  await kafka.start()
  stdin.end()
  expect((await running.exited).status, running.stderr).toBe(0)
  expect(running.stderr.match(/backlog is (down|back)/g)).toEqual(['backlog is down', 'backlog is back'])
  expect(faultsBetween(readingsUpTo(EVENTS), await readingsIn(kafka, 'backlog'))).toEqual([])
})

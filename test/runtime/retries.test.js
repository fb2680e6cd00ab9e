import { once } from 'node:events'
import http from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { FatalError } from '../../src/index.ts'
import { Backoff } from '../../src/runtime/backoff.ts'
import { model } from '../support/models.js'
import { finish, loadModel, start } from '../support/run.js'

test('waits grow to a cap, start again after a success, and each change is logged once', async () => {
  const [waits, lines] = [[], []]
  const say = (line) => lines.push(line)
  const backoff = new Backoff('it', {
    clock: { sleep: (wait) => waits.push(wait) },
    log: { info: say, warn: say },
  })
  const fail = (error = new Error('no')) => backoff.failed(error, new AbortController().signal)
  for (let i = 0; i < 2000; i++) await fail()
  backoff.succeeded()
  await fail()
  expect(Math.max(waits[0], waits.at(-1))).toBeLessThanOrEqual(200)
  expect(waits.slice(6, -1).every((wait) => wait >= 5000 && wait <= 10_000)).toBe(true)
  expect(lines.map((line) => line.slice(0, 10))).toEqual(['it is down', 'it is back', 'it is down'])
  await expect(fail(new FatalError('forbidden'))).rejects.toThrow('it: forbidden')
})

test('a source that fails, hangs up and answers nonsense does not end the run', async () => {
  const answers = [
    (response) => response.writeHead(503).end(),
    (response) => response.destroy(),
    (response) => response.end('<html>'),
  ]
  const sound = (response) => response.end('{"t":1,"id":"a","v":2}')
  const server = http
    .createServer((_, response) => (answers.shift() ?? sound)(response))
    .listen(0, '127.0.0.1')
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, 'listening')
  const protocol = `a sc:HttpPoll ; sc:url "http://127.0.0.1:${server.address().port}" ; sc:interval "PT0.01S"`
  const loaded = await loadModel(model({ kind: 'DataStream', format: 'a sc:Json', protocol }))
  const { events, counters, messages } = await finish(start(loaded, { limit: 1 }))
  expect([events, counters.rejected]).toEqual([[{ timestamp: 1, id: 'a', v: 2 }], 1])
  expect(messages).toEqual([expect.stringMatching(/is down.*503/), expect.stringContaining('is back')])
})

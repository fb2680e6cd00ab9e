import { createRequire } from 'node:module'
import kafkajs from 'kafkajs'
import { expect, test } from 'vitest'

const internal = (path) => createRequire(import.meta.url)(`kafkajs/src/${path}`)

test("a program's own kafkajs is left as it is", async () => {
  const parts = () => [
    { ...kafkajs.CompressionCodecs },
    internal('protocol/requests/index.js').requests.Produce.protocol,
    internal('network/requestQueue/index.js').prototype.scheduleCheckPendingRequests,
  ]
  const before = parts()
  await import('../../adapters/kafka/sink/index.ts')
  await import('../../adapters/kafka/source/index.ts')
  expect(parts()).toEqual(before)
})

test('an idle connection arms no timer, and a throttled one still does', async () => {
  const { createPool } = await import('../../adapters/kafka/wire/client.ts')
  const { pool } = await createPool(
    { url: 'kafka://127.0.0.1' },
    { clientId: 'a' },
    false,
    new AbortController().signal,
  ).connectionPoolBuilder.build()
  const queue = pool[0].requestQueue
  queue.checkPendingRequests()
  expect(queue.throttleCheckTimeoutId).toBeNull()
  queue.throttledUntil = Date.now() + 3_600_000
  queue.checkPendingRequests()
  expect(queue.throttleCheckTimeoutId).not.toBeNull()
  queue.destroy()
})

import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import '../../adapters/kafka/wire/client.ts'

const RequestQueue = createRequire(import.meta.url)('kafkajs/src/network/requestQueue/index.js')

test('an idle connection arms no timer, and a throttled one still does', () => {
  const queue = new RequestQueue({ maxInFlightRequests: 1, logger: { debug() {} } })
  queue.checkPendingRequests()
  expect(queue.throttleCheckTimeoutId).toBeNull()
  queue.throttledUntil = Date.now() + 3_600_000
  queue.checkPendingRequests()
  expect(queue.throttleCheckTimeoutId).not.toBeNull()
  queue.destroy()
})

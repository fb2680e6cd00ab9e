import { createRequire } from 'node:module'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createAcknowledger } from '../../adapters/mqtt/acknowledgements.ts'

const { generate } = createRequire(createRequire(import.meta.url).resolve('mqtt'))('mqtt-packet')

test('acknowledgements are the packets that MQTT.js would write, in order and in one write', async () => {
  const ids = fc.array(fc.integer({ min: 1, max: 65_535 }), { minLength: 1 })
  await fc.assert(
    fc.asyncProperty(fc.array(ids), async (commits) => {
      const writes = []
      const stream = { writable: true, write: (bytes) => writes.push(bytes) }
      const acknowledge = createAcknowledger({ connected: true, stream })
      for (const commit of commits) await commit.forEach(acknowledge)
      const plain = (messageId) => generate({ cmd: 'puback', messageId })
      expect(writes).toEqual(commits.map((commit) => Buffer.concat(commit.map(plain))))
    }),
  )
})

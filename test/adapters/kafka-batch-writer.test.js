import fc from 'fast-check'
import kafkajs from 'kafkajs'
import { expect, test } from 'vitest'
import { produceExchange } from '../../adapters/kafka/sink/batch-writer.ts'
import { EventRecord } from '../../adapters/kafka/sink/records.ts'
import { CODECS } from '../../adapters/kafka/wire/codecs.ts'
import { exchangeOf } from '../../adapters/kafka/wire/requests.ts'

for (const number of [2, 3, 4])
  kafkajs.CompressionCodecs[number] = () => ({ compress: ({ buffer }) => CODECS[number].pack(buffer) })

const text = fc.oneof(
  fc.string(),
  fc.string({ unit: 'binary', maxLength: 80, size: 'max' }),
  fc.constant('\ud800'),
)
const eventsWith = (time) =>
  fc.array(
    fc.record({
      key: fc.option(text),
      value: fc.uint8Array({ maxLength: 200, size: 'max' }).map(Buffer.from),
      time,
      id: text,
    }),
    { minLength: 1, maxLength: 80, size: 'max' },
  )
const producer = fc.record({
  transactionalId: fc.constantFrom(undefined, 'a'),
  producerId: fc.maxSafeNat().map(String),
  producerEpoch: fc.nat(32_767),
  compression: fc.nat(4),
})

async function request(fields, firstSequence, messages) {
  const topicData = [
    { topic: 't', partitions: [{ partition: 2, firstSequence, messages, records: messages }] },
  ]
  const production = { acks: -1, timeout: 1000, ...fields, topicData }
  const exchange =
    messages[0] instanceof EventRecord ? produceExchange(7, production) : exchangeOf('Produce', 7, production)
  return (await exchange.request.encode()).buffer.toString('hex')
}

const ours = ({ key, value, time, id }) =>
  new EventRecord(
    { keys: [key], payloads: [value], times: [time], idPrefix: id, first: 7 },
    0,
    2,
    value.length,
  )
const plain = ({ key, value, time, id }) => ({ key, value, timestamp: `${time}`, headers: { id: `${id}7` } })

test('a request has the bytes that kafkajs would write', async () => {
  // kafkajs orders times as text, so those of a batch have one length.
  const events = fc
    .integer({ min: 1, max: 15 })
    .chain((digits) => eventsWith(fc.integer({ min: 10 ** (digits - 1), max: 10 ** digits - 1 })))
  await fc.assert(
    fc.asyncProperty(producer, fc.nat(), events, async (fields, sequence, some) => {
      expect(await request(fields, sequence, some.map(ours))).toBe(
        await request(fields, sequence, some.map(plain)),
      )
    }),
  )
})

test('a time before 1970 is written as 0', async () => {
  const event = { key: null, value: Buffer.from('x'), id: 'a' }
  const fields = { producerId: '1', producerEpoch: 0, compression: 0 }
  expect(await request(fields, 0, [ours({ ...event, time: -5 })])).toBe(
    await request(fields, 0, [plain({ ...event, time: 0 })]),
  )
})

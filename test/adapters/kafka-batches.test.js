import { createRequire } from 'node:module'
import { setImmediate } from 'node:timers/promises'
import fc from 'fast-check'
import kafkajs from 'kafkajs'
import { expect, test } from 'vitest'
import { RoundSize } from '../../adapters/kafka/group/round-size.ts'
import { readBatches } from '../../adapters/kafka/wire/batch-reader.ts'
import { CODECS } from '../../adapters/kafka/wire/codecs.ts'
import { emptyGroup } from '../../src/formats/parquet/encoder.ts'

// kafkajs writes the batches, and shares no code with the reader.
const internal = (path) => createRequire(import.meta.url)(`kafkajs/src/protocol/recordBatch/${path}`)
const [{ RecordBatch }, Record, crc32C] = ['v0', 'record/v0', 'crc32C'].map(internal)
for (const number of [2, 3, 4])
  kafkajs.CompressionCodecs[number] = () => ({ compress: ({ buffer }) => CODECS[number].pack(buffer) })
const WHOLE = { from: 0, to: Infinity, aborted: [], maxUnpackedSize: 1 << 20 }

async function batch(firstOffset, messages, { isControl, ...options } = {}) {
  const records = messages.map((message, offsetDelta) => Record({ offsetDelta, ...message }))
  const fields = { firstOffset, firstTimestamp: 1000, lastOffsetDelta: records.length - 1, records }
  const { buffer } = await RecordBatch({ ...fields, ...options })
  if (isControl) buffer[22] |= 0x20
  buffer.writeUInt32BE(crc32C(buffer.subarray(21)), 17)
  return buffer
}

const read = async (batches, slice) =>
  readBatches(Buffer.concat(await Promise.all(batches)), { ...WHOLE, ...slice }, Infinity)
const offsetsIn = ({ entries }) => entries.map(({ offset }) => offset)
const ONE = [{ value: 'x' }]

test('a Parquet sink in the same process does not spoil zstd', async () => {
  const text = Buffer.from('reading '.repeat(100))
  const roundTrip = async () => `${await CODECS[4].unpack(await CODECS[4].pack(text), 1000)}`
  await roundTrip()
  await emptyGroup({ columns: [] })
  for (let turn = 0; turn < 50; turn++) expect(await setImmediate().then(roundTrip)).toBe(`${text}`)
})

test('messages come back as they were written, under every codec, and a batch that is cut short waits', async () => {
  const bytes = fc.option(fc.uint8Array({ maxLength: 300 }).map(Buffer.from))
  const message = fc.record({
    key: bytes,
    value: bytes,
    timestampDelta: fc.integer({ min: -1000, max: 2 ** 42 }),
  })
  await fc.assert(
    fc.asyncProperty(
      fc.array(message, { minLength: 1 }),
      fc.nat(4),
      fc.nat(),
      async (messages, compression, cut) => {
        const second = await batch(100, ONE)
        const { entries, next } = await read([
          batch(7, messages, { compression }),
          second.subarray(0, cut % second.length),
        ])
        expect(next).toBe(7 + messages.length)
        expect(entries).toEqual(
          messages.map(({ key, value, timestampDelta }, i) => ({
            offset: 7 + i,
            timestamp: 1000 + timestampDelta,
            key,
            value,
            headers: [],
          })),
        )
      },
    ),
  )
})

test('the records of aborted transactions are left out, even if several began before the fetch', async () => {
  const of = (producerId, isControl) => ({ producerId, transactional: true, isControl })
  const aborted = [1n, 2n].map((producerId, firstOffset) => ({ producerId, firstOffset }))
  const batches = [of(2), of(1), of(3), of(2, true), of(2), of(1)].map((options, i) =>
    batch(10 + i, ONE, options),
  )
  const found = await read(batches, { from: 10, aborted })
  expect([offsetsIn(found), found.next]).toEqual([[12, 14], 16])
})

test('only the wanted offsets are read, and a compacted batch is passed in full', async () => {
  const three = () => batch(0, [...ONE, ...ONE, ...ONE], { lastOffsetDelta: 9 })
  expect(await read([three()], { from: 1, to: 2 })).toMatchObject({ entries: [{ offset: 1 }], next: 2 })
  expect(await read([three()], { from: 5 })).toEqual({ entries: [], next: 10 })
})

test.each([1, 2, 3, 4])(
  'under codec %i, a batch that unpacks past the limit is one loss, and the next is read',
  async (compression) => {
    const large = batch(0, [{ value: 'x'.repeat(5000) }, ...ONE], { compression })
    const { entries } = await read([large, batch(2, ONE)], { maxUnpackedSize: 1000 })
    const reason = expect.stringMatching(/offsets 0 to 1 cannot be read: .*sc:maxUnpackedSize/)
    expect(entries).toMatchObject([{ reason }, { offset: 2 }])
  },
)

test("snappy is read in Java's framing too", async () => {
  const blocks = await Promise.all(['one ', 'two'].map((text) => CODECS[2].pack(Buffer.from(text))))
  const framed = blocks.flatMap((block) => [Buffer.of(0, 0, 0, block.length), block])
  const header = Buffer.from('82534e41505059000000000100000001', 'hex')
  expect(`${await CODECS[2].unpack(Buffer.concat([header, ...framed]), 100)}`).toBe('one two')
})

test('a round can end inside a batch, and shrinks until it fits its transaction', async () => {
  expect(await read([batch(0, [...ONE, ...ONE, ...ONE])], { most: 2 })).toMatchObject({ next: 2 })
  const size = new RoundSize(10_000)
  const runAt = (perSecond) => {
    for (let round = 0; round < 10; round++) size.learn(size.records, (1000 * size.records) / perSecond)
    return size.records
  }
  expect([runAt(10_000), runAt(1000)]).toEqual([20_000, 2000])
})

test('whichever byte under the checksum changes, the batch is one loss and no other is passed over', async () => {
  const whole = await batch(0, [...ONE, ...ONE])
  for (let at = 17; at < whole.length; at++) {
    const damaged = Buffer.from(whole)
    damaged[at] ^= 0x31
    const loss = { offset: 1, reason: expect.stringContaining('checksum') }
    expect(await read([damaged, batch(2, ONE)])).toEqual({ entries: [loss], next: 2 })
    expect(offsetsIn(await read([damaged, batch(2, ONE)], { from: 2 }))).toEqual([2])
    expect(await read([damaged], { end: 2 })).toEqual({ entries: [loss], next: 2 })
  }
})

test('no bytes crash the reader, hang it or make it hold more than they do, even under a right checksum', async () => {
  const messages = [{ key: 'k', value: 'x'.repeat(40), headers: { a: 'b' } }, ...ONE]
  const sound = await Promise.all([0, 1, 2, 3, 4].map((compression) => batch(0, messages, { compression })))
  // Lengths and counts go wrong in long runs, and as the largest and smallest numbers.
  const run = fc.oneof(
    fc.uint8Array({ minLength: 1, maxLength: 8 }),
    fc.constantFrom([0, 0, 0, 0], [255, 255, 255, 244], [127, 255, 255, 255], [254, 255, 255, 255, 7]),
  )
  const holds = async (original, changes) => {
    const bytes = Buffer.from(original)
    for (const [at, some] of changes) Buffer.from(some).copy(bytes, 8 + (at % (bytes.length - 8)))
    bytes[16] = 2
    bytes.writeUInt32BE(crc32C(bytes.subarray(21)), 17)
    const { entries, next } = await read([bytes])
    const isCutShort = bytes.readInt32BE(8) + 12 > bytes.length
    expect(entries.length).toBeLessThanOrEqual(isCutShort ? 0 : bytes.length)
    expect(next).toBeGreaterThanOrEqual(0)
    for (const { offset, reason, value } of entries) {
      if (reason === undefined) expect(offset).toBeLessThan(next)
      if (value) expect(value.length).toBeLessThanOrEqual(WHOLE.maxUnpackedSize)
    }
  }
  const changes = fc.array(fc.tuple(fc.nat(199), run), { minLength: 1, maxLength: 3 })
  await fc.assert(fc.asyncProperty(fc.constantFrom(...sound), changes, holds), { seed: 15, numRuns: 2000 })
})

test('a wrong length costs its own batch, and no more', async () => {
  for (const length of [-12, 0, 10, 50]) {
    const damaged = await batch(0, [...ONE, ...ONE])
    damaged.writeInt32BE(length, 8)
    const loss = { offset: 1, reason: expect.stringContaining('checksum') }
    expect(await read([damaged, batch(2, ONE)], { end: 1000 })).toEqual({ entries: [loss], next: 2 })
  }
})

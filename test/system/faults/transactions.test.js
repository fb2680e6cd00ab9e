// The moments that a kill seldom hits, staged with the sink alone against a real broker.
import { expect, inject, onTestFinished, test, vi } from 'vitest'
import { createKafkaSink } from '../../../adapters/kafka/sink/index.ts'
import { systemClock } from '../../../src/runtime/system-clock.ts'
import { consume } from '../support/kcat.js'

const kafka = inject('kafka')

function parcel(first, ...values) {
  const lines = values.map((v) => `${JSON.stringify({ v })}\n`)
  const ends = Uint32Array.from(lines, (_, i) => lines.slice(0, i + 1).join('').length)
  const times = new Float64Array(lines.length).fill(Date.now())
  return { sensor: 's', idPrefix: 'id-', first, bytes: Buffer.from(lines.join('')), ends, times }
}

/** A process on the state folder `disk`, which holds only what was saved. */
async function life(topic, disk = {}, delivery = 'ExactlyOnce') {
  let note = disk.memo
  const memo = {
    get: () => note,
    set(value) {
      note = value
    },
    async save() {
      disk.memo = note
    },
  }
  const sink = createKafkaSink(
    { url: kafka.url, topic, delivery },
    { clientId: `sc-${topic}`, durable: true, memo, clock: systemClock, log: { warn: disk.warn } },
  )
  onTestFinished(sink.close)
  await expect.poll(() => sink.open().then(() => true), { timeout: 60_000 }).toBe(true)
  return sink
}

const valuesIn = async (topic) => (await consume(kafka, topic)).map(({ event }) => event.v)

test.each([
  ['ExactlyOnce', [1, 2, 3]],
  ['AtLeastOnce', [1, 2, 1, 2, 3]],
])('a crash after Kafka took a write and before the store knew, with sc:%s', async (delivery, values) => {
  await (await life(delivery, {}, delivery)).write([parcel(0, 1, 2)], 0)
  await (await life(delivery, {}, delivery)).write([parcel(0, 1, 2), parcel(2, 3)], 0)
  expect(await valuesIn(delivery)).toEqual(values)
})

test('the refusals of such a write still become dead letters', async () => {
  const [disk, parcels] = [{}, [parcel(0, 1), parcel(1, 2, 'x'.repeat(2e6), 3)]]
  for (let crashes = 0; crashes < 2; crashes++) {
    const refusals = await (await life('refused', disk)).write(parcels, 7)
    expect(refusals.map(({ parcel, index }) => parcel.first + index)).toEqual([2])
  }
  expect(await valuesIn('refused')).toEqual([1, 2, 3])
})

test('a folder from a backup skips nothing that Kafka does not have', async () => {
  const warn = vi.fn()
  await (await life('backup')).write([parcel(0, 1), parcel(1, 2), parcel(2, 3)], 0)
  const restored = await life('backup', { warn })
  for (const [i, v] of [4, 5, 3].entries()) await restored.write([parcel(i, v)], i)
  expect(await valuesIn('backup')).toEqual([1, 2, 3, 4, 5, 3])
  expect(warn.mock.calls).toEqual([[expect.stringContaining('restored from a backup')]])
})

test('a successor fences its predecessor, which then gives up', async () => {
  const older = await life('fenced')
  await older.write([parcel(0, 1)], 0)
  const newer = await life('fenced')
  await newer.write([parcel(1, 2)], 1)
  await expect(older.write([parcel(1, 9)], 1)).rejects.toThrow()
  await older.close()
  await expect(older.open()).rejects.toThrow('another process has taken over the transactional id')
  await newer.write([parcel(2, 3)], 2)
  expect(await valuesIn('fenced')).toEqual([1, 2, 3])
})

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { folderWith } from '../support/folder.js'
import { KEY, property, TIME } from '../support/models.js'
import { live, source, stream } from './support.js'

const SUM = 'sc:aggregate sc:Sum'
const WINDOW = 'sc:window [ a sc:Tumbling ; sc:size "PT0.01S" ]'
const SUMS = stream({ v: SUM, sensor: WINDOW })
const sums = ({ events }) => events.map(({ v }) => v.sum)

/** A source of the partitions p, q and r. A round gives each one's times, and those that have more to read. */
async function partitioned(turtle, { name, ...options } = {}) {
  const running = await live(turtle, options)
  const chunkOf = (t) => ({
    document: { position: { topic: 't' } },
    bytes: Buffer.from(JSON.stringify({ t, id: 'a', v: 1 })),
    last: true,
  })
  async function round(times = {}, behind = []) {
    const status = { all: ['p', 'q', 'r'], asOf: running.clock.now(), patience: 5000 }
    const unread = new Set([...behind, ...Object.keys(times)])
    for (const [current, own] of Object.entries(times))
      running.hand.deliver(
        { chunks: own.map(chunkOf), partitions: { ...status, current, behind: unread } },
        name,
      )
    await new Promise((acknowledge) => {
      const chunks = [{ document: { position: {}, ignored: true }, acknowledge }]
      running.hand.deliver({ chunks, partitions: { ...status, behind: new Set(behind) } }, name)
    })
    await running.clock.advance(0)
  }
  const after = (milliseconds, ...rest) => running.clock.advance(milliseconds).then(() => round(...rest))
  return { ...running, round, after }
}

test('a window closes when the slowest partition has passed it', async () => {
  const running = await partitioned(SUMS)
  await running.round({ p: [1, 35], q: [2, 12], r: [3] })
  expect(sums(running)).toEqual([])
  await running.round({ r: [25] })
  expect(sums(running)).toEqual([3])
  await running.round({ q: [9] })
  expect((await running.stop()).counters).toMatchObject({ late: 1 })
})

test('an empty or silent partition is waited for only so long, and one with unread records for ever', async () => {
  const running = await partitioned(SUMS)
  await running.round({ p: [1, 15], q: [2] })
  await running.after(4999)
  expect(sums(running)).toEqual([])
  await running.after(3_600_000, {}, ['r'])
  expect(sums(running)).toEqual([])
  await running.round()
  expect(sums(running)).toEqual([2])
  await running.stop()
})

test('a burst that reaches idle partitions a moment apart makes nothing late', async () => {
  const running = await partitioned(SUMS)
  await running.round()
  await running.after(60_000, { p: [1, 15] })
  await running.after(1000, { q: [2, 16] })
  await running.after(2000)
  expect(sums(running)).toEqual([2])
  await running.stop()
})

test('the idle timeout runs only while the source is known to have nothing', async () => {
  const running = await partitioned(stream({ v: SUM, sensor: `${WINDOW} ; sc:idleTimeout "PT1S"` }))
  await running.round({ p: [1] }, ['q'])
  await running.clock.advance(60_000)
  await running.round({ q: [2] })
  await running.clock.advance(60_000)
  expect(sums(running)).toEqual([])
  await running.round()
  expect(sums(running)).toEqual([2])
  await running.stop()
})

test('a partition whose records another sensor takes holds nothing back', async () => {
  const running = await partitioned(
    stream({ v: SUM, sensor: `${WINDOW} ; sc:where [ sc:from "t" ; sc:maxValue 99 ]` }),
  )
  await running.round({ p: [1, 15], q: [100] })
  await running.after(5000, { q: [101] })
  expect(sums(running)).toEqual([1])
  await running.stop()
})

test("each partition's mark outlasts a restart", async () => {
  const state = folderWith().at('state')
  const first = await partitioned(SUMS, { state })
  await first.round({ p: [1, 15], q: [16] })
  await first.stop()
  const second = await partitioned(SUMS, { state })
  await second.round({ r: [2, 17] })
  expect(sums(await second.stop())).toEqual([2])
})

test('partitions that are each in order have no late records, however they are fetched, also behind another sensor', async () => {
  const turtle = `${source('first', { sensor: 'sc:dedupe [ sc:within "PT1S" ]' })}
    :s sc:source :first ; ${WINDOW} ; sc:schema ( ${TIME.replace('sc:from "t" ;', '')} ${KEY} ${property('v', SUM)} ) .`
  const names = ['p', 'q', 'r']
  const fetches = fc.array(fc.tuple(fc.nat(2), fc.integer({ min: 1, max: 9 }), fc.nat(20_000)), {
    maxLength: 12,
  })
  await fc.assert(
    fc.asyncProperty(fetches, async (all) => {
      const running = await partitioned(turtle, { name: 'first' })
      const next = [0, 1, 2]
      for (const [i, [index, count, pause]] of all.entries()) {
        const times = Array.from({ length: count }, (_, step) => next[index] + 3 * step)
        next[index] += 3 * count
        await running.after(
          pause,
          { [names[index]]: times },
          all.slice(i + 1).map(([later]) => names[later]),
        )
      }
      const total = sums(await running.end('first')).reduce((sum, each) => sum + each, 0)
      expect(total).toBe(all.reduce((sum, [, count]) => sum + count, 0))
    }),
    { numRuns: 25 },
  )
})

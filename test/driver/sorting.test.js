// The driver passes on events that come in time order by itself, and must give what the sorting agent gives.
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { END, NO_WATERMARK } from '../../src/core/batch.ts'
import { Driver } from '../../src/driver/driver.ts'
import { holdEvents } from '../../src/steps/order/agent.ts'
import { resumeWith, segmentedBatch } from './support.js'

const sorting = () => holdEvents({ kind: 'sort', wait: 0, isStrict: true })
const WATERMARK = { by: 'slowest', inputs: 2, tolerance: Infinity }
const ROOMY = { maxKeys: 100, maxBuffered: 100 }

const mostly = (usual, other) => fc.oneof({ arbitrary: fc.constant(usual), weight: 5 }, other)
const segment = fc.record({
  input: fc.nat(1),
  step: fc.nat(2),
  events: fc.array(fc.record({ jitter: mostly(0, fc.integer({ min: -3, max: 3 })), key: fc.nat(3) }), {
    maxLength: 2,
  }),
  lag: mostly(1, fc.constantFrom(0, 4, Infinity)),
})

/** Batches of a time, a key and a serial number, with an event left out after each segment, and then the end. */
function batchesOf(given) {
  let [now, serial] = [0, 0]
  const last = [0, 1].map((input) => ({ input, step: 0, events: [], lag: -END }))
  return [...given, last].map((segments) => {
    const [cells, rows, ends, watermarks] = [[], [], [], []]
    for (const { step, events, lag } of segments) {
      now += step
      for (const { jitter, key } of events) rows.push(cells.push([now + jitter, key, serial++]) - 1)
      ends.push(cells.push([NO_WATERMARK, 0, -1]))
      watermarks.push(now - lag)
    }
    const columns = [0, 1, 2].map((column) => Float64Array.from(cells, (row) => row[column]))
    const inputs = segments.map(({ input }) => input)
    return segmentedBatch({ columns, cells, rows, ends, watermarks, inputs })
  })
}

/** All that can be seen of the step, which is restarted from its saved state before each batch. */
function outcomeOf(agent, batches, limits = ROOMY) {
  const [seen, saved] = [[], new Map()]
  const keying = { timeColumn: 0, keyColumns: [1], width: 3, ignoresLate: false, ...limits }
  try {
    for (const batch of batches) {
      const counts = { held: 0, read: 0, passed: 0 }
      const outcomes = {
        count: (counter, records) => (counts[counter] += records),
        deadLetter: (_, reason, { row }) => seen.push([reason, row]),
      }
      const driver = new Driver(agent, keying, WATERMARK, { outcomes, clock: { now: () => 0 } })
      const { events, watermarks } = resumeWith(driver, saved, batch)
      seen.push(...events)
      seen.push([counts, watermarks])
    }
  } catch (error) {
    if (!/at once/.test(error.message)) throw error
    seen.push(error.message)
  }
  return seen
}

test('events, their segments, late ones, counters and limits are those of the agent alone', () =>
  fc.assert(
    fc.property(
      fc.array(fc.array(segment, { minLength: 1, maxLength: 20, size: 'max' }), { maxLength: 4 }),
      mostly(ROOMY, fc.record({ maxKeys: fc.integer({ min: 1, max: 4 }), maxBuffered: fc.nat(8) })),
      (given, limits) => {
        const expected = outcomeOf({ ...sorting(), onlySorts: false }, batchesOf(given), limits)
        expect(outcomeOf(sorting(), batchesOf(given), limits)).toEqual(expected)
      },
    ),
    { numRuns: 1000 },
  ))

test('of events in time order, the agent sees only those that outlast their batch', () => {
  const agent = sorting()
  const onEvent = vi.spyOn(agent, 'onEvent')
  const events = [{ jitter: 0, key: 0 }]
  outcomeOf(
    agent,
    batchesOf([Array.from({ length: 50 }, (_, i) => ({ input: i % 2, step: 1, events, lag: 0 }))]),
  )
  expect(onEvent).toHaveBeenCalledTimes(1)
})

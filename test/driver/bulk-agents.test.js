// sc:Latest and sc:Join take events in groups, and must give what these agents give, which take one at a time.
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { END, NO_WATERMARK } from '../../src/core/batch.ts'
import { Driver } from '../../src/driver/driver.ts'
import { join, SIDES } from '../../src/steps/combine/join.ts'
import { latest } from '../../src/steps/combine/latest.ts'
import { resumeWith, segmentedBatch } from './support.js'

/** A row is the time, the source, the key, and a number and a text of each source. */
const spans = [
  [3, 5],
  [5, 7],
]

function fillIn(event, source, cells) {
  for (const [i, cell] of cells.entries()) event.set(spans[source][0] + i, cell)
}

const plainLatest = ({ timeout = Infinity }) => ({
  onEvent(event, key) {
    const source = event.get(1)
    key.state ??= [null, null]
    const [own, other] = [key.state[source], key.state[1 - source]]
    event.forward()
    if (other && event.time - other.time <= timeout) fillIn(event, 1 - source, other.cells)
    if (!own || event.time >= own.time)
      key.state[source] = { time: event.time, cells: event.values().slice(...spans[source]) }
  },
  isSpent: latest({ spans, timeout }).isSpent,
})

function plainJoin({ within }, addRecords) {
  const expiryOf = (key, name) => (key.buffer(name).first?.time ?? Infinity) + 2 * within
  const setTimer = (key) => key.wakeAt(Math.min(...SIDES.map((name) => expiryOf(key, name))))
  return {
    onEvent(event, key) {
      const [{ time }, source] = [event, event.get(1)]
      if (time + within <= key.watermark) return key.late(event, 'it arrived too late to be joined')
      const others = key.buffer(SIDES[1 - source])
      const partners = others.between(time - within, time + within)
      for (const partner of partners) {
        event.forward()
        event.set(0, Math.max(time, partner.time))
        fillIn(event, 1 - source, partner.content.values)
        if (!partner.content.isWaiting) continue
        others.update(partner, { ...partner.content, isWaiting: false })
        key.count('held', -1)
        key.count('reduced')
      }
      if (partners.length > 0) addRecords(partners.length - 1)
      else key.count('held')
      const values = event.values().slice(...spans[source])
      key.buffer(SIDES[source]).add(event, { values, isWaiting: partners.length === 0 })
      setTimer(key)
    },
    onTimer: join({ spans, within }).onTimer,
  }
}

const mostly = (usual, other) => fc.oneof({ arbitrary: fc.constant(usual), weight: 3 }, other)
const event = fc.record({
  jitter: mostly(0, fc.integer({ min: -8, max: 8 })),
  key: fc.nat(3),
  isMissing: mostly(false, fc.boolean()),
  followsGap: mostly(false, fc.boolean()),
})
const segment = fc.record({
  input: fc.nat(1),
  step: fc.nat(3),
  events: fc.array(event, { maxLength: 3 }),
  lag: mostly(Infinity, fc.nat(6)),
})
const batches = fc.array(fc.array(segment, { minLength: 1, maxLength: 15, size: 'max' }), { maxLength: 4 })
const limits = mostly(
  { maxKeys: 100, maxBuffered: 1000 },
  fc.record({ maxKeys: fc.integer({ min: 2, max: 4 }), maxBuffered: fc.integer({ min: 1, max: 20 }) }),
)

/** The input ends in the last of them. */
function batchesOf(given) {
  let [now, serial] = [0, 0]
  const end = [0, 1].map((input) => ({ input, step: 0, events: [], lag: -END }))
  return [...given.slice(0, -1), [...(given.at(-1) ?? []), ...end]].map((segments) => {
    const [cells, rows, ends, watermarks] = [[], [], [], []]
    for (const { input, step, events, lag } of segments) {
      now += step
      for (const { jitter, key, isMissing, followsGap } of events) {
        if (followsGap) cells.push([NO_WATERMARK, input, 'dead', -1, 'dead', -1, 'dead'])
        const own = isMissing ? [null, null] : [++serial, `text ${serial}`]
        const values = input === 0 ? [...own, null, null] : [null, null, ...own]
        rows.push(cells.push([now + jitter, input, `key ${key}`, ...values]) - 1)
      }
      ends.push(cells.length)
      watermarks.push(now - lag)
    }
    const doubles = (column) => Float64Array.from(cells, (row) => row[column] ?? Number.NaN)
    const texts = (column) => cells.map((row) => row[column])
    const columns = [doubles, doubles, texts, doubles, texts, doubles, texts].map((make, column) =>
      make(column),
    )
    const inputs = segments.map(({ input }) => input)
    return segmentedBatch({ columns, cells, rows, ends, watermarks, inputs })
  })
}

/** The saved state, without the numbers that only tell in which order timers were set and events held. */
const stateIn = (saved) =>
  [...saved]
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) =>
      JSON.stringify(
        name.startsWith('held') ? value : [name, value.slice?.(0, name.startsWith('key') ? 2 : 4) ?? value],
      ),
    )
    .sort()

/** All that can be seen of the step, which is restarted from its saved state before each batch. */
function outcomeOf(create, step, watermark, given, limits) {
  const [seen, saved] = [[], new Map()]
  const keying = { timeColumn: 0, keyColumns: [2], width: 7, ignoresLate: false, ...limits }
  try {
    for (const batch of batchesOf(given)) {
      const [counts, letters] = [{}, []]
      const count = (counter, records, of = '') => {
        const name = `${counter} ${typeof of === 'string' ? of : batch.columns[2][of.row]}`
        if (records !== 0) counts[name] = (counts[name] ?? 0) + records
      }
      const outcomes = { count, deadLetter: (_, reason, { row }) => letters.push([reason, row]) }
      const agent = create({ spans, ...step }, (records) => count('read', records))
      const driver = new Driver(
        agent,
        keying,
        { inputs: 2, ...watermark },
        { outcomes, clock: { now: () => 0 } },
      )
      const { events, watermarks } = resumeWith(driver, saved, batch)
      seen.push(...events)
      seen.push([counts, letters, watermarks, stateIn(saved)])
    }
  } catch (error) {
    if (!/at once|watermark of their own/.test(error.message)) throw error
    seen.push('a limit was met')
  }
  return seen
}

const RUNS = { numRuns: 600 }

test("a join's pairs, late events, counters by key, limits and state are those of one event at a time", () =>
  fc.assert(
    fc.property(
      fc.record({ within: fc.nat(6) }),
      fc.record({ by: fc.constantFrom('slowest', 'key'), tolerance: fc.nat(4) }),
      batches,
      limits,
      (...given) => {
        expect(outcomeOf(join, ...given)).toEqual(outcomeOf(plainJoin, ...given))
      },
    ),
    RUNS,
  ))

test('the latest values, limits and state are those of one event at a time', () =>
  fc.assert(
    fc.property(
      fc.record({ timeout: fc.option(fc.nat(6), { nil: undefined, freq: 3 }) }),
      fc.record({ by: fc.constant('fastest'), tolerance: fc.nat(4) }),
      batches,
      limits,
      (...given) => {
        expect(outcomeOf(latest, ...given)).toEqual(outcomeOf(plainLatest, ...given))
      },
    ),
    RUNS,
  ))

test('a long batch comes in a few groups, with the same pairs', () => {
  const events = [{ jitter: 0, key: 0 }]
  const given = [Array.from({ length: 9000 }, (_, i) => ({ input: i % 2, step: 1, events, lag: Infinity }))]
  const rest = [{ within: 1 }, { by: 'slowest', tolerance: 0 }, given, { maxKeys: 100, maxBuffered: 1e6 }]
  let onEvents
  function watched(...terms) {
    const agent = join(...terms)
    onEvents = vi.spyOn(agent, 'onEvents')
    return agent
  }
  expect(outcomeOf(watched, ...rest)).toEqual(outcomeOf(plainJoin, ...rest))
  expect(onEvents).toHaveBeenCalledTimes(2)
})

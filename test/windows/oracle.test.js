import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { KEY, model, property, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'
import * as oracle from './oracle.js'
import { asLines, cut, cuts, ms, RAW, readings, stream, streamThrough } from './support.js'

const RUNS = { numRuns: 40 }
const SUM = 'sc:aggregate sc:Sum'
const small = (min, max) => fc.integer({ min, max })
const timing = { tolerance: small(0, 12), perKey: fc.boolean() }

const LATE_MODES = {
  DeadLetter: { lateness: fc.constant(0), terms: () => 'sc:onLate sc:DeadLetter' },
  Ignore: { lateness: fc.constant(0), terms: () => 'sc:onLate sc:Ignore' },
  Update: {
    lateness: small(0, 15),
    terms: ({ lateness }) => `sc:onLate sc:Update ; sc:allowedLateness ${ms(lateness)}`,
  },
}

const anchored = ({ anchor }) => `sc:anchor "${new Date(anchor).toISOString()}"`
const TIME_WINDOWS = {
  tumbling: {
    shape: fc
      .record({ size: small(1, 15), anchor: small(-5, 5) })
      .map((each) => ({ ...each, advance: each.size })),
    terms: (shape) => `a sc:Tumbling ; sc:size ${ms(shape.size)} ; ${anchored(shape)}`,
    expected: oracle.timeWindows,
  },
  sliding: {
    shape: fc.record({ size: small(1, 15), advance: small(1, 9), anchor: small(-5, 5) }),
    terms: (shape) =>
      `a sc:Sliding ; sc:size ${ms(shape.size)} ; sc:advance ${ms(shape.advance)} ; ${anchored(shape)}`,
    expected: oracle.timeWindows,
  },
  session: {
    shape: fc.record({ gap: small(1, 8) }),
    terms: ({ gap }) => `a sc:Session ; sc:gap ${ms(gap)}`,
    expected: oracle.sessions,
  },
}

const timeTerms = ({ tolerance, perKey }) =>
  `sc:tolerance ${ms(tolerance)} ${perKey ? '; sc:watermark sc:PerKey' : ''}`
const summaryLine = ({ id, v, window: w }) =>
  `${id} ${w.start} ${w.end} ${w.count} ${v.sum} ${w.revision ?? 0}`
const tagLine = ({ v, window: w }) => `${v} ${w.id} ${w.start} ${w.end}`

describe.each(Object.entries(TIME_WINDOWS))('%s windows', (_, kind) => {
  test.each(Object.entries(LATE_MODES))(
    'agree with the oracle under sc:%s, wherever batches are cut',
    (mode, late) =>
      fc.assert(
        fc.asyncProperty(
          readings,
          cuts,
          kind.shape,
          fc.record({ ...timing, lateness: late.lateness }),
          async (events, at, shape, time) => {
            const sensor = `sc:window [ ${kind.terms(shape)} ] ; ${timeTerms(time)} ; ${late.terms(time)}`
            const expected = kind.expected(events, { ...shape, ...time })
            const summed = await streamThrough(stream({ sensor, v: SUM }), cut(events, at))
            expect(summed.events.map(summaryLine).sort()).toEqual(expected.lines.sort())
            expect(summed.counters).toMatchObject({
              read: events.length,
              late: expected.late,
              skipped: expected.skipped,
              held: 0,
            })
            expect(summed.letters.length).toBe(mode === 'Ignore' ? 0 : expected.late)

            const whole = await streamThrough(stream({ sensor, v: SUM }), cut(events, []))
            expect([summed.lines, summed.letters]).toEqual([whole.lines, whole.letters])

            const tagged = await streamThrough(stream({ sensor }), cut(events, at))
            expect(tagged.events.map(tagLine).sort()).toEqual(expected.tags.sort())
            expect(tagged.counters).toMatchObject({ late: expected.late, held: 0 })
          },
        ),
        { numRuns: 20 },
      ),
  )

  test('on a data set with no tolerance are those of the sorted rows', () =>
    fc.assert(
      fc.asyncProperty(readings, kind.shape, async (events, shape) => {
        const turtle = model({ format: 'a sc:Json', sensor: `sc:window [ ${kind.terms(shape)} ]`, v: SUM })
        const { events: out, counters } = await runModel(turtle, asLines(events.toReversed()))
        const expected = kind.expected(oracle.inTimeOrder(events), { ...shape, tolerance: 0, lateness: 0 })
        expect(out.map(summaryLine).sort()).toEqual(expected.lines.sort())
        expect(out.map(({ timestamp }) => timestamp)).toEqual(
          out.map(({ timestamp }) => timestamp).sort((a, b) => a - b),
        )
        expect(counters.late).toBe(0)
      }),
      { numRuns: 20 },
    ))
})

async function expectRuns(terms, events, at, expected) {
  const summed = await streamThrough(
    stream({ ...terms, schema: terms.schema + property('v', SUM) }),
    cut(events, at),
  )
  const lines = summed.events.map(
    ({ id, timestamp, v, window }) => `${id} ${window.id} ${timestamp} ${window.count} ${v.sum}`,
  )
  expect(lines.sort()).toEqual(expected.lines.sort())
  const tagged = await streamThrough(
    stream({ ...terms, schema: terms.schema + property('v') }),
    cut(events, at),
  )
  expect(tagged.events.map(({ v, window }) => `${v} ${window.id}`).sort()).toEqual(expected.tags.sort())
}

test('count windows agree with the oracle', () =>
  fc.assert(
    fc.asyncProperty(readings, cuts, small(1, 6), small(1, 6), (events, at, size, advance) => {
      const sensor = `sc:window [ a sc:Counting ; sc:size ${size} ; sc:advance ${advance} ]`
      return expectRuns(
        { sensor, schema: TIME + KEY },
        events,
        at,
        oracle.countWindows(events, { size, advance }),
      )
    }),
    RUNS,
  ))

test('on-change windows agree with the oracle', () =>
  fc.assert(
    fc.asyncProperty(readings, cuts, (events, at) => {
      const terms = {
        sensor: 'sc:window [ a sc:OnChange ; sc:on "mode" ]',
        raw: RAW + property('mode', 'sc:runtimeType xsd:int'),
        schema: TIME + KEY + property('mode'),
      }
      return expectRuns(terms, events, at, oracle.changeWindows(events))
    }),
    RUNS,
  ))

test('sc:Chronological releases sorted, ties in the order of arrival', () =>
  fc.assert(
    fc.asyncProperty(readings, cuts, small(0, 30), async (events, at, tolerance) => {
      const sensor = `sc:order sc:Chronological ; sc:tolerance ${ms(tolerance)}`
      const { events: out, counters } = await streamThrough(stream({ sensor }), cut(events, at))
      const { values, late } = oracle.chronological(events, { tolerance })
      expect([out.map(({ v }) => v), counters.late, counters.held]).toEqual([values, late, 0])
    }),
    RUNS,
  ))

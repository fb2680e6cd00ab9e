import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { csv } from '../state/support.js'
import { KEY, model, property, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'
import { cut, cuts, live, ms, stream, streamThrough } from '../windows/support.js'
import { ofKey, range, replay, rounded, series, valueAt } from './support.js'

const sum = (values) => values.reduce((total, each) => total + each, 0)
const tumbling = (size, rest = '') => `sc:window [ a sc:Tumbling ; sc:size ${ms(size)} ${rest} ]`
const sliding = ({ size, advance, maxGap }, rest = '') =>
  `sc:window [ a sc:Sliding ; sc:size ${ms(size)} ; sc:advance ${ms(advance)} ${rest} ] ${maxGap ? `; sc:maxGap ${ms(maxGap)}` : ''}`
const length = fc.integer({ min: 1, max: 25 })
const shapes = fc.record({ size: length, advance: length, maxGap: fc.option(length, { nil: undefined }) })

/** The value in the middle of each millisecond of a window in which it is known. */
const samplesOf = (readings, { start, end }, signal) =>
  range(start + 0.5, end)
    .map((time) => valueAt(readings, time, signal))
    .filter((value) => value !== null)

function expectFilled(events, readings, { size, advance }) {
  for (const id of 'ab') {
    const [first] = ofKey(readings, id)
    const ids = first
      ? range(Math.floor((first.t - size) / advance) + 1, Math.floor(readings.at(-1).t / advance) + 1)
      : []
    expect(ofKey(events, id).map(({ window }) => window.id)).toEqual(ids)
  }
}

test('a time-weighted mean follows the interpolation, and leaves out unknown time', () =>
  fc.assert(
    fc.asyncProperty(
      series(),
      shapes,
      fc.boolean(),
      fc.boolean(),
      async (readings, shape, isLinear, fills) => {
        const v = `sc:aggregate sc:TimeWeightedMean ${isLinear ? '; sc:interpolation sc:Linear' : ''}`
        const { events } = await replay(model({ v, sensor: sliding(shape, `; sc:fill ${fills}`) }), readings)
        if (fills) expectFilled(events, readings, shape)
        for (const { id, v, window } of events) {
          const samples = samplesOf(ofKey(readings, id), window, { ...shape, isLinear })
          expect(rounded(v.timeWeightedMean)).toBe(
            samples.length > 0 ? rounded(sum(samples) / samples.length) : null,
          )
        }
      },
    ),
    { numRuns: 80 },
  ))

test('the times in state add up to the known time', () =>
  fc.assert(
    fc.asyncProperty(series(fc.nat(2)), shapes, async (readings, shape) => {
      const v = 'sc:oneOf ( 0 1 2 ) ; sc:aggregate sc:TimeInState'
      const { events } = await replay(model({ v, sensor: sliding(shape) }), readings)
      expectFilled(events, readings, shape)
      for (const { id, v, window } of events) {
        const samples = samplesOf(ofKey(readings, id), window, shape)
        const seconds = [0, 1, 2].map((state) => samples.filter((each) => each === state).length / 1000)
        expect(Object.values(v.timeInState)).toEqual(seconds)
      }
    }),
    { numRuns: 60 },
  ))

test.each([
  ['sc:oneOf ( 0 1 2 3 4 ) ; sc:aggregate sc:TimeInState, sc:TimeWeightedMean', false],
  ['sc:aggregate sc:TimeWeightedMean', false],
  ['sc:aggregate sc:TimeWeightedMean ; sc:interpolation sc:Linear', true],
])('a window that folds its older readings gives the same for %s', async (v, isLinear) => {
  const readings = range(0, 1500).map((i) => ({ t: 7 * i + ((i * i) % 7), id: 'a', v: (i * i * i) % 5 }))
  const { events } = await replay(model({ v, sensor: `${tumbling(4000)} ; sc:maxGap ${ms(8)}` }), readings)
  expect(events).toHaveLength(3)
  for (const { v, window } of events) {
    const samples = samplesOf(readings, window, { isLinear, maxGap: 8 })
    expect(v.timeWeightedMean).toBeCloseTo(sum(samples) / samples.length, 10)
    for (const [state, seconds] of Object.entries(v.timeInState ?? {}))
      expect(seconds).toBe(samples.filter((each) => each === Number(state)).length / 1000)
  }
})

describe('increases', () => {
  const INCREASE = 'sc:delta [] ; sc:aggregate sc:Increase'
  /** Meters that count in hundredths. */
  const meters = series(fc.nat(500)).map((readings) => {
    const counts = { a: 123_456, b: 0 }
    return readings.map((each) => {
      counts[each.id] += each.v ?? 0
      return { ...each, v: each.v === null ? null : counts[each.id] / 100 }
    })
  })
  const knownOf = (readings, id) => ofKey(readings, id).filter(({ v }) => v !== null)
  const riseOf = (known) => (known.at(-1)?.v ?? 0) - (known[0]?.v ?? 0)
  const totalOf = (events, id) => sum(ofKey(events, id).map(({ v }) => v.increase))
  const increases = ({ events }) => events.map(({ v }) => v.increase)

  test('are shared in proportion to time', () =>
    fc.assert(
      fc.asyncProperty(meters, shapes, async (readings, shape) => {
        const { events } = await replay(model({ v: INCREASE, sensor: sliding(shape) }), readings)
        expectFilled(events, readings, shape)
        for (const { id, v, window } of events) {
          const known = knownOf(readings, id)
          const shares = known.slice(1).flatMap(({ t, v: count }, i) => {
            const [rise, span] = [count - known[i].v, t - known[i].t]
            if (span === 0 || span > shape.maxGap) return t >= window.start && t < window.end ? rise : []
            const overlap = Math.min(t, window.end) - Math.max(known[i].t, window.start)
            return overlap > 0 ? (rise * overlap) / span : []
          })
          expect(rounded(v.increase)).toBe(shares.length > 0 ? rounded(sum(shares)) : null)
        }
      }),
      { numRuns: 80 },
    ))

  test("add up to the meter's rise when they are rounded, and when events are dropped", () =>
    fc.assert(
      fc.asyncProperty(meters, length, async (readings, size) => {
        const dropped = [readings[2], readings[3], readings[9]].filter(
          (each) => each && ![0, -1].some((at) => knownOf(readings, each.id).at(at) === each),
        )
        const gate = property(
          'gate',
          `sc:hidden true ; sc:compute "v * 0 + n" ; sc:noneOf ( -1 ${dropped.map((each) => readings.indexOf(each)).join(' ')} )`,
        )
        const turtle = model({
          raw: `[ sc:runtimeName "t" ; sc:runtimeType xsd:dateTime ; sc:unit unit:MilliSEC ] ${['id', 'n', 'v'].map((name) => property(name, name === 'id' ? '' : 'sc:runtimeType xsd:double')).join('')}`,
          schema:
            TIME +
            KEY +
            property('n', 'sc:hidden true') +
            gate +
            property('v', `${INCREASE} ; sc:resolution 5`),
          sensor: tumbling(size),
        })
        const rows = readings.map(({ t, id, v }, n) => `${t},${id},${v ?? ''},${n}\n`)
        const { events } = await runModel(turtle, `t,id,v,n\n${rows.join('')}`)
        for (const id of 'ab')
          expect(totalOf(events, id)).toBe(Math.round(rounded(riseOf(knownOf(readings, id))) / 5) * 5)
      }),
      { numRuns: 40 },
    ))

  test('add up on a stream on which one meter lags, however it is cut', () =>
    fc.assert(
      fc.asyncProperty(meters, length, length, fc.nat(40), cuts, async (readings, size, maxGap, lag, at) => {
        const arrival = ({ t, id }) => (id === 'b' ? t + lag : t)
        const sent = [
          ...readings.toSorted((a, b) => arrival(a) - arrival(b)),
          { t: readings.at(-1).t + 50, id: 'c' },
        ]
        const turtle = stream({ v: INCREASE, sensor: `${tumbling(size)} ; sc:maxGap ${ms(maxGap)}` })
        const { events, lines } = await streamThrough(turtle, [sent])
        for (const id of 'ab') expect(totalOf(events, id)).toBeCloseTo(riseOf(knownOf(readings, id)), 8)
        expect((await streamThrough(turtle, cut(sent, at))).lines).toEqual(lines)
      }),
      { numRuns: 30 },
    ))

  test('leave as soon as the next reading is there, or once sc:maxGap has passed', async () => {
    const running = await live(stream({ v: INCREASE, sensor: `${tumbling(10)} ; sc:maxGap ${ms(30)}` }))
    const own = () => increases({ events: ofKey(running.events, 'a') })
    await running.send([
      { t: 0, id: 'a', v: 0 },
      { t: 25, id: 'b', v: 0 },
    ])
    expect(own()).toEqual([])
    await running.send({ t: 20, id: 'a', v: 8 })
    expect(own()).toEqual([4, 4])
    await running.send({ t: 50, id: 'b', v: 0 })
    expect(own()).toEqual([4, 4])
    await running.send({ t: 51, id: 'b', v: 0 })
    expect(own()).toEqual([4, 4, null, null, null])
    await running.stop()
  })

  test("are in the property's unit, and none is made up while a meter is swapped", async () => {
    const turtle = model({
      raw: `[ sc:runtimeName "t" ; sc:runtimeType xsd:dateTime ; sc:unit unit:MilliSEC ] ${property('id')} ${property('v', 'sc:unit unit:W-HR')}`,
      v: `sc:unit unit:KiloW-HR ; sc:delta [ sc:maxIncrease 1 ; sc:per ${ms(10)} ] ; sc:aggregate sc:Increase`,
      sensor: tumbling(10),
    })
    const input = csv('0,a,400000', '10,a,400700', '30,a,9000', '50,a,10000')
    expect(increases(await runModel(turtle, input))).toEqual([0.7, null, null, 0.5, 0.5, null])
  })
})

test.each([
  [
    [400, 405, 0, 0, 412],
    [null, 5, 0, 0, 7],
  ],
  [
    [400, 405, 2, 412],
    [null, 5, 2, 5],
  ],
  [
    [400, 405, 0, 9999, 412],
    [null, 5, 0, null, 7],
  ],
  [
    [30, 0, 5, 60],
    [null, 0, 5, null],
  ],
  [
    [400, 300, 303],
    [null, null, 3],
  ],
  [
    [400, 399.9, 430],
    [null, 0, 30],
  ],
  [
    [10, 30, 50.5],
    [null, 20, null],
  ],
])('under sc:maxIncrease, the readings %j give %j', async (readings, expected) => {
  const turtle = model({ v: `sc:delta [ sc:maxIncrease 20 ; sc:per ${ms(1)} ]` })
  const { events } = await runModel(turtle, csv(...readings.map((v, t) => `${t},a,${v}`)))
  expect(events.map(({ v }) => v)).toEqual(expected)
})

test.each([
  sliding({ size: 20, advance: 5 }),
  `sc:window [ a sc:Session ; sc:gap ${ms(8)} ]`,
  'sc:window [ a sc:Counting ; sc:size 5 ; sc:advance 2 ]',
  'sc:window [ a sc:Counting ; sc:size 2 ; sc:advance 3 ]',
  'sc:window [ a sc:OnChange ; sc:on "id" ]',
])('the median is that of the events which %s tags', (sensor) =>
  fc.assert(
    fc.asyncProperty(series(), async (readings) => {
      const tagged = (await replay(model({ sensor }), readings)).events
      const { events } = await replay(model({ sensor, v: 'sc:aggregate sc:Median' }), readings)
      for (const { id, v, window } of events) {
        const own = ofKey(tagged, id).filter(
          (each) => each.window.id === window.id && each.window.start === window.start,
        )
        const sorted = own.flatMap((each) => each.v ?? []).sort((a, b) => a - b)
        const middle = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
        expect(v.median).toBe(sorted.length > 0 ? middle : null)
      }
    }),
    { numRuns: 10 },
  ),
)

test('a median holds the values of open windows alone, and sc:maxBuffered bounds them', async () => {
  const input = csv(...range(0, 100).map((t) => `${t},a,${t}`))
  const run = (size) =>
    runModel(model({ v: 'sc:aggregate sc:Median', sensor: `${tumbling(size)} ; sc:maxBuffered 12` }), input)
  expect((await run(10)).events).toHaveLength(10)
  await expect(run(20)).rejects.toThrow('sc:maxBuffered')
})

test('a formula reads the time in a state, in its unit', async () => {
  const state = property(
    'v',
    'sc:runtimeType xsd:string ; sc:oneOf ( "run" "stop" ) ; sc:aggregate sc:TimeInState ; sc:hidden true',
  )
  const share = property(
    'availability',
    'sc:unit unit:PERCENT ; sc:compute "v.timeInState.run / (v.timeInState.run + v.timeInState.stop)"',
  )
  const turtle = model({ schema: TIME + KEY + state + share, sensor: tumbling(100) }).replace(
    '"v" ; sc:runtimeType xsd:double',
    '"v"',
  )
  const { events } = await runModel(turtle, csv('0,a,run', '75,a,stop'))
  expect(events.map(({ availability }) => availability)).toEqual([75])
})

test.each([
  [{ v: 'sc:aggregate sc:Increase', sensor: tumbling(10) }, 'Give "v" a sc:delta []'],
  [
    { v: 'sc:delta [] ; sc:aggregate sc:Increase', sensor: 'sc:window [ a sc:Counting ; sc:size 2 ]' },
    'sc:Sum adds up',
  ],
  [
    { kind: 'DataStream', v: 'sc:delta [] ; sc:aggregate sc:Increase', sensor: tumbling(10) },
    'Set sc:maxGap',
  ],
  [{ v: 'sc:delta [] ; sc:aggregate sc:Increase', sensor: tumbling(10, '; sc:fill false') }, 'always filled'],
  [{ v: 'sc:aggregate sc:TimeInState', sensor: tumbling(10) }, 'List them in sc:oneOf'],
  [{ sensor: tumbling(10, '; sc:fill true') }, 'sc:fill has no effect'],
  [{ v: 'sc:delta [ sc:per "PT1H" ]' }, 'sc:per has no effect'],
  [
    {
      v: 'sc:aggregate sc:Mean',
      sensor: `${tumbling(10, '; sc:fill true')} ; sc:onLate sc:Update ; sc:allowedLateness "PT1S"`,
    },
    'sc:Update cannot revise',
  ],
])('%j is refused', async (terms, message) => {
  expect(await findingsOf(model(terms))).toEqual([expect.stringContaining(message)])
})

test('a counter goes on when the clock that stamped it has been a day ahead', async () => {
  const running = await live(stream({ v: 'sc:delta []', sensor: 'sc:maxClockSkew "P2D"' }), { now: 0 })
  await running.send([0, 86_400_000, 2, 3].map((t, i) => ({ t, id: 'a', v: 10 * i })))
  expect((await running.stop()).events.map(({ v }) => v)).toEqual([null, 10, 10, 10])
})

test.each(['sc:scale 40', 'sc:scale [ sc:from "ratio" ]'])(
  'a meter with %s has its increases scaled',
  async (scale) => {
    const counter = property(
      'v',
      `${scale} ; sc:delta [ sc:maxIncrease 100 ] ; sc:aggregate sc:Increase, sc:Sum`,
    )
    const schema = TIME + KEY + counter + property('ratio', 'sc:value 40 ; sc:hidden true')
    const { events } = await runModel(
      model({ schema, sensor: tumbling(10) }),
      csv('0,a,7', '20,a,9', '25,a,12'),
    )
    expect(events.map(({ v }) => v.increase)).toEqual([40, 40, null])
  },
)

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { csv } from '../state/support.js'
import { KEY, model, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'
import { cut, cuts, live, ms, stream, streamThrough } from '../windows/support.js'
import { ofKey, range, replay, rounded, series, valueAt } from './support.js'

const LINEAR = 'sc:interpolation sc:Linear'
const grid = (every, rest = '') => `sc:resample [ sc:every ${ms(every)} ] ${rest && `; ${rest}`}`
const pairs = (events) => events.map(({ timestamp, v }) => [timestamp, v])
const signals = fc.record({
  every: fc.integer({ min: 1, max: 12 }),
  isLinear: fc.boolean(),
  maxGap: fc.option(fc.integer({ min: 1, max: 25 }), { nil: undefined }),
})
const termsOf = ({ every, isLinear, maxGap }, more = '') => ({
  v: isLinear ? LINEAR : '',
  sensor: grid(every, maxGap ? `sc:maxGap ${ms(maxGap)}` : '') + more,
})

function expectGrid(events, readings, signal) {
  const times = range(Math.ceil(-20 / signal.every) * signal.every, readings.at(-1).t + 1, signal.every)
  for (const id of 'ab') {
    const expected = times.map((time) => [time, rounded(valueAt(ofKey(readings, id), time, signal))])
    expect(pairs(ofKey(events, id)).map(([time, v]) => [time, rounded(v)])).toEqual(
      expected.filter(([, v]) => v !== null),
    )
  }
}

test('a grid has the value that each key had at each time, as far as the data goes', () =>
  fc.assert(
    fc.asyncProperty(series(), signals, async (readings, signal) =>
      expectGrid((await replay(model(termsOf(signal)), readings)).events, readings, signal),
    ),
    { numRuns: 60 },
  ))

test('a stream gives the same grid, however it is cut and within its tolerance shuffled', () =>
  fc.assert(
    fc.asyncProperty(series(), signals, cuts, async (readings, { maxGap = 30, ...rest }, at) => {
      const signal = { ...rest, maxGap }
      const turtle = stream(termsOf(signal, `; sc:tolerance ${ms(4)}`))
      const shuffled = readings.toSorted((a, b) => a.t + ((a.t * a.t) % 5) - b.t - ((b.t * b.t) % 5))
      const [whole, pieces] = [
        await streamThrough(turtle, [shuffled]),
        await streamThrough(turtle, cut(shuffled, at)),
      ]
      expectGrid(whole.events, readings, signal)
      expect(pieces.lines).toEqual(whole.lines)
    }),
    { numRuns: 30 },
  ))

test('each value has its own readings, and a flag lasts as long as its value', async () => {
  const turtle = model({
    raw: RAW_TIME + RAW_KEY + RAW_VALUE + property('state', 'sc:runtimeType xsd:string'),
    schema: TIME + KEY + property('v', `${LINEAR} ; sc:maxValue 25 ; sc:resolution 0.5`) + property('state'),
    sensor: grid(10, 'sc:onInvalid sc:Flag'),
  })
  const { events } = await runModel(
    turtle,
    't,id,v,state\n0,a,10,\n5,a,,run\n30,a,20,\n40,a,30,\n50,a,,stop\n',
  )
  expect(events.map(({ v, state, invalid }) => [v, state, ...invalid])).toEqual([
    [10, null],
    [13.5, 'run'],
    [16.5, 'run'],
    [20, 'run'],
    [30, 'run', 'v'],
    [null, 'stop'],
  ])
})

test('a grid of local days follows the clocks', async () => {
  const turtle = model({
    schema:
      property(
        't',
        'sc:functionality sc:Timestamp ; sc:runtimeType xsd:dateTime ; sc:timeZone "Europe/Berlin"',
      ) + property('v'),
    sensor: 'sc:resample [ sc:every "P1D" ; sc:timeZone "Europe/Berlin" ]',
  })
  const input = csv(`${Date.parse('2026-10-24T12:00Z')},a,1`, `${Date.parse('2026-10-26T12:00Z')},a,2`)
  expect((await runModel(turtle, input)).events).toEqual([
    { t: '2026-10-25T00:00:00.000+02:00', v: 1 },
    { t: '2026-10-26T00:00:00.000+01:00', v: 1 },
  ])
})

test('a late reading is a dead letter, and still holds for the grid times to come', async () => {
  const { events, letters } = await streamThrough(stream({ sensor: grid(10) }), [
    [
      { t: 0, id: 'a', v: 1 },
      { t: 15, id: 'b', v: 5 },
      { t: 9, id: 'a', v: 2 },
      { t: 20, id: 'b', v: 5 },
    ],
  ])
  expect(pairs(ofKey(events, 'a'))).toEqual([
    [0, 1],
    [10, 1],
    [20, 2],
  ])
  expect(letters.map(({ kind }) => kind)).toEqual(['late'])
})

test('a reader waits for a key that waits for its next reading, and no longer than sc:maxGap', async () => {
  const running = await live(`${stream({ v: LINEAR, sensor: grid(10, `sc:maxGap ${ms(50)}`) })}
    :total sc:source :s ; sc:window [ a sc:Tumbling ; sc:size ${ms(10)} ] ;
      sc:schema ( ${property('v', 'sc:aggregate sc:Sum')} ) .`)
  const sums = () => running.events.map(({ v }) => v.sum)
  const send = (id, ...times) => running.send(times.map((t) => ({ t, id, v: id === 'fast' ? 1 : 100 })))
  await send('slow', 0)
  await send('fast', 0, 10, 20, 30, 40)
  expect(sums()).toEqual([101])
  await send('slow', 45)
  expect(sums()).toEqual([101, 101, 101, 101])
  await send('fast', 50, 60, 70, 80, 90, 100, 110)
  expect(sums()).toEqual([101, 101, 101, 101, 101, 1, 1, 1, 1, 1, 1])
  expect((await running.stop()).letters).toEqual([])
})

test('a window and a reducer of the same sensor work on the grid', async () => {
  const input = csv('0,a,1', '25,a,4', '59,a,4')
  const windowed = model({
    v: 'sc:aggregate sc:Sum',
    sensor: grid(10, `sc:window [ a sc:Tumbling ; sc:size ${ms(30)} ]`),
  })
  const { events, counters } = await runModel(windowed, input)
  expect(events.map(({ v }) => v.sum)).toEqual([3, 12])
  expect(counters).toMatchObject({ read: 3, passed: 3 })
  const reduced = await runModel(model({ v: 'sc:deadband 1', sensor: grid(10, 'sc:reduce []') }), input)
  expect(pairs(reduced.events)).toEqual([
    [0, 1],
    [30, 4],
  ])
})

test.each([
  [{ v: LINEAR }, 'sc:interpolation has no effect without sc:resample or sc:TimeWeightedMean'],
  [{ sensor: 'sc:maxGap "PT1M"' }, 'sc:maxGap has no effect without'],
  [{ kind: 'DataStream', v: LINEAR, sensor: grid(10) }, 'sc:Linear waits for the key'],
  [{ v: `sc:runtimeType xsd:string ; ${LINEAR}`, sensor: grid(10) }, 'sc:Linear takes a single number'],
  [{ v: 'sc:delta []', sensor: grid(10) }, 'use a tumbling window and sc:aggregate sc:Increase'],
  [{ schema: TIME + KEY, sensor: grid(10) }, 'a grid needs a value'],
  [{ v: 'sc:timeZone "Europe/Berlin"' }, 'sc:timeZone has no effect on a value that is no time'],
  [
    { schema: property('t', 'sc:functionality sc:Timestamp ; sc:timeZone "UTC"') },
    'Add sc:runtimeType xsd:dateTime',
  ],
  [{ schema: property('t', 'sc:runtimeType xsd:dateTime ; sc:timeZone "Berlin"') }, 'this is no time zone'],
])('%j is refused', async (terms, message) => {
  expect(await findingsOf(model(terms))).toEqual([expect.stringContaining(message)])
})

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'
import * as oracle from './oracle.js'
import { asLines, cut, cuts, live, ms, readings, source, stream, streamThrough } from './support.js'

const RUNS = { numRuns: 30 }
const SET = { kind: 'DataSet' }
const STAMP = property('timestamp', 'sc:functionality sc:Timestamp')
const SIDES = property('l', 'sc:from ( "left" "v" )') + property('r', 'sc:from ( "right" "v" )')

const both = (terms, schema, options) => `${source('left', options)}${source('right', options)}
  :s sc:source :left, :right ; ${terms && `${terms} ;`} sc:schema ( ${schema} ) .`
const combined = (combine, options, terms = '') =>
  both(`sc:combine [ ${combine} ] ${terms}`, STAMP + KEY + SIDES, options)
const sidesOf = (events) => [0, 1].map((mode) => events.filter((event) => event.mode === mode))
const filesOf = ([left, right]) => ({ left: asLines(left), right: asLines(right) })
const at = (t, v, id = 'a') => ({ t, id, v })

test('a join of data sets gives every close pair of one key, in any row order', () =>
  fc.assert(
    fc.asyncProperty(readings, fc.nat(10), async (events, within) => {
      const [left, right] = sidesOf(events)
      const pairs = left.flatMap((l) =>
        right
          .filter((r) => r.id === l.id && Math.abs(r.t - l.t) <= within)
          .map((r) => `${Math.max(l.t, r.t)} ${l.id} ${l.v} ${r.v}`),
      )
      const { events: out, counters } = await runModel(
        combined(`a sc:Join ; sc:within ${ms(within)}`, SET),
        filesOf([left, right]),
      )
      expect(out.map(({ timestamp, id, l, r }) => `${timestamp} ${id} ${l} ${r}`).sort()).toEqual(
        pairs.sort(),
      )
      expect(counters).toMatchObject({ passed: pairs.length, late: 0, held: 0 })
    }),
    RUNS,
  ))

test('the latest values of data sets are those of the merged, sorted rows', () =>
  fc.assert(
    fc.asyncProperty(readings, fc.nat(20), async (all, timeout) => {
      const events = all.filter((event, i) => all.findIndex(({ t }) => t === event.t) === i)
      const sorted = oracle.inTimeOrder(events)
      const latest = (i, mode) => {
        const last = sorted
          .slice(0, i + 1)
          .findLast((other) => other.id === sorted[i].id && other.mode === mode)
        return last && sorted[i].t - last.t <= timeout ? last.v : null
      }
      const { events: out } = await runModel(
        combined(`a sc:Latest ; sc:timeout ${ms(timeout)}`, SET),
        filesOf(sidesOf(events)),
      )
      expect(out).toEqual(
        sorted.map(({ t, id }, i) => ({ timestamp: t, id, l: latest(i, 0), r: latest(i, 1) })),
      )
    }),
    RUNS,
  ))

test('a union of windowed data sets is put in order for a step that depends on it', () =>
  fc.assert(
    fc.asyncProperty(readings, async (events) => {
      const windowed = (name, size) =>
        source(name, {
          ...SET,
          v: 'sc:aggregate sc:Count',
          sensor: `sc:window [ a sc:Tumbling ; sc:size ${ms(size)} ]`,
        })
      const turtle = `${windowed('left', 3)}${windowed('right', 20)}
        :s sc:source :left, :right ; sc:maxBuffered 12 ; sc:schema ( ${STAMP} ${property('before', 'sc:previous "timestamp"')} ) .`
      const { events: out, sensors } = await runModel(turtle, filesOf(sidesOf(events)))
      expect(out.length).toBe(sensors.left.published + sensors.right.published)
      expect(out.filter(({ timestamp, before }) => before > timestamp)).toEqual([])
    }),
    RUNS,
  ))

test('a sensor that one stream reaches by two ways does not depend on batches', () =>
  fc.assert(
    fc.asyncProperty(readings, cuts, async (events, where) => {
      const turtle = `${source('left')} :right sc:source :leftRaw ; sc:schema ( ${TIME} ${KEY} ${property('v', 'sc:minValue 100')} ) .
        :s sc:source :left, :right ; sc:combine [ a sc:Latest ] ; sc:schema ( ${STAMP} ${KEY} ${SIDES} ) .`
      const run = async (batches) => {
        const running = await live(turtle)
        for (const batch of batches) await running.send(batch, 'left')
        return (await running.end('left')).lines
      }
      expect(await run(cut(events, where))).toEqual(await run(cut(events, [])))
    }),
    { numRuns: 15 },
  ))

test('a union converts each source from its own unit, and flags across them', async () => {
  const raw = (unit, terms = '') => RAW_TIME + RAW_KEY + property('v', `sc:unit unit:${unit} ${terms}`)
  const sources =
    source('left', { ...SET, raw: raw('DEG_F') }) +
    source('right', { ...SET, raw: raw('K', '; sc:minValue 0') })
  const union = (v) =>
    `${sources} :s sc:source :leftRaw, :rightRaw ; sc:schema ( ${TIME} ${property('v', v)} ) .`
  const files = filesOf([
    [at(1, 212), at(4, 32)],
    [at(2, 300), at(3, -1)],
  ])
  const { events } = await runModel(
    union('sc:unit unit:DEG_C ; sc:maxValue 50 ; sc:onInvalid sc:Flag'),
    files,
    { sensor: 's' },
  )
  expect(events.map(({ v, invalid }) => [v, ...invalid])).toEqual([[100, 'v'], [26.85], [-274.15, 'v'], [0]])
  expect(await findingsOf(union(''))).toEqual([expect.stringContaining('differ in the sc:unit of "v"')])
})

test('the slowest input holds the watermark of a union, until it ends', async () => {
  const running = await live(
    both(`sc:window [ a sc:Tumbling ; sc:size ${ms(10)} ]`, KEY + property('v', 'sc:aggregate sc:Sum')),
  )
  await running.send([at(1, 1), at(35, 2)], 'left')
  await running.send(at(2, 4), 'right')
  expect(running.events).toEqual([])
  await running.send(at(10, 8), 'right')
  expect(running.events.map(({ v }) => v.sum)).toEqual([5])
  expect((await running.end('right', 'left')).events.map(({ v }) => v.sum)).toEqual([5, 8, 2])
})

test('in a join, a record waits as held, and one whose partners have gone is late', async () => {
  const running = await live(combined(`a sc:Join ; sc:within ${ms(5)}`))
  await running.send([at(0, 1), at(100, 2)], 'left')
  expect(running.report().sensors.s).toMatchObject({ read: 2, held: 2 })
  await running.send([at(103, 4), at(90, 8), at(96, 16)], 'right')
  const { events, counters, letters } = await running.end('left', 'right')
  expect(events.map(({ timestamp, l, r }) => [timestamp, l, r])).toEqual([
    [103, 2, 4],
    [100, 2, 16],
  ])
  expect(counters).toMatchObject({ read: 5, passed: 2, reduced: 1, skipped: 1, late: 1, held: 0 })
  expect(letters[0]).toMatchObject({ sensor: 's', kind: 'late', raw: JSON.stringify(at(90, 8)) })
})

test('a window of windows closes as soon as its last part has', async () => {
  const window = (size) => `sc:window [ a sc:Tumbling ; sc:size ${ms(size)} ]`
  const running = await live(`${source('left', { v: 'sc:aggregate sc:Sum', sensor: window(10) })}
    :s sc:source :left ; ${window(20)} ; sc:schema ( ${KEY} ${property('v', 'sc:from ( "v" "sum" ) ; sc:aggregate sc:Max')} ) .`)
  await running.send([at(1, 1), at(2, 2), at(11, 1), at(20, 9)], 'left')
  expect(running.events).toMatchObject([{ timestamp: 19, v: { max: 3 }, window: { count: 2 } }])
  await running.stop()
})

test('a duplicate is remembered for sc:within, even in a backlog, and then forgotten', async () => {
  const sensor = `sc:dedupe [ sc:within ${ms(100)} ] ; sc:maxBuffered 3`
  const rows = [at(5000, 1), at(10, 2, 'b'), at(10, 3, 'b'), at(5000, 4), at(5101, 5), at(10, 6, 'b')]
  const { events, counters } = await streamThrough(stream({ sensor }), [rows])
  expect([events.map(({ v }) => v), counters.duplicate]).toEqual([[1, 2, 5, 6], 2])
})

test('sc:on picks what makes a duplicate', async () => {
  const sensor = `sc:dedupe [ sc:within ${ms(100)} ; sc:on ( "v" ) ]`
  const { events } = await streamThrough(stream({ sensor }), [
    [at(0, 7), at(100, 7, 'b'), at(101, 7), at(101, 8)],
  ])
  expect(events.map(({ timestamp }) => timestamp)).toEqual([0, 101, 101])
})

test('a previous value follows time order under sc:Chronological, and takes a unit of its own', async () => {
  const schema =
    TIME + KEY + property('v', 'sc:unit unit:M') + property('before', 'sc:previous "v" ; sc:unit unit:CentiM')
  const sensor = `sc:order sc:Chronological ; sc:tolerance ${ms(5)}`
  const { events } = await streamThrough(stream({ schema, sensor }), [
    [at(3, 3), at(1, 1), at(2, null), at(4, 4)],
  ])
  expect(events.map(({ v, before }) => [v, before])).toEqual([
    [1, 100],
    [null, 100],
    [3, null],
    [4, 300],
  ])
})

test('a looped replay of two data sets never runs backwards', async () => {
  const turtle = both(
    `sc:window [ a sc:Tumbling ; sc:size ${ms(20)} ]`,
    property('v', 'sc:aggregate sc:Sum'),
    SET,
  )
  const { events, counters } = await runModel(turtle, filesOf([[at(0, 1)], [at(10, 2)]]), {
    loop: true,
    limit: 3,
  })
  expect([events.map(({ v, window }) => [window.start, v.sum]), counters.late]).toEqual([
    [
      [0, 3],
      [20, 3],
      [40, 3],
    ],
    0,
  ])
})

test.each([
  [
    'a cycle of sensors',
    `:a sc:source :b ; sc:schema ( ${KEY} ) . :b sc:source :a ; sc:schema ( ${KEY} ) .`,
    /leads back to itself/,
  ],
  [
    'a join of one source',
    `${source('left', SET)} :s sc:source :left ; sc:combine [ a sc:Join ; sc:within "PT1S" ] ; sc:schema ( ${KEY} ) .`,
    /exactly two/,
  ],
  [
    'a name that both sources have',
    both('sc:combine [ a sc:Latest ]', property('v'), SET),
    /matches both "left.v" and "right.v"/,
  ],
  [
    'a previous value of nothing',
    model({ schema: TIME + property('v') + property('p', 'sc:previous "w"') }),
    /no single value named "w"/,
  ],
  [
    'aggregating revised windows',
    `${source('left', { ...SET, v: 'sc:aggregate sc:Sum', sensor: 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ] ; sc:onLate sc:Update ; sc:allowedLateness "PT1S"' })}
     :s sc:source :left ; sc:window [ a sc:Tumbling ; sc:size "PT1M" ] ; sc:schema ( ${property('sum', 'sc:aggregate sc:Sum')} ) .`,
    /aggregated twice/,
  ],
])('%s is a model error', async (_, turtle, message) => {
  expect(await findingsOf(turtle)).toEqual([expect.stringMatching(message)])
})

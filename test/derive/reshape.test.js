import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { createTagWatch } from '../../src/steps/pivot/tag-watch.ts'
import { KEY, model, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'
import { stream, streamThrough } from '../windows/support.js'

const PIVOT = 'sc:pivot [ sc:nameFrom "tag" ; sc:valueFrom "v" ]'
const wide = (tags, { value = '', time = RAW_TIME, more = '', as = model } = {}) =>
  as({
    raw: time + RAW_KEY + property('tag') + property('v', value),
    schema: TIME + KEY + tags,
    sensor: PIVOT + more,
  })
const NUMBERS = ['x', 'y'].map((name) => property(name, 'sc:runtimeType xsd:double')).join('')
const csv = (...rows) => ['t,id,tag,v', ...rows].join('\n')

describe('sc:pivot', () => {
  test('undoes sc:unpivot, in any order of rows', async () => {
    const cell = fc.option(fc.nat(99))
    const table = fc.uniqueArray(
      fc.record({ t: fc.nat(9), id: fc.constantFrom('a', 'b'), x: cell, y: fc.nat(99) }),
      { minLength: 1, selector: ({ t, id }) => t + id },
    )
    const long = model({
      format: 'a sc:Json',
      raw: RAW_TIME + RAW_KEY + NUMBERS,
      schema: TIME + KEY + NUMBERS,
      sensor: 'sc:unpivot [ sc:on ( "x" "y" ) ]',
    })
    const holds = async (rows) => {
      const { events } = await runModel(long, JSON.stringify(rows))
      const lines = events
        .map((event) => Object.values(event).join())
        .sort((a, b) => a.split(',')[3] - b.split(',')[3])
      const back = await runModel(wide(NUMBERS), csv(...lines))
      expect(back.events).toEqual(
        expect.arrayContaining(rows.map(({ t, ...rest }) => ({ timestamp: t, ...rest }))),
      )
      expect(back.counters).toMatchObject({ passed: rows.length, reduced: lines.length - rows.length })
    }
    await fc.assert(fc.asyncProperty(table, holds), { numRuns: 8 })
  })

  test('types each tag by itself, so that a bad record costs no other', async () => {
    const tags = NUMBERS + property('mode') + property('sum', 'sc:compute "x + y"')
    const { events, letters } = await runModel(
      wide(tags),
      csv('1,a,x,1', '1,a,mode,AUTO', '1,a,y,Bad', '2,a,x,1', '2,a,y,2'),
    )
    expect(events).toMatchObject([
      { x: 1, y: null, mode: 'AUTO', sum: null },
      { mode: null, sum: 3 },
    ])
    expect(letters).toMatchObject([{ kind: 'rejected', raw: '1,a,y,Bad' }])
  })

  test('warns of a tag that never came, and of no other', async () => {
    const turtle = wide(property('x') + property('flow', 'sc:from "FT-101.VP"'))
    const { messages } = await runModel(turtle, csv('1,a,FT-101.PV,1', '2,a,x,1'))
    expect(messages).toEqual(['s: no value has come for the tag "FT-101.VP". Did you mean "FT-101.PV"?'])
  })

  test('on a stream it warns once, after five minutes', () => {
    const warnings = []
    const step = { sensor: 's', tags: [{ name: 'x', column: 0 }], inputs: 1, isLive: true }
    const watch = createTagWatch(step, (message) => warnings.push(message))
    const counts = [0, 299_999, 300_000, 900_000].map((arrival) => {
      watch.process({ columns: [[null]], rows: [0], arrival })
      return warnings.length
    })
    expect(counts).toEqual([0, 0, 1, 1])
  })

  test('refuses a key that would tell devices apart only after their records are merged', async () => {
    const key = property('line', 'sc:compute "station * 2" ; sc:functionality sc:Key')
    const keyed = (terms) =>
      model({
        raw: RAW_TIME + property('station') + property('tag') + RAW_VALUE,
        schema: TIME + property('station', terms) + key + property('x'),
        sensor: PIVOT,
      })
    expect(await findingsOf(keyed())).toEqual([expect.stringContaining('Make "station" a sc:Key too')])
    expect(await findingsOf(keyed('sc:functionality sc:Key'))).toEqual([])
  })

  test('converts each tag from the unit in its record', async () => {
    const tags = property('x', 'sc:unit unit:DEG_C') + property('y', 'sc:unit unit:KiloPA')
    const { events } = await runModel(
      wide(tags, { value: 'sc:unitFrom "u"' }),
      't,id,tag,v,u\n1,a,x,212,degF\n1,a,y,2,bar\n',
    )
    expect(events).toMatchObject([{ x: 100, y: 200 }])
  })

  test('a required tag or a range judges the whole event, whose dead letter has all its records', async () => {
    const tags = property('x', 'sc:maxValue 5') + property('y', 'sc:required true')
    const { events, letters } = await runModel(wide(tags), csv('1,a,x,9', '1,a,y,1', '2,a,x,1', '3,a,y,1'))
    expect(events).toMatchObject([{ timestamp: 3 }])
    expect(letters).toMatchObject([{ kind: 'filtered', raw: '1,a,x,9\n1,a,y,1' }, { kind: 'rejected' }])
  })

  test('a raw range flags only the tag that breaks it', async () => {
    const { events } = await runModel(
      wide(NUMBERS, { value: 'sc:maxValue 5 ; sc:onInvalid sc:Flag' }),
      csv('1,a,x,9', '1,a,y,1'),
    )
    expect(events).toMatchObject([{ x: 9, y: 1, invalid: ['x'] }])
  })

  test('tells the repeated autumn hour for each tag', async () => {
    const time = property('t', 'sc:timeZone "Europe/Berlin"')
    const rows = ['x', 'y'].flatMap((tag) =>
      ['02:10', '02:50', '02:10'].map((at, i) => `2026-10-25 ${at},a,${tag},${i}`),
    )
    const { events } = await runModel(wide(NUMBERS, { time }), csv(...rows))
    expect(events.map(({ x, y }) => [x, y])).toEqual([
      [0, 0],
      [1, 1],
      [2, 2],
    ])
  })

  test('on a stream waits for the tolerance, and a tag after that is late', async () => {
    const records = [
      [1, 'x'],
      [3, 'x'],
      [1, 'y'],
      [9, 'x'],
      [3, 'y'],
    ].map(([t, tag]) => [{ t, id: 'a', tag, v: t }])
    const { events, counters } = await streamThrough(
      wide(NUMBERS, { as: stream, more: '; sc:tolerance "PT0.002S"' }),
      records,
    )
    expect(events).toMatchObject([
      { x: 1, y: 1 },
      { x: 3, y: null },
      { x: 9, y: null },
    ])
    expect(counters).toMatchObject({ late: 1, reduced: 1, passed: 3 })
  })

  test('feeds a window', async () => {
    const turtle = wide(property('x', 'sc:delta [] ; sc:aggregate sc:Sum'), {
      more: '; sc:window [ a sc:Tumbling ; sc:size "PT1S" ]',
    })
    expect((await runModel(turtle, csv('3,a,x,9', '1,a,x,2', '2,a,other,5'))).events).toMatchObject([
      { x: { sum: 7 } },
    ])
  })
})

describe('sc:unpivot', () => {
  const long = (terms, sensor = '', on = '"v" "w"') =>
    model({
      raw: RAW_TIME + RAW_KEY + RAW_VALUE + property('w'),
      schema: TIME + property('v', terms) + KEY + property('w', terms),
      sensor: `sc:unpivot [ sc:on ( ${on} ) ] ${sensor}`,
    })

  test('counts records, and skips one with no value', async () => {
    const { lines, counters } = await runModel(long(''), 't,id,v,w\n1,a,5,on\n2,a,,\n')
    expect(lines).toEqual([
      '{"timestamp":1,"id":"a","metric":"v","value":5}',
      '{"timestamp":1,"id":"a","metric":"w","value":"on"}',
    ])
    expect(counters).toMatchObject({ passed: 1, skipped: 1, published: 2 })
  })

  test("makes a window's aggregates long", async () => {
    const turtle = long('sc:aggregate sc:Mean, sc:Count', '; sc:window [ a sc:Counting ; sc:size 2 ]')
    const { lines } = await runModel(turtle, 't,id,v,w\n1,a,5,\n2,a,7,\n')
    expect(lines).toEqual([
      '{"timestamp":2,"id":"a","metric":"v","value":{"mean":6,"count":2},"window":{"id":0,"count":2}}',
    ])
  })

  test.each([
    ['"id"', /a timestamp or a key/],
    ['"vv"', /no single value named "vv"/],
  ])('refuses %s', async (on, message) => {
    expect(await findingsOf(long('', '', on))).toEqual([expect.stringMatching(message)])
  })
})

test.each([
  ['sc:unpivot [ sc:on ( ) ]', 'needs sc:on'],
  ['sc:unpivot [ sc:on ( "v" "v" ) ]', 'twice'],
])('%s is an error', async (sensor, message) => {
  expect(await findingsOf(model({ sensor }))).toEqual([expect.stringContaining(message)])
})

test('a list is named as one where a single value is wanted', async () => {
  const raw = RAW_TIME + RAW_KEY + property('v', 'sc:items [ sc:runtimeType xsd:int ]')
  const schema = TIME + property('v') + property('w', 'sc:compute "v * 2"')
  expect(await findingsOf(model({ format: 'a sc:Json', raw, schema }))).toEqual([
    expect.stringContaining('is in a list'),
  ])
})

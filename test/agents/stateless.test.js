import { describe, expect, test } from 'vitest'
import { handClock } from '../support/clock.js'
import { model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'

const double = (name, terms = '') => property(name, `sc:runtimeType xsd:double ; ${terms}`)
const nested = (name, inner) => property(name, `sc:schema ( ${inner} )`)

/** The event that one JSON record becomes, without its timestamp. */
async function reshape(raw, schema, record) {
  const { events, letters } = await runModel(
    model({ format: 'a sc:Json', raw, schema }),
    JSON.stringify(record),
  )
  expect(letters).toEqual([])
  const { timestamp, ...event } = events[0]
  return event
}

async function convert(raw, v, values, sensor) {
  const turtle = model({ raw: RAW_TIME + RAW_KEY + double('v', raw), v, sensor })
  const result = await runModel(turtle, `t,id,v\n${values.map((value, i) => `${i},a,${value}\n`).join('')}`)
  return { ...result, values: result.events.map((event) => event.v) }
}

describe('the structural agent', () => {
  const list = property('l', 'sc:items [ sc:unit unit:M ]')
  test.each([
    ['renames', double('a'), property('b', 'sc:from "a"'), { a: 1, other: 2 }, { b: 1 }],
    ['nests', double('a'), nested('n', property('a')), { a: 1 }, { n: { a: 1 } }],
    ['flattens', nested('n', double('a')), property('a'), { n: { a: 1 } }, { a: 1 }],
    [
      'takes a dot literally',
      double('a.b'),
      property('c', 'sc:from "a.b"'),
      { 'a.b': 1, a: { b: 2 } },
      { c: 1 },
    ],
    [
      'matches by domain property',
      double('a', 'sc:domainProperty :x'),
      property('b', 'sc:domainProperty :x'),
      { a: 1 },
      { b: 1 },
    ],
    [
      'adds constants',
      double('a'),
      property('a') + property('c', 'sc:value "é\\""'),
      {},
      { a: null, c: 'é"' },
    ],
    [
      'picks from a list',
      list,
      property('x', 'sc:from ( "l" 1 )') + property('y', 'sc:from ( "l" 5 )'),
      { l: [1, 2] },
      { x: 2, y: null },
    ],
    [
      'converts each item',
      list,
      property('l', 'sc:items [ sc:unit unit:CentiM ]'),
      { l: [1.1, null] },
      { l: [110, null] },
    ],
    [
      'packs a list',
      double('a') + double('b'),
      property('l', 'sc:elements ( [ sc:from "b" ] [ sc:from "a" ] )'),
      { a: 1, b: 2 },
      { l: [2, 1] },
    ],
  ])('%s', async (_, raw, schema, record, expected) => {
    expect(await reshape(raw, schema, record)).toEqual(expected)
  })

  test('__proto__ is an ordinary name', async () => {
    const turtle = model({ raw: RAW_TIME + double('__proto__'), schema: TIME + property('__proto__') })
    expect((await runModel(turtle, 't,__proto__\n1,2\n')).lines).toEqual(['{"timestamp":1,"__proto__":2}'])
  })
})

describe('the unit agent', () => {
  test.each([
    ['sc:unit unit:DEG_F', 'sc:unit unit:DEG_C', [212, 32, ''], [100, 0, null]],
    ['sc:unit unit:DEG_F ; sc:difference true', 'sc:unit unit:DEG_C', [9], [5]],
    ['sc:scale 0.1 ; sc:offset -40 ; sc:unit unit:DEG_C', 'sc:unit unit:K', [403], [273.45]],
    ['', 'sc:resolution 0.1', [0.35, -0.35, -0.04], [0.4, -0.4, 0]],
    ['', 'sc:unit unit:BAR', [2], [2]],
  ])('from [ %s ] to [ %s ]', async (raw, v, values, expected) => {
    expect((await convert(raw, v, values)).values).toEqual(expected)
  })

  test('a value that overflows is rejected alone', async () => {
    const { values, counters } = await convert('sc:unit unit:KiloM', 'sc:unit unit:M', [1, 1e308, 2])
    expect([values, counters.rejected]).toEqual([[1000, 2000], 1])
  })
})

describe('the filter agent', () => {
  test.each([
    ['sc:minValue 2 ; sc:maxValue 2', [2, null]],
    ['sc:minExclusive 1 ; sc:maxExclusive 3', [2, null]],
    ['sc:oneOf ( 1 3 )', [1, 3, null]],
    ['sc:noneOf ( 1 3 )', [2, null]],
    ['sc:required true', [1, 2, 3]],
    ['sc:maxValue 2 ; sc:onInvalid sc:SetNull', [1, 2, null, null]],
  ])('%s', async (v, expected) => {
    expect((await convert('', v, [1, 2, 3, ''])).values).toEqual(expected)
  })

  test('it tests the value as published, and a raw bound in the raw unit', async () => {
    const v = 'sc:unit unit:DEG_C ; sc:resolution 1 ; sc:maxValue 100'
    const { values, letters } = await convert('sc:unit unit:DEG_F ; sc:minValue 32', v, [31, 212.5, 214])
    expect(values).toEqual([100])
    expect(letters).toMatchObject([
      { kind: 'filtered', position: { line: 2 }, raw: '0,a,31' },
      { kind: 'filtered', position: { line: 4 }, reason: 'v: 101 is above the maximum 100' },
    ])
  })

  test('a flag keeps the value and names it', async () => {
    const { events } = await convert('', 'sc:maxValue 1', [1, 2], 'sc:onInvalid sc:Flag')
    expect(events.map(({ v, invalid }) => [v, invalid])).toEqual([
      [1, []],
      [2, ['v']],
    ])
  })
})

describe('the schema agent', () => {
  test('it measures frequency and latency', async () => {
    const { counters } = await runModel(model(), 't,id,v\n0,a,1\n500,a,1\n1000,a,1\n', {
      clock: handClock(2000),
    })
    expect(counters).toMatchObject({ frequency: 2, latency: 1500 })
  })

  test('it reports each drift once', async () => {
    const records = [
      { x: 1, y: 1 },
      { x: 'one', z: 1 },
      { x: 'one', z: 1 },
    ].map((rest) => JSON.stringify({ t: 1, id: 'a', v: 1, ...rest }))
    const { messages } = await runModel(model({ format: 'a sc:Json' }), records.join('\n'))
    expect(messages).toEqual(
      [/"x" changed type/, /"z" appeared/, /"y" vanished/].map((each) => expect.stringMatching(each)),
    )
  })
})

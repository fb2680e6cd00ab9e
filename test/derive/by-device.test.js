import { describe, expect, test } from 'vitest'
import { describe as describeSensor, explain } from '../../src/index.ts'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, loadModel, runModel } from '../support/run.js'

const dataSet = (name, schema) =>
  `:${name} a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "${name}" ] ; sc:format [ a sc:Csv ] ; sc:schema ( ${schema} ) .\n`
const unit = (name) => `sc:unit unit:${name}`
const FROM_X = '[ sc:from "x" ]'
const FILES = { assets: 'id,x\na,2\nb,50\nc,\n', in: 't,id,v\n1,a,20\n2,b,20\n3,c,20\n4,d,20\n5,d,20\n' }

/** `v` is read in °C, and `x` is looked up. */
const fleet = (v, { x = '', lookup = '', raw = unit('DEG_C'), more = '', ...terms } = {}) =>
  model({
    raw: RAW_TIME + RAW_KEY + property('v', raw),
    schema: `${TIME + KEY + property('v', v) + more}
      ${property('x', `sc:hidden true ; sc:lookup [ sc:table :assets ; sc:on "id" ; sc:take "x" ] ; ${lookup}`)}`,
    ...terms,
  }) + dataSet('assets', RAW_KEY + property('x', x))

const valuesOf = async (turtle, files = FILES) => (await runModel(turtle, files)).events.map(({ v }) => v)

test.each([
  ['sc:scale 1.02 ; sc:offset -0.4 ; sc:unit unit:DEG_F', {}, [68, 68, 68, 68, 68]],
  [`sc:scale ${FROM_X} ; sc:unit unit:DEG_F`, {}, [104, 1832, null, null, null]],
  [`sc:scale ${FROM_X} ; sc:offset 0.1`, { x: unit('PERCENT') }, [0.5, 10.1, null, null, null]],
  [`sc:offset ${FROM_X} ; sc:resolution 0.01`, { x: unit('DEG_F') }, [21.11, 47.78, null, null, null]],
  [`sc:scale ${FROM_X}`, { lookup: 'sc:default 1' }, [40, 1000, null, 20, 20]],
  [`sc:scale ${FROM_X} ; sc:maxValue 100`, { raw: '' }, [40, null, null, null]],
  [`sc:scale ${FROM_X}`, { lookup: 'sc:maxValue 5 ; sc:onInvalid sc:SetNull' }, [40, null, null, null, null]],
  [`sc:maxValue ${FROM_X}`, {}, [20, 20, 20, 20]],
  [`sc:minValue ${FROM_X} ; sc:onInvalid sc:SetNull`, {}, [20, null, 20, 20, 20]],
  [`sc:minValue ${FROM_X}`, { lookup: 'sc:maxValue 5 ; sc:onInvalid sc:SetNull' }, [20, 20, 20, 20, 20]],
  [`sc:maxExclusive ${FROM_X} ; sc:onInvalid sc:SetNull`, { x: unit('DEG_F') }, [null, null, 20, 20, 20]],
])('%s with %j', async (v, terms, expected) => {
  expect(await valuesOf(fleet(v, terms))).toEqual(expected)
})

test('a bound in another unit is met exactly, and a dead letter names it', async () => {
  const turtle = fleet(`sc:unit unit:DEG_F ; sc:maxValue ${FROM_X}`, { x: unit('DEG_C') })
  const { events, letters } = await runModel(turtle, {
    assets: 'id,x\na,20.1\n',
    in: 't,id,v\n1,a,20.1\n2,a,20.11\n',
  })
  expect(events.map(({ v }) => v)).toEqual([68.18])
  expect(letters.map(({ reason }) => reason)).toEqual(['v: 68.198 is above the maximum 68.18 of x'])
  const loaded = await loadModel(turtle)
  expect(explain(loaded)).toContain('v ≤ x, or the event is dropped')
  expect(describeSensor(loaded, { as: 'json-schema' })).not.toContain('maximum')
})

test('a bound may depend on earlier events, and flags as any other', async () => {
  const turtle = model({
    schema:
      TIME +
      KEY +
      property('v', 'sc:minValue [ sc:from "was" ] ; sc:onInvalid sc:Flag') +
      property('was', 'sc:previous "v"'),
  })
  const { events } = await runModel(turtle, 't,id,v\n1,a,5\n2,a,4\n3,a,4\n')
  expect(events.map(({ invalid }) => invalid)).toEqual([[], ['v'], []])
})

test("each meter's increases are scaled, then converted and tested", async () => {
  const turtle = fleet(`sc:scale ${FROM_X} ; sc:delta [] ; sc:unit unit:KiloW-HR ; sc:minValue 0`, {
    raw: unit('W-HR'),
  })
  const input = 't,id,v\n1,a,100\n2,b,100\n3,a,150\n4,b,150\n'
  expect(await valuesOf(turtle, { ...FILES, in: input })).toEqual([null, null, 0.1, 2.5])
})

test('a counter with a fixed scale still wraps in raw counts', async () => {
  const turtle = model({ v: 'sc:scale 0.5 ; sc:delta [ sc:rollover 100 ]' })
  expect(await valuesOf(turtle, 't,id,v\n1,a,90\n2,a,10\n')).toEqual([null, 10])
})

describe('a counter whose scale changes', () => {
  const meter = (v, sensor) =>
    model({
      raw: RAW_TIME + RAW_KEY + property('v', `sc:runtimeType xsd:long ; ${unit('W-HR')}`) + property('x'),
      schema: TIME + KEY + property('x', 'sc:hidden true') + property('v', `sc:scale ${FROM_X} ; ${v}`),
      sensor,
    })
  const csv = (readings) =>
    `t,id,v,x\n${readings.replace(/(\S+) ?/g, (_, cells, at) => `${at},a,${cells}\n`)}`

  test.each([
    ['sc:delta []', '1000,2 1010,2 1020,40 1030,0.5', [null, 20, 400, 5]],
    ['sc:delta []', '1000,2 1010, 1020,2', [null, null, 40]],
    ['sc:delta []', '1000,-2 1010,-2 3,-2', [null, -20, -6]],
    ['sc:delta []', '9007199254740993,0.1 9007199254740996,0.1', [null, 0.3]],
    ['sc:delta [ sc:rollover 100 ]', '90,2 10,3', [null, 60]],
    ['sc:delta [ sc:dip 2 ]', '90,50 88,50 91,50', [null, 0, 50]],
    ['sc:delta [ sc:maxIncrease 1 ] ; sc:unit unit:KiloW-HR', '10,50 40,50 20,80', [null, null, 0.8]],
    ['sc:delta [] ; sc:maxValue 1000 ; sc:onInvalid sc:SetNull', '10,50 40,50 20,80', [null, null, 800]],
  ])('%s of %s', async (terms, readings, expected) => {
    expect(await valuesOf(meter(terms), csv(readings))).toEqual(expected)
  })

  test('shares its scaled increases among windows', async () => {
    const turtle = meter(
      'sc:delta [] ; sc:aggregate sc:Increase',
      'sc:window [ a sc:Tumbling ; sc:size "PT0.01S" ]',
    )
    const values = await valuesOf(turtle, 't,id,v,x\n0,a,100,2\n10,a,110,2\n15,a,115,\n30,a,130,5\n')
    expect(values.map(({ increase }) => increase)).toEqual([20, 50, 50, null])
  })

  test('is warned of if a later sensor subtracts it', async () => {
    const turtle = `${meter('').replace('DataSet', 'DataStream')}
      :later sc:source :s ; sc:schema ( ${KEY + property('v', 'sc:delta []')} ) .`
    const { warnings } = await loadModel(turtle)
    expect(warnings).toMatchObject([{ message: expect.stringContaining('sc:scale and sc:delta on one') }])
  })
})

test("a counter passes over a glitch that breaks its device's bound, as over one that breaks a fixed one", async () => {
  const turtle = fleet(`sc:delta [] ; sc:maxValue ${FROM_X}`, { raw: unit('W-HR'), x: unit('KiloW-HR') })
  const input = 't,id,v\n1,a,1000\n2,a,1005\n3,a,9999\n4,a,1020\n5,c,1\n6,c,9001\n'
  expect(await valuesOf(turtle, { ...FILES, in: input })).toEqual([null, 5, 15, null, 9000])
})

test('a description that the raw data model shares calibrates once', async () => {
  const turtle = `${model({ raw: `${RAW_TIME} :v`, schema: `${TIME} :v` })} :v sc:runtimeName "v" ; sc:scale 2 .`
  expect(await valuesOf(turtle, 't,v\n1,3\n')).toEqual([6])
})

test('a tag of a pivot is calibrated for its device', async () => {
  const turtle = fleet(`sc:from "temp" ; sc:scale ${FROM_X}`, {
    sensor: 'sc:pivot [ sc:nameFrom "tag" ; sc:valueFrom "v" ]',
  }).replace(RAW_KEY, RAW_KEY + property('tag'))
  expect(await valuesOf(turtle, { ...FILES, in: 't,id,tag,v\n1,a,temp,3\n1,b,temp,3\n' })).toEqual([6, 150])
})

test('a key that the table lacks is warned of once, however many properties look it up', async () => {
  const more = property('y', 'sc:lookup [ sc:table :assets ; sc:on "id" ; sc:take "x" ]')
  expect((await runModel(fleet('', { more }), FILES)).messages).toEqual([
    'the table assets has no row for id "d"',
  ])
  const strangers = `t,id,v\n${Array.from({ length: 500 }, (_, i) => `1,k${i},1\n`).join('')}`
  expect((await runModel(fleet(''), { ...FILES, in: strangers })).messages).toHaveLength(100)
})

test.each([
  [fleet(`sc:maxValue ${FROM_X}`, { x: unit('BAR') }), /does not convert/],
  [fleet(`sc:maxValue ${FROM_X}`, { x: unit('BAR'), raw: '' }), /has no sc:unit/],
  [fleet(`sc:scale ${FROM_X}`, { x: 'sc:runtimeType xsd:string' }), /a number is needed/],
  [fleet(`sc:scale ${FROM_X}`, { x: unit('M') }), /does not convert/],
  [fleet('sc:maxValue [ sc:from "y" ]'), /no single value named "y"/],
  [fleet('sc:maxValue [ sc:from "v" ]'), /its own bound/],
  [fleet('sc:scale [ sc:from "v" ]'), /computed from itself/],
  [fleet('sc:scale "x"'), /must be a number/],
  [fleet('sc:scale 0'), /erase/],
  [fleet('sc:value 3 ; sc:scale 2'), /no effect here/],
  [fleet('sc:scale 0 ; sc:delta []'), /erase/],
  [fleet(`sc:offset ${FROM_X} ; sc:delta []`), /no effect on an increase/],
  [fleet('', { raw: `sc:maxValue ${FROM_X}` }), /must be a fixed value here/],
  [
    fleet('sc:maxValue [ sc:from "v.max" ] ; sc:aggregate sc:Max', {
      sensor: 'sc:window [ a sc:Counting ; sc:size 2 ]',
    }),
    /only after the window/,
  ],
  [fleet('sc:optional true'), /no effect outside a union/],
])('refusal %#', async (turtle, why) => {
  expect(await findingsOf(turtle)).toEqual([expect.stringMatching(why)])
})

describe('sc:optional', () => {
  const union = (schema) =>
    `${dataSet('old', RAW_TIME + RAW_KEY + property('n', 'sc:maxValue 1'))}
    ${dataSet('new', RAW_TIME + RAW_KEY + property('v', `${unit('DEG_F')} ; sc:scale 2`))}
    :s sc:source :old, :new ; sc:schema ( ${TIME + KEY + schema} ) .`
  const files = { old: 't,id,n\n1,a,1\n', new: 't,id,v\n2,b,106\n3,b,107\n' }

  test.each([
    ['', [null, 212, 214]],
    [`${unit('DEG_C')} ; sc:resolution 0.1 ; sc:maxValue 101`, [null, 100]],
    ['sc:delta [ sc:rollover 256 ]', [null, null, 2]],
    ['sc:scale 0.5', [null, 106, 107]],
  ])('gives null for a source that lacks the value: %s', async (terms, expected) => {
    expect(await valuesOf(union(property('v', `sc:optional true ; ${terms}`)), files)).toEqual(expected)
  })

  test('keeps the unit that another source gives it', async () => {
    const turtle = union(
      property('w', 'sc:from "v" ; sc:optional true') + property('v', 'sc:compute "w > 100[DEG_C]"'),
    )
    expect(await valuesOf(turtle, files)).toEqual([null, false, true])
  })

  test('is no excuse for a name that no source has', async () => {
    expect(await findingsOf(union(property('w', 'sc:optional true')))).toContainEqual(
      expect.stringContaining('nothing in the source matches'),
    )
  })
})

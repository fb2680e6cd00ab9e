import { expect, test } from 'vitest'
import { csv, project } from '../state/support.js'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf } from '../support/run.js'

const SECONDS = 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]'
const READINGS = csv('0,a,10', '500,a,14', '1000,a,20', '1500,a,30', '2000,a,31')
const computed = (name, formula, terms = '') => property(name, `sc:compute "${formula}" ${terms}`)
const sensor = (schema, terms = '', more = {}) =>
  model({ schema: TIME + KEY + schema, sensor: terms, ...more })

async function column(name, turtle, files = {}) {
  const { events } = await project(turtle, { in: READINGS, ...files }).run({ state: false })
  return events.map((event) => event[name])
}

test.each([
  ['an increase', computed('x', 'v * 2') + property('v', 'sc:delta []'), [null, 8, 12, 20, 2]],
  [
    'a previous value',
    property('v') + computed('x', 'v - p') + property('p', 'sc:previous "v"'),
    [0, 4, 6, 10, 1],
  ],
  [
    'the increase of an increase',
    property('v', 'sc:delta []') + computed('x', 'v + 100', '; sc:delta []'),
    [null, null, 2, 4, 101],
  ],
  [
    'the value before the previous one',
    property('v') + property('x', 'sc:previous "p"') + property('p', 'sc:previous "v"'),
    [10, 10, 10, 14, 20],
  ],
  [
    'an increase that its range has set to null',
    property('v', 'sc:delta [] ; sc:minValue 2 ; sc:onInvalid sc:SetNull') + computed('x', 'v * 2'),
    [null, 8, 12, 20, null],
  ],
])('a value reads %s', async (_, schema, expected) => {
  expect(await column('x', sensor(schema))).toEqual(expected)
})

test.each([
  ['results', property('v', 'sc:aggregate sc:Min , sc:Max') + computed('x', 'v.max - v.min'), [4, 10, 0]],
  [
    "a hidden value's results",
    property('v', 'sc:hidden true ; sc:aggregate sc:Sum') + computed('x', 'v.sum / window.count'),
    [12, 25, 31],
  ],
  ['count, with no aggregate', computed('x', 'window.count'), [2, 2, 1]],
  [
    'bounds',
    property('v') + computed('x', 'timestamp - window.start', '; sc:unit unit:SEC'),
    [0, 0.5, 0, 0.5, 0],
  ],
  [
    'last reading, under a delta',
    property('v', 'sc:aggregate sc:Last') + computed('x', 'v.last', '; sc:delta []'),
    [null, 16, 1],
  ],
  [
    'previous result',
    property('v', 'sc:aggregate sc:Max') + property('x', 'sc:previous "v.max"'),
    [14, 14, 30],
  ],
])("a value reads a window's %s", async (_, schema, expected) => {
  expect(await column('x', sensor(schema, SECONDS))).toEqual(expected)
})

test("a window's result is tested against its range, and the counters still add up", async () => {
  const schema = property('v', 'sc:aggregate sc:Sum') + computed('x', 'v.sum', '; sc:maxValue 40')
  const { events, letters, counters } = await project(sensor(schema, SECONDS), { in: READINGS }).run()
  expect(events.map(({ x }) => x)).toEqual([24, 31])
  expect(letters.map(({ reason }) => reason)).toEqual([expect.stringContaining('50')])
  expect(letters[0].position).toEqual({ sensor: 's' })
  expect(JSON.parse(letters[0].raw)).toMatchObject({ id: 'a', v: { sum: 50 }, window: { start: 1000 } })
  expect(counters).toMatchObject({ read: 6, passed: 5, filtered: 1, published: 2 })
})

test("a window's result is flagged", async () => {
  const schema =
    property('v', 'sc:aggregate sc:Sum') + computed('x', 'v.sum', '; sc:maxValue 40 ; sc:onInvalid sc:Flag')
  expect(await column('invalid', sensor(schema, SECONDS))).toEqual([[], ['x'], []])
})

test('a lookup goes by a computed key', async () => {
  const table = `:table a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "table" ] ; sc:format [ a sc:Csv ] ;
    sc:schema ( ${property('step', 'sc:runtimeType xsd:double') + property('word', 'sc:runtimeType xsd:string')} ) .`
  const lookup = property('x', 'sc:lookup [ sc:table :table ; sc:on ( "step" ) ; sc:take "word" ]')
  const schema = lookup + property('v', 'sc:delta []') + computed('step', 'v / 2')
  const words = await column('x', sensor(schema) + table, { table: 'step,word\n2,small\n5,large\n' })
  expect(words).toEqual([null, 'small', null, 'large', null])
})

test('a union works out what follows its delta once, for all its sources', async () => {
  const other = `:other a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "other" ] ; sc:format [ a sc:Csv ] ;
    sc:schema ( ${RAW_TIME + RAW_KEY + property('v', 'sc:runtimeType xsd:double')} ) . :s sc:source :other .`
  const turtle = sensor(property('v', 'sc:delta []') + computed('x', 'v * 2')) + other
  expect(await column('x', turtle, { other: csv('250,a,11') })).toEqual([null, 2, 6, 12, 20, 2])
})

test.each([
  [
    'a cycle through a previous value',
    sensor(computed('x', 'p + 1') + property('p', 'sc:previous "x"')),
    'would be computed from itself',
  ],
  [
    'an aggregate of a result',
    sensor(computed('x', 'window.count', '; sc:aggregate sc:Sum'), SECONDS),
    "follows from the window's results",
  ],
  [
    'a reading beside a result',
    sensor(property('v', 'sc:aggregate sc:Sum') + computed('x', 'v / window.count'), SECONDS),
    '"v" has many values in a window. Name one of its results: "v.sum"',
  ],
  [
    'a result that is not asked for',
    sensor(property('v', 'sc:aggregate sc:Sum') + computed('x', 'v.sun'), SECONDS),
    'Did you mean "v.sum"?',
  ],
  ['a result with no window', sensor(computed('x', 'window.count')), 'no single value named "window.count"'],
  [
    'a key that follows from earlier events',
    sensor(property('v', 'sc:delta []') + computed('x', 'v', '; sc:functionality sc:Key')),
    'a key must follow from its record alone',
  ],
  [
    'a delta of windows that are published again',
    sensor(
      property('v', 'sc:aggregate sc:Last') + computed('x', 'v.last', '; sc:delta []'),
      `${SECONDS} ; sc:onLate sc:Update ; sc:allowedLateness "PT1S"`,
    ),
    'sc:Update publishes a window again',
  ],
])('%s is refused', async (_, turtle, message) => {
  expect(await findingsOf(turtle)).toEqual([expect.stringContaining(message)])
})

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { project } from '../state/support.js'
import { KEY, model, property, TIME } from '../support/models.js'
import { ms } from '../windows/support.js'
import { asCsv, range, replay, series } from './support.js'

const WINDOW = `sc:window [ a sc:Sliding ; sc:size ${ms(20)} ; sc:advance ${ms(10)} ]`
const GAP = `sc:maxGap ${ms(25)}`
const LINEAR = 'sc:interpolation sc:Linear'

/** With a sensor that publishes each record, so that a limit can stop the run after any of them. */
const paced = (turtle) => `${turtle}
  :pace sc:source :raw ; sc:order sc:Chronological ; sc:schema ( ${TIME + property('pace', 'sc:value true')} ) .`
const ownEvents = ({ events }) => events.filter(({ pace }) => !pace)

test.each([
  ['a held grid', { sensor: `sc:resample [ sc:every ${ms(7)} ] ; ${GAP}` }],
  ['a linear grid', { sensor: `sc:resample [ sc:every ${ms(7)} ] ; ${GAP}`, v: LINEAR }],
  [
    'increases',
    { sensor: `${WINDOW} ; ${GAP}`, v: 'sc:delta [ sc:maxIncrease 2 ] ; sc:aggregate sc:Increase' },
  ],
  ['times in state', { sensor: WINDOW, v: 'sc:oneOf ( 0 1 2 3 4 ) ; sc:aggregate sc:TimeInState' }],
  [
    'linear means and medians',
    { sensor: WINDOW, v: `${LINEAR} ; sc:aggregate sc:TimeWeightedMean, sc:Median` },
  ],
  [
    'spikes and stuck values',
    { v: `sc:spike [ sc:size 2 ; sc:deviation 1 ] ; sc:stuck [ sc:after ${ms(3)} ]` },
  ],
])('a stop at any point changes nothing in %s', (_, terms) =>
  fc.assert(
    fc.asyncProperty(series(fc.nat(4)), fc.integer({ min: 3, max: 20 }), async (readings, limit) => {
      const { run } = project(paced(model(terms)), { in: asCsv(readings) })
      const lives = [await run({ limit }), await run({ limit }), await run({ limit: 1 }), await run()]
      expect(lives.flatMap(ownEvents)).toEqual((await replay(model(terms), readings)).events)
    }),
    { numRuns: 4 },
  ),
)

const READINGS = range(0, 30).map((i) => ({ t: 4 * i + (i > 20 ? 50 : 0), id: 'a', v: i % 3 }))

async function changed(before, after) {
  const folder = project(paced(model(before)), { in: asCsv(READINGS) })
  const first = ownEvents(await folder.run({ limit: 9 }))
  folder.remodel(paced(model(after)))
  return { first, rest: ownEvents(await folder.run()), whole: (await replay(model(after), READINGS)).events }
}

test.each([
  ['sc:Median', 'median', ''],
  ['sc:TimeInState', 'timeInState', '; sc:oneOf ( 0 1 2 )'],
  ['sc:Increase', 'increase', '; sc:delta [ sc:rollover 3 ]'],
])('%s is added with no flag, and is null in the windows that were open', async (aggregate, name, terms) => {
  const [before, after] = ['', `, ${aggregate}`].map((more) => ({
    sensor: WINDOW,
    v: `sc:aggregate sc:Sum ${more} ${terms}`,
  }))
  const { first, rest, whole } = await changed(before, after)
  const expected = whole.slice(first.length)
  expect(rest.map(({ v }) => v.sum)).toEqual(expected.map(({ v }) => v.sum))
  expect([null, { 0: null, 1: null, 2: null }]).toContainEqual(rest[0].v[name])
  const shown = (events) => JSON.stringify(events.slice(3), (_, value) => value?.toFixed?.(9) ?? value)
  expect(shown(rest)).toEqual(shown(expected))

  const back = await changed(after, before)
  expect(back.rest).toEqual(back.whole.slice(back.first.length))
})

test('a grid gains a value and keeps the others', async () => {
  const sensor = `sc:resample [ sc:every ${ms(10)} ]`
  const schema = TIME + KEY + property('double', 'sc:compute "2 * v"') + property('v')
  const { first, rest, whole } = await changed({ sensor }, { sensor, schema })
  expect([...first, ...rest].map(({ v }) => v)).toEqual(whole.map(({ v }) => v))
  expect(rest.slice(1)).toEqual(whole.slice(first.length + 1))
})

test('another grid is a change that must be accepted', async () => {
  const [before, after] = [10, 5].map((every) => ({ sensor: `sc:resample [ sc:every ${ms(every)} ]` }))
  await expect(changed(before, after)).rejects.toThrow('sc:every')
})

test('the rise since a data set last ended is not lost when it has grown', async () => {
  const turtle = model({
    v: 'sc:delta [] ; sc:aggregate sc:Increase',
    sensor: `sc:window [ a sc:Tumbling ; sc:size ${ms(10)} ]`,
  })
  const folder = project(turtle, { in: 't,id,v\n0,a,0\n5,a,5\n' })
  const increases = async () => (await folder.run()).events.map(({ v }) => v.increase)
  expect(await increases()).toEqual([5])
  folder.write('in', 't,id,v\n0,a,0\n5,a,5\n30,a,25\n')
  expect(await increases()).toEqual([10, 10, null])
})

import { expect, test } from 'vitest'
import { csv } from '../state/support.js'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'

const each = (...values) => csv(...values.map((v, i) => `${i * 1000},a,${v}`))
const SPIKE = 'sc:spike [ sc:size 3 ; sc:deviation 5 ]'
const STUCK = 'sc:stuck [ sc:after "PT2S" ]'

test('a spike is measured in the published unit, and its dead letter says how far it was', async () => {
  const raw = RAW_TIME + RAW_KEY + property('v', 'sc:unit unit:DEG_F')
  const { events, letters } = await runModel(
    model({ raw, v: `sc:unit unit:DEG_C ; ${SPIKE}` }),
    each(32, 32, '', 32, 41, 50),
  )
  expect(events.map(({ v }) => v)).toEqual([0, 0, null, 0, 5])
  expect(letters).toMatchObject([
    { kind: 'filtered', reason: expect.stringMatching(/^v: 10 is a spike: .* 5 from 0,/) },
  ])
})

test('a formula reads what is left of a value that is set to null', async () => {
  const schema =
    TIME +
    KEY +
    property('double', 'sc:compute "2 * v"') +
    property('v', `${SPIKE} ; sc:onInvalid sc:SetNull`)
  const { events } = await runModel(model({ schema }), each(1, 1, 1, 50))
  expect(events.map(({ double }) => double)).toEqual([2, 2, 2, null])
})

test('both tests and a range flag one value, and a window gathers the flags', async () => {
  const v = `${SPIKE} ; ${STUCK} ; sc:minValue 0 ; sc:onInvalid sc:Flag`
  const input = each(1, 1, 1, 50, 2, -1)
  expect((await runModel(model({ v }), input)).events.map(({ invalid }) => invalid.length)).toEqual([
    0, 0, 1, 1, 0, 1,
  ])
  const windowed = model({
    v: `${v} ; sc:aggregate sc:Max`,
    sensor: 'sc:window [ a sc:Tumbling ; sc:size "PT2S" ]',
  })
  expect((await runModel(windowed, input)).events.map(({ invalid }) => invalid)).toEqual([[], ['v'], ['v']])
})

test('on a counter, it is the increase that spikes', async () => {
  const { events } = await runModel(model({ v: `sc:delta [] ; ${SPIKE}` }), each(0, 10, 20, 30, 80, 90))
  expect(events.map(({ v }) => v)).toEqual([null, 10, 10, 10, 10])
})

test('each key is stuck by itself, and a pause of more than sc:maxGap starts the count again', async () => {
  const input = csv('0,a,5', '0,b,5', '1000,a,5', '1000,b,6', '2000,a,5', '2000,b,6', '9000,a,5')
  const { events, letters } = await runModel(model({ v: STUCK, sensor: 'sc:maxGap "PT3S"' }), input)
  expect(events).toHaveLength(6)
  expect(letters.map(({ reason }) => reason)).toEqual([
    'v: 5 is stuck: it has not changed since 1970-01-01T00:00:00.000Z',
  ])
})

test('a grid is made of what the tests leave', async () => {
  const turtle = model({ v: `${SPIKE} ; sc:onInvalid sc:SetNull`, sensor: 'sc:resample [ sc:every "PT1S" ]' })
  expect((await runModel(turtle, each(1, 1, 2, 50, 3))).events.map(({ v }) => v)).toEqual([1, 1, 2, 2, 3])
})

test('a key cannot be tested', async () => {
  const schema = TIME + property('id', `sc:functionality sc:Key ; ${STUCK}`)
  expect((await findingsOf(model({ schema }))).join()).toContain('sc:stuck takes one measured value')
})

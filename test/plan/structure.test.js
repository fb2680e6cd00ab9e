import { expect, test } from 'vitest'
import { folderWith } from '../support/folder.js'
import { model, property, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'

const nested = (name, inner) => property(name, `sc:schema ( ${inner} )`)
const listOf = (name, inner) => property(name, `sc:items [ sc:schema ( ${inner} ) ]`)
const PAIR = property('x') + property('y')
const PLAIN_LIST = property('plain', 'sc:items [ sc:unit unit:M ]')

const json = (raw, schema, sensor) =>
  model({ format: 'a sc:Json', raw: RAW_TIME + raw, schema: TIME + schema, sensor })

async function eventsOf(turtle, ...records) {
  const { events } = await runModel(turtle, JSON.stringify(records.map((record) => ({ t: 1, ...record }))))
  return events.map(({ timestamp, ...event }) => event)
}

test('sc:items that names a part of the item takes that part', async () => {
  const turtle = json(listOf('l', PAIR), property('l', 'sc:items [ sc:runtimeName "y" ]'))
  expect(await eventsOf(turtle, { l: [{ x: 1, y: 2 }, { y: 4 }] })).toEqual([{ l: [2, 4] }])
})

test('a list becomes a nested structure by its indexes', async () => {
  const turtle = json(
    PLAIN_LIST,
    property('at', `sc:from "plain" ; sc:schema ( ${property('y', 'sc:from ( 1 )')} )`),
  )
  expect(await eventsOf(turtle, { plain: [1, 2] })).toEqual([{ at: { y: 2 } }])
})

test.each([
  ['a structure', nested('part', PAIR), { y: 2 }, { x: null, y: 2 }],
  ['a list', listOf('part', PAIR), [], []],
])('sc:where selects the records that have %s', async (_, raw, part, expected) => {
  const turtle = json(raw, property('part'), 'sc:where [ sc:from "part" ; sc:required true ]')
  expect(await eventsOf(turtle, {}, { part })).toEqual([{ part: expected }])
})

test('a copied window has no "partial" where its source has none', async () => {
  const tagging = model({ kind: 'DataStream', sensor: 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]' })
  const turtle = `${tagging} :copy sc:source :s ; sc:schema ( ${property('window') + property('packed', 'sc:elements ( [ sc:from "window" ] )')} ) .`
  const { events } = await runModel(turtle, {}, { input: folderWith({ in: 't,id,v\n1,a,1\n' }).at('in') })
  const window = { id: 0, start: 0, end: 1000 }
  expect(events).toEqual([{ timestamp: 1, window, packed: [window] }])
})

test.each([
  [
    listOf('l', PAIR) + PLAIN_LIST,
    listOf('l', property('x') + property('plain')),
    /cannot go inside the items of another/,
  ],
  [listOf('l', PAIR), listOf('l', property('z')), /nothing in the source matches "z"/],
  [nested('n', property('v', 'sc:unitFrom "u"')), property('n'), /the unit of n.v comes with each record/],
])('a structure that cannot be built is one finding (%#)', async (raw, schema, expected) => {
  expect(await findingsOf(json(raw, schema))).toEqual([expect.stringMatching(expected)])
})

import { expect, test } from 'vitest'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, loadModel, runModel } from '../support/run.js'
import { ms, stream, streamThrough } from '../windows/support.js'

const WINDOW = `sc:window [ a sc:Tumbling ; sc:size ${ms(10)} ] ; sc:maxGap ${ms(50)}`
const INCREASE = 'sc:delta [] ; sc:aggregate sc:Increase'
const SPIKE = 'sc:spike [ sc:size 1 ; sc:deviation 50 ]'
const MEAN = 'sc:aggregate sc:TimeWeightedMean'

const warningsOf = async (turtle) => ((await loadModel(turtle)).warnings ?? []).map(({ message }) => message)

test.each([SPIKE, `sc:stuck [ sc:after ${ms(1)} ]`])(
  "an event that %s drops leaves another counter's increase to the next",
  async (terms) => {
    const turtle = model({
      raw: RAW_TIME + RAW_KEY + property('v') + property('x'),
      schema: TIME + KEY + property('v', 'sc:delta []') + property('x', terms),
    })
    const x = terms === SPIKE ? 99 : 2
    const { events } = await runModel(turtle, `t,id,v,x\n1,a,10,1\n2,a,20,2\n3,a,30,${x}\n4,a,40,${x + 1}\n`)
    expect(events.map(({ v }) => v)).toEqual([null, 10, 20])
  },
)

test('sc:Increase is refused behind sc:reduce, which would hold back the increases of a steady load', async () => {
  expect(await findingsOf(model({ v: INCREASE, sensor: `${WINDOW} ; sc:reduce []` }))).toEqual([
    expect.stringContaining('needs every reading'),
  ])
})

test.each([
  [`${INCREASE} ; ${SPIKE}`, '', [/counts a spike too/]],
  [MEAN, '; sc:reduce []', [/steady v is unknown/]],
  [MEAN, `; sc:reduce [ sc:maxSilence ${ms(20)} ]`, []],
])('warnings of %s %s', async (v, more, expected) => {
  const warnings = await warningsOf(model({ v, sensor: `${WINDOW} ${more}` }))
  expect(warnings).toEqual(expected.map((each) => expect.stringMatching(each)))
})

test.each([
  ['100 - v', 1],
  ['min(v, 100)', 1],
  ['100[PERCENT] - v', 0],
  ['1 - v', 0],
  ['max(v, 0)', 0],
])('a bare number beside a percentage: %s has %i warnings', async (formula, count) => {
  const turtle = model({
    raw: RAW_TIME + property('v', 'sc:unit unit:PERCENT'),
    schema: TIME + property('v') + property('w', `sc:compute "${formula}" ; sc:unit unit:PERCENT`),
  })
  expect(await warningsOf(turtle)).toEqual(Array(count).fill(expect.stringContaining('100 is a ratio')))
})

test.each([
  ['', [15, 15, null], 1],
  ['; sc:order sc:Chronological', [25, 5, null], 0],
])('readings that overtake each other within the tolerance %s', async (more, expected, warnings) => {
  const turtle = stream({ v: INCREASE, sensor: `${WINDOW} ; sc:tolerance ${ms(20)} ${more}` })
  const readings = [
    { t: 0, v: 0 },
    { t: 20, v: 30 },
    { t: 10, v: 25 },
  ].map((each) => ({ ...each, id: 'a' }))
  const { events, messages } = await streamThrough(turtle, [readings])
  expect(events.map(({ v }) => v.increase)).toEqual(expected)
  expect(messages.filter((each) => each.includes('after a newer reading'))).toHaveLength(warnings)
})

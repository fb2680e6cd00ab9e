import fc from 'fast-check'
import { expect, test } from 'vitest'
import { explain } from '../../src/index.ts'
import { csv, project } from '../state/support.js'
import { KEY, model, property, TIME } from '../support/models.js'
import { findingsOf, loadModel, runModel } from '../support/run.js'

const alarming = (terms, { v = '', more = '', sensor } = {}) =>
  model({ schema: TIME + KEY + property('v', v) + property('on', `sc:alarm [ ${terms} ]`) + more, sensor })

/** From pairs of a second and a value, to a digit for each event. */
async function traceOf(turtle, pairs, name = 'on') {
  const { events } = await runModel(turtle, csv(...pairs.map(([second, v]) => `${second * 1000},a,${v}`)))
  return events.map((event) => (event[name] === null ? '?' : Number(event[name]))).join('')
}

const each = (...values) => values.map((v, i) => [i, v])
const HIGH = 'sc:when "v > 80"'
const LASTING = `${HIGH} ; sc:for "PT2S"`

test.each([
  ['follows its condition', HIGH, {}, each('', 81, '', 80, ''), '01100'],
  [
    'waits, and a missing value neither raises it nor starts the count again',
    LASTING,
    {},
    each(81, '', '', 81),
    '0001',
  ],
  ['clears at its own level', `${HIGH} ; sc:clearWhen "v < 75"`, {}, each(78, 81, 78, '', 74, 78), '011100'],
  ['is off while both conditions hold', `${HIGH} ; sc:clearWhen "v == 99"`, {}, each(99, 81, 99, 81), '0101'],
  [
    'stays on through a gap',
    LASTING,
    { sensor: 'sc:maxGap "PT2S"' },
    [
      [0, 81],
      [2, 81],
      [60, 81],
    ],
    '011',
  ],
  [
    'takes missing values for a gap',
    LASTING,
    { sensor: 'sc:maxGap "PT2S"' },
    each(81, '', '', 81, 81, 81),
    '000001',
  ],
  [
    'is not raised by an old event',
    LASTING,
    { sensor: 'sc:tolerance "PT1M"' },
    [
      [10, 81],
      [0, 81],
      [11, 81],
      [12, 81],
    ],
    '0001',
  ],
  ['reads an increase', 'sc:when "v > 5"', { v: 'sc:delta []' }, each(100, 101, 110, 111), '0010'],
  [
    'sees no invalid value',
    HIGH,
    { v: 'sc:maxValue 200 ; sc:onInvalid sc:SetNull' },
    each(1, 999, 81),
    '001',
  ],
  [
    'publishes only its changes',
    HIGH,
    { v: 'sc:hidden true', sensor: 'sc:reduce []' },
    each(1, 2, 81, 82, 3),
    '010',
  ],
  [
    "reads a window's results, and the time in a window is no gap",
    'sc:when "v.mean > 80" ; sc:for "PT10S"',
    { v: 'sc:aggregate sc:Mean', sensor: 'sc:maxGap "PT1S" ; sc:window [ a sc:Tumbling ; sc:size "PT10S" ]' },
    [
      [0, 81],
      [20, 81],
      [30, 81],
      [40, 90],
      [41, 10],
    ],
    '0010',
  ],
])('an alarm %s', async (_, terms, options, pairs, expected) => {
  expect(await traceOf(alarming(terms, options), pairs)).toBe(expected)
})

test('a formula and another alarm may read it', async () => {
  const more =
    property('rise', 'sc:compute "on and not was"') +
    property('was', 'sc:previous "on"') +
    property('long', 'sc:alarm [ sc:when "on" ; sc:for "PT1S" ]')
  const [turtle, pairs] = [alarming(HIGH, { more }), each(1, 81, 81, 1)]
  expect([await traceOf(turtle, pairs, 'rise'), await traceOf(turtle, pairs, 'long')]).toEqual([
    '0100',
    '0010',
  ])
  expect(explain(await loadModel(turtle))).toContain('long is true when on for PT1S')
})

test.each([
  [alarming('sc:when "v + 1"'), /sc:when: this is a number, where true or false is needed/],
  [alarming(`${HIGH} ; sc:clearWhen "w < 1"`), /sc:clearWhen: the sensor has no single value named "w"/],
  [alarming('sc:when "on"'), /computed from itself/],
  [alarming('sc:for "PT1S"'), /needs sc:when/],
  [alarming(`${HIGH} ] ; sc:unit unit:M ; rdfs:seeAlso [`), /sc:unit has no effect/],
])('refusal %#', async (turtle, why) => {
  expect(await findingsOf(turtle)).toEqual([expect.stringMatching(why)])
})

test('for any readings and any stop, each key is in alarm as the definition says', async () => {
  const turtle = alarming('sc:when "v > 1" ; sc:for "PT3S" ; sc:clearWhen "v < 1"', {
    sensor: 'sc:maxGap "PT2S"',
  })
  const steps = fc.array(
    fc.tuple(fc.nat(2), fc.constantFrom('a', 'a', 'b'), fc.constantFrom(0, 1, 2, 2, 2, 2, 2, 2, '')),
    { minLength: 20, maxLength: 60 },
  )
  let raised = 0
  async function holds(all, limit) {
    let now = 0
    const readings = all.map(([wait, id, v]) => {
      now += wait * 1000
      return { t: now, id, v }
    })
    const expected = readings.map(({ id }, i) => {
      const own = readings.slice(0, i + 1).filter((each) => each.id === id && each.v !== '')
      const isUnbroken = (run) => run.every(({ t, v }, n) => v > 1 && (n === 0 || t - run[n - 1].t <= 2000))
      const raises = (last, end) =>
        own.some((first, start) => last.t - first.t >= 3000 && isUnbroken(own.slice(start, end + 1)))
      return own.findLastIndex(raises) > own.findLastIndex(({ v }) => v < 1)
    })
    const { run } = project(turtle, { in: csv(...readings.map(({ t, id, v }) => `${t},${id},${v}`)) })
    const events = [...(await run({ limit })).events, ...(await run()).events]
    expect(events.map(({ on }) => on)).toEqual(expected)
    raised += Number(expected.includes(true))
  }
  await fc.assert(fc.asyncProperty(steps, fc.integer({ min: 1, max: 19 }), holds), { seed: 16, numRuns: 10 })
  expect(raised).toBeGreaterThan(2)
})

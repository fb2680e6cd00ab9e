// Values that must come out exactly right, whatever their type and wherever they come from.
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { describe as describeModel } from '../../src/index.ts'
import {
  accumulate,
  mergeAccumulators,
  resultOf,
  startAccumulator,
} from '../../src/steps/window/aggregates/accumulator.ts'
import { KEY, model, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, loadModel, runModel } from '../support/run.js'

const WINDOW = 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]'
const rawWith = (terms) => RAW_TIME + RAW_KEY + property('v', terms)
const csv = (values) => `t,id,v\n${values.map((value, i) => `${i},a,${value}\n`).join('')}`
const valuesOf = ({ events }) => events.map(({ v }) => v)

describe('a 64-bit integer keeps its digits', () => {
  const raw = rawWith('sc:runtimeType xsd:long')

  test('in aggregates', async () => {
    const turtle = model({ raw, v: 'sc:aggregate sc:Sum, sc:StdDev', sensor: WINDOW })
    const { lines } = await runModel(turtle, csv([1n, 3n, 5n].map((last) => 2n ** 62n + last)))
    expect(lines[0]).toContain('{"sum":13835058055282163721,"stdDev":2}')
  })

  test('in any sum, however it is split and merged', () => {
    const long = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)
    const some = fc.array(fc.oneof(long, fc.bigInt(-9n, 9n)), { minLength: 1 })
    const asCell = (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value)
    function gather([first, ...rest]) {
      const values = startAccumulator(asCell(first), 0)
      for (const value of rest) accumulate(values, asCell(value), 0)
      return values
    }
    fc.assert(
      fc.property(some, some, (a, b) => {
        const values = gather(a)
        mergeAccumulators(values, gather(b))
        expect(resultOf('sum', values, true)).toBe(asCell([...a, ...b].reduce((x, y) => x + y)))
        const whole = resultOf('stdDev', gather([...a, ...b]))
        expect(Math.abs(resultOf('stdDev', values) - whole)).toBeLessThanOrEqual(1e-9 * whole)
      }),
    )
  })

  test('when it is rounded', async () => {
    const input = csv(['1234567890123456784', '-1234567890123456785'])
    const { lines } = await runModel(model({ raw, v: 'sc:resolution 10' }), input)
    expect(lines.map((line) => /"v":(.*)}/.exec(line)[1])).toEqual([
      '1234567890123456780',
      '-1234567890123456790',
    ])
  })

  test('against a deadband', async () => {
    const input = csv([0n, 1n, 2n].map((last) => 2n ** 62n + last))
    const { events } = await runModel(model({ raw, v: 'sc:deadband 1', sensor: 'sc:reduce []' }), input)
    expect(events.map(({ timestamp }) => timestamp)).toEqual([0, 2])
  })
})

test.each([
  ['sc:oneOf ( 7 true )', ['7', '7.0', 'true']],
  ['sc:noneOf ( 7 )', ['10', 'true', 'abc']],
  ['sc:minValue 8', ['10']],
])('a cell of no stated type meets %s by what it spells', async (condition, expected) => {
  const turtle = model({ raw: rawWith(''), sensor: `sc:where [ sc:from "v" ; ${condition} ]` })
  expect(valuesOf(await runModel(turtle, csv(['7', '7.0', '10', 'true', 'abc'])))).toEqual(expected)
})

test('a boolean with a numeric type is 1 or 0', async () => {
  const turtle = model({ raw: rawWith('sc:runtimeType xsd:boolean'), v: 'sc:runtimeType xsd:int' })
  expect(valuesOf(await runModel(turtle, csv(['on', 'off'])))).toEqual([1, 0])
})

test("a source's resolution does not round a mean", async () => {
  const means = `:means sc:source :s ; ${WINDOW} ; sc:schema ( ${property('v', 'sc:aggregate sc:Mean')} ) .`
  expect(valuesOf(await runModel(model({ v: 'sc:resolution 1' }) + means, csv([1, 2])))).toEqual([
    { mean: 1.5 },
  ])
})

test('a previous value in another unit is not promised the range of the current one', async () => {
  const schema =
    TIME + KEY + property('v', 'sc:maxValue 100') + property('before', 'sc:previous "v" ; sc:unit unit:DEG_F')
  const loaded = await loadModel(model({ raw: rawWith('sc:unit unit:DEG_C'), schema }))
  const { properties } = JSON.parse(await describeModel(loaded, { as: 'json-schema' }))
  expect([properties.v.maximum, properties.before.maximum]).toEqual([100, undefined])
})

test('a timestamp in seconds can share its description with the raw data model', async () => {
  const time =
    ':t sc:runtimeName "t" ; sc:runtimeType xsd:dateTime ; sc:unit unit:SEC ; sc:functionality sc:Timestamp .'
  const { events } = await runModel(time + model({ raw: ':t', schema: ':t' }), 't\n60\n')
  expect(events).toEqual([{ t: '1970-01-01T00:01:00.000Z' }])
})

test.each([
  [{ raw: rawWith('sc:unit unit:K ; sc:difference true'), v: 'sc:difference false' }, /is a difference/],
  [
    {
      v: 'ssn-system:hasSystemProperty [ a ssn-system:MeasurementRange ; schema:minValue 5 ; schema:maxValue 1 ]',
    },
    /no value/,
  ],
  [{ v: 'sc:onInvalid sc:Flag' }, /sc:onInvalid has no effect/],
  [{ sensor: 'sc:onInvalid sc:Flag' }, /sc:onInvalid has no effect/],
  [{ v: 'sc:maxVaule 3 ; sc:onInvalid sc:Flag' }, /sc:maxVaule/],
  [{ v: 'sc:maxVaule 3', sensor: 'sc:onInvalid sc:Flag' }, /sc:maxVaule/],
  [{ raw: rawWith('sc:maxVaule 3 ; sc:onInvalid sc:Flag') }, /sc:maxVaule/],
  [{ v: 'sc:deadband 1', sensor: 'sc:redcue []' }, /sc:redcue/],
  [{ v: 'sc:aggregate sc:Mean', sensor: 'sc:windw [] ; sc:tolerance "PT1S"' }, /sc:windw/],
  [{ sensor: 'sc:where [ sc:from "v" ; sc:onOf ( 1 ) ]' }, /sc:onOf/],
])('%j is one finding', async (terms, expected) => {
  expect(await findingsOf(model(terms))).toEqual([expect.stringMatching(expected)])
})

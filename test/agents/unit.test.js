import fc from 'fast-check'
import { expect, test } from 'vitest'
import { allRows } from '../../src/core/batch.ts'
import { createUnitAgent } from '../../src/steps/convert/unit-agent.ts'
import { knownUnit } from '../../src/units/catalogue.ts'
import { conversion } from '../../src/units/convert.ts'

const TARGET = { name: 'v', column: 0 }
const PAIRS = [
  'DEG_F DEG_C',
  'DEG_C K',
  'K DEG_F',
  'PSI BAR',
  'M KiloM',
  'J NanoJ',
  'PPM PERCENT',
  'IN MilliM',
]

const linear = fc.constantFrom(...PAIRS).map((pair) => conversion(...pair.split(' ').map(knownUnit)))
const resolution = fc.constantFrom(1e-9, 0.001, 0.01, 0.05, 0.1, 0.25, 1 / 3, 1, 5, 1000)
const anyValue = fc.oneof(
  fc.integer().map((n) => n / 100),
  fc.double({ min: -1e15, max: 1e15 }),
)

function through(steps, values) {
  let batch = { columns: [Float64Array.from(values)], size: values.length, rows: allRows(values.length) }
  for (const adjustments of steps) batch = createUnitAgent({ adjustments }).process(batch)
  return [...batch.columns[0]]
}

test('converting and rounding in one pass gives what one after the other gives, at half steps too', () => {
  const holds = (linear, resolution, values, steps) => {
    const halves = steps.map((step) => ((step + 0.5) * resolution - linear.offset) / linear.factor)
    const all = [...values, ...halves, ...halves.map((half) => Number(half.toPrecision(12)))]
    const both = [
      { ...TARGET, linear },
      { ...TARGET, resolution },
    ]
    expect(through([both], all)).toEqual(through([[both[0]], [both[1]]], all))
  }
  const steps = fc.array(fc.oneof(fc.integer({ min: -5000, max: 5000 }), fc.integer()))
  fc.assert(fc.property(linear, resolution, fc.array(anyValue), steps, holds), { numRuns: 2000 })
})

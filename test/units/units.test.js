import fc from 'fast-check'
import { expect, test } from 'vitest'
import { convertUnits, searchUnits } from '../../src/index.ts'
import { aliases, allUnits, unitNamed } from '../../src/units/catalogue.ts'
import { areConvertible, convert } from '../../src/units/convert.ts'
import { createRounder } from '../../src/units/rounding.ts'

test.each([
  [212, 'DEG_F', 'DEG_C', 100],
  [32, 'DEG_F', 'DEG_C', 0],
  [0, 'K', 'DEG_F', -459.67],
  [400, 'PPM', 'PERCENT', 0.04],
  [60, 'rpm', 'HZ', 1],
  [60, 'rpm', 'RAD-PER-SEC', 6.28318530717959],
  [1, 'PSI', 'HectoPA', 68.9475729316836],
  [1, 'GAL_US', 'L', 3.785411784],
  [760, 'TORR', 'ATM', 1],
  [1, 'kWh', 'MegaJ', 3.6],
  [100, 'C', 'F', 212],
  [1, 'DegreeCelsius', 'Kelvin', 274.15],
  [0, 'Cel', '[degF]', 32],
  [0, 'CEL', 'FAH', 32],
  [1, 'KibiBYTE', 'BIT', 8192],
  [3, 'DeciB', 'DeciB', 3],
])('%s %s in %s is %s', (value, from, to, expected) => {
  expect(convertUnits(value, from, to)).toBe(expected)
})

test.each([
  ['HZ', 'BQ'],
  ['N-M', 'J'],
  ['W', 'VAR'],
  ['W', 'VA'],
  ['PERCENT', 'DEG'],
  ['GRAY', 'SV'],
  ['DeciB', 'PERCENT'],
  ['PH', 'NTU'],
  ['CCY_USD', 'CCY_EUR'],
  ['GM-PER-KiloGM', 'MilliL-PER-L'],
  ['unit:C', 'DEG_C'],
])('%s does not convert to %s', (from, to) => {
  expect(() => convertUnits(1, from, to)).toThrow('does not convert')
})

test('no offset applies to a difference', () => {
  expect(convertUnits(9, 'DEG_F', 'DEG_C', { difference: true })).toBe(5)
})

test('tenths of a degree Celsius come back from Fahrenheit with no noise', () => {
  for (let tenths = -2700; tenths <= 10_000; tenths++) {
    expect(convertUnits((18 * tenths + 3200) / 100, 'DEG_F', 'DEG_C')).toBe(tenths / 10)
  }
})

test('a difference converts there and back between any two units that convert', () => {
  const units = allUnits()
  const returns = fc.property(
    fc.constantFrom(...units),
    fc.nat(),
    fc.integer({ min: 1 }),
    (from, pick, value) => {
      const partners = units.filter((unit) => areConvertible(from, unit))
      const to = partners[pick % partners.length]
      expect(areConvertible(to, from)).toBe(true)
      expect(convert(convert(value, from, to, true), to, from, true) / value).toBeCloseTo(1, 12)
    },
  )
  fc.assert(returns, { numRuns: 2000 })
})

test('rounding agrees with whole-number arithmetic, halves away from zero', () => {
  const agrees = fc.property(
    fc.integer(),
    fc.constantFrom(2, 10, 50, 100, 250, 1000, 5000),
    (thousandths, step) => {
      const expected =
        Math.sign(thousandths) * Math.floor((2 * Math.abs(thousandths) + step) / (2 * step)) * step
      expect(createRounder(step / 1000)(thousandths / 1000)).toBe(expected / 1000 + 0)
    },
  )
  fc.assert(agrees, {
    numRuns: 5000,
    examples: [
      [350, 100],
      [-1005, 10],
      [-1, 100],
    ],
  })
})

test('every alias names a unit, and a search finds one by its words', () => {
  expect(aliases().filter(([, name]) => !unitNamed(name))).toEqual([])
  expect(searchUnits('degree fahrenheit')[0].name).toBe('DEG_F')
})

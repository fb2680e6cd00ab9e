// No text may crash the parsers of formulas and time patterns. Those of the formats have formats/properties.test.js.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Unusable } from '../src/core/errors.ts'
import { ExpressionError, parseExpression } from '../src/steps/compute/parse.ts'
import { compilePattern } from '../src/time/pattern.ts'

const SEEDED = { seed: 15, numRuns: 2000 }

const textOf = (...pieces) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary', maxLength: 2 })), {
      maxLength: 30,
    })
    .map((all) => all.join(''))

function outcomeOf(formula) {
  try {
    return parseExpression(formula).at
  } catch (error) {
    if (error instanceof ExpressionError) return error.at
    throw error
  }
}

test('a formula is parsed, or refused at one of its characters', () => {
  const formulas = textOf(..."()+-*/,. '", 'a', 'min', 'sqrt', '1', '1e999')
  fc.assert(
    fc.property(formulas, (formula) => outcomeOf(formula) <= formula.length),
    SEEDED,
  )
})

test.each(['(', '-', 'abs(', 'a+'])('a formula of 100,000 times %s is refused', (piece) => {
  expect(() => parseExpression(`${piece.repeat(100_000)}a`)).toThrow(ExpressionError)
})

test('a time pattern is refused, or gives a time or nothing for any text', () => {
  const patterns = textOf('yyyy', 'MM', 'MMM', 'dd', 'HH', 'h', 'a', 'mm', 'SSS', 'z', ..."[]' -:.(\\")
  const holds = (pattern, text) => {
    const parse = compilePattern(`yyyy-MM-dd${pattern}`)
    const reading = parse instanceof Unusable ? undefined : parse(`2026-03-01${text}`)
    return reading === undefined || Number.isFinite(reading.local)
  }
  fc.assert(fc.property(patterns, textOf('12', '99', 'Mar', 'PM', 'CET', ...' -:.'), holds), SEEDED)
})

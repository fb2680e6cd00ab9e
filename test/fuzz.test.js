// No text may crash the parsers of formulas and time patterns. Those of the formats have formats/properties.test.js.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { allRows, cellAt } from '../src/core/batch.ts'
import { Unusable } from '../src/core/errors.ts'
import { checkValue } from '../src/formulas/check.ts'
import { createEvaluator } from '../src/formulas/evaluate.ts'
import { FUNCTIONS, operationOf } from '../src/formulas/operations/index.ts'
import { FormulaError, parseFormula } from '../src/formulas/parse.ts'
import { compilePattern } from '../src/time/pattern.ts'

const SEEDED = { seed: 15, numRuns: 2000 }

const textOf = (...pieces) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary', maxLength: 2 })), {
      maxLength: 30,
    })
    .map((all) => all.join(''))

const OPERANDS = {
  n: { type: 'double', cells: [0, -2.5, 1e308, null, 7] },
  c: { type: 'double', unit: 'DEG_C', cells: [20.1, null, -273.15, 80, 1e-300] },
  w: { type: 'long', cells: [2n ** 63n - 1n, -1, 0, 64, null] },
  on: { type: 'boolean', cells: [null, true, false, true, false] },
  s: { type: 'string', cells: ['', ' a😀', null, 'a', '7'] },
  t: { type: 'dateTime', cells: [0, 1767225600000, null, -1, 5] },
  u: { type: 'any', cells: ['x', '7', true, 2.5, null] },
}
const [NAMES, COLUMNS] = [Object.keys(OPERANDS), Object.values(OPERANDS).map(({ cells }) => cells)]
const HOLDS = {
  double: Number.isFinite,
  integer: (cell) => typeof cell === 'bigint' || Number.isSafeInteger(cell),
  boolean: (cell) => typeof cell === 'boolean',
  string: (cell) => typeof cell === 'string',
}

/** Says whether it ran. If so, each row has a value of the formula's type, whichever rows it is worked out with. */
function tryFormula(text, unit) {
  function leafOf(syntax) {
    if (!NAMES.includes(syntax.name)) throw new FormulaError(syntax, 'unknown')
    return { ...OPERANDS[syntax.name], column: NAMES.indexOf(syntax.name) }
  }
  try {
    const { formula } = checkValue(
      parseFormula(text),
      { has: (name) => NAMES.includes(name), leafOf },
      { unit },
    )
    const [together, alone] = [256, 1].map((pass) => createEvaluator(formula, pass)(COLUMNS, allRows(5), 5))
    expect(alone).toEqual(together)
    for (let row = 0; row < 5; row++)
      expect(cellAt(together, row)).toSatisfy((cell) => cell === null || HOLDS[formula.type](cell))
    return true
  } catch (error) {
    if (!(error instanceof FormulaError)) throw error
    expect(error.at).toBeLessThanOrEqual(text.length)
    return false
  }
}

test('any text is run as a formula, or refused at one of its characters', () => {
  const texts = textOf(...'()+-*/%,. \'"[]<>=!', ...NAMES, 'not ', ' and ', 'if(', 'min', '1', '1e999', '[K]')
  fc.assert(
    fc.property(texts, (text) => void tryFormula(text)),
    SEEDED,
  )
})

test('a well-formed formula is refused, or gives values of its type', () => {
  const literals = [
    '0',
    '1',
    '-3',
    '0.5',
    '1e999',
    '0xFFFFFFFFFFFFFFFF',
    'true',
    '"a"',
    '""',
    '5[DEG_F]',
    '2[K]',
    '1[MIN]',
  ]
  const { formula } = fc.letrec((tie) => ({
    formula: fc.oneof({ maxDepth: 3 }, fc.constantFrom(...NAMES, ...literals), tie('infix'), tie('call')),
    infix: fc
      .tuple(tie('formula'), fc.constantFrom(...'+-*/%<>', '==', '!=', '>=', 'and', 'or not'), tie('formula'))
      .map((parts) => `(${parts.join(' ')})`),
    call: fc
      .tuple(fc.constantFrom(...FUNCTIONS), tie('formula'), tie('formula'), tie('formula'))
      .map(([name, ...all]) => `${name}(${all.slice(0, operationOf(name).takes.length)})`),
  }))
  const cases = fc.sample(fc.tuple(formula, fc.constantFrom(undefined, undefined, 'DEG_C')), {
    ...SEEDED,
    numRuns: 10_000,
  })
  expect(cases.filter(([text, unit]) => tryFormula(text, unit)).length).toBeGreaterThan(1500)
})

test.each(['(', '-', 'abs(', 'a+', 'not '])('a formula of 100,000 times %s is refused', (piece) => {
  expect(() => parseFormula(`${piece.repeat(100_000)}a`)).toThrow(FormulaError)
})

test.each([
  [`${'('.repeat(499)}n${')'.repeat(499)}`],
  [`${'-'.repeat(999)}n`],
  [`c${' + 1[K] - 1[DEG_F]'.repeat(160)} > 0`],
  [`${'replace('.repeat(100)}s${', "a", "aaaaaaaaaa")'.repeat(100)}`],
])('the longest formulas run: %#', (text) => {
  expect(tryFormula(text)).toBe(true)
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

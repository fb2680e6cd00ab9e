import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { check, describe as describeSensor } from '../../src/index.ts'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, loadModel, runModel } from '../support/run.js'

/** A type or a unit, or nothing. */
const termsOf = (kind) =>
  kind && (/^[a-z]/.test(kind) ? `sc:runtimeType xsd:${kind}` : `sc:unit unit:${kind}`)

function computing(formula, operands, result) {
  const each = (terms) =>
    Object.entries(operands)
      .map(([name, kind]) => property(name, terms(kind)))
      .join('')
  return model({
    raw: RAW_TIME + each(termsOf),
    schema:
      TIME +
      each(() => 'sc:hidden true') +
      property('v', `sc:compute ${JSON.stringify(formula)} ; ${termsOf(result) ?? ''}`),
  })
}

/** As they are written, so that no digit is lost. */
async function resultsOf(formula, operands, rows, result) {
  const input = [`t,${Object.keys(operands)}`, ...rows.map((row) => `1,${row}`)].join('\n')
  const { lines } = await runModel(computing(formula, operands, result), input)
  return lines.map((line) => /"v":(.*)\}/.exec(line)[1])
}

const [NUMBER, LONG, TEXT, CELSIUS] = ['double', 'long', 'string', 'DEG_C'].map((a) => ({ a }))
const both = (kind, other = kind) => ({ a: kind, b: other })
const TRUTHS = ['true,', 'false,', ',true', ',false', 'true,false']

test.each([
  ['a and b', both('boolean'), TRUTHS, [null, false, null, false, false]],
  ['a or b', both('boolean'), TRUTHS, [true, null, true, null, true]],
  ['not a == 1 or a > 5 and false', NUMBER, [1, 2, ''], [false, true, null]],
  ['if(a > 0, 1 / a, b)', both('double'), ['2,', '0,7', ',7'], [0.5, 7, null]],
  ['coalesce(a, b, -1)', both('double'), ['1,2', ',2', ','], [1, 2, -1]],
  ['(a > 1) + (a > 2)', NUMBER, [3, 2, ''], [2, 1, null]],
  ['a', { a: 'boolean' }, [true, false], [1, 0]],
  ['true', NUMBER, [1], [true]],
  ['missing(a)', TEXT, ['x', ''], [false, true]],
  // Noise
  ['a + b == 0.3', both('double'), ['0.1,0.2', '0.1,0.200000000001'], [true, false]],
  ['a - b >= 1.2', both('DEG_C'), ['21.3,20.1', '21.3,20.11'], [true, false]],
  [
    'a == b',
    both('DEG_C', 'DEG_F'),
    ['37,98.6', '37.777777777778,100', '37.0000001,98.6'],
    [true, true, false],
  ],
  ['floor(a * 100)', NUMBER, [4.35, -0.07, 0.999], [435, -7, 99]],
  ['ceil(a * 100)', NUMBER, [1.1, 1.101], [110, 111]],
  ['round(a * 100)', NUMBER, [1.005, -1.005, 1.004, 1e20], [101, -101, 100, 1e22]],
  ['a % b', both('double'), ['0.3,0.1', '5.5,2', '-7,2', '1,0'], [0, 1.5, -1, null]],
  // Units
  ['floor(a)', CELSIUS, [20.9, -0.5], [20, -1], 'DEG_C'],
  ['round(a * 10) / 10', { a: 'DEG_F' }, [70.25], [70.3], 'DEG_F'],
  ['round(a)', { a: 'BAR' }, [1.6], [200], 'KiloPA'],
  ['a % 360', { a: 'DEG' }, [370, 720], [10, 0], 'DEG'],
  ['a % 1[HR]', { a: 'MIN' }, [130], [10], 'MIN'],
  ['a > 80', { a: 'PERCENT' }, [81, 79], [true, false]],
  ['a > if(b, 40, 60)', both('PERCENT', 'boolean'), ['50,true', '50,false'], [true, false]],
  ['a > -5[DEG_C]', { a: 'DEG_F' }, [23, 24], [false, true]],
  ['a > 0', CELSIUS, [-1, 1], [false, true]],
  ['a * b > 1[KiloW]', both('V', 'MilliA'), ['230,5000', '230,4000'], [true, false]],
  ['a - b > 9[DEG_F]', both('DEG_C'), ['25,20', '25.1,20'], [false, true]],
  ['a > b - 5[DEG_C]', both('DEG_C'), ['76,80', '75,80'], [true, false]],
  ['a - 5[K] > 20', CELSIUS, [25, 26], [false, true]],
  ['a + 9[DEG_F]', CELSIUS, [20], [25], 'DEG_C'],
  ['pow(2, (a - 25[DEG_C]) / 10[K])', CELSIUS, [45], [4]],
  ['coalesce(a, 20)', CELSIUS, [37.777777777778, ''], [37.777777777778, 20], 'DEG_C'],
  ['if(a > 100, 100, a)', CELSIUS, [120, 0], [212, 32], 'DEG_F'],
  ['if(a > 1, 5, 0)', NUMBER, [2, 0], [5, 0], 'KiloW'],
  ['min(a, 50[DEG_C])', CELSIUS, [60, 20.1], [50, 20.1], 'DEG_C'],
  [
    'a >= "2026-01-01T00:00:00Z"',
    { a: 'dateTime' },
    ['2025-12-31T23:59:59.999Z', '2026-01-01'],
    [false, true],
  ],
  ['pow(a, 2)', { a: 'CentiM' }, [30], [0.09], 'M2'],
  ['sin(a) + cos(2 * a)', { a: 'DEG' }, [30, 180], [1, 1]],
  ['tan(a)', { a: 'DEG' }, [45, 90], [1, null]],
  ['atan2(a, b)', both('M', 'CentiM'), ['1,100'], [45], 'DEG'],
  ['atan2(a, b)', both('double'), ['1,0'], [Math.PI / 2]],
  ['ln(exp(a)) + log10(a)', NUMBER, [100, 0], [102, null]],
  ['pow(a, 0)', NUMBER, [''], [null]],
  // Bits
  ['bit(a, 63)', LONG, [-1, '9223372036854775807'], [true, false]],
  ['bit(a, 0)', { a: '' }, ['9007199254740993', 'x'], [true, null]],
  ['bit(a, b)', both('double'), ['4,2', '4.5,2', '1e300,2', '4,64'], [true, null, null, null]],
  ['bits(a, 0, 64)', LONG, [-1], [2n ** 64n - 1n]],
  ['coalesce(a, 0) == 0x20000000000001', LONG, [2n ** 53n + 1n, 2n ** 53n], [true, false]],
  ['a % 10', LONG, [2n ** 53n + 1n, 17], [3, 7]],
  // Text
  [
    'concat(a, "-", b, "-", b > 1)',
    both('string', 'long'),
    [`x,${2n ** 53n + 1n}`, ',1'],
    ['x-9007199254740993-true', null],
  ],
  ['replace(lower(trim(concat(" ", a))), ".", "$&")', TEXT, ['A.B.'], ['a$&b$&']],
  ['substring(a, 1, 2)', TEXT, ['😀é😀x', 'a'], ['é😀', '']],
  ['contains(a, "5""")', TEXT, ['"a 5"" pipe"', '5'], [true, false]],
  ['a == "007"', { a: '' }, ['007', '7'], [true, false]],
  // No word is reserved.
  ['if(if > 1, round(round), true)', { if: '', round: '', true: '' }, ['2,1.5,9', '0,1.5,9'], [2, 9]],
  ['not - and * or', { not: '', and: '', or: '' }, ['7,2,3'], [1]],
  ['not and and', { not: 'boolean', and: 'boolean' }, ['true,false'], [false]],
])('%s of %j', async (formula, operands, rows, expected, result) => {
  const written = expected.map((value) => (typeof value === 'bigint' ? `${value}` : JSON.stringify(value)))
  expect(await resultsOf(formula, operands, rows, result)).toEqual(written)
})

test.each([
  ['a > 2[BAR]', CELSIUS, '> 2', /cannot compare a value in unit:DEG_C and a value in unit:BAR/],
  ['a > 2[DEG_X]', CELSIUS, '2[', /not a QUDT unit. Did you mean/],
  ['a * b > 5', both('KiloW', 'MIN'), '> 5', /not clear which unit/],
  ['a > b', both('DEG_C', 'double'), '> b', /no unit. Set its sc:unit/],
  ['if(a > 1, 100, 0)', NUMBER, 'if', /as in 5\[PERCENT\]/, 'PERCENT'],
  ['a > b', both('PERCENT', 'double'), '> b', /no unit. Set its sc:unit/],
  ['round(a + b) > 1[BAR]', both('BAR', 'PSI'), 'round', /which unit is meant/],
  ['a / 10[DEG_C]', CELSIUS, '/', /Write them in \[K\]/],
  ['ln(a)', { a: 'BAR' }, 'ln', /takes a plain number/],
  ['sin(a)', { a: 'M' }, 'sin', /takes an angle/],
  ['if(a > 1, a, 1 < 2) + lower(a)', NUMBER, 'a)', /"a" is a number, where text is needed/],
  ['if(a, 1, 2)', NUMBER, 'a,', /where true or false is needed/],
  ['a == b', both(''), '==', /sc:runtimeType/],
  ["a == 'run'", TEXT, "'run'", /text goes in double quotes/],
  ['a = 1', NUMBER, '= 1', /Write ==/],
  ['a > 1 AND a < 2', NUMBER, 'AND', /Write and/],
  ['1 < a < 2', NUMBER, '< 2', /do not chain/],
  ['bits(a, 60, 5)', LONG, 'bits', /bits 0 to 63/],
  ['rond(a)', NUMBER, 'rond', /Did you mean round/],
  ['round(a, 2)', NUMBER, 'round', /sc:resolution/],
  ['if(a > 1, "high", 0)', NUMBER, '0)', /this is a number, where text is needed/],
  ['concat("a", "b) + a', NUMBER, '\\"b', /no closing quote/],
])('%s is refused', async (formula, operands, at, why, result) => {
  const text = PREFIXES + computing(formula, operands, result)
  const findings = await check({ file: 'model.ttl', text })
  expect(findings.map(({ message }) => message)).toEqual([expect.stringMatching(why)])
  const [{ line, column }] = findings
  expect(text.split('\n')[line - 1].slice(column - 1, column - 1 + at.length)).toBe(at)
})

test('an error in a formula of several lines stands at its character', async () => {
  const text =
    PREFIXES + model({ schema: TIME + property('w', 'sc:compute """if(1 > 2,\n  "a\\u00e9", nobody)"""') })
  const [{ line, column }] = await check({ file: 'model.ttl', text })
  expect(text.split('\n')[line - 1].slice(column - 1)).toMatch(/^nobody/)
})

test('bits are those of the 64-bit word', async () => {
  const word = fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(-(2n ** 40n), 2n ** 40n))
  const rows = fc
    .sample(fc.tuple(word, fc.nat(63), fc.nat(63)), { seed: 16, numRuns: 2000 })
    .map(([value, first, more]) => [value, first, 1 + (more % (64 - first))])
  const expected = rows.map(([value, first, count]) => {
    const digits = (value < 0n ? value + 2n ** 64n : value).toString(2).padStart(64, '0')
    return `${BigInt(`0b${digits.slice(64 - first - count, 64 - first)}`)}`
  })
  expect(await resultsOf('bits(a, b, c)', { a: 'long', b: 'int', c: 'int' }, rows)).toEqual(expected)
})

test('a temperature equals itself in another unit, and nothing beside it', async () => {
  const hundredths = fc.sample(fc.integer({ min: -27_000, max: 200_000 }), { seed: 16, numRuns: 2000 })
  const rows = hundredths.map((c, i) => [c / 100, (c * 18 + 32_000 + (i % 3) - 1) / 1000])
  expect(await resultsOf('(a < b) - (a > b)', both('DEG_C', 'DEG_F'), rows)).toEqual(
    rows.map((_, i) => `${(i % 3) - 1}`),
  )
})

test('descriptions carry the type of each result', async () => {
  const formulas = { on: 'bit(v, 0)', mode: 'bits(v, 1, 2)', word: 'if(v > 1, "a", "b")', half: 'v / 2' }
  const results = Object.entries(formulas).map(([name, text]) => property(name, `sc:compute '${text}'`))
  const loaded = await loadModel(model({ schema: TIME + property('v') + results.join('') }))
  const { properties } = JSON.parse(describeSensor(loaded, { as: 'json-schema' }))
  expect(Object.keys(formulas).map((name) => properties[name].type[0])).toEqual([
    'boolean',
    'integer',
    'string',
    'number',
  ])
})

test.each([
  ['its own', '', 'sc:maxValue 9 ; sc:onInvalid sc:SetNull'],
  ['a raw', 'sc:maxValue 9 ; sc:onInvalid sc:SetNull', ''],
])('a value that %s range sets to null is missing to a formula', async (_, raw, v) => {
  const schema =
    TIME +
    property('v', v) +
    property('twice', 'sc:compute "v * 2"') +
    property('filled', 'sc:compute "coalesce(twice, -1) + 0"') +
    property('next', 'sc:compute "filled + 1"')
  const { events } = await runModel(model({ raw: RAW_TIME + property('v', raw), schema }), 't,v\n1,4\n2,99\n')
  expect(events.map(({ twice, filled, next }) => [twice, filled, next])).toEqual([
    [8, 8, 9],
    [null, -1, 0],
  ])
})

describe('sc:where with a formula', () => {
  const selecting = (when, terms = {}) => model({ sensor: `sc:where [ sc:when '${when}' ]`, ...terms })

  test('skips what is false or unknown, and rejects what cannot be read', async () => {
    const input = 't,id,v\n1,a,1\n2,a,2\n3,b,3\nsoon,b,3\n4,a,\n5,a\nsoon,a,6\n'
    const { events, counters } = await runModel(selecting('v > 1 and id != "b"'), input)
    expect(events.map(({ v }) => v)).toEqual([2])
    expect(counters).toMatchObject({ skipped: 4, rejected: 2 })
  })

  test("reads the source's units, nested values and items, and changes no value", async () => {
    const raw =
      RAW_TIME +
      RAW_KEY +
      property('n') +
      property('in', `sc:schema ( ${property('f', 'sc:unit unit:DEG_F ; sc:scale 0.1')} )`) +
      property('xs', 'sc:items [ sc:runtimeType xsd:int ]')
    const turtle = selecting('f > 100 and xs[1] == 2 and n > 6', {
      format: 'a sc:Json',
      raw,
      schema: TIME + KEY + property('n'),
    })
    const records = [
      [1001, '7'],
      [1000, '8'],
      [1001, 'x'],
    ].map(([f, n]) => ({ t: 1, id: 'a', n, in: { f }, xs: [1, 2] }))
    expect((await runModel(turtle, JSON.stringify(records))).events.map(({ n }) => n)).toEqual(['7'])
  })

  test.each([
    ["sc:when 'v + 1'", /where true or false is needed/],
    ["sc:when 'w > 1'", /the source has no property "w"/],
    ["sc:when 'v > 1' ; sc:maxValue 3", /no effect beside sc:when/],
    ['sc:maxValue 3', /needs sc:from/],
  ])('%s is refused', async (terms, why) => {
    expect(await findingsOf(model({ sensor: `sc:where [ ${terms} ]` }))).toEqual([expect.stringMatching(why)])
  })
})

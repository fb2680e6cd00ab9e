import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { check, describe as describeSensor } from '../../src/index.ts'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, loadModel, runModel } from '../support/run.js'

/** Each operand is a unit, perhaps with further terms. Without one it has no stated type. */
function computing(expression, operands, result = '', sensor = '') {
  const each = (terms) =>
    Object.entries(operands)
      .map(([name, unit]) => property(name, terms(unit)))
      .join('')
  return model({
    raw: RAW_TIME + each((unit) => unit && `sc:unit unit:${unit}`),
    schema:
      TIME +
      each(() => 'sc:hidden true') +
      property('v', `sc:compute "${expression}" ${result && `; sc:unit unit:${result}`}`),
    sensor,
  })
}

async function resultsOf(expression, operands, result, ...rows) {
  const input = [`t,${Object.keys(operands)}`, ...rows.map((row) => `1,${row}`)].join('\n')
  return (await runModel(computing(expression, operands, result), input)).events.map(({ v }) => v)
}

const [RISE, CELSIUS] = ['DEG_C ; sc:difference true', { a: 'DEG_C', b: 'DEG_C' }]

test.each([
  ['a * b', { a: 'V', b: 'MilliA' }, 'KiloVA', '230,5000', 1.15],
  ['sqrt(a * a + b * b)', { a: 'KiloW', b: 'KiloVAR' }, 'KiloVA', '3,4', 5],
  ['a / b', { a: 'KiloW', b: 'KiloVA' }, '', '4,5', 0.8],
  ['a / b', { a: '', b: '' }, 'PERCENT', '1,4', 25],
  ['a * b', { a: 'N', b: 'CentiM' }, 'N-M', '10,50', 5],
  ['a * b', { a: 'N-M', b: 'REV-PER-MIN' }, 'W', '30,1', Math.PI],
  ['a / 2', { a: 'HZ' }, 'REV-PER-MIN', '50', 1500],
  ['a * b', { a: 'RAD-PER-SEC', b: 'M' }, 'M-PER-SEC', '3,2', 6],
  ['a * b', { a: 'KiloW', b: 'MIN' }, 'KiloW-HR', '2,90', 3],
  ['max(a - b, 0)', { a: 'BAR', b: 'KiloPA' }, 'KiloPA', '1,130', 0],
  ['min(a, b, 2 * a)', { a: 'M', b: 'FT' }, 'M', '1,1', 0.3048],
  ['a - b', CELSIUS, RISE, '21.3,20.1', 1.2],
  ['a - b', CELSIUS, 'K', '21.3,20.1', 1.2],
  ['a - b', { a: 'DEG_F', b: 'DEG_F' }, 'DEG_F ; sc:difference true', '70,60', 10],
  ['(a + b) / 2', { a: 'DEG_C', b: 'DEG_F' }, 'DEG_C', '10,86', 20],
  ['0.3 * a + 0.7 * b', CELSIUS, 'DEG_C', '10,20', 17],
  ['a + b', { a: 'DEG_C', b: 'DEG_F ; sc:difference true' }, 'DEG_C', '20,9', 25],
  [
    'a * b * (c - d)',
    { a: 'KiloGM-PER-SEC', b: 'J-PER-KiloGM-K', c: 'DEG_C', d: 'DEG_C' },
    'KiloW',
    '2,4190,70,50',
    167.6,
  ],
  ['a / (b * c)', { a: 'PA', b: 'J-PER-KiloGM-K', c: 'DEG_C' }, 'KiloGM-PER-M3', '86100,287,26.85', 1],
  ['1 / (a - b)', { a: 'DEG_C', b: 'DEG_F' }, 'PER-K', '37,98.6', null],
  ['sqrt(a)', { a: '' }, '', '-1', null],
  ['-a - -2 * abs(a)', { a: '' }, '', '-3', 9],
  ['a + b', { a: '', b: '' }, '', '0.1,0.2', 0.3],
  ['a / b', { a: '', b: '' }, '', '1,3', 1 / 3],
  ['a - b', { a: '', b: '' }, '', '9007199254740991,9007199254740990', 1],
  ["'flow rate' * 2", { 'flow rate': '' }, '', '4', 8],
  ['constructor + __proto__', { constructor: '', ['__proto__']: '' }, '', '1,2', 3],
  [
    'a - b',
    { a: 'MilliSEC ; sc:runtimeType xsd:dateTime', b: 'SEC ; sc:runtimeType xsd:dateTime' },
    'SEC',
    '1767225601234,1767225600',
    1.234,
  ],
])('%s of %j in %s: %s gives %s', async (expression, operands, result, row, expected) => {
  const [actual] = await resultsOf(expression, operands, result, row)
  if (expected === Math.PI) expect(actual).toBeCloseTo(expected, 13)
  else expect(actual).toBe(expected)
})

test.each([
  ['a + b', { a: 'BAR', b: 'DEG_C' }, 'BAR', /cannot add a value in unit:BAR and a value in unit:DEG_C/],
  ['a + b', { a: 'W', b: 'VAR' }, 'W', /different quantities/],
  ['a + 5', { a: 'BAR' }, 'BAR', /The number has no unit/],
  ['max(a, 0)', { a: 'DEG_C' }, 'DEG_C', /The number has no unit/],
  ['a + b', CELSIUS, 'DEG_C', /adds or scales absolute temperatures/],
  ['a * 1.8', { a: 'DEG_C' }, 'DEG_F', /adds or scales/],
  ['a - b', CELSIUS, 'DEG_C', /Set sc:difference true/],
  ['(a + b) / 2', CELSIUS, RISE, /not a difference/],
  ['abs(a)', { a: 'DEG_C' }, 'DEG_C', /absolute zero/],
  ['a * b', { a: 'V', b: 'A' }, '', /a value in unit:W. Set the sc:unit/],
  ['a * b', { a: 'REV-PER-MIN', b: 'M' }, 'M-PER-SEC', /turns or radians/],
  ['a * b', { a: 'N-M', b: 'HZ' }, 'W', /turns or radians/],
  ['a * 2', { a: '' }, 'W', /Set the sc:unit of its operands/],
  ['a * v', { a: '' }, '', /"v" would be computed from itself/],
  ['volt', { volts: '' }, '', /Did you mean "volts"/],
  ['process.exit(1)', { a: '' }, '', /is no function/],
  ['a ** 2', { a: '' }, '', /should follow, not "\*"/],
  ['(a', { a: '' }, '', /but it ends/],
  ['min(a)', { a: '' }, '', /two or more/],
  [`${'('.repeat(5000)}a`, { a: '' }, '', /over 1000 parts/],
])('refusal %#', async (expression, operands, result, message) => {
  expect(await findingsOf(computing(expression, operands, result))).toEqual([expect.stringMatching(message)])
})

test('an error stands at the column of its operator', async () => {
  const text = PREFIXES + computing('2 * a + b', { a: 'BAR', b: 'DEG_C' }, 'BAR')
  const [{ line, column }] = await check({ file: 'model.ttl', text })
  expect(text.split('\n')[line - 1].slice(column - 1)).toMatch(/^\+ b"/)
})

test('a difference of temperatures is the difference of their decimals', async () => {
  const pairs = fc.sample(
    fc.tuple(fc.integer({ min: -4000, max: 99_999 }), fc.integer({ min: -4000, max: 99_999 })),
    3000,
  )
  for (const unit of ['DEG_C', 'DEG_F']) {
    const rows = pairs.map((pair) => pair.map((hundredths) => hundredths / 100))
    const results = await resultsOf('a - b', { a: unit, b: unit }, `${unit} ; sc:difference true`, ...rows)
    expect(results).toEqual(pairs.map(([a, b]) => (a - b) / 100))
  }
})

test('a value may be computed from one that is listed later, and falls with an operand that is set to null', async () => {
  const schema =
    TIME +
    property('c', 'sc:compute "b + 1"') +
    property('b', 'sc:compute "v * 2"') +
    property('v', 'sc:maxValue 9 ; sc:onInvalid sc:SetNull')
  const { lines } = await runModel(model({ schema }), 't,id,v\n1,a,4\n2,a,9999\n')
  expect(lines).toEqual(['{"timestamp":1,"c":9,"b":8,"v":4}', '{"timestamp":2,"c":null,"b":null,"v":null}'])
})

describe('a hidden property', () => {
  const schema = (terms) =>
    TIME +
    KEY +
    property('v', 'sc:hidden true ; sc:minValue 0') +
    property('twice', `sc:compute "2 * v" ${terms}`)

  test('still filters, needs no aggregate, and is in no description', async () => {
    const turtle = model({
      schema: schema('; sc:aggregate sc:Sum'),
      sensor: 'sc:window [ a sc:Counting ; sc:size 2 ]',
    })
    const { events } = await runModel(turtle, 't,id,v\n1,a,1\n2,a,-1\n3,a,2\n')
    expect(events).toEqual([{ timestamp: 3, id: 'a', twice: { sum: 6 }, window: { id: 0, count: 2 } }])
    for (const as of ['turtle', 'json-schema'])
      expect(describeSensor(await loadModel(turtle), { as })).not.toContain('"v"')
  })

  test('is no news to the reducer, and nothing that another sensor can read', async () => {
    const turtle = model({ schema: schema('; sc:resolution 10'), sensor: 'sc:reduce []' })
    expect((await runModel(turtle, 't,id,v\n1,a,1\n2,a,2\n')).counters).toMatchObject({
      passed: 1,
      reduced: 1,
    })
    expect(await findingsOf(`${turtle} :next sc:source :s ; sc:schema ( ${property('v')} ) .`)).toEqual([
      expect.stringContaining('nothing in the source matches'),
    ])
  })
})

describe('sc:map', () => {
  const mapping = (terms, raw = '') => model({ raw: RAW_TIME + RAW_KEY + property('v', raw), v: terms })

  test('goes by what a code spells, and leaves a missing one missing', async () => {
    const turtle = mapping('sc:map ( ( 1 "on" ) ( "E2" "jam" ) ) ; sc:default "?"')
    const { events } = await runModel(turtle, 't,id,v\n1,a,1.0\n2,a,E2\n3,a,constructor\n4,a,\n')
    expect(events.map(({ v }) => v)).toEqual(['on', 'jam', '?', null])
  })

  test('a word is required, filtered and aggregated as any value', async () => {
    const turtle = mapping('sc:map ( ( "low" 1 ) ( "high" 20 ) ) ; sc:maxValue 9 ; sc:required true')
    const { events, letters } = await runModel(turtle, 't,id,v\n1,a,low\n2,a,high\n3,a,odd\n')
    expect([events.map(({ v }) => v), letters.map(({ kind }) => kind)]).toEqual([
      [1],
      ['filtered', 'rejected'],
    ])
  })

  test.each([
    ['sc:map ( ( 1 "a" ) ( 1.0 "b" ) )', /twice/],
    ['sc:map ( ( 1 ) )', /takes pairs/],
    ['sc:map ( ( "x" "a" ) )', /"x" is not a number/],
  ])('%s is refused', async (terms, message) => {
    expect(await findingsOf(mapping(terms, 'sc:runtimeType xsd:integer'))).toEqual([
      expect.stringMatching(message),
    ])
  })
})

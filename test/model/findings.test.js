import { expect, test } from 'vitest'
import { check } from '../../src/index.ts'
import { model, PREFIXES, property, RAW_KEY, RAW_TIME } from '../support/models.js'
import { findingsOf, finish, loadModel, start } from '../support/run.js'

const FAHRENHEIT = RAW_TIME + RAW_KEY + property('v', 'sc:unit unit:DEG_F')

test.each([
  [{ v: 'sc:maxVaule 3' }, /^3: .*sc:maxVaule.*sc:maxValue/],
  [{ v: 'sc:unit unit:DEGC' }, /^3: .*unit:DEG_C/],
  [{ v: 'sc:maxValue "hot"' }, /^3: .*sc:maxValue.*"hot"/],
  [{ v: 'sc:minValue 5 ; sc:maxValue 1' }, /^3: /],
  [{ v: 'sc:resolution 0' }, /^3: .*sc:resolution/],
  [{ v: 'sc:from "w"' }, /^3: .*"w"/],
  [{ v: 'sc:deadband 1' }, /^3: .*sc:reduce/],
  [{ v: 'sc:unit unit:M', raw: FAHRENHEIT }, /^3: .*different quantities/],
  [{ format: 'a sc:Cvs' }, /^2: .*sc:Csv/],
  [{ format: 'a sc:Json ; sc:delimiter ";"' }, /^2: .*sc:delimiter/],
  [{ protocol: 'a sc:File' }, /^2: .*sc:path/],
  [{ sensor: 'sc:reduce [ sc:maxSilence "1 minute" ]' }, /^3: .*ISO 8601/],
  [{ sensor: 'sc:sink [ a sc:Kafka ; sc:url "localhost" ; sc:topic "t" ]' }, /^3: .*kafka:\/\//],
])('%j is one finding', async (terms, expected) => {
  expect(await findingsOf(model(terms))).toEqual([expect.stringMatching(expected)])
})

test('every problem is reported at once, at its line and column', async () => {
  const text = PREFIXES + model({ v: '\n  sc:maxVaule 3 ;\n    sc:resolutoin 1' })
  expect(await check({ file: 'm.ttl', text })).toMatchObject([
    { file: 'm.ttl', line: 4, column: 3 },
    { file: 'm.ttl', line: 5, column: 5 },
  ])
})

test('a wrong term does not hide a problem that only planning finds', async () => {
  const findings = await findingsOf(model({ v: 'sc:from "w"', format: 'a sc:Csv ; sc:delimter ";"' }))
  expect(findings).toEqual([expect.stringContaining('sc:delimter'), expect.stringContaining('"w"')])
})

test('a missing full stop is reported on the line that lacks it', async () => {
  expect(await findingsOf(':a a sc:DataSet\n\n:b a sc:DataSet .')).toEqual([expect.stringMatching(/^2: /)])
})

test('a description that ends in a semicolon is reported there', async () => {
  const findings = await findingsOf(':a a sc:DataSet ;\n\n:b\n  a sc:DataSet .')
  expect(findings).toEqual([expect.stringMatching(/^2: this ";" should be a "."/)])
})

test('a variable is taken from the environment, else its default, else it is a finding', async () => {
  const at = (path) => model({ protocol: `a sc:File ; sc:path "${path}"` })
  const files = { 'given.csv': 't,id,v\n1,given,1', 'usual.csv': 't,id,v\n1,usual,1' }
  const read = async (environment) =>
    (await finish(start(await loadModel(at('${NAME:-usual}.csv'), files, { environment })))).events[0].id
  expect(await read({ NAME: 'given' })).toBe('given')
  expect(await read({})).toBe('usual')
  expect(await findingsOf(at('${NAME}'), { environment: {} })).toEqual([expect.stringContaining('NAME')])
})

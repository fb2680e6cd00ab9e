// Results that were wrong, and looked right.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { SENML_UNITS } from '../src/formats/senml/units.ts'
import { createMatcher } from '../src/scalars/patterns.ts'
import { unitNamed } from '../src/units/catalogue.ts'
import { ROOT } from './support/cli.js'
import { folderWith } from './support/folder.js'
import { model, PREFIXES, property, RAW_TIME, TIME } from './support/models.js'
import { loadModel, runModel } from './support/run.js'

const NUMBER = 'sc:runtimeType xsd:double'
const valuesOf = async (turtle, input, name = 'v') =>
  (await runModel(turtle, input)).events.map((event) => event[name])

test.each([
  ['Asia/Manila', '01-15 12:00 PST', '01-15T04:00'],
  ['Asia/Singapore', '01-15 12:00 PST', '01-15T20:00'],
  ['America/Chicago', '07-15 12:00 CST', '07-15T18:00'],
  ['America/Chicago', '11-01 01:30 CDT', '11-01T06:30'],
  ['America/Havana', '07-15 12:00 CDT', '07-15T16:00'],
  ['Asia/Chongqing', '01-15 12:00 CST', '01-15T04:00'],
  ['Asia/Calcutta', '01-15 12:00 IST', '01-15T06:30'],
  ['Europe/Dublin', '07-15 12:00 IST', '07-15T11:00'],
  ['Europe/London', '07-15 12:00 BST', '07-15T11:00'],
  ['America/New_York', '01-15 12:00 CST', undefined],
  ['+08:00', '01-15 12:00 CST', undefined],
])('beside %s, 2026-%s is %s in UTC', async (zone, cell, expected) => {
  const raw = property('t', `sc:timeFormat "yyyy-MM-dd HH:mm z" ; sc:timeZone "${zone}"`)
  const times = await valuesOf(
    model({ raw, schema: TIME }),
    `t\n2027-01-01 00:00 UTC\n2026-${cell}\n`,
    'timestamp',
  )
  expect(times.slice(1)).toEqual(expected ? [Date.parse(`2026-${expected}Z`)] : [])
})

test.each([
  ['Csv', NUMBER, '', 't,v,w\n1,inf,5\n2,-Infinity,5\n3,-1.#INF,5\n'],
  ['Csv', '', NUMBER, 't,v,w\n1,inf,5\n2,NaN,5\n3,+INF,5\n'],
  ['Json', NUMBER, '', '{"t":1,"v":Infinity,"w":5}\n{"t":2,"v":-Infinity,"w":5}\n{"t":3,"v":"Inf","w":5}'],
  ['Json', '', '', '{"t":1,"v":Infinity,"w":5}\n{"t":2,"v":-Infinity,"w":5}\n{"t":3,"v":NaN,"w":5}'],
])('an infinite reading in %s is missing (raw: %s, sensor: %s)', async (format, raw, own, input) => {
  const turtle = model({
    format: `a sc:${format}`,
    raw: RAW_TIME + property('v', raw) + property('w', NUMBER),
    schema: TIME + property('v', own) + property('w'),
  })
  expect((await runModel(turtle, input)).events.map(({ v, w }) => [v, w])).toEqual(Array(3).fill([null, 5]))
})

const senml = (unit) =>
  model({
    format: 'a sc:SenML',
    raw:
      property('t', 'sc:runtimeType xsd:dateTime ; sc:unit unit:SEC') +
      property('v', 'sc:unitFrom "u"') +
      property('s', NUMBER),
    schema: TIME + property('v', `sc:unit unit:${unit}`) + property('s'),
  })

test.each([
  ['%', 0.45, 'PERCENT', 45],
  ['/', 0.45, 'PERCENT', 45],
  ['/100', 45, 'PERCENT', 45],
  ['%EL', 45, 'FRACTION', 0.45],
  ['VAs', 7200, 'VA-HR', 2],
  ['Wh/km', 10, 'J-PER-M', 36],
  ['dBW', 3, 'DeciB_M', 33],
  ['B', 2, 'BIT', 16],
  ['psi', 2, 'PSI', 2],
])("SenML's %s: %d is in unit:%s %d", async (u, v, unit, expected) => {
  expect(await valuesOf(senml(unit), JSON.stringify([{ n: 'a', t: 1.7e9, u, v }]))).toEqual([expected])
})

test('each unit of SenML is read', async () => {
  for (const [u, meanings] of Object.entries(SENML_UNITS)) {
    const { unit } = meanings.find(({ unit }) => unitNamed(unit))
    expect(await valuesOf(senml(unit), JSON.stringify([{ n: 'a', t: 1.7e9, u, v: 1 }])), u).toEqual([
      expect.any(Number),
    ])
  }
})

test('a value or sum that is absent beside its base is 0', async () => {
  const pack = [{ bn: 'a', n: 'b', bt: 1.7e9, bu: 'W', bv: 10, bs: 100 }, { v: 1, s: 2 }, { vs: 'text' }]
  const { events } = await runModel(senml('W'), JSON.stringify(pack))
  expect(events.map(({ v, s }) => [v, s])).toEqual([
    [10, 100],
    [11, 102],
    [null, 100],
  ])
})

test.each([
  ['c * gain', 'DEG_C', 1],
  ['c / gain + rise', 'DEG_C', 1],
  ['c + rise * gain', 'DEG_C', 0],
  ['c * gain / c', 'UNITLESS', 0],
])('%s in %s is warned of %d times', async (formula, unit, count) => {
  const raw =
    RAW_TIME +
    property('c', 'sc:unit unit:DEG_C') +
    property('gain', NUMBER) +
    property('rise', 'sc:unit unit:K ; sc:difference true')
  const schema =
    TIME +
    ['c', 'gain', 'rise'].map((name) => property(name)).join('') +
    property('v', `sc:compute "${formula}" ; sc:unit unit:${unit}`)
  const { warnings } = await loadModel(model({ raw, schema }))
  expect(warnings.filter(({ message }) => /kelvin.*sc:scale/.test(message))).toHaveLength(count)
})

test("a capability's range applies to its own property, in its own sensor", async () => {
  const turtle = `${model({ raw: RAW_TIME + property('v', 'sc:unit unit:DEG_F') + property('w', NUMBER), schema: `${TIME} :v ${property('w')}` })}
    :v sc:runtimeName "v" ; sc:domainProperty :air .
    :other sc:source :raw ; sc:schema ( :v ) .
    :s ssn-system:hasSystemCapability [ <http://www.w3.org/ns/ssn/forProperty> :air ;
      ssn-system:hasSystemProperty [ a ssn-system:MeasurementRange ; schema:maxValue 100 ; schema:unitCode unit:DEG_C ] ] .`
  const { sensors } = await runModel(turtle, 't,v,w\n1,200,500\n2,213,1\n')
  expect([sensors.s.published, sensors.other.published]).toEqual([1, 2])
})

test.each([
  ['([0-9.]+) C', '1'.repeat(200_000)],
  ['^((?:\\d+\\.?)+) C$', `${'1'.repeat(60)}x`],
  ['^((?:\\d+\\.?)+)(?= C$)', `${'1'.repeat(60)}x`],
])('the pattern %s gets through a text that would take it hours, and still matches', (pattern, text) => {
  const match = createMatcher(pattern)
  expect(Array.isArray(match(text))).toBe(false)
  expect(match('1234567890123.5 C')[1]).toBe('1234567890123.5')
})

test('state is kept under an install path with # and %', async () => {
  const { root, at } = folderWith({ 'model.ttl': PREFIXES + model(), in: 't,id,v\n1,a,2\n' })
  const installed = at('c#/100%41')
  for (const part of ['dist', 'package.json', 'node_modules/lmdb'])
    fs.cpSync(path.join(ROOT, part), path.join(installed, part), { recursive: true })
  fs.symlinkSync(path.join(ROOT, 'node_modules'), at('node_modules'))
  const args = [path.join(installed, 'dist/src/cli/main.js'), 'run', 'model.ttl', '--state', 'state']
  const outputs = [1, 2].map(() =>
    execFileSync(process.execPath, args, { cwd: root, stdio: 'pipe' }).toString(),
  )
  expect(outputs).toEqual([expect.stringContaining('"v":2'), ''])
})

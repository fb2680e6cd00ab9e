// Results that were wrong, and looked right.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { decodeFile, inUtf8 } from '../src/core/encoding.ts'
import { SENML_UNITS } from '../src/formats/senml/units.ts'
import { createMatcher } from '../src/scalars/patterns.ts'
import { unitNamed } from '../src/units/catalogue.ts'
import { ROOT } from './support/cli.js'
import { folderWith } from './support/folder.js'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, TIME } from './support/models.js'
import { loadModel, runModel } from './support/run.js'

const NUMBER = 'sc:runtimeType xsd:double'
const valuesOf = async (turtle, input, name = 'v') =>
  (await runModel(turtle, input)).events.map((event) => event[name])

test.each([
  ['Asia/Manila', '01-15 12:00 PST', '01-15T04:00'],
  ['Asia/Singapore', '01-15 12:00 PST', undefined],
  ['Australia/Sydney', '07-15 12:00 EST', undefined],
  ['Australia/Sydney', '07-15 12:00 AEST', '07-15T02:00'],
  ['Australia/Sydney', '07-15 12:00 CEST', '07-15T10:00'],
  ['America/Denver', '01-15 12:00 EST', '01-15T17:00'],
  ['Asia/Karachi', '01-15 12:00 PST', undefined],
  ['Australia/Adelaide', '01-15 12:00 CDT', undefined],
  ['Europe/Berlin', '01-15 12:00 EST', '01-15T17:00'],
  ['Europe/London', '01-15 12:00 PST', '01-15T20:00'],
  ['America/Sao_Paulo', '07-15 12:00 EDT', '07-15T16:00'],
  ['UTC', '01-15 12:00 EST', '01-15T17:00'],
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

// The scales of RFC 8798's secondary units, and of those registered since.
test.each([
  ['Ah', 'C', 3600],
  ['kVAh', 'VA-HR', 1000],
  ['kvarh', 'VAR-HR', 1000],
  ['VAh', 'VA-HR', 1],
  ['VAs', 'VA-HR', 1 / 3600],
  ['vars', 'VAR-HR', 1 / 3600],
  ['Wh/km', 'J-PER-M', 3.6],
  ['KiB', 'BYTE', 1024],
  ['GB', 'BYTE', 1e9],
  ['Mbit/s', 'BIT-PER-SEC', 1e6],
  ['B/s', 'BIT-PER-SEC', 8],
  ['MB/s', 'BIT-PER-SEC', 8e6],
  ['dBW', 'DeciB_M', 31],
  ['ug/m3', 'KiloGM-PER-M3', 1e-9],
  ['mm/h', 'M-PER-SEC', 1 / 3.6e6],
  ['m/h', 'M-PER-SEC', 1 / 3600],
  ['/1000', 'FRACTION', 1e-3],
  ['ppm', 'FRACTION', 1e-6],
  ['ppb', 'FRACTION', 1e-9],
  ['ppt', 'FRACTION', 1e-12],
  ['mg/l', 'KiloGM-PER-M3', 1e-3],
  ['ug/l', 'KiloGM-PER-M3', 1e-6],
  ['g/l', 'KiloGM-PER-M3', 1],
])("SenML's %s has the registry's scale in unit:%s", async (u, unit, expected) => {
  const [value] = await valuesOf(senml(unit), JSON.stringify([{ n: 'a', t: 1.7e9, u, v: 1 }]))
  expect(value / expected).toBeCloseTo(1, 12)
})

test.each([
  ['PERCENT', '', ['/100', '%EL', '%RH', 'A', 'own'], ['%', '/', 'ppm']],
  ['PERCENT', '; sc:scale 1', ['%'], []],
  ['DEG_C', '', ['Cel'], ['K']],
  ['DEG_C', '; sc:difference true', ['Cel', 'K'], []],
  ['W', '', ['W'], ['kW']],
  ['DeciB_M', '', ['dBm'], ['dBW']],
])("a fixed unit:%s %s takes SenML's %j, and rejects %j", async (unit, terms, taken, rejected) => {
  const raw = property('u') + property('v', `sc:unit unit:${unit} ${terms}`)
  const pack = [...taken, ...rejected].map((u) => ({ n: 'a', u, v: 0.45 }))
  const turtle = model({ format: 'a sc:SenML', raw, schema: property('u') + property('v') })
  const { events, letters } = await runModel(turtle, JSON.stringify(pack))
  expect(events).toMatchObject(taken.map((u) => ({ u, v: 0.45 })))
  expect(letters.map(({ reason }) => reason)).toEqual(rejected.map((u) => expect.stringContaining(`"${u}"`)))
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

test('a pattern that keeps running out of time gets less of it, and still matches', () => {
  const match = createMatcher('^((?:\\d+\\.?)+)(?= C$)')
  const limits = Array.from({ length: 6 }, () => match(`${'1'.repeat(60)}x`).why.match(/(\d+) ms/)[1])
  expect(limits.map(Number)).toEqual([250, 250, 250, 250, 10, 10])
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

const counter = (delta, raw = NUMBER, own = '') =>
  model({
    raw: RAW_TIME + RAW_KEY + property('v', raw),
    schema: TIME + KEY + property('v', `sc:delta [ ${delta} ] ${own}`),
  })
const series = (values) => `t,id,v\n${values.map((v, t) => `${t},a,${v}\n`).join('')}`

test.each([
  ['a dip', counter(''), [412.7, 412.6, 412.8], [null, 0, 0.1]],
  ['a fall of just 1%', counter(''), [700, 693, 692], [null, 0, 692]],
  ['no dips', counter('sc:dip 0'), [1000, 999], [null, 999]],
  ['a dip beside a rollover', counter('sc:rollover 1000 ; sc:dip 1'), [998, 997, 5], [null, 0, 7]],
  ['a rollover alone', counter('sc:rollover 1000'), [998, 997], [null, 999]],
  [
    'a dip in the unit that arrives',
    counter('sc:dip 5', 'sc:unit unit:W-HR', '; sc:unit unit:KiloW-HR'),
    [20, 15, 14],
    [null, 0, 0.014],
  ],
  ['a counter that runs down', counter('', 'sc:scale -1'), [1000, 999, 1002], [null, 0, -2]],
  [
    'a dip of a new meter',
    counter('', NUMBER, '; sc:maxValue 50 ; sc:onInvalid sc:SetNull'),
    [10, 5000, 4999, 5002],
    [null, null, 0, 2],
  ],
])('the increases of %s', async (_, turtle, readings, expected) => {
  expect(await valuesOf(turtle, series(readings))).toEqual(expected)
})

test('a reset is logged with its key, and a dip is not', async () => {
  const { messages } = await runModel(counter(''), series([1000, 999, 3]))
  expect(messages).toEqual([expect.stringContaining('v of "a" fell from 1000 to 3')])
})

const weighted = (window, terms = '') =>
  model({
    schema: TIME + KEY + property('v', 'sc:aggregate sc:TimeWeightedMean'),
    sensor: `sc:window [ ${window} ] ${terms}`,
  })
const lines = (readings) => `t,id,v\n${readings.map(([t, v, id = 'a']) => `${t},${id},${v}\n`).join('')}`

test('a time-weighted mean is the mean of the value that holds in each millisecond, in any order and window', async () => {
  const reading = fc.tuple(fc.nat(60), fc.nat(9))
  const spacing = fc.integer({ min: 1, max: 12 })
  const check = async (readings, size, advance, isSorted) => {
    const sorted = readings.toSorted(([a], [b]) => a - b)
    const window = `a sc:Sliding ; sc:size "PT${size / 1000}S" ; sc:advance "PT${advance / 1000}S"`
    const turtle = weighted(window, `; sc:tolerance "PT${isSorted ? 0 : 1}S"`)
    for (const { v, window } of (await runModel(turtle, lines(isSorted ? sorted : readings))).events) {
      const times = Array.from({ length: size }, (_, i) => window.start + i)
      const held = times.flatMap((time) => sorted.findLast(([t]) => t <= time)?.[1] ?? [])
      expect(v.timeWeightedMean).toBeCloseTo(held.reduce((a, b) => a + b) / held.length, 9)
    }
  }
  const readings = fc.uniqueArray(reading, { minLength: 1, selector: ([t]) => t })
  await fc.assert(fc.asyncProperty(readings, spacing, spacing, fc.boolean(), check), {
    seed: 15,
    numRuns: 60,
  })
})

const SECOND = 'a sc:Tumbling ; sc:size "PT1S"'

test('a late reading updates the window that starts from it', async () => {
  const turtle = weighted(SECOND, '; sc:tolerance "PT0S" ; sc:onLate sc:Update ; sc:allowedLateness "PT9S"')
  const { events } = await runModel(
    turtle,
    lines([
      [0, 0],
      [1500, 0],
      [2500, 0],
      [500, 8],
    ]),
  )
  const latest = new Map(events.map(({ v, window }) => [window.id, v.timeWeightedMean]))
  expect([...latest.values()]).toEqual([4, 4, 0])
})

test('last values do not stop a run at the limit of keys', async () => {
  const readings = Array.from({ length: 20 }, (_, i) => [i * 1000, i, `k${i}`])
  expect(await valuesOf(weighted(SECOND, '; sc:maxKeys 3'), lines(readings))).toHaveLength(20)
})

test('a table that several properties look values up in is read once', async () => {
  let requests = 0
  const server = http.createServer((_, response) => response.end(`id,v,word\na,7,${++requests}\n`))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  const lookup = (name, on) =>
    property(name, `sc:lookup [ sc:table :table ; sc:on ( "${on}" ) ; sc:take "word" ]`)
  const turtle = `${model({ schema: TIME + KEY + property('v') + lookup('x', 'id') + lookup('y', 'v') })}
    :table a sc:DataSet ; sc:protocol [ a sc:HttpPoll ; sc:url "http://127.0.0.1:${server.address().port}" ] ;
      sc:format [ a sc:Csv ] ; sc:schema ( ${RAW_KEY + property('v', NUMBER) + property('word', NUMBER)} ) .`
  expect((await runModel(turtle, series([7]))).events).toMatchObject([{ x: 1, y: 1 }])
})

const inEncoding = (format, encoding) =>
  model({
    format: `a sc:${format} ; sc:encoding "${encoding}" ${format === 'Xml' ? '; sc:records ( "all" "r" )' : ''}`,
  })
const RECORDS = {
  Csv: (ids) => `t,id,v\n${ids.map((id) => `1,${id},1\n`).join('')}`,
  Json: (ids) => ids.map((id) => `{"t":1,"id":"${id}","v":1}\n`).join(''),
  Xml: (ids) => `<all>${ids.map((id) => `<r><t>1</t><id>${id}</id><v>1</v></r>`).join('')}</all>`,
}

test.each(Object.keys(RECORDS))(
  'in %s, bytes that are not valid in the stated encoding reject their record',
  async (format) => {
    const bytes = (...ids) => Buffer.from(RECORDS[format](ids), 'latin1')
    const utf8 = await runModel(inEncoding(format, 'utf-8'), bytes('\xc3\xbc', 'p\xfc', '\xef\xbf\xbd'))
    expect(utf8.events.map(({ id }) => id)).toEqual(['ü', '\ufffd'])
    expect(utf8.letters.map(({ reason }) => reason)).toEqual([
      expect.stringContaining('not valid in its encoding'),
    ])
    expect(await valuesOf(inEncoding(format, 'shift_jis'), bytes('\x82\xa0', '\xff', 'c'), 'id')).toEqual([
      'あ',
      'c',
    ])
  },
)

test.each(
  Object.keys(RECORDS).flatMap((format) => [
    [format, 'utf-16le'],
    [format, 'utf-16be'],
  ]),
)('in %s, half a surrogate pair in stated %s rejects its record', async (format, encoding) => {
  const bytes = Buffer.from(RECORDS[format](['😀', 'a\ud83d', '\ufffd', '\ude00b', 'ý']), 'utf16le')
  const { events, letters } = await runModel(
    inEncoding(format, encoding),
    encoding === 'utf-16be' ? bytes.swap16() : bytes,
  )
  expect(events.map(({ id }) => id)).toEqual(['😀', '\ufffd', 'ý'])
  expect(letters.map(({ reason }) => reason)).toEqual(
    Array(2).fill(expect.stringContaining('not valid in its encoding')),
  )
})

test('stated UTF-8 is read alike however it is cut', () => {
  const piece = fc.constantFrom(
    ...['a', '\xc3\xbc', '\xe2\x82\xac', '\xf0\x9f\x98\x80', '\xef\xbf\xbd', '\xe2\x82', '\xfc'],
  )
  const holds = (pieces, at) => {
    const bytes = Buffer.from(`ab${pieces.join('')}`, 'latin1')
    const parts = []
    const reader = inUtf8({ encoding: 'utf-8' }, { write: (part) => parts.push(part), end() {} })
    for (const part of [bytes.subarray(0, at), bytes.subarray(at)]) reader.write(part)
    reader.end()
    expect(Buffer.concat(parts).toString()).toBe(decodeFile(bytes, 'utf-8'))
  }
  fc.assert(fc.property(fc.array(piece), fc.nat(20), holds), { seed: 15 })
})

test("a server is asked for the model's format, and its charset holds", async () => {
  const server = http.createServer((request, response) => {
    response.setHeader('content-type', 'text/csv; charset=windows-1250')
    response.end(Buffer.from(`t,id,v\n1,\xe8 ${request.headers.accept.split(',')[0]},1\n`, 'latin1'))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  const protocol = `a sc:HttpPoll ; sc:url "http://127.0.0.1:${server.address().port}"`
  expect(await valuesOf(model({ protocol }), '', 'id')).toEqual(['č text/csv'])
})

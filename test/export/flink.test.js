// What the SQL does is shown on a real Flink, in test/system/flink.test.js.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { adjust } from '../../src/export/flink/expressions/arithmetic.ts'
import { compare } from '../../src/export/flink/expressions/conditions.ts'
import { Inline } from '../../src/export/flink/scope.ts'
import { exportFlink, load, ModelError } from '../../src/index.ts'
import { PLUGIN_PREFIX, probe } from '../plugins/support.js'
import { cli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'

const KAFKA = 'a sc:Kafka ; sc:url "kafka://broker:9092" ; sc:topic "in"'
const STREAM = { kind: 'DataStream', protocol: KAFKA, format: 'a sc:Json' }
const TUMBLING = 'sc:window [ a sc:Tumbling ; sc:size "PT1M" ]'
const MEAN = 'sc:aggregate sc:Mean'

async function exported({ input = 't,id,v\n1,a,2\n', more = '', ...terms }, options, environment = {}) {
  const folder = folderWith({ 'model.ttl': PREFIXES + model(terms) + more, in: input })
  return exportFlink(await load(folder.at('model.ttl'), { environment }), options)
}

/** What stands in the model at each place that is refused, to the end of its line. */
async function refused(terms) {
  const error = await exported(terms).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(ModelError)
  const lines = (PREFIXES + model(terms) + (terms.more ?? '')).split('\n')
  for (const { message } of error.findings) expect(message).toContain('cannot be exported to Flink')
  return error.findings.map(({ line, column }) => lines[line - 1].slice(column - 1))
}

test("a formula on a window's results is exported", async () => {
  const schema = TIME + KEY + property('v', MEAN) + property('x', 'sc:compute "v.mean * window.count"')
  expect(await exported({ schema, sensor: TUMBLING })).toContain(',"x":')
})

test('a refusal points at its own property, though the name of another starts alike', async () => {
  const coded = (name, word) => property(name, `sc:from "id" ; sc:map ( ( "a" 1 ) ( "b" ${word} ) )`)
  expect(await refused({ schema: TIME + coded('modes', '2') + coded('mode', '"off"') })).toEqual([
    expect.stringMatching(/^sc:map \( \( "a" 1 \) \( "b" "off"/),
  ])
})

test.each([
  ['sc:dedupe', { sensor: 'sc:dedupe [ sc:within "PT1M" ]' }],
  ['sc:reduce', { sensor: 'sc:reduce [ sc:maxSilence "PT1M" ]' }],
  ['sc:order', { sensor: 'sc:order sc:Chronological' }],
  ['sc:delta', { v: 'sc:delta [ ]' }],
  ['sc:alarm', { schema: TIME + property('v') + property('hot', 'sc:alarm [ sc:when "v > 1" ]') }],
  ['sc:onInvalid', { v: 'sc:maxValue 1 ; sc:onInvalid sc:Flag' }],
  ['sc:aggregate', { v: 'sc:aggregate sc:TimeWeightedMean', sensor: TUMBLING }],
  ['sc:aggregate', { v: 'sc:aggregate sc:StdDev', sensor: TUMBLING }],
  ['sc:watermark', { v: MEAN, sensor: `${TUMBLING} ; sc:tolerance "PT1S" ; sc:watermark sc:PerKey` }],
  ['sc:idleTimeout', { ...STREAM, v: MEAN, sensor: `${TUMBLING} ; sc:idleTimeout "PT1M"` }],
  ['sc:size', { v: MEAN, sensor: 'sc:window [ a sc:Tumbling ; sc:size "P1M" ]' }],
  [
    'sc:timeZone',
    { v: MEAN, sensor: 'sc:window [ a sc:Tumbling ; sc:size "P1D" ; sc:timeZone "Asia/Tokyo" ]' },
  ],
  ['sc:time ', { v: MEAN, sensor: 'sc:window [ a sc:Session ; sc:gap "PT1S" ; sc:time sc:ProcessingTime ]' }],
  ['sc:window', { v: MEAN, sensor: 'sc:window [ a sc:Counting ; sc:size 3 ]' }],
  ['sc:window', { sensor: TUMBLING }],
  ['sc:timeZone', { raw: property('t', 'sc:timeZone "Europe/Berlin"') + RAW_KEY + RAW_VALUE }],
  ['sc:timeFormat', { raw: property('t', 'sc:timeFormat "dd MMM yyyy"') + RAW_KEY + RAW_VALUE }],
  ['sc:runtimeName "v"', { ...STREAM, raw: RAW_TIME + RAW_KEY + property('v') }],
  ['sc:runtimeType xsd:string', { v: 'sc:runtimeType xsd:string' }],
  [
    'sc:maxValue',
    {
      ...STREAM,
      sensor: TUMBLING,
      schema: TIME + property('v', MEAN) + property('w', `sc:compute "v * 0.1" ; sc:maxValue 1 ; ${MEAN}`),
    },
  ],
  ...['exp(v)', 'v % 2', 'concat(id, v)', 'bit(7, v)'].map((formula) => [
    `sc:compute "${formula}"`,
    {
      schema:
        TIME +
        KEY +
        property('w', 'sc:compute "v"') +
        property('v') +
        property('x', `sc:compute "${formula}"`),
    },
  ]),
  ['sc:when "sin', { sensor: 'sc:where [ sc:when "v > 1" ], [ sc:when "sin(v) > 0" ]' }],
  [
    'sc:maxValue',
    { schema: TIME + property('v', 'sc:maxValue [ sc:from "w" ]') + property('w', 'sc:value 1') },
  ],
  ['sc:map', { v: 'sc:map ( ( 1 "on" ) ( 2 true ) )' }],
  ['sc:path', { protocol: 'a sc:File ; sc:path "*.csv"', format: 'a sc:Json' }],
  ['sc:path', { protocol: 'a sc:File ; sc:path "absent"' }],
  ['sc:path', { kind: 'DataStream', format: 'a sc:Json' }],
  ['sc:skipFooter', { format: 'a sc:Csv ; sc:skipFooter 1' }],
  ['sc:format', { input: 'Logger 7\nt,id,v\n1,a,2\n' }],
  ['sc:format', { input: 't,id,v\nfirst,1,a,2\n' }],
  ['sc:format', { input: 't;id;v\n1;a;2\n' }],
  ['sc:format', { input: Buffer.from('t,id,v\n1,\xe9,2\n', 'latin1') }],
  ['sc:format', { format: 'a sc:Json', input: '[\n{"t":1,"id":"a"},\n{"t":2,"id":"a"}\n]\n' }],
  ['sc:format', { format: 'a sc:Json', input: '{\n  "t": 1\n}\n' }],
  ['sc:protocol', { ...STREAM, protocol: 'a sc:Mqtt ; sc:url "mqtt://broker" ; sc:topic "in"' }],
  ['sc:sink', { sensor: 'sc:sink [ a sc:Mqtt ; sc:url "mqtt://broker" ; sc:topic "out" ]' }],
  ['sc:VirtualSensor', { schema: KEY }],
])('%s is refused where it is stated (%#)', async (statement, terms) => {
  const places = await refused(terms)
  expect(places.map((text) => text.slice(0, statement.length))).toEqual([statement])
})

test('every refusal comes at once, with exit status 2 and no SQL', async () => {
  const terms = {
    ...STREAM,
    raw: RAW_TIME + property('id') + property('v', 'sc:runtimeType xsd:double ; sc:pattern "(.*) C"'),
    sensor:
      'sc:dedupe [ sc:within "PT1M" ] ; sc:sink [ a sc:Mqtt ; sc:url "mqtt://broker" ; sc:topic "out" ]',
  }
  const { root } = folderWith({ 'model.ttl': PREFIXES + model(terms) })
  const { status, stdout, stderr } = await cli(['export', 'flink', 'model.ttl'], { cwd: root })
  expect([status, stdout]).toEqual([2, ''])
  expect(stderr.match(/^model\.ttl:\d+:\d+: sc:\w+/gm).map((line) => line.split(' ')[1])).toEqual([
    'sc:runtimeName',
    'sc:pattern',
    'sc:dedupe',
    'sc:Mqtt',
  ])
})

test('a sensor that reads another is exported with it, unless both have windows', async () => {
  const second = (source, terms) =>
    `:second a sc:VirtualSensor ; sc:source :s ; ${TUMBLING} ; sc:schema ( ${KEY + property('v', `sc:from ${source} ; ${terms}`)} ) .`
  const sql = await exported({ v: 'sc:maxValue 77', more: second('"v"', MEAN) })
  expect(sql).toMatch(/<= 77E0[^;]*;[\s\S]*TUMBLE/)
  const places = await refused({ v: MEAN, sensor: TUMBLING, more: second('( "v" "mean" )', MEAN) })
  expect(places).toEqual([expect.stringMatching(/^sc:window/)])
})

test('a JSON value of no stated type is watched only if it becomes text', async () => {
  const as = (type) =>
    exported({ ...STREAM, raw: RAW_TIME + RAW_KEY + property('v'), v: `sc:runtimeType xsd:${type}` })
  expect(await as('string')).toContain('v is described as text')
  expect(await as('double')).not.toContain('v is described as text')
})

test('a password stays in the environment, whether it is stated, set or unset', async () => {
  const login = (password) => ({
    ...STREAM,
    protocol: `${KAFKA} ; sc:username "ann" ; sc:password "${password}"`,
  })
  const scripts = [
    await exported(login('hush-hush')),
    await exported(login('${SECRET:-hush-hush}')),
    await exported(login('${SECRET}'), {}, { SECRET: 'hush-hush' }),
    await exported(login('${SECRET}')),
  ]
  expect(scripts.join()).not.toContain('hush')
  const variables = scripts.map((sql) => /username="ann" password="\$\{env:(\w+)\}"/.exec(sql)[1])
  expect(variables).toEqual(['KAFKA_PASSWORD', 'KAFKA_PASSWORD', 'SECRET', 'SECRET'])
  await expect(
    exported({ ...STREAM, protocol: KAFKA.replace('kafka://broker:9092', '${URL}') }),
  ).rejects.toThrow(/URL/)
})

test("a model's names and text stay between their quotes", async () => {
  const outsideQuotes = (sql) => sql.replace(/'(?:[^']|'')*'|`(?:[^`]|``)*`/g, '')
  const pieces = fc.constantFrom("'", '`', '"', '\\', ';', '--', '/*', '§', '$&', ')')
  await fc.assert(
    fc.asyncProperty(fc.array(pieces, { maxLength: 6 }), async (signs) => {
      const name = `§${signs.join('')}§`
      const text = JSON.stringify(`${name}\n;\n${name}`)
      const sql = await exported({
        ...STREAM,
        protocol: `${KAFKA} ; sc:group ${JSON.stringify(name)}`,
        raw: RAW_TIME + property(name, `sc:runtimeType xsd:string ; sc:missingValue ${text}`),
        schema: TIME + property(name, `sc:noneOf ( ${text} )`) + property('c', `sc:value ${text}`),
      })
      expect(outsideQuotes(sql)).not.toMatch(/[§`']/)
      expect(sql.match(/;$/gm)).toHaveLength(outsideQuotes(sql).match(/;/g).length)
    }),
    { numRuns: 15 },
  )
})

test('a bound on a converted value becomes the bound on its origin that passes the same doubles', () => {
  const decimal = (limit) => fc.integer({ min: -limit, max: limit }).map((tenths) => tenths / 10)
  fc.assert(
    fc.property(decimal(50).filter(Boolean), decimal(500), decimal(5000), (factor, offset, bound) => {
      const steps = [{ linear: { factor, offset } }, { resolution: 0.1 }]
      const value = steps.reduce((given, step) => adjust(new Inline(), given, step), {
        kind: 'double',
        sql: 'x',
      })
      const [, sign, figure] = /^x ([<>])= \(?([^)]+)\)?$/.exec(compare(value, '<=', bound))
      const edge = Number(figure)
      const beyond =
        edge + (sign === '<' ? 1 : -1) * Math.max(Math.abs(edge) * Number.EPSILON, Number.MIN_VALUE)
      expect([edge, beyond].map((x) => value.origin.convert(x) <= bound)).toEqual([true, false])
    }),
  )
})

test.each([
  [{ protocol: 'a p:Radio' }, /:Radio>? cannot/],
  [{ format: 'a p:Bytes' }, /:Bytes>? cannot/],
  [{ sensor: 'sc:sink [ a p:Printer ]' }, /:Printer>? cannot/],
  [{ sensor: 'sc:agent [ a p:Step ]' }, /sc:agent .* cannot/],
])("a plugin's part is refused by its own name: %j", async (terms, name) => {
  const text = PREFIXES + PLUGIN_PREFIX + model({ ...STREAM, ...terms })
  const loaded = await load({ file: 'model.ttl', text }, { plugins: [probe()] })
  expect(() => exportFlink(loaded)).toThrow(name)
  expect(() => exportFlink(loaded)).not.toThrow(/sc:(Radio|Bytes|Printer)/)
})

import { expect, test } from 'vitest'
import { guess, retryDeadLetters } from '../../src/index.ts'
import { Trust } from '../../src/server/trust.ts'
import { record, typeOf } from '../formats/support/avro.js'
import { csv, project } from '../state/support.js'
import { KEY, model, property, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, finish } from '../support/run.js'
import { frame, kafkaWith, registryWith, topicWith } from './support/registry.js'

const READING = record({ t: 'long', id: 'string', v: 'double' })
const avro = (id, v) => frame(id, typeOf(READING).toBuffer({ t: 1n, id: 'a', v }))
const object = (properties, required = []) => ({ type: 'object', properties, required })
const unit = (name) => ({ 'x-unit': `http://qudt.org/vocab/unit/${name}` })
const valuesOf = ({ events }) => events.map(({ v }) => v)

function reader({ url }, messages, { terms, format = 'a sc:Avro', ...rest } = {}) {
  const [it, topic] = [
    project(model({ protocol: kafkaWith(url, terms), format, ...rest })),
    topicWith(messages),
  ]
  async function retry() {
    const events = []
    await retryDeadLetters(
      await it.load(topic),
      {},
      { state: it.state, onEvent: ({ data }) => events.push(data) },
    )
    return { events }
  }
  return { ...it, retry, run: async () => finish(await it.start({}, topic)) }
}

const sinkModel = ({ url }, terms, rest) => model({ sensor: `sc:sink [ ${kafkaWith(url, terms)} ]`, ...rest })

function writer(registry, terms, { rows = ['1,a,1.5'], ...rest } = {}) {
  const [it, topic] = [project(sinkModel(registry, terms, rest), { in: csv(...rows) }), topicWith()]
  return {
    ...it,
    run: async () => ({ ...topic, ...(await finish(await it.start({ onEvent: undefined }, topic))) }),
  }
}

const under = async (schema, terms, rest) => writer(await registryWith([{ schema }]), terms, rest).run()
const texts = ({ sent }) => sent.map((value) => value.subarray(5).toString())

test.each([
  [503, {}, {}],
  [404, {}, Buffer.from('no backend')],
  [200, {}, Buffer.from('<html>')],
])('a registry that answers %i for a while is retried, and nothing is lost', async (...fault) => {
  const registry = await registryWith([{ schema: READING }])
  registry.fault = (_, count) => count % 3 !== 0 && fault
  const read = await reader(registry, [avro(1, 1), avro(1, 2)]).run()
  expect([valuesOf(read), read.letters]).toEqual([[1, 2], []])
  const written = await writer(registry).run()
  expect(written.sent).toEqual([frame(2, '{"timestamp":1,"id":"a","v":1.5}')])
  for (const { messages } of [read, written])
    expect(messages).toEqual([
      expect.stringMatching(/is down: its schema registry/),
      expect.stringMatching(/is back$/),
    ])
})

test('an unknown id and a bad frame are one rejection each, and a retry asks the registry again', async () => {
  const registry = await registryWith([{ schema: READING }])
  const it = reader(registry, [
    avro(2, 1),
    Buffer.of(0, 0),
    avro(1, 2).subarray(0, 9),
    avro(1, 3),
    avro(2, 4),
  ])
  const { events, letters } = await it.run()
  expect(valuesOf({ events })).toEqual([3])
  expect(letters.map(({ reason }) => reason)).toEqual(
    ['schema 2 is not in', 'zero byte', 'ends too early', 'schema 2 is not in'].map((text) =>
      expect.stringContaining(text),
    ),
  )
  expect(registry.requests).toHaveLength(3)
  registry.schemas.push({ schema: READING })
  expect(valuesOf(await it.retry())).toEqual([1, 4])
})

test('a filtered Avro record is shown as JSON, and retried without the registry', async () => {
  const registry = await registryWith([{ schema: READING }])
  const it = reader(registry, [avro(1, 7)], { v: 'sc:maxValue 5' })
  expect((await it.run()).letters).toMatchObject([{ raw: '{"t":1,"id":"a","v":7}' }])
  registry.fault = () => [503, {}, {}]
  it.remodel(model({ protocol: kafkaWith(registry.url), format: 'a sc:Avro' }))
  expect(valuesOf(await it.retry())).toEqual([7])
})

test.each([
  'http://json-schema.org/draft-04/schema#',
  'http://json-schema.org/draft-06/schema#',
  'https://json-schema.org/draft/2020-12/schema',
  undefined,
])('JSON is validated against its schema of %s', async ($schema) => {
  const schema = { $schema, ...object({ v: { type: 'number', maximum: 5, multipleOf: 0.1 } }) }
  const messages = [...[0.3, 6].map((v) => frame(1, JSON.stringify({ t: 1, id: 'a', v }))), avro(2, 1)]
  const registry = await registryWith([{ schema }, { schema: READING }])
  const read = await reader(registry, messages, { format: 'a sc:Json' }).run()
  expect([valuesOf(read), ...read.letters.map(({ reason }) => reason)]).toEqual([
    [0.3],
    'the record does not fit its own schema 1: v must be <= 5',
    "the record is sc:Avro by its schema, and the model's sc:format is sc:Json",
  ])
})

test('a JSON Schema gives guess its units, and a version with another unit is rejected', async () => {
  const registry = await registryWith(['PSI', 'BAR'].map((name) => ({ schema: object({ v: unit(name) }) })))
  const messages = [1, 2].map((id) => frame(id, `{"t":1,"id":"a","v":${id}}`))
  const terms = { format: 'a sc:Json', raw: property('v', 'sc:unit unit:PSI'), schema: property('v') }
  const read = await reader(registry, messages, terms).run()
  expect([valuesOf(read), read.letters]).toMatchObject([
    [1],
    [{ reason: expect.stringContaining('v is in unit:BAR') }],
  ])

  const url = registry.url.replace('//', '//key:hunter-two@')
  const { turtle } = await guess('kafka://127.0.0.1/t', { registry: url, ...topicWith(messages) })
  expect(turtle).toContain('[ sc:runtimeName "v" ; sc:unit unit:BAR ]')
  expect(turtle).not.toContain('hunter')
  expect(registry.requests.at(-1).headers.authorization).toBe(`Basic ${btoa('key:hunter-two')}`)
})

test('references are followed, in Avro and in JSON Schema', async () => {
  const references = (name) => [{ name, subject: 'part', version: 1 }]
  const schemas = [
    { schema: record({ v: 'double' }, 'a.Part') },
    { schema: record({ at: 'a.Part' }), references: references('a.Part') },
  ]
  const raw = property('at', `sc:schema ( ${property('v')} )`)
  const it = reader(await registryWith(schemas), [frame(2, typeOf('double').toBuffer(4))], {
    raw,
    schema: property('v'),
  })
  expect(valuesOf(await it.run())).toEqual([4])

  const whole = {
    allOf: [{ $ref: 'part.json' }, { $ref: '#/definitions/more' }],
    definitions: { more: object({ id: {} }) },
  }
  const registry = await registryWith([
    { schema: object({ v: { type: 'number' } }) },
    { schema: whole, references: references('part.json') },
  ])
  expect(texts(await writer(registry, 'sc:match sc:Lax').run())).toEqual(['{"v":1.5,"id":"a"}'])
})

test('every mismatch is named at the start', async () => {
  const schemas = [
    record({
      timestamp: 'boolean',
      idd: 'string',
      v: { field: { type: 'int', ...unit('PSI') } },
      note: ['null', 'string'],
    }),
    object({ timestamp: { type: 'boolean' }, idd: {}, v: { type: 'number', ...unit('PSI') }, note: {} }, [
      'idd',
    ]),
  ]
  for (const schema of schemas) {
    const failure = (match) =>
      under(schema, `sc:match sc:${match}`, { v: 'sc:unit unit:BAR', rows: [] }).catch(String)
    const [strict, lax] = [await failure('Strict'), await failure('Lax')]
    for (const line of [
      'timestamp: the sensor has xsd:dateTime, and the subject has boolean',
      'idd: the subject has it, and the sensor does not. Is it "id"?',
      'v: the sensor has unit:BAR, and the subject has unit:PSI',
    ])
      expect([strict, lax]).toEqual([expect.stringContaining(line), expect.stringContaining(line)])
    expect(strict).toMatch(/note: .* sc:Lax would allow that\n {2}id: the sensor has it/)
    expect(lax).not.toMatch(/\n {2}(note|id):/)
  }
})

test("values take the subject's Avro types, and one that does not fit is a dead letter", async () => {
  const schema = record({
    id: { type: 'enum', name: 'Id', symbols: ['z', 'a'] },
    v: { type: 'bytes', logicalType: 'decimal', precision: 4, scale: 2 },
    timestamp: 'string',
    at: {
      field: { type: record({ tags: { type: 'map', values: 'int' } }, 'At'), default: { tags: { k: 1 } } },
    },
  })
  const rows = ['1,a,-1.5', '1,b,1', '1,a,1.234', '1,a,100', '1,a,']
  const { sent, letters } = await under(schema, 'sc:match sc:Lax', { rows })
  expect(sent.map((value) => typeOf(schema).fromBuffer(value.subarray(5)))).toEqual([
    { id: 'a', v: Buffer.of(0xff, 0x6a), timestamp: '1970-01-01T00:00:00.001Z', at: { tags: { k: 1 } } },
  ])
  expect(letters.map(({ reason }) => reason)).toEqual([
    'id: "b" does not fit one of "z" and "a"',
    'v: 1.234 does not fit decimal(4, 2)',
    'v: 100 does not fit decimal(4, 2)',
    'v is missing, which its schema forbids',
  ])
})

test('a time is not written in milliseconds where the subject counts in another unit', async () => {
  const countedIn = (name) => record({ timestamp: { field: { type: 'long', ...unit(name) } } })
  await expect(under(countedIn('SEC'), 'sc:match sc:Lax')).rejects.toThrow(
    'timestamp: the sensor has unit:MilliSEC, and the subject has unit:SEC',
  )
  const { sent } = await under(countedIn('MilliSEC'), 'sc:match sc:Lax')
  expect(typeOf(countedIn('MilliSEC')).fromBuffer(sent[0].subarray(5))).toEqual({ timestamp: 1n })
})

test("each element of a tuple is held to the unit of the subject's array", async () => {
  const schema = record({ all: { field: { type: { type: 'array', items: 'double' }, ...unit('PSI') } } })
  const sensor = (name) => ({
    raw: RAW_TIME + property('v', 'sc:unit unit:BAR'),
    schema: TIME + property('all', `sc:elements ( [ sc:from "v" ; sc:unit unit:${name} ] )`),
  })
  await expect(under(schema, 'sc:match sc:Lax', sensor('BAR'))).rejects.toThrow(
    'all[0]: the sensor has unit:BAR, and the subject has unit:PSI',
  )
  expect((await under(schema, 'sc:match sc:Lax', sensor('PSI'))).sent).toHaveLength(1)
})

test.each([
  ['tuple', 'sc:elements ( [ sc:from "t" ] )'],
  ['list', 'sc:from "times"'],
])('a time in a %s is not written in milliseconds into an array of seconds', async (_, terms) => {
  const schema = record({ all: { field: { type: { type: 'array', items: 'long' }, ...unit('SEC') } } })
  const raw = RAW_TIME + property('times', 'sc:items [ sc:runtimeType xsd:dateTime ]')
  const sensor = { format: 'a sc:Json', raw, schema: TIME + property('all', terms) }
  await expect(under(schema, 'sc:match sc:Lax', sensor)).rejects.toThrow(
    'the sensor has unit:MilliSEC, and the subject has unit:SEC',
  )
})

test('a JSON Schema that counts time in another unit gets no milliseconds', async () => {
  const written = (timestamp) => under(object({ timestamp }), 'sc:match sc:Lax')
  for (const type of ['integer', 'number', undefined]) {
    await expect(written({ type, ...unit('SEC') })).rejects.toThrow(
      'timestamp: the sensor has unit:MilliSEC, and the subject has unit:SEC',
    )
  }
  expect(texts(await written({ type: 'integer', unit: 'ms' }))).toEqual(['{"timestamp":1}'])
  const either = { oneOf: [{ type: 'integer', ...unit('SEC') }, { type: 'string' }] }
  expect(texts(await written(either))).toEqual(['{"timestamp":"1970-01-01T00:00:00.001Z"}'])
})

test("the unit of a JSON Schema's array holds for each element of a tuple", async () => {
  const written = (name, elements) =>
    under(object({ all: { type: 'array', ...unit(name) } }), 'sc:match sc:Lax', {
      raw: RAW_TIME + property('v', 'sc:unit unit:BAR'),
      rows: ['1,a,2'],
      schema: TIME + property('all', `sc:elements ( ${elements} )`),
    })
  const [time, value] = ['[ sc:from "t" ; sc:unit unit:MilliSEC ]', '[ sc:from "v" ]']
  await expect(written('PSI', value)).rejects.toThrow('all[0]: the sensor has unit:BAR, and the subject')
  await expect(written('PSI', `[ sc:elements ( ${value} ) ]`)).rejects.toThrow('all[0][0]: the sensor has')
  await expect(written('SEC', time)).rejects.toThrow('all[0]: the sensor has unit:MilliSEC')
  expect(texts(await written('BAR', time + value))).toEqual(['{"all":[1,2]}'])
})

test('a type that cannot be a decimal is written as itself', async () => {
  const { sent } = await under(
    record({ v: { type: 'double', logicalType: 'decimal', scale: 2 } }),
    'sc:match sc:Lax',
  )
  expect(sent[0].subarray(5)).toEqual(typeOf('double').toBuffer(1.5))
})

test("events are shaped for the subject's JSON Schema, and validated", async () => {
  const schema = object({
    timestamp: { type: 'string', format: 'date-time' },
    id: { oneOf: [{ type: 'null' }, { type: 'string' }] },
    v: { type: 'number', minimum: 0 },
  })
  const written = await under(schema, 'sc:version 1', { rows: ['1,a,1', '1,a,', '1,a,-1'] })
  const start = '{"timestamp":"1970-01-01T00:00:00.001Z","id":"a"'
  expect(texts(written)).toEqual([`${start},"v":1}`, `${start}}`])
  expect(written.letters).toMatchObject([
    { kind: 'undeliverable', reason: expect.stringContaining('v must be >= 0') },
  ])
})

test('events that were queued under a model that did not fit hold up no others', async () => {
  const registry = await registryWith([{ schema: object({ timestamp: {}, id: {} }) }])
  registry.fault = (_, count) => count === 1 && [503, {}, {}]
  const it = writer(registry, 'sc:match sc:Strict')
  await expect(it.run()).rejects.toThrow('v: the sensor has it')
  it.remodel(sinkModel(registry, 'sc:match sc:Strict', { schema: TIME + KEY }))
  it.write('in', csv('1,a,1.5', '2,a,2'))
  const written = await it.run()
  expect(texts(written)).toEqual(['{"timestamp":2,"id":"a"}'])
  expect(written.letters).toMatchObject([
    { reason: expect.stringContaining('queued before the model changed') },
  ])
})

test('a refused login stops the run, is not stored, and follows no redirect', async () => {
  const [registry, other] = [await registryWith(), await registryWith()]
  registry.fault = () => [401, {}, { error_code: 401, message: 'hunter-two' }]
  const it = writer(registry, 'sc:registryToken "hunter-two" ; sc:subject "a/b"')
  await expect(it.run()).rejects.toThrow(/answered 401. Check sc:registryUsername/)
  expect(registry.requests).toMatchObject([
    { url: '/subjects/a%2Fb/versions', headers: { authorization: 'Bearer hunter-two' } },
  ])
  expect(it.read('state/data.mdb').includes('hunter-two')).toBe(false)
  registry.fault = () => [307, { location: other.url }, {}]
  await expect(it.run()).rejects.toThrow('a redirect')
  expect(other.requests).toEqual([])
})

test('a model from the API reaches only an allowed registry', async () => {
  const registry = await registryWith()
  const { model, vocabulary, catalogue } = await writer(registry).load()
  const findings = new Trust('/', { allowHost: ['127.0.0.1:9092'] }, catalogue).checkEnds(
    model.sensors[0].sink,
    vocabulary,
  )
  expect(findings).toMatchObject([
    { message: expect.stringContaining(`--allow-host 127.0.0.1:${registry.port}`) },
  ])
})

test.each([
  ['sc:format [ a sc:Csv ]', 'sc:registry needs the sc:format sc:Avro or sc:Json'],
  ['sc:registryUsername "u"', 'needs sc:registryPassword'],
  ['sc:registryInsecure true', 'has no effect without TLS'],
])('%s is a model error', async (terms, message) => {
  expect(await findingsOf(sinkModel({ url: 'http://127.0.0.1' }, terms))).toEqual([
    expect.stringContaining(message),
  ])
})

test.each([
  ['an escape that only Java allows', { pattern: '^a\\_\\p{Ll}\\-\\\\?$' }, [1]],
  ['a pattern that only Java can run', { pattern: '(?i)^A_b-*+' }, [1, 2]],
  ['a format, which is a remark', { format: 'date-time' }, [1, 2]],
])('%s does not reject every record', async (_, keywords, values) => {
  const registry = await registryWith([{ schema: object({ id: { type: 'string', ...keywords } }) }])
  const messages = ['a_b-', 'a_b'].map((id, i) => frame(1, JSON.stringify({ t: 1, id, v: i + 1 })))
  expect(valuesOf(await reader(registry, messages, { format: 'a sc:Json' }).run())).toEqual(values)
})

test.each(['', '😀'])("no text, such as one that ends in %j, makes a schema's pattern slow", async (end) => {
  const id = { type: 'string', pattern: '^([a-z]+\\_?)+.$' }
  const registry = await registryWith([{ schema: object({ id }) }])
  const ids = [`${'a'.repeat(60)}!!${end}`, `${'a'.repeat(60)}_${end || '!'}`]
  const messages = ids.map((id, i) => frame(1, JSON.stringify({ t: 1, id, v: i + 1 })))
  expect(valuesOf(await reader(registry, messages, { format: 'a sc:Json' }).run())).toEqual([2])
})

test("an id is looked up under its topic's subject, and then alone", async () => {
  const registry = await registryWith([{ schema: READING }, { schema: READING }])
  registry.fault = ({ url }) => url.includes('2?') && [404, {}, { error_code: 40403 }]
  expect(valuesOf(await reader(registry, [avro(1, 1), avro(2, 2)]).run())).toEqual([1, 2])
  expect(registry.requests.map(({ url }) => url)).toEqual(
    ['1?subject=t-value', '2?subject=t-value', '2'].map((end) => `/schemas/ids/${end}`),
  )
})

test('a record that only looks as if it had a GUID does not stall a registry that has none', async () => {
  const registry = await registryWith([{ schema: READING }])
  registry.fault = ({ path }) => path.includes('guids') && [404, {}, Buffer.from('no such page')]
  const read = await reader(registry, [Buffer.alloc(20, 1), avro(1, 2)]).run()
  expect([valuesOf(read), read.letters.length]).toEqual([[2], 1])
})

test('a conflict that comes of several registering at once is tried again', async () => {
  const registry = await registryWith()
  registry.fault = (_, count) => count < 4 && [409, {}, { error_code: 409, message: 'already exists' }]
  expect((await writer(registry).run()).sent).toHaveLength(1)
})

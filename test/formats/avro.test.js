import { deflateRawSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { guess, load } from '../../src/index.ts'
import { folderWith } from '../support/folder.js'
import { model, property } from '../support/models.js'
import { finish, runModel, start } from '../support/run.js'
import { container, record, typeOf } from './support/avro.js'
import { decode, field, openDecoder, outcomes } from './support/decode.js'

const logical = (type, logicalType, terms) => ({ type, logicalType, ...terms })
const READING = record({ t: logical('long', 'timestamp-millis'), id: 'string', v: ['null', 'double'] })
const reading = (v) => ({ t: 1767225600000n, id: 'a', v })

/** What one value of an Avro type is read as. */
async function read(type, value, as = 'any', terms = {}) {
  const file = container(record({ x: type }), [[{ x: value }]])
  return (await outcomes('Avro', [file], { fields: [field('x', as, terms)] }))[0]
}

test('rows do not depend on where the bytes are cut, and every long keeps its digits', () => {
  const schema = record({ n: 'long', s: 'string', v: 'double' })
  const fields = [field('n', 'long'), field('s', 'string'), field('v', 'double')]
  const value = fc.record({
    n: fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(-(2n ** 54n), 2n ** 54n)),
    s: fc.string({ unit: 'grapheme' }),
    v: fc.double({ noNaN: true, noDefaultInfinity: true }),
  })
  return fc.assert(
    fc.asyncProperty(fc.array(fc.array(value)), fc.integer({ min: 1, max: 90 }), async (blocks, size) => {
      const file = container(schema, blocks, { codec: 'deflate', pack: deflateRawSync })
      const pieces = Array.from({ length: Math.ceil(file.length / size) }, (_, i) =>
        file.subarray(i * size, (i + 1) * size),
      )
      const rows = await decode('Avro', pieces, { fields })
      expect(rows.map(({ cells: [n, s, v] }) => [BigInt(n), s, v])).toEqual(
        blocks.flat().map(({ n, s, v }) => [n, s, v + 0]),
      )
    }),
  )
})

test.each([
  [logical('long', 'timestamp-micros'), 1767225600123999n, 'dateTime', {}, 1767225600123],
  [logical('long', 'timestamp-nanos'), -1n, 'dateTime', {}, -1],
  [logical('long', 'timestamp-micros'), 1767225600123999n, 'long', {}, 1767225600123999],
  [logical('long', 'timestamp-micros'), 1000n, 'dateTime', { unit: 'MicroSEC' }, 1],
  [logical('long', 'local-timestamp-millis'), 7200000n, 'dateTime', { timeZone: '+02:00' }, 0],
  [logical('int', 'date'), 20454, 'dateTime', {}, 1767225600000],
  [logical('int', 'time-millis'), 3723004, 'any', {}, '01:02:03.004'],
  [logical('bytes', 'decimal', { precision: 6, scale: 3 }), Buffer.of(0xff, 0xfb), 'double', {}, -0.005],
  ['float', 21.3, 'double', {}, 21.3],
  ['double', Number.NaN, 'double', {}, null],
  ['long', 2n ** 63n - 1n, 'any', {}, 2n ** 63n - 1n],
  [{ type: 'enum', name: 'State', symbols: ['off', 'on'] }, 'on', 'string', {}, 'on'],
  ['bytes', Buffer.of(1, 2, 3), 'string', {}, 'AQID'],
])('%j is read as users expect (%#)', async (type, value, as, terms, expected) => {
  expect(await read(type, value, as, terms)).toBe(expected)
})

test('a unit that contradicts the schema rejects the record', async () => {
  expect(await read(logical('long', 'timestamp-micros'), 5n, 'dateTime', { unit: 'MilliSEC' })).toMatch(
    /is counted in unit:MicroSEC by its schema/,
  )
  const fahrenheit = { field: { type: 'double', 'x-unit': 'http://qudt.org/vocab/unit/DEG_F' } }
  expect(await read(fahrenheit, 5, 'double', { unit: 'DEG_C' })).toMatch(
    /x is in unit:DEG_F .* unit:DEG_C by the model/,
  )
  expect(await read(fahrenheit, 5, 'double', { unit: 'DEG_F' })).toBe(5)
})

test('a block is read as soon as it is whole, however small', async () => {
  const blocks = [[reading(1), reading(2), reading(3)], [reading(4)]]
  const [first, all] = [container(READING, blocks.slice(0, 1)), container(READING, blocks)]
  const decoder = await openDecoder('Avro')
  expect([first, all.subarray(first.length)].map((bytes) => decoder.write(bytes).length)).toEqual([3, 1])
})

test('a renamed field is found by its alias', async () => {
  const file = container(record({ temp: { field: { type: 'double', aliases: ['v'] } } }), [[{ temp: 3 }]])
  expect(await outcomes('Avro', [file])).toEqual([3])
})

test('a damaged block is one rejection, and the blocks after it are read', async () => {
  const blocks = [[reading(1)], [reading(2), reading(2)], [reading(3)]]
  const second = container(READING, blocks.slice(0, 1)).length
  for (const [at, byte] of [
    [0, 6],
    [0, 2],
    [1, 0x7e],
    [1, 3],
  ]) {
    const file = container(READING, blocks)
    file[second + at] = byte
    expect(await outcomes('Avro', [file])).toEqual([1, expect.stringMatching(/^2: a block of /), 3])
  }
  expect(await outcomes('Avro', [container(READING, blocks).subarray(0, -3)])).toEqual([
    ...[1, 2, 2],
    '4: a block of records cannot be read: it ends too early',
  ])
})

test('no damage makes it throw', () => {
  const file = container(record({ v: { type: 'array', items: READING } }, 'All'), [
    [{ v: [reading(1)] }],
    [{ v: [] }],
  ])
  return fc.assert(
    fc.asyncProperty(fc.nat(file.length - 1), fc.nat(255), async (at, byte) => {
      const damaged = Buffer.from(file).fill(byte, at, at + 1)
      expect((await decode('Avro', [damaged])).length).toBeGreaterThan(0)
    }),
    { numRuns: 1000 },
  )
})

test('limits refuse quickly, by name', async () => {
  const huge = { codec: 'deflate', pack: () => deflateRawSync(Buffer.alloc(1 << 20)) }
  expect(await outcomes('Avro', [container(READING, [[reading(1)]], huge)], { maxHeldSize: 9999 })).toEqual([
    expect.stringContaining('sc:maxHeldSize'),
  ])
  const nulls = record({ v: { type: 'array', items: 'null' } })
  const endless = { pack: () => typeOf('long').toBuffer(2n ** 60n) }
  expect(await outcomes('Avro', [container(nulls, [[{ v: [] }]], endless)])).toEqual([
    expect.stringContaining('far more values than it has bytes'),
  ])
  const circular = container(record({ v: 'Reading' }), [[]])
  circular[circular.length - 18] = 2
  expect(await outcomes('Avro', [circular])).toEqual([expect.stringContaining('sc:maxDepth')])
  expect(await outcomes('Avro', [container(READING, [], { codec: 'xz' })])).toEqual([
    expect.stringContaining('its codec is "xz"'),
  ])
})

test('a message is read with sc:schemaFile, and one that does not fit says why', async () => {
  const schemaFile = folderWith({ 'a.avsc': JSON.stringify(READING) }).at('a.avsc')
  const bare = typeOf(READING).toBuffer(reading(7))
  expect(await outcomes('Avro', [bare], { schemaFile })).toEqual([7])
  expect(await outcomes('Avro', [bare, Buffer.of(0)], { schemaFile })).toEqual([
    expect.stringContaining('goes on for 1 byte'),
  ])
  expect(await outcomes('Avro', [Buffer.of(0, 0, 0, 0, 1), bare], { schemaFile })).toEqual([
    expect.stringContaining('needs sc:registry'),
  ])
  expect(await outcomes('Avro', [bare])).toEqual([expect.stringContaining('sc:schemaFile')])
})

test('nested records, lists and maps are described as in JSON', async () => {
  const schema = record({
    at: record({ lat: 'double' }, 'Place'),
    tags: { type: 'map', values: 'string' },
    all: { type: 'array', items: 'Place' },
  })
  const lat = `sc:schema ( ${property('lat')} )`
  const raw =
    property('at', lat) +
    property('tags', `sc:schema ( ${property('site')} )`) +
    property('all', `sc:items [ ${lat} ]`)
  const value = { at: { lat: 1 }, tags: { site: 'x' }, all: [{ lat: 2 }, { lat: 3 }] }
  const names = ['at', 'tags', 'all'].map((name) => property(name)).join('')
  const { events } = await runModel(
    model({ format: 'a sc:Avro', raw, schema: names }),
    container(schema, [[value]]),
  )
  expect(events).toMatchObject([value])
})

test('guess takes types, units and the time from the schema', async () => {
  const schema = record({
    when: logical('long', 'timestamp-micros'),
    code: 'string',
    serial: 'long',
    x: { field: { type: 'float', unit: 'psi' } },
  })
  const values = [0n, 1n].map((i) => ({
    when: 1767225600000000n + i * 1000000n,
    code: '12',
    serial: 2n ** 62n + i,
    x: 1.1,
  }))
  const folder = folderWith({ 'in.avro': container(schema, [values]) })
  const { turtle } = await guess(folder.at('in.avro'))
  expect(turtle).toContain('[ sc:runtimeName "x" ; sc:unit unit:PSI ]')
  const { lines } = await finish(start(await load({ file: folder.at('m.ttl'), text: turtle })))
  expect(JSON.parse(lines[1])).toMatchObject({ timestamp: 1767225601000, code: '12', x: 1.1 })
  expect(lines[1]).toContain(`"serial":${2n ** 62n + 1n}`)
})

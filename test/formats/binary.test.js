import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { createBinaryReader } from '../../src/formats/binary/value.ts'
import { readDeadLetters, retryDeadLetters } from '../../src/index.ts'
import { shortestDecimal } from '../../src/scalars/float.ts'
import { folderWith } from '../support/folder.js'
import { model, property, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, loadModel, runModel } from '../support/run.js'

const hex = (digits) => Buffer.from(digits, 'hex')
const read = (digits, terms) => createBinaryReader(terms)(hex(digits))
const at = (name, offset, type, rest = '') =>
  property(name, `sc:byteOffset ${offset} ; sc:binaryType "${type}" ${rest && `; ${rest}`}`)

describe('a binary value', () => {
  test.each([
    ['ABCD', 'fffe', 'fffefdfc', 'fffefdfcfbfaf9f8'],
    ['DCBA', 'feff', 'fcfdfeff', 'f8f9fafbfcfdfeff'],
    ['CDAB', 'fffe', 'fdfcfffe', 'f9f8fbfafdfcfffe'],
    ['BADC', 'feff', 'fefffcfd', 'fefffcfdfafbf8f9'],
  ])('in the order %s', (byteOrder, two, four, eight) => {
    const both = (digits) =>
      ['uint', 'int'].map((kind) =>
        read(`00${digits}00`, { byteOffset: 1, byteOrder, binaryType: kind + 4 * digits.length }),
      )
    expect(['ff', two, four, eight].map(both)).toEqual([
      [255, -1],
      [0xfffe, -2],
      [0xfffefdfc, -0x010204],
      [0xfffefdfcfbfaf9f8n, -0x01020304050608],
    ])
  })

  test('a float is its shortest decimal', () => {
    expect(read('3f8ccccd', { binaryType: 'float32' })).toBe(1.1)
    expect(read('00000001', { binaryType: 'float32' })).toBe(1e-45)
    expect(read('3ff199999999999a', { binaryType: 'float64' })).toBe(1.1)
    fc.assert(fc.property(fc.float({ noNaN: true }), (x) => Math.fround(shortestDecimal(x)) === x))
  })

  test('a bit counts from the lowest, in any order', () => {
    fc.assert(
      fc.property(fc.bigInt(0n, 2n ** 64n - 1n), fc.nat(63), (whole, bit) => {
        const bytes = Buffer.alloc(8)
        bytes.writeBigUInt64LE(whole)
        const isSet = createBinaryReader({ binaryType: 'uint64', byteOrder: 'DCBA', bit })(bytes)
        return isSet === (((whole >> BigInt(bit)) & 1n) === 1n)
      }),
    )
  })

  test('a string ends at its zero, and keeps the order of its words', () => {
    expect(read('504d3520005a', { binaryType: 'string', size: 6 })).toBe('PM5')
    expect(read('4d502035', { binaryType: 'string', size: 4, byteOrder: 'DCBA' })).toBe('PM5')
  })
})

describe('sc:Binary', () => {
  const binary = (raw) => model({ format: 'a sc:Binary', raw, schema: property('v') })

  test('keeps every digit, and takes NaN and a sentinel as missing', async () => {
    const lineOf = async (raw, digits) => (await runModel(binary(raw), hex(digits))).lines[0]
    expect(await lineOf(at('v', 0, 'uint64'), 'f'.repeat(16))).toContain('"v":18446744073709551615')
    expect(await lineOf(at('v', 0, 'float32'), '7fc00000')).toContain('"v":null')
    expect(await lineOf(property('v', 'sc:missingValue 65535'), 'ffff')).toContain('"v":null')
  })

  test('rejects too few bytes, and a corrected model reads the dead letter', async () => {
    const state = folderWith().at('state')
    await expect(runModel(binary(at('v', 2, 'int16')), hex('fffe01'), { state })).rejects.toThrow(
      'every record',
    )
    expect(readDeadLetters(state).letters).toMatchObject([
      { reason: 'v: it needs 4 bytes, and 3 came', raw: 'fffe01' },
    ])
    const values = []
    const onEvent = ({ data }) => void values.push(data.v)
    await retryDeadLetters(await loadModel(binary(at('v', 0, 'int16'))), {}, { state, onEvent })
    expect(values).toEqual([-2])
  })
})

describe('sc:decode', () => {
  const data = (encoding, inner = at('v', 1, 'int16', 'sc:scale 0.1')) =>
    property('data', `sc:decode sc:${encoding} ; sc:schema ( ${inner} )`)

  test.each([
    ['a sc:Csv', 't,data\n1,00ff38\n2,0x00 00 0A\n3,\n'],
    ['a sc:Json', '{"t":1,"data":"00ff38"}\n{"t":2,"data":"00:00:0a"}\n{"t":3}\n'],
    [
      'a sc:Xml ; sc:records ( "all" "r" )',
      '<all><r><t>1</t><data>00ff38</data></r><r><t>2</t><data>00000a</data></r><r><t>3</t></r></all>',
    ],
  ])('reads the bytes in a text of %s', async (format, input) => {
    const turtle = model({ format, raw: RAW_TIME + data('Hex'), schema: TIME + property('v') })
    expect((await runModel(turtle, input)).events.map(({ v }) => v)).toEqual([-20, 1, null])
  })

  test('rejects a text that is damaged or short, and no other', async () => {
    const turtle = model({ format: 'a sc:Json', raw: data('Base64'), schema: property('v') })
    const input = ['AP84', 'AP*84', 'AP8=', 'AP_-AA'].map((text) => `{"data":"${text}"}\n`).join('')
    const { events, letters } = await runModel(turtle, input)
    expect(events.map(({ v }) => v)).toEqual([-20, -0.2])
    expect(letters.map(({ reason }) => reason)).toEqual([
      'data: "AP*84" is not Base64',
      'data.v: it needs 3 bytes, and 2 came',
    ])
  })

  test('reads each item of a list', async () => {
    const raw = property('frames', `sc:items [ sc:decode sc:Hex ; sc:schema ( ${at('v', 0, 'int8')} ) ]`)
    const turtle = model({ format: 'a sc:Json', raw, schema: property('frames') })
    expect((await runModel(turtle, '{"frames":["ff","02"]}')).events[0].frames).toEqual([{ v: -1 }, { v: 2 }])
  })

  test('puts a data set in the order of a time in its bytes', async () => {
    const raw = data(
      'Hex',
      at('t', 0, 'uint8', 'sc:runtimeType xsd:dateTime ; sc:unit unit:SEC') + at('v', 1, 'uint8'),
    )
    const turtle = model({
      raw,
      schema: property('t', 'sc:functionality sc:Timestamp') + property('v', 'sc:delta [ ]'),
    })
    const { events } = await runModel(turtle, 'data\n0207\n0105\n')
    expect(events.at(-1)).toEqual({ t: 2000, v: 2 })
  })
})

test.each([
  ['Binary', at('v', 0, 'string'), 'needs sc:size'],
  ['Binary', at('v', 0, 'int16', 'sc:size 4'), 'sc:size has no effect'],
  ['Binary', at('v', 0, 'uint8', 'sc:bit 8'), 'has the bits 0 to 7'],
  ['Binary', at('v', 0, 'float32', 'sc:bit 1'), 'needs an integer'],
  ['Binary', property('a') + property('v'), 'needs a sc:byteOffset'],
  ['Binary', property('v', 'sc:items [ sc:byteOffset 0 ]'), 'among binary values'],
  ['Json', property('v', 'sc:byteOffset 2'), 'sc:byteOffset has no effect here'],
  ['Json', property('v', 'sc:decode sc:Hex'), 'without a sc:schema'],
])('check refuses in sc:%s %s', async (format, raw, message) => {
  const findings = await findingsOf(model({ format: `a sc:${format}`, raw, schema: property('v') }))
  expect(findings).toEqual([expect.stringContaining(message)])
})

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ByteWriter, pack, putPacked } from '../../src/formats/json/byte-writer.ts'

const decimal = fc
  .tuple(fc.maxSafeInteger(), fc.nat(16), fc.nat(22))
  .map(([n, cut, places]) => Math.trunc(n / 10 ** cut) / 10 ** places)
const value = fc.oneof(
  decimal,
  fc.integer(),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.string({ unit: 'binary' }),
)

test('it writes what JSON.stringify writes, however often its buffer grows', () => {
  const agrees = fc.property(fc.array(value), fc.string({ unit: 'grapheme' }), (values, between) => {
    const packed = pack(between)
    const writer = new ByteWriter()
    let at = 0
    for (const each of values) {
      at = writer.cell(at, each)
      writer.reserve(at, packed.length)
      at = putPacked(writer.view, at, packed)
    }
    expect(writer.upTo(at).toString()).toBe(values.map((each) => JSON.stringify(each) + between).join(''))
  })
  fc.assert(agrees, { numRuns: 5000 })
})

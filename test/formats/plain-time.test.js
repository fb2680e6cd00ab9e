import fc from 'fast-check'
import { expect, test } from 'vitest'
import { plainTime } from '../../src/formats/cells/bytes.ts'
import { parseIso } from '../../src/time/iso.ts'

const fromBytes = (text) => plainTime(Buffer.from(text), 0, text.length)
const date = fc.date({ min: new Date('0000-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })

test('the byte path reads each ISO time, and a damaged one as the text path does or not at all', () => {
  const agrees = fc.property(date, fc.nat(23), fc.constantFrom(...'/:09 a-'), (time, at, character) => {
    const text = time.toISOString()
    expect(fromBytes(text)).toBe(time.getTime())
    const damaged = text.slice(0, at) + character + text.slice(at + 1)
    expect([Number.NaN, parseIso(damaged)]).toContainEqual(fromBytes(damaged))
  })
  fc.assert(agrees, { numRuns: 5000 })
})

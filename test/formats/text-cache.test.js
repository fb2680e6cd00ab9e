import fc from 'fast-check'
import { expect, test } from 'vitest'
import { TextCache } from '../../src/formats/cells/text-cache.ts'

const text = fc.string({
  unit: fc.constantFrom('a', 'b', '\0', '\x7f', 'ü'),
  minLength: 1,
  maxLength: 36,
  size: 'max',
})

test('the cache gives the text that the bytes spell, or none if that is long or not ASCII', () => {
  const cache = new TextCache()
  const holds = (before, own) => {
    const bytes = Buffer.from(`,,,${before}${own}`)
    const expected = own.length > 32 || own.includes('ü') ? undefined : own
    for (const _ of ['first', 'again'])
      expect(cache.get(bytes, bytes.length - Buffer.byteLength(own), bytes.length)).toBe(expected)
  }
  const short = fc.string({ unit: fc.constantFrom('a', 'b', '\0'), minLength: 1, maxLength: 12 })
  fc.assert(fc.property(text, fc.oneof(text, short), holds), { numRuns: 20_000 })
})

test('a cache for keys keeps many of them, and stays bounded for endless ones', () => {
  const cache = new TextCache(true)
  const codeOf = (i) => {
    const bytes = Buffer.from(`device-${i}`)
    const code = cache.codeOf(bytes, 0, bytes.length)
    return cache.texts[code] === `device-${i}` ? code : 0
  }
  const round = (length) => Array.from({ length }, (_, i) => codeOf(i))
  const [, , third, fourth] = [1, 2, 3, 4].map(() => round(20_000))
  expect(fourth).toEqual(third)
  expect(round(400_000).filter((code) => code === 0 || code >= 2 ** 18)).toEqual([])
})

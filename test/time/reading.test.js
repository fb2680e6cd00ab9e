import fc from 'fast-check'
import { expect, test } from 'vitest'
import { formatIso, parseIso } from '../../src/time/iso.ts'
import { compilePattern } from '../../src/time/pattern.ts'
import { instantsAt, zoneNamed } from '../../src/time/zone.ts'

test.each([
  ['yyyyMMddHHmmssSSS', '20260304050607089', '2026-03-04T05:06:07.089Z'],
  ['d/M/yy H:mm', '4/3/69  5:06', '1969-03-04T05:06:00.000Z'],
  ['dd.MM.yy', '04.03.68', '2068-03-04T00:00:00.000Z'],
  ['EEE, dd MMM yyyy HH:mm:ss z', 'Wed, 04 MAR 2026 05:06:07 PDT', '2026-03-04T12:06:07.000Z'],
  ['d. MMMM yyyy', '4. März 2026', '2026-03-04T00:00:00.000Z'],
  ["yyyy-MM-dd'T'HH:mm:ss.SXXX", '2026-03-04T05:06:07.9999-01:30', '2026-03-04T06:36:07.999Z'],
  ['yyyy DDD HHmm', '2024 366 2400', '2025-01-01T00:00:00.000Z'],
  ['yyyy D Hmm', '2026 1 930', '2026-01-01T09:30:00.000Z'],
  ['M/d/yyyy h:mm a', '3/4/2026 12:00\u202fa.m.', '2026-03-04T00:00:00.000Z'],
  ['yyyy DDD', '2026 366', undefined],
  ['dd/MM/yyyy', '30/02/2026', undefined],
  ['dd/MM/yyyy', '04/03/26', undefined],
  ['M/d/yyyy h a', '3/4/2026 13 PM', undefined],
  ['yyyy-MM-dd z', '2026-03-04 IST', undefined],
])('%s reads %s', (pattern, text, expected) => {
  const reading = compilePattern(pattern)(text)
  expect(reading && formatIso(reading.local - (reading.offset ?? 0))).toBe(expected)
})

test.each([
  ['YYYY-MM-dd', /yyyy/],
  ['yyyy-MM-DD', /day of the year/],
  ['yyyy-mm-dd', /m is the minute/],
  ['yyyy-MM-dd hh:mm', /AM or PM/],
  ['yyyy-MM-dd HH:MM', /repeats/],
  ['yyyy-MM-ddTHH', /quotes/],
  ['HH:mm', /sc:parts/],
])('the pattern %s is refused', (pattern, why) => {
  expect(compilePattern(pattern).why).toMatch(why)
})

test.each([
  '20260304T120000Z',
  '2026/3/4 12:00',
  '2026-03-04 13:00:00 +0100 UTC',
  '2026-03-04t12:00:00,0z',
  '2026-03-04 07:00 GMT-5',
  '2026-03-04 12:00:00 PM',
])('%s is a spelling of ISO 8601', (text) => expect(parseIso(text)).toBe(Date.UTC(2026, 2, 4, 12)))

test('an instant is among those of the local time that Intl shows for it', () => {
  const name = fc.constantFrom(
    'Europe/Berlin',
    'America/St_Johns',
    'Australia/Lord_Howe',
    'Pacific/Apia',
    'Africa/Casablanca',
  )
  const changes = fc.constantFrom(
    '2026-10-25',
    '2026-03-29',
    '2026-04-04',
    '2026-11-01',
    '2011-12-30',
    '1980-04-06',
  )
  fc.assert(
    fc.property(name, changes, fc.integer({ min: -200, max: 200 }), (timeZone, day, quarters) => {
      const time = Date.parse(day) + quarters * 900_000
      const local = parseIso(new Date(time).toLocaleString('sv-SE', { timeZone }))
      expect(instantsAt(zoneNamed(timeZone), local)).toContain(time)
    }),
    { numRuns: 500 },
  )
})

test('an abbreviation is no zone', () => {
  expect(['BST', 'IST', 'PDT'].map(zoneNamed)).toEqual([undefined, undefined, undefined])
})

test('a time is written as a Date writes it, whichever came before', () => {
  const near = fc.double({ min: -130_000, max: 130_000, noNaN: true })
  const times = fc.array(fc.oneof(near, fc.integer({ min: -8.64e15, max: 8.64e15 })))
  fc.assert(
    fc.property(times, (all) => {
      expect(all.map(formatIso)).toEqual(all.map((time) => new Date(time).toISOString()))
    }),
  )
  expect(() => formatIso(Number.NaN)).toThrow(RangeError)
})

import { expect, test } from 'vitest'
import { compilePattern } from '../../src/time/pattern.ts'

test('an optional part that is absent is zero, whatever the time before held', () => {
  const parse = compilePattern('dd.MM.yyyy[ HH:mm[:ss][ XXX]]')
  expect(['02.01.1970 01:02:03 +01:00', '02.01.1970 01:02', '02.01.1970'].map(parse)).toEqual([
    { local: 90_123_000, offset: 3_600_000 },
    { local: 90_120_000 },
    { local: 86_400_000 },
  ])
})

test.each([
  ['yyyy-MM-dd[ HH', 'do not pair up'],
  ['yyyy-MM-dd] HH[', 'do not pair up'],
  ['yyyy-MM[-dd]', 'dd cannot be optional'],
])('%s is refused', (pattern, why) => expect(compilePattern(pattern).why).toContain(why))

test('a quoted bracket is plain text', () => {
  expect(compilePattern("'['yyyy-MM-dd']'")('[1970-01-02]')).toEqual({ local: 86_400_000 })
})

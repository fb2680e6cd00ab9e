import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { BatchBuilder } from '../../src/formats/rows/batch-builder.ts'
import { decode, field } from './support/decode.js'

const WARM_UP = 50
const FIELDS = [
  field('t', 'dateTime'),
  field('s', 'dateTime', { unit: 'SEC' }),
  field('id', 'string'),
  field('v', 'double'),
  field('w', 'double', { missingValue: [-9] }),
  field('n', 'int'),
  field('x', 'any'),
]
const HEADER = FIELDS.map(({ name }) => name)
const USUAL = ['2026-01-01T00:00:00Z', '1', 'a', '1.5', '2', '3', '4.5']

const odd = fc.constantFrom(
  ...'|-|-0|.|-.5|5.|+1|1e3|1.2.3|1,5|1.234|"1"|a"b|NaN|-9.0|Süd|!|#|1234567890123456|2147483648|t|x|id'.split(
    '|',
  ),
  ...[
    '""',
    '" "',
    '"a b"',
    '" a"',
    '"a "',
    '"a,b;c"',
    '"a""b"',
    '"a"b',
    '"a" ',
    '"',
    '"a\nb"',
    '"x"',
    '="007"',
  ],
  ...[' ', ' 1', '1 ', 'x y', 'x  y', '\t', '\0', 'a long name that is past the size of the cache'],
  ...[
    '2026-02-30T00:00:00Z',
    '2026-01-01T24:00:00',
    '2026-01-01T00:00:60Z',
    '2026-01-01T00:00:00.12xZ',
    '2026-01-01T00:00:00+01:00',
  ],
)
const time = fc
  .tuple(fc.nat(200_000), fc.constantFrom(19, 23, 24), fc.constantFrom('T', ' '))
  .map(([ms, length, between]) => new Date(ms).toISOString().slice(0, length).replace('T', between))
const decimal = fc.integer({ min: -99_999, max: 99_999 }).map((n) => `${n / 100}`)
const whole = fc.integer().map(String)
const orOdd = (arbitrary) =>
  fc.oneof(
    { arbitrary, weight: 14 },
    { arbitrary: arbitrary.map((text) => `"${text}"`), weight: 4 },
    odd,
    odd,
  )
const row = fc.oneof(
  { arbitrary: fc.tuple(...[time, whole, decimal, decimal, decimal, whole, decimal].map(orOdd)), weight: 12 },
  fc.array(odd, { maxLength: 9 }),
  fc.constantFrom(
    HEADER,
    HEADER.toReversed(),
    HEADER.map((name) => `"${name}"`),
    HEADER.map(() => '""'),
    [...HEADER, 'more'],
    HEADER.map(() => ''),
  ),
)
const dialect = fc.record({
  delimiter: fc.constantFrom(',', ';', '\t', '|'),
  end: fc.constantFrom('\n', '\r\n', '\r'),
  mark: fc.constantFrom('.', ','),
})

function textOf(rows, { delimiter, end, mark }) {
  const spell = (text) => (delimiter === ',' || text.includes(':') ? text : text.replace('.', mark))
  const all = [HEADER, ...new Array(WARM_UP + 5).fill(USUAL), ...rows]
  return all.map((cells) => cells.map(spell).join(delimiter) + end).join('')
}

const rows = fc.array(
  row.filter(([first]) => first !== '#'),
  { minLength: 40, maxLength: 80 },
)

test('the fast path for plain rows reads what the general reader does', async () => {
  const addRun = vi.spyOn(BatchBuilder.prototype, 'addRun')
  const holds = async (rows, dialect) => {
    const input = textOf(rows, dialect)
    const outcome = async (commentPrefix) => {
      addRun.mockClear()
      const traces = []
      const rows = await decode('Csv', input, { fields: FIELDS, commentPrefix, traces })
      return { result: [rows.slice(WARM_UP), traces], wasFast: addRun.mock.calls.length > 0 }
    }
    // A comment prefix turns the fast path off.
    const [fast, general] = [await outcome(), await outcome('§')]
    expect([fast.wasFast, general.wasFast]).toEqual([true, false])
    expect(fast.result).toEqual(general.result)
  }
  await fc.assert(fc.asyncProperty(rows, dialect, holds), { numRuns: 100 })
})

test('a quick look at the times sees each one that a full reading takes', async () => {
  const holds = async (rows, dialect) => {
    const timesOf = async (only) => {
      const read = await decode('Csv', textOf(rows, dialect), { fields: FIELDS, only })
      return read.flatMap(({ line, cells }) => (cells ? `${line} ${cells[0]}` : []))
    }
    const seen = new Set(await timesOf(new Set([0])))
    expect((await timesOf()).filter((time) => !seen.has(time))).toEqual([])
  }
  await fc.assert(fc.asyncProperty(rows, dialect, holds), { numRuns: 100 })
})

test.each(['2m_temp', '4711', '2024-01 flow', ''])(
  'a quick look follows a repeated header that has "%s" where the time was',
  async (heading) => {
    const fields = [field('t', 'dateTime'), field('v', 'double')]
    const before = `t,${heading},id,v\n${'1970-01-01T00:00:09Z,1,a,1.5\n'.repeat(2 * WARM_UP)}`
    const after = `${heading},t,id,v\n${'1,1970-01-01T00:00:01Z,a,1.5\n'.repeat(2)}`
    const read = await decode('Csv', before + after, { fields, only: new Set([0]) })
    expect(read.slice(-3).map(({ cells }) => cells[0])).toEqual([9000, 1000, 1000])
  },
)

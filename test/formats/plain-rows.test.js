import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { PlainRows } from '../../src/formats/csv/plain-rows.ts'
import { KEY, model, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { runModel } from '../support/run.js'

const WARM_UP = 1000
const raw = RAW_TIME + RAW_KEY + RAW_VALUE + property('w', 'sc:runtimeType xsd:double ; sc:missingValue -9')
const schema = TIME + KEY + property('v') + property('w')

const odd = fc.constantFrom(
  '',
  ' ',
  ' 1',
  '1 ',
  '-',
  '-0',
  '.',
  '-.5',
  '5.',
  '+1',
  '1e3',
  '1.2.3',
  '1,5',
  '"1"',
  'a"b',
  'x y',
  'NaN',
  '-9.0',
  'Süd',
  '\t',
  '\0',
  '1234567890123456',
  't',
  'id',
  'v',
  'w',
)
const cell = fc.oneof(
  { arbitrary: fc.integer({ min: -99_999, max: 99_999 }).map((n) => `${n / 100}`), weight: 5 },
  odd,
)
const row = fc.oneof(
  { arbitrary: fc.tuple(fc.nat().map(String), cell, cell, cell), weight: 8 },
  fc.array(cell, { maxLength: 6 }),
  fc.constantFrom(['t', 'id', 'v', 'w'], ['w', 'v', 'id', 't'], ['', '', '', '']),
)

test('the fast path for plain rows reads what the general reader does', async () => {
  const read = vi.spyOn(PlainRows.prototype, 'read')
  const dialect = fc.record({
    delimiter: fc.constantFrom(',', ';', '\t'),
    end: fc.constantFrom('\n', '\r\n', '\r'),
    mark: fc.constantFrom('.', ','),
  })
  await fc.assert(
    fc.asyncProperty(
      fc.array(row, { minLength: 40, maxLength: 80 }),
      dialect,
      async (rows, { delimiter, end, mark }) => {
        const all = [['t', 'id', 'v', 'w'], ...new Array(WARM_UP).fill(['1', 'a', '1.5', '2']), ...rows]
        const spell = (text) => (delimiter === ',' ? text : text.replace('.', mark))
        const input = all.map((cells) => cells.map(spell).join(delimiter) + end).join('')
        const outcome = async (format) => {
          read.mockClear()
          const { lines, letters } = await runModel(model({ raw, schema, format }), input)
          const dropped = letters.map(({ reason, raw, position }) => [reason, raw, position.line])
          return { result: [lines.slice(WARM_UP), dropped], wasFast: read.mock.calls.length > 0 }
        }
        // A comment prefix turns the fast path off.
        const [fast, general] = [await outcome('a sc:Csv'), await outcome('a sc:Csv ; sc:commentPrefix "§"')]
        expect([fast.wasFast, general.wasFast]).toEqual([true, false])
        expect(fast.result).toEqual(general.result)
      },
    ),
    { numRuns: 25 },
  )
})

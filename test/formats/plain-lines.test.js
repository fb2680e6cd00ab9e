import fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { LineFollower } from '../../src/formats/json/line-follower.ts'
import { BatchBuilder } from '../../src/formats/rows/batch-builder.ts'
import { decode, decodeMessages, field } from './support/decode.js'

const FIELDS = [
  field('t', 'dateTime'),
  field('ms', 'dateTime', { unit: 'MilliSEC' }),
  field('id', 'string'),
  field('v', 'double'),
  field('on', 'boolean'),
  field('absent', 'double'),
  ...['long', 'any', 'string'].map((type) => ({ ...field(`at.n as ${type}`, type), path: ['at', 'n'] })),
  { ...field('w', 'int', { missingValue: [-9] }), path: ['at', 'w'] },
]
const USUAL = ['"2026-01-01T00:00:00Z"', '1767225600000', '"a"', '1.5', 'true', '7', '8']
const ODD = [
  ...'null true false 0 -0 -9 01 1. .5 - 1e3 1.50 2147483648 0.30000000000000004 123456789.00005 9007199254740993 NaN [1] {} nul'.split(
    ' ',
  ),
  ...[
    '""',
    '"Süd"',
    '"a\\"b"',
    '"\\u0041"',
    '"\t"',
    '"21.5"',
    '"NaN"',
    '"2026-02-30T00:00:00Z"',
    '"2026-01-01 23:59:60.250"',
    '"x',
    '1 ',
    '1,"v":2',
    '1}',
  ],
]
const lineOf = ([t, ms, id, v, on, n, w]) =>
  `{"t":${t},"ms":${ms}, "id": ${id},"v":${v},"on":${on},"at":{"n":${n},"w":${w}}}`
const cellLike = (usual) => fc.oneof({ arbitrary: fc.constant(usual), weight: 9 }, fc.constantFrom(...ODD))
const line = fc.oneof(
  { arbitrary: fc.tuple(...USUAL.map(cellLike)).map(lineOf), weight: 12 },
  fc.constantFrom('', '{}', '{"v":1', 'x', lineOf(USUAL).replace('{', '{"more":1,')),
)

afterEach(() => vi.restoreAllMocks())

test('the fast path for JSON Lines reads what the general reader does', async () => {
  const [follow, addRun] = [
    vi.spyOn(LineFollower.prototype, 'follow'),
    vi.spyOn(BatchBuilder.prototype, 'addRun'),
  ]
  const holds = async (lines, cut) => {
    const bytes = Buffer.from([...new Array(40).fill(lineOf(USUAL)), ...lines].join('\n'))
    const pieces = [bytes.subarray(0, -cut), bytes.subarray(-cut)]
    const read = async (traces = []) => [await decode('Json', pieces, { fields: FIELDS, traces }), traces]
    follow.mockReset()
    addRun.mockClear()
    const fast = await read()
    expect(addRun).toHaveBeenCalled()
    follow.mockImplementation(() => {})
    expect(fast).toEqual(await read())
  }
  await fc.assert(
    fc.asyncProperty(
      fc.array(line, { minLength: 30, maxLength: 120 }),
      fc.integer({ min: 1, max: 900 }),
      holds,
    ),
    { numRuns: 150 },
  )
})

test('a key that one line has among plain ones appears, and vanishes', async () => {
  const [plain, traces] = ['{"v":1}\n'.repeat(40), []]
  await decode('Json', `${plain}{"v":1,"fault":7}\n${plain}`, { traces })
  expect(traces).toEqual([{ drift: 'the key "fault" appeared' }, { drift: 'the key "fault" vanished' }])
})

test('a number in place of the sign of -Infinity is no JSON', async () => {
  const rows = await decode('Json', `${'{"v":-Infinity}\n'.repeat(40)}{"v":5Infinity}\n`)
  expect(rows.at(-1).reason).toBe('the record is not valid JSON')
})

test('the fast path for messages reads what the general reader does', async () => {
  const readMessage = vi.spyOn(LineFollower.prototype, 'readMessage')
  const message = fc.oneof(
    { arbitrary: line, weight: 9 },
    line.map((text) => `${text}\n${text}`),
    line.map((text) => ` ${text}\r\n`),
  )
  const holds = async (messages) => {
    const all = [...new Array(40).fill(lineOf(USUAL)), ...messages]
    readMessage.mockReset()
    const fast = await decodeMessages('Json', all, FIELDS)
    expect(readMessage).toHaveReturnedWith(true)
    readMessage.mockReturnValue(false)
    expect(fast).toEqual(await decodeMessages('Json', all, FIELDS))
  }
  await fc.assert(fc.asyncProperty(fc.array(message, { minLength: 30, maxLength: 120 }), holds), {
    numRuns: 50,
  })
})

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { guessFromSample } from '../../src/guess/index.ts'
import { check, UsageError } from '../../src/index.ts'
import '../support/seed.js'

const RUNS = Number(process.env.RUNS ?? 60)
const SUBJECT = { name: 'a log', kind: 'DataSet', protocol: '[ a sc:File ; sc:path "in" ]' }

const name = fc.oneof(
  fc.constantFrom(
    'time',
    'Date',
    'timestamp',
    'id',
    'value',
    'unit',
    'Temp (°C)',
    'Year',
    'Month',
    'Day',
    'Hour',
    'tz',
  ),
  fc.constantFrom('', '#', '0', '__proto__', 'constructor', 'a.b', '"\\', 'window', '\u2028'),
  fc.string({ unit: 'grapheme', maxLength: 5 }),
)
const cell = fc.oneof(
  fc.constantFrom(
    '2026-03-14T10:00Z',
    '03/04/26',
    '14 Mar 2026 1:05 PM',
    '10:00',
    '2026',
    '3',
    '1773500700',
    'EST',
  ),
  fc.constantFrom(
    '',
    '1.5',
    '1,234',
    '-9999',
    '007',
    '2 m',
    '5*',
    'NaN',
    '°C',
    'true',
    '1e999',
    '1'.repeat(25),
  ),
  fc.string({ maxLength: 5 }),
)
const rowsOf = (names) =>
  fc
    .array(fc.tuple(...names.map(() => cell)), { minLength: 1, maxLength: 3 })
    .map((rows) => [names, rows[0], ...rows])
const table = fc
  .tuple(fc.array(name, { minLength: 1, maxLength: 5 }).chain(rowsOf), fc.constantFrom(',', ';', '\t', ' '))
  .map(([rows, delimiter]) => rows.map((row) => row.join(delimiter)).join('\n'))
const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(name, tie('value'), { minKeys: 1, maxKeys: 4 }),
  ),
  value: fc.oneof({ maxDepth: 3 }, cell, fc.double(), fc.constant(null), tie('tree')),
}))
const tagOf = (key) => key.replace(/[^a-z]/gi, '') || 'e'
const asXml = (value) =>
  value && typeof value === 'object'
    ? Object.entries(value)
        .map(
          ([key, inner]) =>
            `<${tagOf(key)}${key.length % 3 ? '' : ' unit="m"'}>${asXml(inner)}</${tagOf(key)}>`,
        )
        .join('')
    : String(value).replace(/[<&]/g, '')
const document = fc.oneof(
  table,
  tree.map(JSON.stringify),
  tree.map((value) => `<log>${asXml(value)}</log>`),
)

/** It gives a model that passes `check`, or says why it cannot. */
async function isGuessed(bytes, isWhole = true) {
  const sample = [{ document: { position: { file: 'in' } }, bytes: Buffer.from(bytes), isWhole }]
  const result = await guessFromSample(sample, SUBJECT).catch((error) => {
    if (!(error instanceof UsageError)) throw error
  })
  if (result) expect(await check({ file: 'model.ttl', text: result.turtle })).toEqual([])
  return Boolean(result)
}

test('what guess prints passes check', { timeout: 120_000 }, async () => {
  let models = 0
  await fc.assert(
    fc.asyncProperty(document, async (text) => {
      models += Number(await isGuessed(text))
    }),
    { numRuns: 3 * RUNS },
  )
  expect(models).toBeGreaterThan(RUNS)
})

test('no bytes crash it', { timeout: 120_000 }, async () => {
  const damaged = fc
    .tuple(document, fc.nat(), fc.uint8Array({ maxLength: 3 }))
    .map(([text, place, noise]) => {
      const [bytes, at] = [Buffer.from(text), place % (text.length + 1)]
      return Buffer.concat([bytes.subarray(0, at), noise, bytes.subarray(at + 2)])
    })
  await fc.assert(
    fc.asyncProperty(fc.oneof(fc.uint8Array(), damaged), fc.boolean(), async (bytes, isWhole) => {
      await isGuessed(bytes, isWhole)
    }),
    { numRuns: 3 * RUNS },
  )
})

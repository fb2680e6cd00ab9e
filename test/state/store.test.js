import fs from 'node:fs'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { decode, encode, isIntact } from '../../src/store/encoding.ts'
import { openStore } from '../../src/store/folder.ts'
import { folderWith } from '../support/folder.js'

const parcel = (text) => ({
  sensor: 's',
  idPrefix: 'p',
  first: 0,
  bytes: new Uint8Array(Buffer.from(text)),
  ends: Uint32Array.of(text.length),
  times: Float64Array.of(1),
})
const letter = (raw) => ({ sensor: 's', kind: 'rejected', reason: 'why', position: {}, raw, time: 0 })

function opened(folder = folderWith().root, limits = {}) {
  const store = openStore(folder, limits)
  onTestFinished(() => store.close())
  return store
}

test('any plain data comes back as it was', () => {
  const key = fc.oneof(fc.string(), fc.constantFrom('$', '__proto__'))
  const values = [
    fc.double(),
    fc.bigInt(),
    fc.string({ unit: 'binary' }),
    fc.float64Array(),
    fc.uint32Array(),
  ]
  const odd = fc.constantFrom(undefined, null, true, -0, '\ud800', 10n ** 40n, Infinity, -Infinity)
  fc.assert(
    fc.property(fc.anything({ key, values: [...values, odd] }), (value) => {
      expect(isIntact(encode(value))).toBe(true)
      expect(decode(encode(value))).toEqual(value)
    }),
    { numRuns: 500 },
  )
  expect(() => encode(new Map())).toThrow('only plain data')
})

test('a commit takes effect whole or not at all, and keys may be long', () => {
  const { root } = folderWith()
  const first = opened(root)
  const long = 'k'.repeat(5000)
  first.commit({
    parcels: [['q', parcel('a\n')]],
    state: [
      [
        'space',
        [
          [`${long}1`, 1],
          [`${long}2`, 2],
          ['é', 3],
        ],
      ],
    ],
  })
  const failing = { delivered: [['q', 1]], letters: [letter('x')], state: [['space', [['k', new Set()]]]] }
  expect(() => first.commit(failing)).toThrow(root)
  first.commit({ state: [['space', [[`${long}1`, undefined]]]] })
  first.close()

  const store = opened(root)
  expect(store.id).toBe(first.id)
  expect(store.peek('q', 1)).toEqual([parcel('a\n')])
  expect(store.letters(0, 9)).toEqual([])
  expect(new Map(store.load('space'))).toEqual(
    new Map([
      [`${long}2`, 2],
      ['é', 3],
    ]),
  )
})

test('the oldest dead letters go at their quota, counted', () => {
  const store = opened(undefined, { deadLetterQuota: 3500 })
  store.commit({ letters: [...'abcde'].map((name) => letter(name.repeat(1000))) })
  expect(store.letters(0, 9).map(({ id }) => id)).toEqual([3, 4, 5])
  expect(store.discardedDeadLetters).toBe(2)
})

test('a folder has one holder at a time', () => {
  const { root } = folderWith()
  const store = opened(root)
  expect(() => openStore(root, {})).toThrow(`${root} is in use by process ${process.pid}`)
  store.close()
  expect(opened(root).id).toBe(store.id)
})

test('a holder is known by a link to its folder too', () => {
  const [{ root }, link] = [folderWith(), folderWith().at('link')]
  fs.symlinkSync(root, link)
  opened(root)
  expect(() => openStore(link, {})).toThrow(`${link} is in use by process ${process.pid}`)
})

const rewrite = (file, change) => fs.writeFileSync(file, change(fs.readFileSync(file)))

test.each([
  ['cut in half', ({ at }) => rewrite(at('data.mdb'), (bytes) => bytes.subarray(0, bytes.length >> 1))],
  ['cut to its first pages', ({ at }) => fs.truncateSync(at('data.mdb'), 8192)],
  ['emptied', ({ at }) => fs.truncateSync(at('data.mdb'), 0)],
  ['removed', ({ at }) => fs.rmSync(at('data.mdb'))],
  ['zeroed', ({ at }) => rewrite(at('data.mdb'), (bytes) => bytes.fill(0))],
  [
    'altered in one digit',
    ({ at }) => rewrite(at('data.mdb'), (b) => b.fill('8', b.indexOf('777'), b.indexOf('777') + 1)),
  ],
  ['without its manifest', ({ at }) => fs.rmSync(at('manifest.json'))],
  ['with an empty manifest', ({ write }) => write('manifest.json', '')],
  ["with another's manifest", ({ write }) => write('manifest.json', '{"format":1,"id":"other"}')],
])('a store that is %s is refused by name', (_, damage) => {
  const folder = folderWith()
  const store = opened(folder.root)
  store.commit({ parcels: [['q', parcel('7'.repeat(100_000))]] })
  store.close()
  damage(folder)
  for (let time = 0; time < 2; time++)
    expect(() => openStore(folder.root, {})).toThrow(`the state folder ${folder.root} is damaged`)
})

test('a newer format is refused, and its folder left alone', () => {
  const { root } = folderWith({ 'manifest.json': '{"format":3}' })
  expect(() => openStore(root, {})).toThrow('has format 3, and this streamconnect reads up to 2')
  expect(fs.readdirSync(root)).toEqual(['manifest.json'])
})

test('a folder whose making was cut short is made again', () => {
  const { root } = folderWith({ 'manifest.json.new': '{', 'data.mdb': 'half', 'lock.mdb': 'half' })
  expect(opened(root).queued('q')).toBe(0)
})

test.each([
  [1, 1],
  [500, 500],
  [1300, 1300],
  [4000, 4000],
  [1, 3000],
  [1, 60_000],
])('the file keeps to the quota with parcels of %d to %d bytes, as they come and go', (min, max) => {
  const { root, at } = folderWith()
  const store = opened(root, { quota: 2e6 })
  store.commit({ state: [['feed', [['checkpoint', 1]]]] })
  const sizes = fc.sample(fc.noBias(fc.integer({ min, max })), 101)
  const some = Math.ceil(20_000 / (max + 200))
  let count = 0
  const next = () => ['q', parcel('x'.repeat(sizes[count++ % sizes.length]))]
  for (let round = 0; round < 10; round++) {
    while (!store.whyFull()) store.commit({ parcels: Array.from({ length: some }, next) })
    while (store.whyFull()) store.commit({ delivered: [['q', 3 * some]] })
  }
  // The quota reckons with half-empty pages, and LMDB sometimes fills them.
  expect(fs.statSync(at('data.mdb')).size / 2e6).toSatisfy((share) => share > 0.5 && share < 1.25)
})

// A copy of a folder that is in use is what a kill would leave.
import fs from 'node:fs'
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { openDatabase } from '../../src/store/database.ts'
import { openReader, openStore } from '../../src/store/folder.ts'
import { Journal } from '../../src/store/journal.ts'
import { COMMITS_BEFORE_JOURNAL, JournaledDatabase } from '../../src/store/journaled-database.ts'
import { DiskFullError } from '../../src/store/store.ts'
import { folderWith } from '../support/folder.js'

const PAGE = 4096
const counted = (store) => new Map(store.load('space')).get('count')
const count = (store, value) => store.commit({ state: [['space', [['count', value]]]] })

const addKeys = (store, length) =>
  store.commit({ state: [['keys', Array.from({ length }, (_, key) => [`${key}`, 0])]] })
const pagesOf = ({ at }) => fs.statSync(at('journal')).size / PAGE

function opened(root, open = (folder) => openStore(folder, {})) {
  const store = open(root)
  onTestFinished(() => store.close())
  return store
}

/** The counts from 1 to `journaled` are in its journal alone. */
function busyStore(journaled, keys = 0) {
  const folder = folderWith()
  const store = opened(folder.root)
  if (keys > 0) addKeys(store, keys)
  for (let i = 1 - COMMITS_BEFORE_JOURNAL; i <= journaled; i++) count(store, i)
  return { ...folder, store }
}

function killed({ root }) {
  const copy = folderWith()
  fs.cpSync(root, copy.root, { recursive: true, filter: (file) => !file.endsWith('-lock') })
  return copy
}

function flipByte(file, offset) {
  const bytes = fs.readFileSync(file)
  bytes[offset] ^= 1
  fs.writeFileSync(file, bytes)
}

test('whatever is set, removed, given up or killed in between, it reads as a sorted map', () => {
  const key = fc.constantFrom('a1', 'a2', 'a"é', 'a"\u{1f600}', 'a"\uffff', 'b1')
  const change = fc.tuple(key, fc.option(fc.constantFrom(1, 9, 5000, 30_000, 70_000), { nil: undefined }))
  const ending = fc.constantFrom('commit', 'commit', 'commit', 'throw', 'kill', 'close')
  const steps = fc.array(fc.tuple(fc.array(change, { maxLength: 3 }), ending), {
    minLength: 25,
    maxLength: 40,
  })
  fc.assert(
    fc.property(steps, (steps) => {
      const open = ({ at }) => new JournaledDatabase(openDatabase(at('data.mdb')), at('data.mdb'))
      let folder = folderWith()
      let database = open(folder)
      let expected = new Map()
      for (let i = 0; i < COMMITS_BEFORE_JOURNAL; i++) database.transaction(() => {})
      for (const [i, [changes, ending]] of steps.entries()) {
        const next = new Map(expected)
        const commit = () =>
          database.transaction(() => {
            for (const [key, size] of changes) {
              database.set(key, size && Buffer.alloc(size, i))
              next.set(key, size && `${size} of ${i}`)
            }
            if (ending === 'throw') throw new Error('given up')
            expected = next
          })
        if (ending === 'throw') expect(commit).toThrow('given up')
        else commit()
        if (ending === 'kill' || (ending === 'close' && i > 20)) {
          if (ending === 'kill') folder = killed(folder)
          database.close()
          database = open(folder)
        }
        expect(
          Array.from(database.range('a'), ([key, value]) => [key, `${value.length} of ${value[0]}`]),
        ).toEqual(
          [...expected]
            .filter(([key, value]) => value && key.startsWith('a'))
            .sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b))),
        )
      }
      database.close()
    }),
    { numRuns: 12 },
  )
})

test.each([3, 128, 129, 300])(
  'after %d journaled commits, a reader and a restart have the last',
  (commits) => {
    const folder = busyStore(commits)
    expect(counted(opened(folder.root, openReader))).toBe(commits)
    expect(counted(opened(killed(folder).root))).toBe(commits)
  },
)

test('a reader does not go back to the journal that it opened with', () => {
  const { root, store } = busyStore(3)
  const reader = opened(root, openReader)
  store.commit({ state: [['space', [['count', 'x'.repeat(100_000)]]]] })
  return expect.poll(() => counted(reader)).toHaveLength(100_000)
})

test('a run that ends leaves no journal', () => {
  const { root, at, store } = busyStore(3)
  store.close()
  expect([fs.existsSync(at('journal')), counted(opened(root))]).toEqual([false, 3])
})

test('a torn last record is a commit that never happened, and the next takes its place', () => {
  const folder = killed(busyStore(3))
  flipByte(folder.at('journal'), 2 * PAGE + 50)
  const store = opened(folder.root)
  expect(counted(store)).toBe(2)
  count(store, 7)
  expect(counted(opened(killed(folder).root))).toBe(7)
})

test.each([
  ['removed', (file) => fs.rmSync(file)],
  ['cut short', (file) => fs.truncateSync(file, 2 * PAGE)],
  ['altered before its end', (file) => flipByte(file, PAGE + 50)],
])('a journal that is %s is refused', (_, damage) => {
  const { root, at } = killed(busyStore(3))
  damage(at('journal'))
  expect(() => openStore(root, {})).toThrow(`the state folder ${root} is damaged: its journal`)
})

test('a change to each of many keys leaves the database alone, and outlasts a kill', () => {
  const folder = busyStore(0, 1001)
  const before = fs.readFileSync(folder.at('data.mdb'))
  const entries = Array.from({ length: 300 }, (_, key) => [`${3 * key}`, 'x'.repeat(300)])
  for (const entry of entries) folder.store.commit({ state: [['keys', [entry]]] })
  expect([pagesOf(folder), fs.readFileSync(folder.at('data.mdb')).equals(before)]).toEqual([1024, true])
  expect(opened(killed(folder).root).load('keys')).toEqual(expect.arrayContaining(entries))

  const cut = killed(folder)
  fs.truncateSync(cut.at('journal'), 512 * PAGE)
  expect(() => openStore(cut.root, {})).toThrow('its journal is missing or cut short')
})

test('the journal grows with the state, up to a limit, and a failure to grow loses nothing', () => {
  const folder = busyStore(0)
  addKeys(folder.store, 5000)
  vi.spyOn(fs, 'fsyncSync').mockImplementationOnce(() => {
    throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' })
  })
  for (let i = 1; i <= 140; i++) count(folder.store, i)
  expect(fs.fsyncSync).toHaveBeenCalledOnce()
  const next = killed(folder)
  const store = opened(next.root)
  expect(counted(store)).toBe(140)
  for (let i = 141; i <= 400; i++) count(store, i)
  expect([pagesOf(next), counted(opened(killed(next).root))]).toEqual([2048, 400])
})

test('a journal whose epoch does not say its size is taken in', () => {
  const create = Journal.create
  vi.spyOn(Journal, 'create').mockImplementationOnce((folder) =>
    Object.assign(create(folder), { newEpoch: () => '0123456789ab' }),
  )
  expect(counted(opened(killed(busyStore(3)).root))).toBe(3)
})

test('a journal that cannot be written is a full disk, and the commit can be made again', () => {
  const folder = busyStore(3)
  vi.spyOn(fs, 'fdatasyncSync').mockImplementationOnce(() => {
    throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' })
  })
  expect(() => count(folder.store, 'x'.repeat(9000))).toThrow(DiskFullError)
  expect(counted(folder.store)).toBe(3)
  count(folder.store, 4)
  expect(counted(opened(killed(folder).root))).toBe(4)
})

test('a drained queue gives its room back, with a reader open, and all else stays', () => {
  const folder = busyStore(3)
  const { store, root, at } = folder
  const parcel = {
    sensor: 's',
    bytes: new Uint8Array(1e6),
    ends: Uint32Array.of(1e6),
    times: Float64Array.of(1),
  }
  store.commit({ parcels: Array(20).fill(['q', parcel]), letters: [{ raw: 'kept' }] })
  const reader = opened(root, openReader)
  store.commit({ delivered: [['q', 19]] })
  expect(fs.statSync(at('data.mdb')).size).toBeGreaterThan(20e6)
  for (let i = 0; i < 2; i++) count(store, 4)
  store.commit({ delivered: [['q', 1]] })
  expect(fs.statSync(at('data.mdb')).size).toBeLessThan(100e3)
  count(store, 5)
  expect(reader.letters(0, 9)).toMatchObject([{ raw: 'kept' }])
  for (const later of [opened(root, openReader), opened(killed(folder).root)])
    expect([counted(later), later.sequence('q'), later.letters(0, 9).length]).toEqual([5, 20, 1])
})

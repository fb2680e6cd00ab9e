import { EventEmitter, once } from 'node:events'
import { setImmediate } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { FatalError } from '../../src/core/errors.ts'
import { run } from '../../src/index.ts'
import { Committer } from '../../src/runtime/outbox/committer.ts'
import { DiskStore } from '../../src/store/disk-store.ts'
import { DiskFullError } from '../../src/store/store.ts'
import { model } from '../support/models.js'
import { csv, project } from './support.js'

const ROWS = 400
const KEY = 'k'.repeat(20_000)
const SILENT = { info() {}, warn() {}, error() {} }

/** Runs events of 20 KB each into a sink whose writes do what `write` does. */
async function startWith(write, { mayRepeat, rows = ROWS } = {}) {
  const create = async () => ({ async open() {}, async close() {}, write, mayRepeat })
  const it = project(model({ sensor: 'sc:sink [ a sc:Mqtt ; sc:url "mqtt://127.0.0.1" ; sc:topic "t" ]' }), {
    in: csv(...Array.from({ length: rows }, (_, i) => `${i},${KEY},1`)),
  })
  const extensions = [{ sinks: { MqttSink: { isBroker: true, label: () => 't', create } } }]
  const running = run(await it.load({ extensions }), { state: it.state, log: SILENT })
  return { running, waiting: () => running.waiting().get('t') ?? 0 }
}

test('a data set stays close ahead of a slow sink', async () => {
  let [most, delivered] = [0, 0]
  const { running, waiting } = await startWith(async (parcels) => {
    for (let turn = 0; turn < 200; turn++) await setImmediate()
    most = Math.max(most, waiting())
    for (const { ends } of parcels) delivered += ends.length
    return []
  })
  await running.finished
  expect(delivered).toBe(ROWS)
  expect(most).toBeLessThan(0.75 * ROWS)
})

test.each([
  ['fails', () => Promise.reject(new Error('down'))],
  ['hangs', () => new Promise(() => {})],
])('a data set goes on into the outbox while its sink %s', async (_, write) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] })
  onTestFinished(() => vi.useRealTimers())
  const { running, waiting } = await startWith(write)
  while (waiting() < ROWS) await vi.advanceTimersByTimeAsync(100)
  expect(waiting()).toBe(ROWS)
  running.stop()
  await Promise.all([running.finished, vi.advanceTimersByTimeAsync(60_000)])
})

test.each([
  ['waits for the receipt of each write', false],
  ['goes on before the receipt of a write is committed, if it may repeat', true],
])('a sink %s', async (_, mayRepeat) => {
  const rows = 100
  const [numbers, unreceipted] = [[], []]
  const write = async (parcels) => {
    while (numbers.length === 0 && waiting() < rows) await setImmediate()
    unreceipted.push(numbers.length + waiting() - rows)
    numbers.push(...parcels.flatMap(({ first, ends }) => Array.from(ends, (_, i) => first + i)))
    return []
  }
  const { running, waiting } = await startWith(write, { mayRepeat, rows })
  await running.finished
  expect(numbers).toEqual([...new Array(rows).keys()])
  expect(unreceipted.slice(1).map((events) => events > 0)).toEqual([mayRepeat, mayRepeat])
  expect(waiting()).toBe(0)
})

test('what a sink took before it failed for good is not sent again', async () => {
  const rows = 100
  let taken = 0
  const write = async (parcels) => {
    if (taken > 0) throw new FatalError('forbidden')
    while (waiting() < rows) await setImmediate()
    for (const { ends } of parcels) taken += ends.length
    return []
  }
  const { running, waiting } = await startWith(write, { mayRepeat: true, rows })
  await expect(running.finished).rejects.toThrow('forbidden')
  expect(waiting()).toBe(rows - taken)
})

test('a sink that may repeat does not run ahead of receipts that a full disk refuses', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] })
  onTestFinished(() => vi.useRealTimers())
  const [commit, outage] = [vi.spyOn(DiskStore.prototype, 'commit'), new EventEmitter()]
  onTestFinished(() => commit.mockRestore())
  let [writes, delivered] = [0, 0]
  const { running, waiting } = await startWith(
    async (parcels) => {
      if (writes++ === 0) await once(outage, 'over')
      await new Promise((resolve) => setTimeout(resolve, 50))
      for (const { ends } of parcels) delivered += ends.length
      return []
    },
    { mayRepeat: true },
  )
  while (waiting() < ROWS) await vi.advanceTimersByTimeAsync(100)
  commit.mockImplementation(() => {
    throw new DiskFullError('full')
  })
  outage.emit('over')
  await vi.advanceTimersByTimeAsync(900)
  expect(writes).toBeLessThanOrEqual(2)
  commit.mockRestore()
  while (waiting() > 0) await vi.advanceTimersByTimeAsync(100)
  await running.finished
  expect(delivered).toBe(ROWS)
})

function committerOf(commit) {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const clock = { sleep: () => new Promise(() => {}) }
  return new Committer({ store: { durable: true, commit }, clock, log: SILENT })
}

const { signal } = new AbortController()
const RECEIPT = { delivered: [['q', 1]], state: [['outlets', []]] }
const TURN = { parcels: [], state: [['feed', []]] }

test("a sink's receipt goes with the next commit, or soon by itself", async () => {
  const commits = []
  const committer = committerOf((commit) => commits.push(commit))
  await Promise.all([committer.commitSoon(RECEIPT, 1, signal), committer.commit(TURN, signal)])
  await Promise.all([committer.commitSoon(RECEIPT, 1, signal), vi.runAllTimersAsync()])
  expect(commits).toEqual([{ ...TURN, ...RECEIPT, state: [...RECEIPT.state, ...TURN.state] }, RECEIPT])
})

test('a receipt is committed once, when a full disk refuses the commit that it went with', async () => {
  const commits = []
  const committer = committerOf((commit) => {
    if (commit.parcels && commits.length === 0) throw new DiskFullError('full')
    commits.push(commit)
  })
  await Promise.all([
    committer.commitSoon(RECEIPT, 1, signal),
    committer.commit(TURN, signal),
    vi.runAllTimersAsync(),
  ])
  expect(commits).toEqual([RECEIPT, { ...TURN, delivered: [] }])
})

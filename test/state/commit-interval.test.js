import { expect, onTestFinished, test, vi } from 'vitest'
import { DiskStore } from '../../src/store/disk-store.ts'
import { cli } from '../support/cli.js'
import { handClock } from '../support/clock.js'
import { handSource } from '../support/hand-source.js'
import { model, property, RAW_VALUE } from '../support/models.js'
import { project, sums } from './support.js'

const STREAM = { kind: 'DataStream', protocol: 'a :Hand', format: 'a sc:Json' }

async function started(site = project(model(STREAM))) {
  const [hand, clock, acknowledged] = [handSource(), handClock(), []]
  const running = await site.start({ commitInterval: 5000, clock }, { extensions: [hand] })
  onTestFinished(() => running.stop())
  await hand.started
  async function send(v, t = v) {
    hand.send(JSON.stringify({ t, id: 'a', v })).then(() => acknowledged.push(v))
    await clock.advance(1)
  }
  return {
    ...running,
    site,
    clock,
    acknowledged,
    send,
    values: () => running.events.map(({ v }) => v.sum ?? v),
  }
}

test('after the first, records are neither published nor acknowledged until the interval is over', async () => {
  const { send, clock, acknowledged, values } = await started()
  for (const v of [1, 2, 3]) await send(v)
  await clock.advance(4900)
  await expect.poll(values).toEqual([1])
  expect(acknowledged).toEqual([1])
  await clock.advance(100)
  await expect.poll(values).toEqual([1, 2, 3])
  expect(acknowledged).toEqual([1, 2, 3])
})

test("it never holds enough messages to fill a broker's window", async () => {
  const { send, acknowledged } = await started()
  for (let v = 0; v < 25; v++) await send(v)
  expect(acknowledged).toHaveLength(21)
})

test('a record is stamped when it arrives, not when it is committed', async () => {
  const site = project(model({ ...STREAM, raw: RAW_VALUE, schema: property('v') }))
  const { send, clock, events } = await started(site)
  for (const v of [1, 2]) await send(v).then(() => clock.advance(999))
  await clock.advance(5000)
  await expect.poll(() => events.map(({ timestamp }) => timestamp)).toEqual([0, 1000])
})

test('a stop commits and acknowledges what has waited, and its window goes on', async () => {
  const first = await started(project(sums(STREAM)))
  for (const v of [1, 2, 3]) await first.send(v)
  first.stop()
  await first.finished
  expect(first.acknowledged).toEqual([1, 2, 3])
  const second = await started(first.site)
  await second.send(9, 1000)
  await expect.poll(second.values).toEqual([6])
})

test('a line added to one of many followed files saves that file alone', async () => {
  const files = Object.fromEntries(
    Array.from({ length: 30 }, (_, i) => [`in/${i}.csv`, `t,id,v\n0,a,${i}\n`]),
  )
  const site = project(model({ kind: 'DataStream', protocol: 'a sc:File ; sc:path "in/*.csv"' }), files)
  const append = (name, v) => site.write(name, `${site.read(name)}0,a,${v}\n`)
  const running = await site.start()
  await expect.poll(() => running.events).toHaveLength(30)
  const commit = vi.spyOn(DiskStore.prototype, 'commit')
  append('in/7.csv', 100)
  await expect.poll(() => running.events).toHaveLength(31)
  const saved = commit.mock.calls
    .flatMap(([{ state = [] }]) => state)
    .filter(([space]) => space.startsWith('feed'))
  commit.mockRestore()
  // The last file of the scan before may be noted as read through.
  expect(saved.flatMap(([, entries]) => entries).length).toSatisfy((count) => count >= 3 && count <= 4)
  running.stop()
  await running.finished
  append('in/12.csv', 200)
  expect(await site.values({ limit: 1 })).toEqual([200])
})

test.each([
  ['5', 'such as 500ms, 5s'],
  ['11min', '10 minutes or less'],
])('--commit-interval %s is refused', async (interval, message) => {
  const { root } = project(model(), { in: 't,id,v\n' })
  const { status, stderr } = await cli(['run', 'model.ttl', '--commit-interval', interval], { cwd: root })
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)])
})

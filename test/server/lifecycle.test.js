import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { Activity } from '../../src/server/activity.ts'
import { csv } from '../state/support.js'
import { folderWith } from '../support/folder.js'
import { FOLLOWED, modelFile, served } from './support.js'

const counter = (name, v = 'sc:delta []') => modelFile(name, { ...FOLLOWED, v })
const statusOf = async (server, name) => (await server.sensor(name)).status

test('a stream that is deleted and made again runs, however it was left and whatever has changed', async () => {
  const first = await served({ 'a.ttl': counter('a'), in: csv('1,a,1') })
  await expect.poll(async () => (await first.sensor('a')).counters.read).toBe(1)
  await first.post('/api/sensors/a/stop')
  await first.ask('/api/models/a.ttl', { method: 'DELETE' })
  await first.close()
  const server = await served(first.folder)
  await server.put('a.ttl', counter('a', ''))
  expect(await statusOf(server, 'a')).toBe('running')
})

test('a stopped stream stays stopped under a new name', async () => {
  const server = await served({ 'a.ttl': counter('a'), in: csv() })
  await server.post('/api/sensors/a/stop')
  await server.put('a.ttl', counter('b'))
  expect(await statusOf(server, 'b')).toBe('stopped')
})

test('of state folders that are checked together, a damaged one fails alone', async () => {
  const names = ['a', 'b', 'c']
  const first = await served({
    ...Object.fromEntries(names.map((name) => [`${name}.ttl`, counter(name)])),
    in: csv('1,a,1'),
  })
  await first.close()
  const states = first.folder.at('.streamconnect/served')
  fs.truncateSync(path.join(states, fs.readdirSync(states).sort()[1], 'data.mdb'), 8192)
  const server = await served(first.folder)
  await expect
    .poll(() => Promise.all(names.map((name) => statusOf(server, name))))
    .toEqual(['running', 'failed', 'running'])
  expect((await server.sensor('b')).problems).toEqual([
    { level: 'error', cause: expect.stringContaining('damaged') },
  ])
})

test('a start that is cut short leaves the other streams unstarted', async () => {
  const folder = folderWith({ 'b.ttl': counter('b'), 'c.ttl': 'wrong', in: csv() })
  const starting = new AbortController()
  const log = { info() {}, warn: () => starting.abort(), error() {} }
  const server = await served(folder, { signal: starting.signal, log })
  expect(await statusOf(server, 'b')).toBe('starting')
})

test("a sink cannot write over another stream's model", async () => {
  const text = modelFile('a', { ...FOLLOWED, sink: 'a sc:File ; sc:path "b.ttl"' })
  const server = await served({ 'a.ttl': text, 'b.ttl': counter('b'), in: csv('1,a,1') })
  expect(server.messages.join()).toContain('would write over a model')
  expect(server.folder.read('b.ttl')).toBe(counter('b'))
})

test('rejections last until sound records have followed, however rare those are', () => {
  const activity = new Activity()
  const after = (at, read, rejected = 0) => {
    for (let i = 0; i < rejected; i++) activity.note({ kind: 'rejected', reason: 'why' })
    activity.sample(at, { read, published: 0 })
    return activity.drops.map(({ isAll }) => (isAll ? 'all' : 'some'))
  }
  activity.startRun(0)
  expect(after(1000, 2, 2)).toEqual(['all'])
  expect(after(3_600_000, 2)).toEqual(['all'])
  expect(after(3_601_000, 3)).toEqual([])
  expect(after(3_602_000, 4, 1)).toEqual(['some'])
  expect(after(3_603_000, 5)).toEqual(['some'])
  expect(after(3_612_000, 6)).toEqual([])
})

test('a large sample, which is guessed in a thread, gives the model and the refusals of a small one', async () => {
  const server = await served({})
  const upload = (text) => server.post('/api/guess?upload=a.csv', text)
  const rows = Array.from({ length: 3000 }, (_, i) => `${new Date(1e12 + 1000 * i).toISOString()},${i}.5`)
  expect((await (await upload(`time,Temp (°F)\n${rows.join('\n')}\n`)).json()).turtle).toContain('unit:DEG_F')
  expect(await upload(`{"a":${'['.repeat(70_000)}`)).toHaveProperty('status', 400)
})

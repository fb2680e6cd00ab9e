import { expect, test } from 'vitest'
import { jsonLines } from '../support/folder.js'
import { FOLLOWED, modelFile, open, served } from './support.js'

const history = (count) =>
  `t,id,v\n${Array.from({ length: count }, (_, i) => `${i * 1000},a,${i}\n`).join('')}`
const at = (second) => new Date(second * 1000).toISOString()

test('fifty consumers replay fifty time slots at once, and each gets exactly its own', async () => {
  const server = await served({ 'a.ttl': modelFile('past'), in: history(6000) })
  const slots = Array.from({ length: 50 }, (_, i) => [i * 100, i * 100 + 150 + i])
  const answers = await Promise.all(
    slots.map(async ([from, to], i) => {
      const response = await server.ask(
        `/api/sensors/past/replay?from=${at(from)}&to=${at(to)}${i % 2 ? '&speed=500' : ''}`,
      )
      return jsonLines(await response.text()).map(({ v }) => v)
    }),
  )
  expect(answers).toEqual(slots.map(([from, to]) => Array.from({ length: to - from }, (_, i) => from + i)))
})

test('a consumer that leaves frees its replay, whether that was waiting for time or for the consumer', async () => {
  const server = await served({ 'a.ttl': modelFile('past'), in: history(500_000) })
  const running = () => server.metric('streamconnect_readers{of="replay"}')
  const consumers = [
    await open(`${server.url}/api/sensors/past/replay?speed=0.001`),
    await open(`${server.url}/api/sensors/past/replay`),
  ]
  expect(await running()).toBe(2)
  for (const consumer of consumers) consumer.destroy()
  await expect.poll(running).toBe(0)
})

test('POST replays into the sinks, one replay at a time', async () => {
  const server = await served({
    'a.ttl': modelFile('past', { sink: 'a sc:File ; sc:path "out"' }),
    in: history(10),
  })
  expect((await server.post('/api/sensors/past/replay?speed=0.001')).status).toBe(202)
  expect((await server.post('/api/sensors/past/replay')).status).toBe(409)
  await server.post('/api/sensors/past/stop')
  await server.post(`/api/sensors/past/replay?from=${at(7)}`)
  await expect.poll(async () => (await server.sensor('past')).status).toBe('ready')
  expect(jsonLines(server.folder.read('out')).map(({ v }) => v)).toEqual([7, 8, 9])
})

test.each([
  ['past/replay?from=yesterday', 400, /from must be a time/],
  ['past/replay?speed=-1', 400, /speed/],
  ['live/replay', 400, /reads a stream/],
  ['gone/replay', 422, /no such file/],
])('%s is refused', async (route, status, message) => {
  const gone = modelFile('gone', { protocol: 'a sc:File ; sc:path "gone"' })
  const server = await served({
    'a.ttl': modelFile('past'),
    'b.ttl': modelFile('live', FOLLOWED),
    'c.ttl': gone,
    in: history(1),
  })
  const response = await server.ask(`/api/sensors/${route}`)
  expect([response.status, (await response.json()).error]).toEqual([status, expect.stringMatching(message)])
})

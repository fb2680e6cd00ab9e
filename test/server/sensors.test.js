import fs from 'node:fs'
import { expect, test } from 'vitest'
import { freePort } from '../../scripts/services/service.mjs'
import { jsonLines } from '../support/folder.js'
import { FOLLOWED, modelFile, open, served } from './support.js'

const HEADER = 't,id,v\n'
const rows = (count, first = 0) =>
  Array.from({ length: count }, (_, i) => `${(first + i) * 1000},a,${first + i}\n`).join('')
const published = (server, name) => async () => (await server.sensor(name)).counters?.published

test('a stream starts by itself and a data set waits', async () => {
  const server = await served({
    'a.ttl': modelFile('live', FOLLOWED),
    'b.ttl': modelFile('past'),
    in: HEADER + rows(3),
  })
  await expect.poll(published(server, 'live')).toBe(3)
  expect(await server.json('/api/sensors')).toMatchObject([
    { name: 'live', file: 'a.ttl', status: 'running', counters: { read: 3 }, frequency: 1, lastError: null },
    { name: 'past', status: 'ready', counters: { read: 0 } },
  ])
  expect(await server.metric('streamconnect_published_total{sensor="live"}')).toBe(3)
  expect((await server.post('/api/sensors/past/start')).status).toBe(409)
  expect((await server.ask('/api/sensors/nobody')).status).toBe(404)
})

test('a stop is remembered across a restart, and a start goes on where it left off', async () => {
  const first = await served({
    'a.ttl': modelFile('live', { ...FOLLOWED, sink: 'a sc:File ; sc:path "out"' }),
    in: HEADER + rows(2),
  })
  await expect.poll(published(first, 'live')).toBe(2)
  expect(await first.json('/api/sensors/live/stop', { method: 'POST' })).toMatchObject({ status: 'stopped' })
  await first.close()

  fs.appendFileSync(first.folder.at('in'), rows(1, 2))
  const second = await served(first.folder)
  expect((await second.sensor('live')).status).toBe('stopped')
  await second.post('/api/sensors/live/start')
  await expect.poll(() => jsonLines(first.folder.read('out')).map(({ v }) => v)).toEqual([0, 1, 2])
})

test('a changed file restarts its own pipeline alone, and a broken one restarts none', async () => {
  const server = await served({
    'a.ttl': modelFile('a', FOLLOWED),
    'b.ttl': modelFile('b', FOLLOWED),
    'c.ttl': 'not Turtle',
    in: HEADER + rows(3),
  })
  for (const name of ['a', 'b']) await expect.poll(published(server, name)).toBe(3)

  server.folder.write('a.ttl', `# A comment moves every line.\n${modelFile('a', FOLLOWED)}`)
  server.folder.write('b.ttl', modelFile('b', { ...FOLLOWED, v: 'sc:maxValue 3' }))
  await expect.poll(published(server, 'b')).toBe(0)
  server.folder.write('b.ttl', modelFile('b', { ...FOLLOWED, v: 'sc:maxValeu 9' }))
  const problems = async () =>
    (await server.json('/api/models')).map(({ file, findings }) => [file, findings.length])
  await expect.poll(problems).toEqual([
    ['a.ttl', 0],
    ['b.ttl', 1],
    ['c.ttl', 1],
  ])

  fs.appendFileSync(server.folder.at('in'), rows(2, 3))
  await expect.poll(published(server, 'a')).toBe(5)
  await expect
    .poll(async () => (await server.sensor('b')).counters)
    .toMatchObject({ published: 1, filtered: 1 })
  expect(server.messages.filter((message) => message.includes('last sound version'))).toHaveLength(1)
})

test.each([
  ['resetState', 4],
  ['acceptChanges', 1],
])('a changed window is foretold, and fails until it is started with %s', async (repair, windows) => {
  const windowed = (size) =>
    modelFile('w', {
      ...FOLLOWED,
      v: 'sc:aggregate sc:Sum',
      sensor: `sc:window [ a sc:Tumbling ; sc:size "${size}" ]`,
    })
  const server = await served({ 'w.ttl': windowed('PT2S'), in: HEADER + rows(5) })
  await expect.poll(published(server, 'w')).toBe(2)
  const { changes } = await (await server.post('/api/check-state?file=w.ttl', windowed('PT1S'))).json()
  expect(changes.map(({ outcome }) => outcome)).toEqual(['kept', 'changed'])
  await server.put('w.ttl', windowed('PT1S'))
  expect(await server.sensor('w')).toMatchObject({
    status: 'failed',
    lastError: expect.stringContaining('--reset-state'),
  })
  if (repair === 'acceptChanges') fs.appendFileSync(server.folder.at('in'), rows(7).slice(rows(5).length))
  await server.post(`/api/sensors/w/start?${repair}=true`)
  await expect.poll(published(server, 'w')).toBe(windows)
})

test('the schema comes in the notation that Accept asks for, with what was measured', async () => {
  const server = await served({ 'a.ttl': modelFile('live', FOLLOWED), in: HEADER + rows(3) })
  await expect.poll(published(server, 'live')).toBe(3)
  const schema = (accept) => server.ask('/api/sensors/live/schema', { headers: { accept } })
  expect(await (await schema('*/*')).text()).toMatch(/sc:frequency 1 ;\s+sc:latency \d+/)
  expect((await (await schema('text/turtle;q=0.5, application/ld+json')).json())['@graph'][0]).toHaveProperty(
    'sc:frequency',
  )
  const jsonSchema = await schema('application/schema+json')
  expect(jsonSchema.headers.get('content-type')).toContain('application/schema+json')
  expect(await jsonSchema.json()).toMatchObject({ required: ['timestamp', 'id', 'v'], 'x-frequency': 1 })
  expect(await (await schema('application/vnd.apache.avro+json')).json()).toMatchObject({ name: 'live' })
  expect(await (await schema('application/vnd.aai.asyncapi+json')).json()).toHaveProperty('channels.live')
  expect((await schema('image/png')).status).toBe(406)
})

test('a reader that does not read holds nothing up, and is told how many events it missed', async () => {
  const total = 400_000
  const server = await served({ 'a.ttl': modelFile('live', FOLLOWED), in: HEADER })
  const reader = await open(`${server.url}/api/sensors/live/events`)
  fs.appendFileSync(server.folder.at('in'), rows(total))
  await expect.poll(published(server, 'live')).toBe(total)

  let text = ''
  reader.setEncoding('utf8').on('data', (piece) => {
    text += piece
  })
  const missed = () =>
    [...text.matchAll(/event: missed\ndata: {"missed":(\d+)}/g)].reduce(
      (sum, [, count]) => sum + Number(count),
      0,
    )
  await expect.poll(() => missed() + text.split('data: {"timestamp"').length - 1).toBe(total)
  expect(missed()).toBeGreaterThan(0)
  reader.destroy()
  await expect.poll(() => server.metric('streamconnect_readers{of="events"}')).toBe(0)
})

test('dead letters are paged, newest first, also while the sensor is stopped', async () => {
  const server = await served({
    'a.ttl': modelFile('live', { ...FOLLOWED, v: 'sc:maxValue 9' }),
    in: HEADER + rows(460),
  })
  await expect.poll(async () => (await server.sensor('live')).counters.filtered).toBe(450)
  await server.post('/api/sensors/live/stop')
  const lines = []
  for (let before = ''; before !== undefined; ) {
    const page = await server.json(`/api/sensors/live/dead-letters?limit=170&before=${before}`)
    lines.push(...page.letters.map(({ position }) => position.line))
    before = page.next
  }
  expect(lines).toEqual(Array.from({ length: 450 }, (_, i) => 461 - i))
  expect((await server.ask('/api/sensors/live/dead-letters?limit=0')).status).toBe(400)
})

test('the description lists every route that there is', async () => {
  const server = await served({ 'a.ttl': modelFile('a'), in: HEADER })
  const { paths } = await server.json('/api/openapi.json')
  expect(Object.keys(paths)).toEqual(
    expect.arrayContaining(['/api/sensors/{name}/replay', '/api/models/{name}', '/api/guess', '/metrics']),
  )
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { responses }] of Object.entries(methods)) {
      const { status } = await fetch(server.url + path.replace('{name}', 'a'), {
        method: method.toUpperCase(),
      })
      expect([path, status]).toEqual([path, path === '/healthz' ? 200 : 401])
      expect(responses).toHaveProperty(String(status))
    }
  }
})

test('a sink that is down stays in view with its queue, which can go to a corrected sink', async () => {
  const sink = `a sc:Mqtt ; sc:url "mqtt://127.0.0.1:${await freePort()}" ; sc:topic "t"`
  const server = await served({ 'a.ttl': modelFile('a', { ...FOLLOWED, sink }), in: HEADER + rows(3) })
  const down = expect.stringContaining('is down')
  await expect.poll(() => server.sensor('a')).toMatchObject({ waiting: 3, troubles: [down] })
  server.folder.write('in', 't,id,v,extra\n9000,a,1,x\n')
  await expect.poll(async () => (await server.sensor('a')).drift).toHaveLength(1)
  expect((await server.sensor('a')).troubles).toContainEqual(down)
  expect((await server.sensor('a')).lastError).not.toContain('drift')

  await server.put('a.ttl', modelFile('a', { ...FOLLOWED, sink: 'a sc:File ; sc:path "out"' }))
  // Until the new run has found the former sink down, a restart would wait for that to drain.
  await expect.poll(async () => (await server.sensor('a')).troubles).toContainEqual(down)
  await server.post('/api/sensors/a/start?reroute=true')
  await expect.poll(() => jsonLines(server.folder.read('out')).map(({ v }) => v)).toEqual([0, 1, 2, 1])
  expect((await server.sensor('a')).troubles).toEqual([])
})

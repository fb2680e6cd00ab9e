import { once } from 'node:events'
import http from 'node:http'
import net from 'node:net'
import { Aedes } from 'aedes'
import { expect, onTestFinished, test } from 'vitest'
import { check, guess, load } from '../../src/index.ts'
import { cli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { model, PREFIXES } from '../support/models.js'
import { finish, start } from '../support/run.js'
import { series } from './support.js'

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  return `127.0.0.1:${server.address().port}`
}

const eventsOf = async (text, environment, options) =>
  (await finish(start(await load({ file: 'model.ttl', text }, { environment }), options))).events

test('a URL is fetched with its credentials, and the model holds none of them', async () => {
  const host = await listening(
    http.createServer(({ url, headers }, response) => {
      const isKnown =
        url === '/level?site=7&api_key=s3cret1' &&
        headers['x-token'] === 's3cret2' &&
        headers.authorization === `Basic ${btoa('ann:s3cret@3')}`
      response.writeHead(isKnown ? 200 : 401, { connection: 'close' }).end(series('v', [1.5]))
    }),
  )
  const url = `http://ann:s3cret%403@${host}/level?site=7&api_key=s3cret1`
  const { turtle } = await guess(url, { headers: ['X-Token: s3cret2'] })
  expect(turtle).not.toContain('s3cret')
  const environment = {
    HTTP_USER: 'ann',
    HTTP_PASSWORD: 's3cret@3',
    HTTP_API_KEY: 's3cret1',
    HTTP_TOKEN: 's3cret2',
  }
  expect(await eventsOf(turtle, environment)).toMatchObject([{ v: 1.5 }])

  const polling = await guess(url, { headers: ['X-Token: s3cret2'], interval: 'PT1M' })
  expect(polling.turtle).toMatch(/a sc:DataStream.*sc:interval "PT1M"/s)
  const refusal = await guess(url).catch(({ message }) => message)
  expect(refusal).toContain('401')
  expect(refusal).not.toContain('s3cret')
})

test('the wildcard of a topic becomes the key', async () => {
  const broker = await Aedes.createBroker()
  onTestFinished(() => broker.close())
  const host = await listening(net.createServer(broker.handle))
  // Enough to fill the sample, so that nothing waits for the clock.
  broker.on('subscribe', () => {
    for (let i = 0; i < 200; i++)
      broker.publish(
        { topic: `plant/p${i % 2}/state`, payload: `{"ts":${1773482400 + i},"bar":2}` },
        () => {},
      )
  })
  const { turtle } = await guess(`mqtt://${host}/plant/+/state`, { wait: 60 })
  expect(turtle).toContain('"level2" ; sc:functionality sc:Key')
  expect(await eventsOf(turtle, {}, { limit: 1 })).toEqual([
    { timestamp: 1773482400000, level2: 'p0', bar: 2 },
  ])
})

test('a silent topic says what to do', async () => {
  const broker = await Aedes.createBroker()
  onTestFinished(() => broker.close())
  const host = await listening(net.createServer(broker.handle))
  await expect(guess(`mqtt://${host}/quiet`, { wait: 0.05 })).rejects.toThrow('longer --wait')
})

test('two guessed models can share a folder', async () => {
  const folder = folderWith({ 'a.csv': series('v', [1]), 'b.csv': series('v', [2]) })
  for (const name of ['a', 'b']) folder.write(`${name}.ttl`, (await guess(folder.at(`${name}.csv`))).turtle)
  expect(await check(folder.root)).toEqual([])
  expect((await load(folder.root)).sensors).toEqual(['a', 'b'])
})

test('the command writes a model that runs from another folder, and overwrites none', async () => {
  const folder = folderWith({ 'log.csv': 'time,v\n03/04/2026 10:00,1.5\n', 'models/.keep': '' })
  const args = ['guess', 'log.csv', '-o', 'models/log.ttl', '--zone', '+01:00']
  const guessed = await cli(args, { cwd: folder.root })
  expect(guessed.stderr).toMatch(/^warning: models\/log.ttl:\d+: time: day, month and year/)
  const { stdout } = await cli(['run', 'models/log.ttl'], { cwd: folder.root })
  expect(jsonLines(stdout)).toEqual([{ timestamp: Date.UTC(2026, 3, 3, 9), v: 1.5 }])
  expect(await cli(args, { cwd: folder.root })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('exists'),
  })
})

test.each([
  ['guess', 'no.such://127.0.0.1/'],
  ['run', 'model.ttl', '--input', 'no.such://127.0.0.1/'],
])('%s names a scheme that it does not know', async (...args) => {
  const { root } = folderWith({ 'model.ttl': PREFIXES + model() })
  expect(await cli(args, { cwd: root })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('the scheme no.such://'),
  })
})

test.each([
  ['ftp://host/file', {}, 'guess takes a file'],
  ['x.csv', { registry: 'http://127.0.0.1' }, '--registry is for kafka://'],
  ['mqtt://host', {}, 'mqtt://host:port/topic'],
  ['x.csv', { timeZone: 'Mars' }, 'not a time zone'],
  ['x.csv', { headers: ['A: b'] }, '--header is for an http'],
  ['no-such-file.csv', {}, 'no-such-file.csv'],
])('%s with %j is refused', (source, options, message) =>
  expect(guess(source, options)).rejects.toThrow(message),
)

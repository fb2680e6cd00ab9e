import fs from 'node:fs'
import { expect, test } from 'vitest'
import { mapCredentials, redacting, secretsInUrl } from '../src/core/credentials.ts'
import { DESCRIBERS } from '../src/export/index.ts'
import { describe, explain, exportFlink, guess } from '../src/index.ts'
import { polling, serve } from './adapters/support/http.js'
import { modelFile, served } from './server/support.js'
import { project } from './state/support.js'
import { model, property, RAW_VALUE } from './support/models.js'
import { findingsOf, finish, loadModel } from './support/run.js'

const NAMES = 'api_key token client_secret password pwd sig auth appid code p sessionId X-Amz-Credential'
const QUERY = NAMES.split(' ')
  .map((name, i) => `${name}=hunter2-${i}`)
  .join('&')
const KAFKA = `a sc:Kafka ; sc:url "kafka://broker" ; sc:topic "t" ; sc:username "me" ; sc:password "hunter2"`

const expectNoSecret = (shown) => expect(JSON.stringify(shown)).not.toContain('hunter2')

test.each([
  ['http://me:pw@host/?id=1&key=1', 'http://me:***@host/?id=1&key=***'],
  ['http://a@b.c:p@ss@host:80/x@y', 'http://a@b.c:***@host:80/x@y'],
  ['http://${USER:-me}:pw@host', 'http://${USER:-me}:***@host'],
  ['http://token@host', 'http://***@host'],
  ['http://token:@host', 'http://***@host'],
  ['http://host/?code=a&barcode=b&page=c#p=d', 'http://host/?code=***&barcode=b&page=c#p=d'],
])('%s is shown as %s', (url, shown) => {
  expect(mapCredentials(url, () => '***')).toBe(shown)
})

test('a message loses what may be a credential, and keeps its numbers', () => {
  const redact = redacting(secretsInUrl('http://host/?p=1&code=hunter2'))
  expect(redact('1 record says hunter2')).toBe('1 record says ***')
})

test('no secret is in a plan, a description or a finding', async () => {
  const turtle = model({
    protocol: `a sc:HttpPoll ; sc:url "http://\${WHO:-me}:hunter2@127.0.0.1/now?${QUERY}"`,
    sensor: `sc:sink [ a sc:Mqtt ; sc:url "wss://hunter2@127.0.0.1/?${QUERY}" ; sc:topic "t" ], [ ${KAFKA} ]`,
  })
  const loaded = await loadModel(turtle)
  const findings = await findingsOf(turtle.replace('http://$', 'htp://$'))
  expect(findings).toEqual([expect.stringContaining('code=***')])
  expect(explain(loaded)).toContain('code=***')
  expectNoSecret([explain(loaded), findings, Object.keys(DESCRIBERS).map((as) => describe(loaded, { as }))])
})

test('no secret is in an export, or in its refusal', async () => {
  const stream = { kind: 'DataStream', format: 'a sc:Json' }
  const sql = exportFlink(
    await loadModel(model({ ...stream, protocol: KAFKA, sensor: `sc:sink [ ${KAFKA} ]` })),
  )
  expect(sql).toContain('KAFKA_PASSWORD')
  expectNoSecret(sql)
  const polled = await loadModel(polling(`http://127.0.0.1/?${QUERY}`))
  expect(() => exportFlink(polled)).toThrow(/^(?!.*hunter2).*cannot be exported/s)
})

test('no secret is in a guessed model', async () => {
  const { url } = await serve(() => ({ v: 1 }))
  const { turtle } = await guess(`${url}/now?${QUERY}`)
  expect(turtle).toContain('code=${HTTP_CODE}')
  expectNoSecret(turtle)
})

test('no secret is in a log, an error, a report or the store, though a link repeats it', async () => {
  const { url, requests } = await serve((request, count) =>
    count === 1
      ? [200, { link: `<${request.url}&page=2>; rel="next"` }, [{ v: 1 }, { v: 'x' }]]
      : [400, {}, {}],
  )
  const folder = project(polling(`${url}/now?${QUERY}`, 'sc:paging [ a sc:LinkHeader ]'))
  const running = await folder.start()
  const error = await finish(running).catch((thrown) => thrown)

  expect(error.message).toContain('answered 400')
  expect(requests[1].url).toBe(`/now?${QUERY}&page=2`)
  expect(running.letters).toHaveLength(1)
  const stored = fs.readFileSync(`${folder.state}/data.mdb`, 'latin1')
  expect(stored).toContain('page=2')
  expectNoSecret([error.message, running.messages, running.letters, running.report(), stored])
})

test('no secret is in the status or the metrics of a server', async () => {
  const { url } = await serve((_, count) => (count === 1 ? { v: 1 } : [401, {}, {}]))
  const text = modelFile('a', {
    kind: 'DataStream',
    protocol: `a sc:HttpPoll ; sc:url "${url}/now?${QUERY}" ; sc:interval "PT0.02S"`,
    format: 'a sc:Json',
    raw: RAW_VALUE,
    schema: property('v'),
  })
  const server = await served({ 'a.ttl': text })
  await expect.poll(async () => JSON.stringify(await server.sensor('a'))).toContain('answered 401')
  const routes = ['/metrics', '/healthz', '/api/sensors', '/api/sensors/a', '/api/sensors/a/schema']
  const replies = await Promise.all(routes.map(async (route) => (await server.ask(route)).text()))
  expectNoSecret([replies, server.messages])
})

// One test for each rule under "Trust" in docs/serve.md.
import fs from 'node:fs'
import net from 'node:net'
import { Aedes } from 'aedes'
import { expect, onTestFinished, test } from 'vitest'
import { freePort } from '../../scripts/services/service.mjs'
import { startCli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { PREFIXES } from '../support/models.js'
import { listening, modelFile, open, served } from './support.js'

const CSV = 't,id,v\n1,a,1\n'
const polling = (url, terms = '') => ({ protocol: `a sc:HttpPoll ; sc:url "${url}" ${terms}` })
const reading = (path) => modelFile('a', { protocol: `a sc:File ; sc:path "${path}"` })
const refusal = async (response) => `${response.status} ${(await response.json()).error}`

test('it binds to loopback, and prints its token once, in a link', async () => {
  const folder = folderWith({})
  const start = async () => {
    const cli = startCli(['serve', folder.root, '--port', '0'], { env: { STREAMCONNECT_TOKEN: '' } })
    await expect.poll(() => cli.stderr).toMatch(/http:\/\/127\.0\.0\.1:\d+.*\n/)
    return cli
  }
  const first = await start()
  const [, url, token] = first.stderr.match(/(http:\S+)\/#token=(\S+)/)
  const statusWith = async (given) =>
    (await fetch(`${url}/api/sensors`, { headers: { authorization: `Bearer ${given}` } })).status
  expect([await statusWith(token), await statusWith(`${token}x`), await statusWith('')]).toEqual([
    200, 401, 401,
  ])
  expect(fs.statSync(folder.at('.streamconnect/token')).mode & 0o077).toBe(0)
  first.child.kill('SIGTERM')
  expect((await first.exited).status).toBe(0)
  expect((await start()).stderr).not.toContain(token)
})

test('it checks Host and Origin', async () => {
  const { url } = await served({}, { serverName: ['gateway.example'] })
  const statusWith = async (headers) => (await open(`${url}/api/sensors`, headers)).statusCode
  expect(await statusWith({ host: 'rebound.example' })).toBe(403)
  expect(await statusWith({ origin: 'http://other.example' })).toBe(403)
  expect(await statusWith({ origin: 'null' })).toBe(403)
  expect(await statusWith({ origin: url })).toBe(200)
  expect(await statusWith({ host: 'gateway.example', origin: 'https://gateway.example' })).toBe(200)
})

test('a model from the API keeps to the folder, after links are resolved', async () => {
  const outside = folderWith({ 'secret.csv': CSV })
  const server = await served({ in: CSV })
  fs.symlinkSync(outside.root, server.folder.at('linked'))
  fs.symlinkSync(outside.at('not-yet'), server.folder.at('dangling'))
  const writing = (path) => modelFile('a', { sink: `a sc:File ; sc:path "${path}"` })
  for (const text of [
    reading(outside.at('secret.csv')),
    reading('../x'),
    reading('linked/secret.csv'),
    writing('linked/new/out'),
    writing('dangling'),
  ]) {
    expect(await refusal(await server.put('a.ttl', text))).toMatch(/422 .*only inside the served folder/)
  }
  for (const text of [reading('.streamconnect/serve.json'), writing('planted.ttl')]) {
    expect(await refusal(await server.put('a.ttl', text))).toMatch(/422 .*hidden files or its models/)
  }
  expect((await server.put('..%2Fa.ttl', reading('in'))).status).toBe(400)

  // What a glob finds is known only when it runs.
  fs.symlinkSync(outside.at('secret.csv'), server.folder.at('innocent.csv'))
  await server.put('a.ttl', reading('*.csv'))
  expect(await refusal(await server.ask('/api/sensors/a/replay'))).toMatch(/only inside the served folder/)
})

test("an event's value cannot lead its file out of the folder, or make it a model", async () => {
  const outside = folderWith()
  const server = await served({ in: 't,id,v\n1,linked,1\n2,planted.ttl,2\n3,fine,3\n' })
  fs.symlinkSync(outside.at('file'), server.folder.at('out-linked'))
  await server.put('a.ttl', modelFile('a', { sink: 'a sc:File ; sc:path "out-{id}"' }))
  await server.ask('/api/sensors/a/replay', { method: 'POST' })
  const written = () => fs.readdirSync(server.folder.root).filter((name) => name.startsWith('out-'))
  await expect.poll(written).toEqual(['out-fine', 'out-linked'])
  expect(fs.readdirSync(outside.root)).toEqual([])
})

test("it reads only the variables that are listed, also after a restart, while the operator's models read any", async () => {
  const environment = { SECRET: 'hunter2', NAME: 'in' }
  const options = { environment, allowEnv: ['NAME'] }
  const own = modelFile('own', { protocol: 'a sc:File ; sc:path "${SECRET}"' })
  const server = await served({ in: CSV, 'own.ttl': own }, options)
  for (const route of ['check', 'preview']) {
    const answer = await (await server.post(`/api/${route}`, reading('${SECRET}'))).text()
    expect(answer).toContain('--allow-env SECRET')
    expect(answer).not.toContain('hunter2')
  }
  // A statement about one of the operator's nodes would borrow its trust.
  const borrowing = `${PREFIXES} :thief sc:source :ownRaw ; sc:schema ( [ sc:runtimeName "v" ] ) .`
  expect(await refusal(await server.put('a.ttl', borrowing))).toContain('--allow-env SECRET')
  expect((await server.put('a.ttl', reading('${NAME}'))).status).toBe(201)
  await server.close()

  const stricter = await served(server.folder, { environment })
  expect((await stricter.json('/api/sensors')).map(({ name }) => name)).toEqual(['own'])
})

test('it reaches only the hosts that are listed, whatever a redirect says', async () => {
  let reached = 0
  const other = await listening((_, response) => response.end(`${CSV}${++reached},a,1\n`))
  const allowed = await listening((_, response) =>
    response.writeHead(302, { location: `http://${other}/` }).end(),
  )
  const server = await served({}, { allowHost: [allowed] })
  const texts = [
    modelFile('a', polling(`http://${other}/`)),
    modelFile('a', polling(`http://${allowed}@${other}/`)),
    modelFile('a', polling(`http://${allowed}/`, `; sc:proxy "http://${other}"`)),
    modelFile('a', polling(`http://${allowed}/`, `; sc:auth [ a sc:Login ; sc:url "http://${other}/" ]`)),
    modelFile('a', { sink: `a sc:Kafka ; sc:url "kafka://${allowed},${other}" ; sc:topic "t"` }),
  ]
  for (const text of texts)
    expect(await refusal(await server.put('a.ttl', text))).toContain(`--allow-host ${other}`)
  const guess = await server.post('/api/guess', JSON.stringify({ source: `http://${other}/` }), {
    'content-type': 'application/json',
  })
  expect(await refusal(guess)).toContain('--allow-host')

  const redirected = modelFile('a', polling(`http://${allowed}/`))
  expect((await (await server.post('/api/preview', redirected)).json()).error).toContain(
    `--allow-host ${other}`,
  )
  await server.put('a.ttl', redirected)
  expect(await refusal(await server.ask('/api/sensors/a/replay'))).toContain(`--allow-host ${other}`)
  expect(reached).toBe(0)
})

test('a preview takes neither the session nor the messages of a running adapter', async () => {
  const broker = await Aedes.createBroker()
  const port = await freePort()
  const listener = net.createServer(broker.handle).listen(port, '127.0.0.1')
  const [subscribed, left] = [[], []]
  broker
    .on('subscribe', (_, client) => subscribed.push([client.id, client.clean]))
    .on('clientDisconnect', ({ id }) => left.push(id))
  const protocol = `a sc:Mqtt ; sc:url "mqtt://127.0.0.1:${port}" ; sc:topic "t" ; sc:clientId "plant" ; sc:mqttVersion "3.1.1"`
  const text = modelFile('a', { kind: 'DataStream', protocol })
  onTestFinished(() => broker.close(() => listener.close()))
  const server = await served({ 'a.ttl': text })
  await expect.poll(() => subscribed).toHaveLength(1)

  const previewing = server.post('/api/preview?file=a.ttl', text)
  await expect.poll(() => subscribed).toHaveLength(2)
  broker.publish({ topic: 't', payload: CSV, qos: 1 }, () => {})
  expect((await (await previewing).json()).events).toHaveLength(1)
  expect(subscribed).toEqual([
    ['plant', false],
    [expect.stringMatching(/^sc-look-/), true],
  ])
  expect(left).not.toContain('plant')
  expect((await server.sensor('a')).counters.published).toBe(1)
})

test('a secret is in no answer but the model that states it', async () => {
  const host = await listening((_, response) => response.writeHead(500).end())
  const terms = polling(`http://user:\${SECRET}@${host}/?key=\${SECRET}`, '; sc:interval "PT1S"')
  const text = modelFile('a', { kind: 'DataStream', ...terms })
  const server = await served({ 'a.ttl': text }, { environment: { SECRET: 'hunter2' } })
  await expect.poll(async () => (await server.sensor('a')).lastError).toContain('500')
  const routes = ['/api/sensors', '/api/sensors/a/schema', '/api/models', '/api/models/a.ttl', '/metrics']
  const answers = await Promise.all([
    ...routes.map((route) => server.ask(route)),
    server.post('/api/preview?file=a.ttl', text),
  ])
  expect((await Promise.all(answers.map((answer) => answer.text()))).join() + server.messages).not.toContain(
    'hunter2',
  )
})

test('a broker with no port is held to the one that it would be reached at', async () => {
  const server = await served({}, { allowHost: ['127.0.0.1:9093'] })
  const text = modelFile('a', { sink: 'a sc:Kafka ; sc:url "kafkas://127.0.0.1" ; sc:topic "t"' })
  expect(await (await server.post('/api/check', text)).text()).toContain('--allow-host 127.0.0.1:9092')
})

import { describe, expect, test } from 'vitest'
import { retryDeadLetters } from '../../src/index.ts'
import { serve } from '../adapters/support/http.js'
import { served } from '../server/support.js'
import { project } from '../state/support.js'
import { handClock } from '../support/clock.js'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, RAW_VALUE } from '../support/models.js'
import { findingsOf, finish, runModel } from '../support/run.js'

const table = (columns, terms = '') => `:raw sc:forEach :assets .
  :assets a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "assets" ] ; sc:format [ a sc:Csv ] ; ${terms}
    sc:schema ( ${RAW_KEY + columns} ) .`
const files = (terms) =>
  model({ protocol: 'a sc:File ; sc:path "{log}.csv"', ...terms }) + table(property('log'))
const polled = (terms, { columns = '', refresh = '', ...rest } = {}) =>
  model({
    kind: terms.includes('sc:interval') ? 'DataStream' : 'DataSet',
    protocol: `a sc:HttpPoll ; ${terms}`,
    format: 'a sc:Json',
    raw: RAW_VALUE,
    schema: KEY + property('v'),
    ...rest,
  }) + table(columns, refresh && `sc:refresh "${refresh}" ;`)
const until = (condition) => expect.poll(condition).toBe(true)

describe('a data set', () => {
  const FILES = {
    assets: 'id,log\na,north\nb,south\n',
    'north.csv': 't,v\n3,1\n1,2\n',
    'south.csv': 't,v\n2,5\n',
  }

  test('is read row by row, in time order where that matters, and goes on after a stop', async () => {
    const turtle = files({ sensor: 'sc:order sc:Chronological' })
    const { run } = project(turtle, FILES)
    const lives = [await run({ limit: 2 }), await run(), await run()]
    expect(lives.flatMap(({ events }) => events.map(({ id, v }) => id + v))).toEqual(['a2', 'b5', 'a1'])
  })

  test("has the table's columns as they are calibrated there, described or not", async () => {
    const columns =
      property('log') +
      property('depth', 'sc:unit unit:FT ; sc:scale 10') +
      property('since', 'sc:timeFormat "dd.MM.yyyy"')
    const schema = KEY + property('depth', 'sc:unit unit:M') + property('since')
    const turtle =
      model({
        protocol: 'a sc:File ; sc:path "{log}.csv"',
        format: 'a sc:Csv ; sc:decimalChar ","',
        raw: RAW_TIME + property('depth'),
        schema,
      }) + table(columns)
    const { events } = await runModel(turtle, {
      assets: 'id,log,depth,since\n007,n,2.55,01.02.2020\n',
      'n.csv': 't;v\n1;2,5\n',
    })
    expect(events).toMatchObject([{ id: '007', depth: 7.7724, since: '2020-02-01T00:00:00.000Z' }])
  })

  test('fails only after the sound rows, and names each that is not', async () => {
    const assets = 'id,log\na,../north\nb,\nc,gone\nd,n*\ne,south\nf,south\n'
    const running = await project(files(), { ...FILES, assets, 'n*.csv': 't,v\n9,9\n' }).start({
      state: false,
    })
    const { message } = await running.finished.catch((error) => error)
    expect(running.events.map(({ id }) => id)).toEqual(['d', 'f'])
    expect(message).toContain(
      'raw (../north): its row in assets cannot be used: its log "../north" cannot stand in the name of a file',
    )
    expect(message).toContain('its log is missing')
    expect(message).toContain('gone.csv: there is no such file')
    expect(running.messages.join()).toContain(
      '1 row replaced by a later one for the same endpoint, such as south',
    )
  })

  test('has dead letters that name their endpoint, and keep its values for a retry', async () => {
    const folder = project(files({ v: 'sc:maxValue 4' }), FILES)
    expect((await folder.run()).letters).toMatchObject([{ position: { endpoint: 'south', line: 2 } }])
    folder.remodel(files())
    const events = []
    await retryDeadLetters(
      await folder.load(),
      {},
      {
        state: folder.state,
        onEvent: ({ data }) => events.push(data),
      },
    )
    expect(events).toEqual([{ timestamp: 2, id: 'b', v: 5 }])
  })

  test('takes the described columns from a file that stands in for it', async () => {
    const folder = project(files(), { export: 't,id,v\n1,z,3\n' })
    expect(await folder.values({ input: folder.at('export') })).toEqual([3])
  })
})

test('a value stays in its place in a URL, a header and a body, and a credential is never shown', async () => {
  const site = await serve(({ path }) => (path.includes('locked') ? [401, {}, {}] : { v: 1 }))
  const terms = `sc:url "http://{host}/d/{id}?q={id}" ; sc:headers "X-Site: {id}" ; sc:auth [ a sc:Bearer ; sc:token "{pin}" ] ;
    sc:body '{"name":"{id}","n":{n}}'`
  const host = `127.0.0.1:${site.port}`
  const assets = `id,host,pin,n\n"a/b?&""",${host},s3cret,7\nlocked,${host},hush,1\nbad,${host}/x@y,z,1\nworse,${host},z,"1,2"\n`
  const columns = ['host', 'pin', 'n'].map((name) => property(name)).join('')
  const running = await project(polled(terms, { columns }), { assets }).start({ state: false })
  const { message } = await running.finished.catch((error) => error)
  expect(site.requests).toHaveLength(2)
  expect(site.requests[0]).toMatchObject({
    url: '/d/a%2Fb%3F%26%22?q=a%2Fb%3F%26%22',
    headers: { 'x-site': 'a/b?&"', authorization: 'Bearer s3cret' },
    body: '{"name":"a/b?&\\"","n":7}',
  })
  expect(running.events).toMatchObject([{ id: 'a/b?&"', v: 1 }])
  for (const part of ['401', 'cannot stand for a host', 'outside quotes']) expect(message).toContain(part)
  expect(message + running.messages).not.toMatch(/s3cret|hush/)
})

test('200 endpoints keep their grid beside those that are down, refuse or hang, and follow their table', async () => {
  const clock = handClock(0)
  const polls = new Map()
  const site = await serve(({ path }) => {
    const id = path.slice(1)
    polls.set(id, [...(polls.get(id) ?? []), clock.now()])
    return id === 'p7'
      ? undefined
      : id === 'p8'
        ? [401, {}, {}]
        : id === 'p9' || id === 'p10'
          ? [503, {}, {}]
          : { v: 1 }
  })
  const ids = Array.from({ length: 200 }, (_, i) => `p${i}`)
  const turtle = polled(`sc:url "${site.url}/{id}" ; sc:interval "PT10S"`, { refresh: 'PT15S' })
  const folder = project(turtle, { assets: `id\n${ids.join('\n')}\n` })
  const running = await folder.start({ clock, state: false })
  const countOf = (id) => running.events.filter((event) => event.id === id).length
  const sound = (id) => !['p7', 'p8', 'p9', 'p10'].includes(id)
  /** Each poll has its answer before the clock moves on. */
  async function step(id, count) {
    await clock.advance(50)
    if (sound(id)) await expect.poll(() => countOf(id), { interval: 1 }).toBe(count)
  }

  await until(() => countOf('p0') === 1)
  for (const id of ids.slice(1)) await step(id, 1)
  folder.write('assets', `id\nnew\n${ids.slice(0, 199).join('\n')}\n`)
  for (const id of ids.slice(0, 199)) {
    await step(id, 2)
    if (id === 'p100') await until(() => countOf('new') === 1)
  }
  await clock.advance(50)
  running.stop()
  await finish(running)

  for (const [i, id] of ids.slice(0, 199).entries())
    if (sound(id)) expect(polls.get(id), id).toEqual([50 * i, 10_000 + 50 * i])
  expect([polls.get('p199').length, polls.get('new'), polls.get('p7').length]).toEqual([1, [15_000], 1])
  const about = (id) => running.messages.filter((message) => message.startsWith(`raw (${id})`))
  expect(about('p8')).toEqual([expect.stringContaining('401')])
  expect(about('p9')).toEqual([expect.stringContaining('is down')])
  expect(about('p199')).toEqual(['raw (p199) is no longer listed'])
})

test('each endpoint of a stream keeps its own cursor through a restart and a new token', async () => {
  const site = await serve(({ path, query }) => ({ v: Number(query.after ?? (path === '/a' ? 0 : 100)) + 1 }))
  const terms = `sc:url "${site.url}/{id}" ; sc:interval "PT0.05S" ; sc:auth [ a sc:Bearer ; sc:token "{token}" ] ;
    sc:since [ sc:nextFrom "v" ; sc:parameter "after" ]`
  const folder = project(polled(terms, { columns: property('token') }), { assets: 'id,token\na,1\nb,2\n' })
  const first = await folder.run({ limit: 6 })
  folder.write('assets', 'id,token\nb,3\na,4\n')
  const events = [...first.events, ...(await folder.run({ limit: 6 })).events]
  for (const [id, start] of [
    ['a', 1],
    ['b', 101],
  ]) {
    const values = events.filter((event) => event.id === id).map(({ v }) => v)
    expect(values).toEqual(values.map((_, i) => start + i))
    expect(values.length).toBeGreaterThan(1)
  }
})

test.each([
  [
    model() + table(''),
    'every row would read the same, since the protocol names no {column}. assets has "id"',
  ],
  [`${model()} :raw sc:refresh "PT1M" .`, 'sc:refresh has no effect here'],
  [polled('sc:url "http://h/{id}" ; sc:maxReplySize "{size}"'), 'nothing fills {size}'],
  [
    model({ protocol: 'a sc:HttpPoll ; sc:url "http://h/" ; sc:maxReplySize "{size}"' }),
    'sc:maxReplySize must be',
  ],
])('a model that cannot work is refused', async (turtle, message) => {
  expect(await findingsOf(turtle)).toEqual([expect.stringContaining(message)])
})

test('a protocol is checked with values in its places, and a name that nothing fills is warned of', async () => {
  const mqtt = 'a sc:Mqtt ; sc:url "mqtt://{id}:{port}" ; sc:topic "site-{id}/{line}"'
  expect(await findingsOf(model({ kind: 'DataStream', protocol: mqtt }) + table(property('port')))).toEqual(
    [],
  )
  const site = await serve(() => ({ v: 1 }))
  const { messages } = await runModel(polled(`sc:url "${site.url}/{id}/{idd}"`), { assets: 'id\na\n' })
  expect(messages).toEqual([expect.stringContaining('nothing fills {idd}')])
})

test('under serve, each row is held to the allowed hosts, and a preview reads the first', async () => {
  const [allowed, other] = [await serve(() => ({ v: 1 })), await serve(() => ({ v: 2 }))]
  const hosts = [allowed, other].map(({ port }) => `127.0.0.1:${port}`)
  const server = await served(
    { assets: `id,host\na,${hosts[0]}\nb,${hosts[1]}\n` },
    { allowHost: [hosts[0]] },
  )
  const terms = { columns: property('host'), sensor: 'sc:sink [ a sc:Discard ]' }
  const turtle = PREFIXES + polled('sc:url "http://{host}/" ; sc:interval "PT0.1S"', terms)
  const { events } = await (await server.post('/api/preview', turtle)).json()
  expect(events.map((line) => JSON.parse(line).id)).toEqual(['a'])
  expect((await server.put('fleet.ttl', turtle)).status).toBeLessThan(300)
  await until(() => server.messages.some((message) => message.includes(`--allow-host ${hosts[1]}`)))
  await until(() => allowed.requests.length > 2)
  expect(other.requests).toEqual([])
})

test.each([
  ['a sc:OpcUa ; sc:url "opc.tcp://{host}"', 'sc:nodeId "i=1"'],
  ['a sc:SqlPoll ; sc:url "postgres://{host}/db" ; sc:query "SELECT 1 AS v" ; sc:interval "PT1S"', ''],
  ['a sc:Sparkplug ; sc:url "mqtt://{host}" ; sc:topic "spBv1.0/#"', ''],
])('a preview holds its row to the allowed hosts too, with %s', async (protocol, address) => {
  const { port } = await serve(() => ({}))
  const server = await served({ assets: `id,host\na,127.0.0.1:${port}\n` })
  const turtle = `${PREFIXES} :raw a sc:DataStream ; sc:protocol [ ${protocol} ] ; sc:schema ( ${property('v', address)} ) .
    :s sc:source :raw ; sc:schema ( ${property('v')} ) . ${table(property('host'))}`
  expect(await (await server.post('/api/preview', turtle)).text()).toContain(`--allow-host 127.0.0.1:${port}`)
})

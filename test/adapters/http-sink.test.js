import { describe, expect, test } from 'vitest'
import { sinkSuite } from '../../src/conformance/index.ts'
import { csv, project } from '../state/support.js'
import { model, property } from '../support/models.js'
import { runModel } from '../support/run.js'
import { serve } from './support/http.js'

const ROWS = csv(...[1, 2, 3, 4, 5].map((v) => `${1_700_000_000_000 + v},a,${v}`))
const posting = (url, terms = '') =>
  model({ sensor: `sc:sink [ a sc:HttpPost ; sc:url "${url}" ${terms && `; ${terms}`} ]` })
const publish = (url, terms) => project(posting(url, terms), { in: ROWS }).run({ onEvent: undefined })
const valuesIn = ({ body }) => JSON.parse(body).map(({ v }) => v)
const OK = [204, {}, Buffer.alloc(0)]

describe('as any sink', () => {
  async function open() {
    const { url, requests } = await serve(() => OK)
    // A receiver that goes by the key has each event once.
    const once = () => [...new Map(requests.map((each) => [each.headers['idempotency-key'], each])).values()]
    const received = () =>
      once().flatMap(({ body }) => JSON.parse(body).map((event) => JSON.stringify(event)))
    return { sink: `a sc:HttpPost ; sc:url "${url}" ; sc:batchSize 7`, received }
  }
  test.each(sinkSuite({ open, isExact: true }))('$name', ({ run }) => run())
})

test('a batch that meets an outage comes again under its key, after Retry-After, and no earlier one does', async () => {
  const times = []
  const { url, requests } = await serve((_, count) => {
    times.push(Date.now())
    return count === 2 ? [429, { 'retry-after': '1' }, {}] : OK
  })
  await publish(url, 'sc:batchSize 2')
  expect(requests.map(valuesIn)).toEqual([[1, 2], [3, 4], [3, 4], [5]])
  const keys = requests.map(({ headers }) => headers['idempotency-key'])
  expect([keys[1] === keys[2], new Set(keys).size]).toEqual([true, 3])
  expect(times[2] - times[1]).toBeGreaterThanOrEqual(990)
})

test('a refusal costs only the event at fault, and a body that is too large is halved', async () => {
  const taken = []
  const { url } = await serve((request) => {
    const values = valuesIn(request)
    if (values.length > 3) return [413, {}, {}]
    if (values.includes(4)) return [422, {}, {}]
    taken.push(...values)
    return OK
  })
  const { letters } = await publish(url)
  expect(taken).toEqual([1, 2, 3, 5])
  expect(letters).toMatchObject([
    { kind: 'undeliverable', reason: expect.stringContaining('422'), raw: expect.stringContaining('"v":4') },
  ])
})

test.each([401, 404, 302, 415])('the status %i ends the run, and the events wait', async (status) => {
  const { url, requests } = await serve((_, count) =>
    count === 1 ? [status, { location: '/login' }, {}] : OK,
  )
  const { run } = project(posting(`${url}/in?token=hush-hush`), { in: ROWS })
  const { message } = await run({ onEvent: undefined }).catch((error) => error)
  expect(message).toContain(`${status}`)
  expect(message).not.toContain('hush')
  await run({ onEvent: undefined })
  expect(requests.map(({ method, path }) => method + path)).toEqual(['POST/in', 'POST/in'])
  expect(valuesIn(requests[1])).toEqual([1, 2, 3, 4, 5])
})

test('a token that has expired is renewed', async () => {
  let tokens = 0
  const { url, requests } = await serve(({ path, headers }) => {
    if (path === '/token') return { access_token: `t${++tokens}` }
    return headers.authorization === 'Bearer t1' && requests.length > 2 ? [401, {}, {}] : OK
  })
  await publish(
    url,
    `sc:batchSize 3 ; sc:auth [ a sc:OAuth2 ; sc:url "${url}/token" ; sc:clientId "c" ; sc:clientSecret "hush" ]`,
  )
  expect(requests.at(-1)).toMatchObject({
    headers: { authorization: 'Bearer t2' },
    body: expect.stringContaining('"v":5'),
  })
})

test.each([
  ['sc:batchSize 1', 'application/json', /^{"timestamp":\d+,"id":"a","v":5}$/],
  ['sc:headers "Content-Type: application/x-ndjson"', 'application/x-ndjson', /^({.*}\n){5}$/],
  ['sc:batchSize 3 ; sc:format [ a sc:Csv ]', 'text/csv', /^timestamp,id,v\n\d+,a,4\n\d+,a,5\n$/],
  [
    'sc:batchSize 3 ; sc:format [ a sc:SenML ]',
    'application/senml+json',
    /^\[{"bn"[^}]*"v":4},{"bn"[^}]*"v":5}\]$/,
  ],
  [
    'sc:batchSize 3 ; sc:format [ a sc:InfluxLine ]',
    'text/plain; charset=utf-8',
    /^s,id=a v=4 \d+\ns,id=a v=5 \d+\n$/,
  ],
])('with %s, each body stands alone', async (terms, type, body) => {
  const { url, requests } = await serve(() => OK)
  await publish(url, terms)
  expect(requests.at(-1)).toMatchObject({
    headers: { 'content-type': type },
    body: expect.stringMatching(body),
  })
})

test('an Avro body is a whole file', async () => {
  const bodies = []
  const { url, server } = await serve(() => OK)
  server.prependListener('request', (message) => {
    const pieces = []
    message.on('data', (piece) => pieces.push(piece)).on('end', () => bodies.push(Buffer.concat(pieces)))
  })
  await publish(url, 'sc:batchSize 3 ; sc:format [ a sc:Avro ]')
  const reading = model({
    format: 'a sc:Avro',
    raw: '[ sc:runtimeName "v" ]',
    schema: '[ sc:runtimeName "v" ]',
  })
  expect((await runModel(reading, bodies[1])).events.map(({ v }) => v)).toEqual([4, 5])
})

test.each([
  ['/api/v2/write?org=o&bucket=b', 'Token hush', 'ns'],
  ['/api/v3/write_lp?db=b&precision=second', 'Bearer hush', 'nanosecond'],
])(
  'InfluxDB at %s gets its own login and precision, and its reason for a refusal is kept',
  async (path, login, precision) => {
    const reasons = {
      ns: { message: 'no' },
      nanosecond: { error: 'partial', data: [{ error_message: 'no' }] },
    }
    const { url, requests } = await serve(({ body }) =>
      body.includes('v=2') ? [400, {}, reasons[precision]] : OK,
    )
    const turtle = model({ sensor: `sc:sink [ a sc:Influx ; sc:url "${url}${path}" ; sc:token "hush" ]` })
    const { letters } = await project(turtle, { in: ROWS }).run({ onEvent: undefined })
    expect(requests[0]).toMatchObject({ headers: { authorization: login }, query: { precision } })
    expect(letters).toMatchObject([{ reason: expect.stringMatching(/InfluxDB says: no$/) }])
  },
)

describe('events that wait for a URL whose query has changed', () => {
  async function afterChange(type, [before, after], options) {
    let status = 403
    const { url, requests } = await serve(() => [status, {}, Buffer.alloc(0)])
    const to = (query) => model({ sensor: `sc:sink [ a sc:${type} ; sc:url "${url}/write?${query}" ]` })
    const it = project(to(before), { in: ROWS })
    await expect((await it.start({ onEvent: undefined })).finished).rejects.toThrow('403')
    it.remodel(to(after))
    requests.length = 0
    status = 204
    const { messages } = await it.run({ onEvent: undefined, ...options })
    expect(it.read('state/data.mdb').includes('hush')).toBe(false)
    return { queries: requests.map(({ query }) => query), messages: messages.join() }
  }

  test('do not go to the new one, unless they are rerouted', async () => {
    const change = ['site=a', 'site=b']
    expect(await afterChange('HttpPost', change)).toEqual({
      queries: [],
      messages: expect.stringContaining('5 events queued. They wait'),
    })
    expect((await afterChange('HttpPost', change, { reroute: true })).queries).toEqual([{ site: 'b' }])
  })

  test('go to their own database, with the new password', async () => {
    const { queries } = await afterChange('Influx', ['db=a&p=hush-one', 'db=b&p=hush-two'])
    expect(queries).toEqual([{ db: 'a', p: 'hush-two', precision: 'ns' }])
  })
})

test.each([
  ['HttpPost', (key) => `?api_key=${key}"`],
  ['HttpPost', (key) => `" ; sc:headers "X-Tenant: ${key}"`],
  ['HttpPost', (key) => `" ; sc:auth [ a sc:Bearer ; sc:token "${key}" ]`],
  ['Influx', (key) => `?db=d" ; sc:measurement "m" ; sc:token "${key}"`],
])('sinks of the kind %s with one address each keep their own login (%#)', async (type, login) => {
  const { url, requests } = await serve(() => OK)
  const sink = (key) => `sc:sink [ a sc:${type} ; sc:url "${url}/in${login(key)} ]`
  const other = `:other sc:source :raw ; ${sink('second-key')} ;
    sc:schema ( ${property('t', 'sc:functionality sc:Timestamp')} ${property('w', 'sc:from "v"')} ) .`
  await project(model({ sensor: sink('first-key') }) + other, { in: ROWS }).run({ onEvent: undefined })
  const sent = requests.map(({ query, headers, body }) => [
    JSON.stringify([query, headers]).match(/\w+(?=-key\b)(?<=first|second)/)[0],
    /\bw\b/.test(body) ? 'w' : 'v',
  ])
  expect(sent.map(String).sort()).toEqual(['first,v', 'second,w'])
})

import fs from 'node:fs'
import { Parser } from 'n3'
import { expect, test } from 'vitest'
import { freePort } from '../../scripts/services/service.mjs'
import { folderWith } from '../support/folder.js'
import { PREFIXES, property, RAW_KEY, RAW_TIME } from '../support/models.js'
import { FOLLOWED, listening, modelFile, served } from './support.js'

const JSON_TYPE = { 'content-type': 'application/json' }

test('a model is checked before it is saved, and a stale If-Match is refused', async () => {
  const server = await served({ in: 't,id,v\n' })
  const refused = await server.put('a.ttl', modelFile('a', { v: 'sc:maxValeu 1' }))
  expect([refused.status, (await refused.json()).findings]).toMatchObject([422, [{ file: 'a.ttl', line: 3 }]])
  expect(fs.existsSync(server.folder.at('a.ttl'))).toBe(false)

  const created = await server.put('a.ttl', modelFile('a'), { 'if-none-match': '*' })
  const etag = created.headers.get('etag')
  expect([created.status, (await server.ask('/api/models/a.ttl')).headers.get('etag')]).toEqual([201, etag])
  expect((await server.put('a.ttl', modelFile('a'), { 'if-none-match': '*' })).status).toBe(412)
  expect((await server.put('b.ttl', modelFile('a'))).status).toBe(422)

  const racers = [1, 2].map((max) =>
    server.put('a.ttl', modelFile('a', { v: `sc:maxValue ${max}` }), { 'if-match': etag }),
  )
  expect((await Promise.all(racers)).map(({ status }) => status).sort()).toEqual([200, 412])
  const remove = (headers) => server.ask('/api/models/a.ttl', { method: 'DELETE', headers })
  expect([
    (await remove({ 'if-match': etag })).status,
    (await remove()).status,
    (await remove()).status,
  ]).toEqual([412, 204, 404])
  expect(await server.json('/api/sensors')).toEqual([])
})

test('a file that another model needs is not deleted', async () => {
  const shared = `${PREFIXES} :value sc:runtimeName "v" .`
  const server = await served({ 'shared.ttl': shared, 'a.ttl': modelFile('a', { schema: ':value' }) })
  expect((await server.ask('/api/models/shared.ttl', { method: 'DELETE' })).status).toBe(409)
})

test('a preview shows records, events and what was dropped, asks its source once, and has no effect', async () => {
  let requests = 0
  const host = await listening((_, response) =>
    response.end(`t,id,v\n1,a,212\n2,a,900\n3,a,x${requests++}\n`),
  )
  const server = await served({}, { allowHost: [host] })
  const draft = (v) =>
    modelFile('a', {
      kind: 'DataStream',
      protocol: `a sc:HttpPoll ; sc:url "http://${host}/" ; sc:interval "PT1S"`,
      raw: RAW_TIME + RAW_KEY + property('v', 'sc:unit unit:DEG_F'),
      sink: 'a sc:File ; sc:path "out"',
      v,
    })
  const preview = async (v) => (await server.post('/api/preview', draft(v))).json()
  await preview('')
  const { records, events, deadLetters, steps } = await preview('sc:unit unit:DEG_C ; sc:maxValue 350')
  expect(records.map(({ raw }) => raw)).toEqual(['1,a,212', '2,a,900', '3,a,x0'])
  expect(events).toEqual(['{"timestamp":1,"id":"a","v":100}'])
  expect(deadLetters.map(({ kind }) => kind)).toEqual(['filtered', 'rejected'])
  expect(steps).toContainEqual({ stage: 'unit', text: 'v: °F → °C', line: 3 })
  expect((await preview('sc:unit unit:M')).findings).toHaveLength(1)
  expect([requests, fs.readdirSync(server.folder.root)]).toEqual([1, ['.streamconnect']])
})

test('an upload is saved beside the models and guessed, and never replaces another file', async () => {
  const server = await served({})
  const upload = async (body) =>
    (await server.post('/api/guess?name=boiler&upload=../../log.csv', body)).json()
  const { turtle } = await upload('Time;Temp (°F)\n2026-01-01 10:00;70,5\n2026-01-01 10:01;71,25\n')
  expect((await server.put('boiler.ttl', turtle)).status).toBe(201)
  expect((await upload('time,v\n2026-01-01T00:00:00Z,1\n')).turtle).toContain('"data/2-log.csv"')
  expect(await (await server.ask('/api/sensors/boiler/replay')).text()).toContain('71.25')
})

test('units are searched among those that convert', async () => {
  const server = await served({})
  const names = async (query) => (await server.json(`/api/units?${query}`)).map(({ name }) => name)
  expect(await names('like=DEG_F')).toEqual(expect.arrayContaining(['DEG_C', 'K']))
  expect(await names('like=DEG_F&q=C')).not.toContain('C')
  expect(await names('like=HZ&q=becquerel')).toEqual([])
})

/** Each statement, with a blank node written as all that can be reached from it. */
function canonical(turtle) {
  const quads = new Parser({ baseIRI: 'urn:base' }).parse(turtle)
  const write = (term, depth) =>
    term.termType !== 'BlankNode' || depth === 0
      ? term.termType.replace('BlankNode', '') && term.id
      : `[${quads
          .filter(({ subject }) => subject.equals(term))
          .map((quad) => `${quad.predicate.id} ${write(quad.object, depth - 1)}`)
          .sort()}]`
  return quads
    .map(({ subject, predicate, object }) =>
      [subject, predicate, object].map((term) => write(term, 6)).join(' '),
    )
    .sort()
}

test('a model that goes through the forms loses no statement, and its comments are counted', async () => {
  const server = await served({})
  const text = `${modelFile('a', FOLLOWED)} # one
    :a rdfs:label "Kessel # 2"@de, """two\nlines "quoted" \\\\""" ; <http://example.org/x#y> 1.50, 1e3, true, "2026-01-01"^^xsd:date . # two
    :a :near _:shared . :b :near _:shared . _:shared :is () , ( 1 ( :nested ) [ :in "list" ] ) .
    _:x :loop _:y . _:y :loop _:x . [] :stands "alone" . <urn:test:with/slash> a :Odd .`
  const tree = await (await server.post('/api/parse', text)).json()
  const written = await (await server.post('/api/format', JSON.stringify(tree), JSON_TYPE)).text()
  expect(canonical(written)).toEqual(canonical(text))
  expect(tree.comments).toBe(2)
})

test('doubts name no flag, and a parameter settles each', async () => {
  const server = await served({})
  const guess = async (query) =>
    (await server.post(`/api/guess?name=a&upload=a.csv&${query}`, 'Time;v\n03/04/2026 10:00;1,234\n')).json()
  const first = await guess('')
  expect(first.doubts.flatMap(({ hint }) => hint ?? []).sort()).toEqual([
    'dateOrder',
    'decimalChar',
    'timeZone',
  ])
  expect(JSON.stringify(first.doubts)).not.toMatch(/--[a-z]/)
  expect((await guess('timeZone=Berlin')).error).toContain('no time zone')

  await server.put('a.ttl', (await guess('timeZone=Europe/Berlin&dateOrder=mdy&decimalChar=.')).turtle)
  expect(await server.json('/api/sensors/a/replay')).toEqual({
    timestamp: Date.parse('2026-03-04T09:00Z'),
    v: 1234,
  })
})

test('a sample of an endpoint confirms no post, and looks on once an adapter has the port', async () => {
  const url = `http://127.0.0.1:${await freePort()}/in`
  const server = await served({}, { allowHost: ['127.0.0.1'] })
  const draft = (terms = '') =>
    modelFile('a', {
      kind: 'DataStream',
      protocol: `a sc:HttpPush ; sc:url "${url}" ; sc:token "secret" ${terms}`,
    })
  async function previewWhilePosting(text) {
    const statuses = new Set()
    let preview
    server.post('/api/preview?file=a.ttl', text).then(async (response) => {
      preview = await response.json()
    })
    while (!preview) {
      const posting = fetch(`${url}?token=secret`, { method: 'POST', body: 't,id,v\n1,a,5\n' })
      await posting.then(({ status }) => statuses.add(status)).catch(() => {})
    }
    expect(preview.findings).toEqual([])
    return [preview.events[0], [...statuses]]
  }
  const event = '{"timestamp":1,"id":"a","v":5}'
  expect(await previewWhilePosting(draft())).toEqual([event, [503]])
  await server.put('a.ttl', draft())
  await expect.poll(async () => (await fetch(url)).status).toBe(401)
  expect(await previewWhilePosting(draft('; sc:maxWaiting 9'))).toEqual([event, [204]])
})

test.each([
  ['words alone', 'pump;hall\np1;North\np2;South\n'],
  ['a number only in its last rows', 'pump,hall,limit\np1,North,\np2,South,5\np3,East,6\n'],
])('a table with %s keeps its first row', async (_, table) => {
  const server = await served({})
  const { turtle } = await (await server.post('/api/guess?upload=t.csv&table=true', table)).json()
  const [, id] = /(\S+) a sc:DataSet/.exec(turtle)
  const reader = `<urn:example:halls> sc:source ${id} ; sc:schema ( [ sc:runtimeName "hall" ] ) .`
  const { events } = await (await server.post('/api/preview?sensor=halls', turtle + reader)).json()
  expect(events.slice(0, 2).map((json) => JSON.parse(json).hall)).toEqual(['North', 'South'])
})

test('git is told to ignore an uploaded private key, and no other upload', async () => {
  const server = await served({ 'data/.gitignore': '*.tmp' })
  await server.post('/api/uploads?upload=ca.pem', '-----BEGIN CERTIFICATE-----')
  for (const kind of ['EC', 'RSA'])
    await server.post('/api/uploads?upload=my key.pem', `-----BEGIN ${kind} PRIVATE KEY-----`)
  expect(server.folder.read('data/.gitignore')).toBe('*.tmp\n/my_key.pem\n/2-my_key.pem\n')
})

test('an uploaded key is for its owner alone, and a register list must be in the folder', async () => {
  const server = await served({}, { allowHost: ['127.0.0.1'] })
  const { upload } = await (await server.post('/api/uploads?upload=client.key', 'key')).json()
  expect(fs.statSync(server.folder.at(upload)).mode & 0o777).toBe(0o600)
  const outside = folderWith({ 'list.csv': 'name,address\nv,0\n' }).at('list.csv')
  const source = `modbus://${await listening(() => {})}`
  const answer = await server.post(`/api/guess?registers=${outside}`, JSON.stringify({ source }), {
    'content-type': 'application/json',
  })
  expect((await answer.json()).error).toContain('only inside the served folder')
})

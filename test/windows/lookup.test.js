import { once } from 'node:events'
import http from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { KEY, model, property, RAW_KEY, TIME } from '../support/models.js'
import { findingsOf, runModel } from '../support/run.js'
import { live, stream } from './support.js'

const table = (
  protocol,
  depth = '',
) => `:sites a sc:DataSet ; sc:protocol [ ${protocol} ] ; sc:format [ a sc:Csv ] ;
  sc:schema ( ${RAW_KEY} ${property('depth', `sc:unit unit:FT ${depth}`)} ) .\n`
const FILE = 'a sc:File ; sc:path "sites"'
const depth = (lookup = '', terms = '') =>
  property('depth', `sc:lookup [ sc:table :sites ; sc:on "id" ; sc:take "depth" ${lookup} ] ${terms}`)
const depths = ({ events }) => events.map((event) => event.depth)

/** Answers each request with what `answer` gives for its URL, or with 503 for nothing. */
async function serve(answer) {
  const requests = []
  const server = http.createServer((request, response) => {
    const body = answer(new URL(request.url, 'http://127.0.0.1'))
    response.writeHead(body === undefined ? 503 : 200).end(body)
    requests.push(request.url)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, requests }
}

test('a default is for a miss only, and is stated as it is published', async () => {
  const turtle =
    table(FILE, '; sc:scale 10') + model({ schema: TIME + depth('', '; sc:unit unit:M ; sc:default -1') })
  const result = await runModel(turtle, {
    in: 't,id,v\n1,a,0\n2,b,0\n3,c,0\n4,,0\n',
    sites: 'id,depth\na,10\nb,\n',
  })
  expect(depths(result)).toEqual([30.48, null, -1, -1])
})

test('bad and repeated rows of a table are reported', async () => {
  const turtle = table(FILE, '; sc:minValue 0') + model({ schema: TIME + KEY + depth() })
  const result = await runModel(turtle, {
    in: 't,id,v\n1,a,0\n2,b,0\n',
    sites: 'id,depth\na,1\na,2\nb,-5\nc,deep\n',
  })
  expect(depths(result)).toEqual([2, null])
  expect(result.messages).toEqual([
    expect.stringMatching(/sites: 2 rows left out .*1 row replaced/),
    expect.stringContaining('no row for id "b"'),
  ])
})

test('a table that is not there stops the run before any event', async () => {
  await expect(runModel(table(FILE) + model({ schema: TIME + depth() }), 't,id,v\n1,a,0\n')).rejects.toThrow(
    /sites/,
  )
})

test('a table is refreshed by the clock, and a failed refresh keeps the old one and says so once', async () => {
  let body = 'id,depth\na,1\n'
  const { url } = await serve(() => body)
  const running = await live(
    table(`a sc:HttpPoll ; sc:url "${url}"`) + stream({ schema: TIME + depth('; sc:refresh "PT1M"') }),
  )
  const readAfterRefresh = async (next) => {
    body = next
    await running.clock.advance(60_000)
    await expect.poll(running.clock.sleeping).toEqual([60_000])
    await running.send({ t: 1, id: 'a' })
  }
  await running.send({ t: 1, id: 'a' })
  for (const next of ['id,depth\na,2\n', undefined, '<html>', '', 'id,depth\na,3\n'])
    await readAfterRefresh(next)
  expect(depths(await running.stop())).toEqual([1, 2, 2, 2, 2, 3])
  expect(running.messages.filter((message) => message.includes('table'))).toEqual([
    expect.stringMatching(/could not be refreshed, so the old one stays.*503/),
    'the table sites is fresh again',
  ])
})

test('sensors share one reading of a table, by any key, also after the first of them has ended', async () => {
  const { url, requests } = await serve(() => `id,depth\na,${requests.length + 1}\n`)
  const byDepth = property('site', 'sc:lookup [ sc:table :sites ; sc:on "depth" ; sc:take "id" ]')
  const running = await live(`${table(`a sc:HttpPoll ; sc:url "${url}"`)}
    :past a sc:DataSet ; sc:protocol [ a sc:HttpPoll ; sc:url "${(await serve(() => 'id\na\n')).url}" ] ;
      sc:format [ a sc:Csv ] ; sc:schema ( ${RAW_KEY} ) .
    :earlier sc:source :past ; sc:schema ( ${depth('; sc:refresh "PT1M"')} ) .
    ${stream({ schema: TIME + depth('; sc:refresh "PT1H"') })}
    :other sc:source :raw ; sc:schema ( ${TIME + depth() + byDepth} ) .`)
  await expect.poll(() => depths(running)).toEqual([1])
  await running.send({ t: 1, id: 'a' })
  await running.clock.advance(60_000)
  await expect.poll(running.clock.sleeping).toEqual([60_000])
  await running.send({ t: 2, id: 'a' })
  const { events } = await running.stop()
  expect(depths({ events })).toEqual([1, 1, 1, 2, 2])
  expect(events.flatMap(({ site }) => site ?? [])).toEqual(['a', 'a'])
  expect(requests).toHaveLength(2)
})

test("each window gets its own table, fetched once with the window's bounds", async () => {
  const { url, requests } = await serve(({ searchParams }) => {
    const start = Number(searchParams.get('from'))
    return start === 20_000 ? undefined : `id,depth\na,${start / 1000}\n`
  })
  const turtle =
    table(`a sc:HttpPoll ; sc:url "${url}/?from={window.start}&to={window.end}"`) +
    stream({
      schema: TIME + depth('; sc:refresh sc:OnWindowChange'),
      sensor: 'sc:window [ a sc:Tumbling ; sc:size "PT10S" ] ; sc:tolerance "PT1M"',
    })
  const running = await live(turtle)
  await running.send([1000, 11_000, 2000, 12_000, 21_000].map((t) => ({ t, id: 'a' })))
  expect(depths(await running.end())).toEqual([0, 10, 0, 10, 10])
  expect(requests).toEqual(['/?from=0&to=10000', '/?from=10000&to=20000', '/?from=20000&to=30000'])
})

test("a file's path can name the window", async () => {
  const turtle =
    table('a sc:File ; sc:path "sites-{window.start}.csv"') +
    model({
      schema: TIME + depth('; sc:refresh sc:OnWindowChange'),
      sensor: 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ]',
    })
  const files = {
    in: 't,id,v\n1500,a,0\n1,a,0\n',
    'sites-0.csv': 'id,depth\na,1\n',
    'sites-1000.csv': 'id,depth\na,2\n',
  }
  expect(depths(await runModel(turtle, files))).toEqual([1, 2])
})

test.each([
  [
    table(FILE) + model({ schema: TIME + depth('; sc:refresh sc:OnWindowChange') }),
    /needs a tumbling or sliding/,
  ],
  [
    table('a sc:File ; sc:path "{window.start}"') + model({ schema: TIME + depth() }),
    /needs sc:refresh sc:OnWindowChange/,
  ],
  [
    table(FILE) + model({ schema: TIME + depth().replace('sc:take "depth"', 'sc:take "dept"') }),
    /table has no property "dept". Did you mean "depth"/,
  ],
  [table(FILE) + model({ schema: TIME + depth('', '; sc:default "deep"') }), /sc:default does not fit/],
  [model({ v: 'sc:default 1' }), /sc:default has no effect/],
])('a lookup that cannot work is a model error (%#)', async (turtle, message) => {
  expect(await findingsOf(turtle)).toEqual([expect.stringMatching(message)])
})

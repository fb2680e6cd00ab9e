import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { startInfluxdb } from '../../scripts/services/influxdb.mjs'
import { parseExactly } from '../../src/formats/json/exact.ts'
import { csv, project } from '../state/support.js'
import { cli } from '../support/cli.js'
import { KEY, model, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { finish } from '../support/run.js'

let server
beforeAll(async () => {
  server = await startInfluxdb()
})
afterAll(() => server.remove())

async function pointsOf(query) {
  const reply = await fetch(
    `${server.origin}/query?${new URLSearchParams({ db: 'plant', epoch: 'ms', q: query })}`,
  )
  const [{ series: [{ columns = [], values = [] } = {}] = [] }] = parseExactly(await reply.text()).results
  return values.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])))
}

const sink = (name, url = server.url) =>
  `sc:sink [ a sc:Influx ; sc:url "${url}" ; sc:measurement "${name}" ]`
const publish = (turtle, input) => project(turtle, { in: input }).run({ onEvent: undefined })
const rowsOf = (count, key = () => 'a') =>
  csv(Array.from({ length: count }, (_, i) => `${i},${key(i)},${i}`).join('\n'))

test('every kind of value arrives unchanged, or as a dead letter that says why', async () => {
  const typed = (name, type) => property(name, `sc:runtimeType xsd:${type}`)
  const raw =
    RAW_TIME +
    RAW_KEY +
    RAW_VALUE +
    typed('n', 'long') +
    typed('ok', 'boolean') +
    typed('note', 'string') +
    property('list', 'sc:items []')
  const schema =
    TIME +
    KEY +
    ['v', 'n', 'ok', 'list'].map((name) => property(name)).join('') +
    property('a b,c=d', 'sc:from "note"')
  const [tag, text] = ['a "b", c=d ../ e\\f 😀', '"q", \\ ../ \u0000 \\']
  const input = [
    { t: -86_400_001, id: tag, v: 1e21, n: '9223372036854775807', ok: true, note: text, list: [1, null] },
    { t: 0, id: 'whole', v: 2 },
    { t: 1, id: 'ends\\', v: 1 },
    { t: 2, id: 'a', note: 'two\nlines' },
    { t: 3, id: 'a' },
    { t: 1e13, id: 'a', v: 1 },
  ]
  const turtle = model({
    format: 'a sc:Json',
    raw,
    schema,
    sensor: sink('odd, name', `${server.url}&precision=s`),
  })
  const { letters } = await publish(turtle, input.map((record) => JSON.stringify(record)).join('\n'))
  expect(await pointsOf('SELECT * FROM "odd, name"')).toEqual([
    {
      time: -86_400_001,
      id: tag,
      v: 1e21,
      n: 9223372036854775807n,
      ok: true,
      'a b,c=d': text,
      list: '[1,null]',
    },
    { time: 0, id: 'whole', v: 2, n: null, ok: null, 'a b,c=d': null, list: null },
  ])
  expect(letters.map(({ reason }) => reason)).toEqual(
    ['cannot be a tag', 'has a line end', 'all its values are missing', 'from 1677 to 2262'].map((part) =>
      expect.stringContaining(part),
    ),
  )
})

test("a partial write's refused lines are dead letters, and a type conflict blocks nothing", async () => {
  await fetch(server.url, { method: 'POST', body: 'mixed,id=a w=1i 0\nall,id=a v=1i 0' })
  const schema = TIME + KEY + property('v') + property('w', 'sc:compute "if(v == 7 or v == 500, v, v / 0)"')
  const some = await publish(model({ schema, sensor: sink('mixed') }), rowsOf(1000))
  expect(some.letters.map(({ raw }) => JSON.parse(raw).v)).toEqual([7, 500])
  expect(some.letters[0].reason).toContain('field type conflict')
  expect(await pointsOf('SELECT count(v) FROM mixed')).toMatchObject([{ count: 998 }])
  expect((await publish(model({ sensor: sink('all') }), rowsOf(12_000))).letters).toHaveLength(12_000)
})

test('events that collapse are warned of, and a missing database ends the run', async () => {
  const { messages } = await publish(model({ sensor: sink('twice') }), csv('1,a,1', '1,b,2', '1,a,3'))
  expect(messages).toEqual([expect.stringContaining('share the key "a" and the time')])
  const { root } = project(model(), { in: rowsOf(2) })
  const runTo = (url) => cli(['run', 'model.ttl', '--sink', url.replace('http', 'influx')], { cwd: root })
  expect(await runTo(`${server.url}s`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('database or bucket exists'),
  })
  expect(await runTo(server.url)).toMatchObject({ status: 0 })
  expect(await pointsOf('SELECT v FROM s')).toHaveLength(2)
})

test('events wait while the server is down', async () => {
  await server.stop('SIGKILL')
  const running = await project(model({ sensor: sink('patient') }), {
    in: rowsOf(20_000, (i) => `k${i % 5}`),
  }).start({ onEvent: undefined })
  await vi.waitFor(() => expect(running.messages.join()).toContain('is down'), { timeout: 20_000 })
  await server.start()
  await finish(running)
  expect(await pointsOf('SELECT count(v) FROM patient')).toMatchObject([{ count: 20_000 }])
})

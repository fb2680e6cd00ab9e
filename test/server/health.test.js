import fs from 'node:fs'
import { expect, test } from 'vitest'
import { load, status } from '../../src/index.ts'
import { csv, project } from '../state/support.js'
import { cli, startCli } from '../support/cli.js'
import { handClock } from '../support/clock.js'
import { jsonLines } from '../support/folder.js'
import { KEY, model, property, RAW_KEY, TIME } from '../support/models.js'
import { asLines, source } from '../windows/support.js'
import { FOLLOWED, modelFile, served } from './support.js'

const HOUR = 3_600_000
const assets = (path = 'assets') =>
  `:assets a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "${path}" ] ; sc:format [ a sc:Csv ] ; sc:schema ( ${RAW_KEY} ) .`
const byKey = (keys) => Object.fromEntries(keys.map((each) => [each.key, each]))
const keysOf = async (it, now, options) =>
  byKey(
    (await status(await it.load(), { state: it.state, clock: handClock(now), ...options })).sensors.s.keys,
  )

test('each record counts for its key, under what became of it', async () => {
  const sensor = `sc:dedupe [ sc:within "PT1H" ] ; sc:reduce [ sc:maxSilence "PT1H" ] ; sc:tolerance "PT1H" ;
    sc:where [ sc:from "id" ; sc:noneOf ( "other" ) ]`
  const rows = ['1,a,1', '1,a,1', '2,a,1', '3,a,', '1,b,x', '2,b,99', '3,b,2', '1,other,1', '1,,1']
  const it = project(model({ v: 'sc:maxValue 10', sensor }), { in: csv(...rows) })
  await it.run({ clock: handClock(HOUR) })
  const keys = await keysOf(it, HOUR)
  expect(keys.a).toMatchObject({
    lastSeen: HOUR,
    lastEvent: { timestamp: 3, id: 'a', v: null },
    lastDrop: null,
    counters: { read: 4, duplicate: 1, reduced: 1, published: 2 },
    missingShare: 0.25,
  })
  expect(keys.b).toMatchObject({
    counters: { read: 3, rejected: 1, filtered: 1, published: 1 },
    lastDrop: { kind: 'filtered', reason: expect.stringContaining('99'), time: HOUR },
  })
  expect(keys.other).toMatchObject({ lastEvent: null, counters: { read: 1, skipped: 1 } })
  expect(keys.null.counters.read).toBe(1)
})

test('a record that a join gives up on counts for its own key, not for the one that moved time on', async () => {
  const sides = property('l', 'sc:from ( "left" "v" )') + property('r', 'sc:from ( "right" "v" )')
  const turtle = `${source('left', { kind: 'DataSet' })}${source('right', { kind: 'DataSet' })}
    :s sc:source :left, :right ; sc:combine [ a sc:Join ; sc:within "PT1S" ] ; sc:schema ( ${KEY + sides} ) .`
  const at = (t, id) => ({ t, id, v: 1 })
  const it = project(turtle, {
    left: asLines([at(0, 'alone'), at(5000, 'paired'), at(9000, 'last')]),
    right: asLines([at(5001, 'paired')]),
  })
  await it.run({ clock: handClock(HOUR) })
  expect(await keysOf(it, HOUR)).toMatchObject({
    alone: { counters: { read: 1, skipped: 1 } },
    paired: { counters: { read: 2, skipped: 0, reduced: 1, published: 1 } },
    last: { counters: { read: 1, skipped: 1 } },
  })
})

test('hours add up through restarts, and are kept for two days', async () => {
  const it = project(model())
  const rows = []
  for (const hour of [0, 0, 1, 30, 49]) {
    it.write('in', csv(...rows, `${rows.length},a,1`))
    rows.push(`${rows.length},a,1`)
    await it.run({ clock: handClock(hour * HOUR + 5) })
    if (hour === 1) expect((await keysOf(it, 2 * HOUR)).a.hours.map(({ read }) => read)).toEqual([2, 1])
  }
  const { a } = await keysOf(it, 50 * HOUR)
  expect(a.hours.map(({ start }) => start / HOUR)).toEqual([30, 49])
  expect(await keysOf(it, 500 * HOUR)).toMatchObject({ a: { lastSeen: 49 * HOUR + 5, hours: [] } })
})

test('a key that is worked out is known by its events, and a long integer keeps its digits', async () => {
  const key = property('id', 'sc:functionality sc:Key ; sc:map ( ( "a" "pump" ) )')
  const raw = `${property('t', 'sc:runtimeType xsd:dateTime ; sc:unit unit:MilliSEC')}${RAW_KEY}${property('v', 'sc:runtimeType xsd:long')}`
  const it = project(model({ raw, schema: TIME + key + property('v') }), { in: csv('1,a,9007199254740993') })
  await it.run({ clock: handClock(7) })
  const keys = await keysOf(it, 7)
  expect(keys.a).toBeUndefined()
  expect(keys.pump).toMatchObject({ lastSeen: 7, lastEvent: { v: '9007199254740993' } })
})

test('keys past the limit are shown together, until silent ones make room', async () => {
  const rows = Array.from({ length: 10_050 }, (_, i) => `1,k${i},1`)
  const it = project(model(), { in: csv(...rows) })
  await it.run({ clock: handClock(0) })
  const keys = await keysOf(it, 0)
  expect([Object.keys(keys).length, keys.null.counters.read]).toEqual([10_001, 50])
  it.write('in', csv(...rows, '2,new,1'))
  await it.run({ clock: handClock(49 * HOUR) })
  expect(Object.keys(await keysOf(it, 49 * HOUR))).toEqual(['new'])
})

test('a table that cannot be read costs only the expected keys, and no event', async () => {
  const it = project(model({ sensor: 'sc:expect :assets' }) + assets(), { in: csv('1,a,1') })
  expect(await it.values()).toEqual([1])
  const { s } = (await status(await it.load(), { state: it.state })).sensors
  expect(s).toMatchObject({ keys: [{ key: 'a' }], expectError: expect.stringContaining('assets') })
})

test('sc:expect needs a key, and a column for it', async () => {
  const expecting = (schema, table) => project(model({ sensor: 'sc:expect :assets', schema }) + table).load()
  await expect(expecting(TIME, assets())).rejects.toThrow('Give a property sc:functionality sc:Key')
  const other = assets().replace(RAW_KEY, property('tag') + property('site'))
  await expect(expecting(TIME + KEY, other)).rejects.toThrow('the table has no column "id"')
})

test('the API and the command line show a served model while it runs, and a key that never came', async () => {
  const text = modelFile('a', { ...FOLLOWED, sensor: 'sc:expect :assets' }) + assets()
  const server = await served({ 'a.ttl': text, assets: 'id\nx\ny\n', in: csv('1,x,1', '2,z,oops') })
  const keys = async () => (await server.json('/api/sensors/a/keys')).keys
  await expect.poll(keys).toMatchObject([
    { key: 'y', lastSeen: null, expected: true },
    { key: 'x', expected: true, counters: { published: 1 } },
    { key: 'z', expected: false, counters: { rejected: 1 } },
  ])
  const file = server.folder.at('a.ttl')
  expect((await cli(['status', file])).stdout).toMatch(
    /y +never.*\n.*x .*\n.*z \(not expected\).*1 rejected.*oops/,
  )
  expect(
    JSON.parse((await cli(['status', file, '--key', 'x', '--json'])).stdout).sensors.a.keys,
  ).toHaveLength(1)
  expect((await cli(['dead-letters', 'list', file])).stdout).toContain('oops')

  // What follows a save too soon to go with its commit is saved by itself.
  fs.appendFileSync(server.folder.at('in'), '3,y,1\n')
  const fromDisk = async () => (await status(await load(file), { key: 'y' })).sensors.a.keys[0].lastSeen
  await expect.poll(fromDisk).toBeGreaterThan(0)
  await server.post('/api/sensors/a/stop')
  expect(await keys()).toHaveLength(3)
})

const asJson = (...records) => records.map((each) => `${JSON.stringify({ t: 1, ...each })}\n`).join('')

async function drifting(first) {
  const server = await served(
    first.root ? first : { 'a.ttl': modelFile('a', { ...FOLLOWED, format: 'a sc:Json' }), in: first },
  )
  const after = async (read) => {
    await expect.poll(async () => (await server.sensor('a')).counters.read).toBe(read)
    return (await server.sensor('a')).drift
  }
  return {
    ...server,
    after,
    send: (...records) => fs.appendFileSync(server.folder.at('in'), asJson(...records)),
  }
}

test('a wrong type is drift of its device from the first record on, until that device is mended', async () => {
  const server = await drifting(asJson({ id: 'x', v: 'hot' }, { id: 'y', v: 1 }))
  expect(await server.after(2)).toMatchObject([{ key: 'v', device: 'x', change: 'changed type' }])
  server.send({ id: 'x', v: 2 })
  expect(await server.after(3)).toEqual([])
  expect(server.messages.at(-1)).toContain('"v" of "x" fits the model again')
})

test('a value that was renamed before the start is drift until it is back', async () => {
  const server = await drifting(asJson({ id: 'x', value: 1 }))
  expect(await server.after(1)).toMatchObject([{ key: 'v', change: 'vanished' }])
  server.send({ id: 'x', v: 2 })
  expect(await server.after(2)).toEqual([])
})

test('a device that stops sending a value drifts, and one that sends it now and then does not', async () => {
  const [x, y] = [{ id: 'x' }, { id: 'y' }]
  const sometimes = [{ ...y, v: 1 }, y, y, { ...y, v: 1 }, y, y, y, y]
  const server = await drifting(asJson({ ...x, v: 1 }, x, x, x, ...sometimes))
  expect(await server.after(12)).toMatchObject([{ key: 'v', device: 'x', change: 'vanished' }])
})

test.each(['running', 'stopped'])(
  'dead letters are retried once over the API while it is %s',
  async (state) => {
    const text = (most) =>
      modelFile('a', { ...FOLLOWED, v: `sc:maxValue ${most}`, sink: 'a sc:File ; sc:path "out"' })
    const server = await served({ 'a.ttl': text(5), in: csv('1,x,1', '2,x,7', '3,x,70') })
    const values = () => jsonLines(server.folder.read('out')).map(({ v }) => v)
    await expect.poll(async () => (await server.sensor('a')).counters.filtered).toBe(2)
    await server.put('a.ttl', text(10))
    fs.appendFileSync(server.folder.at('in'), '4,x,2\n')
    await expect.poll(values).toEqual([1, 2])
    if (state === 'stopped') await server.post('/api/sensors/a/stop')
    const retry = async (query = '') =>
      (await server.post(`/api/sensors/a/dead-letters/retry${query}`)).json()
    expect(await retry('?kind=rejected')).toEqual({ retried: 0, kept: [] })
    expect(await retry()).toEqual({ retried: 2, kept: [] })
    expect(await retry()).toEqual({ retried: 1, kept: [] })
    await expect.poll(values).toEqual([1, 2, 7])
    expect((await server.sensor('a')).status).toBe(state)
  },
)

test('run serves its metrics, and a taken port starts nothing', async () => {
  const it = project(model(FOLLOWED), { in: csv('1,a,1', '2,a,x') })
  const run = (port) => startCli(['run', it.at('model.ttl'), '--metrics', port])
  const first = run('0')
  await expect.poll(() => first.stderr).toContain('/metrics')
  const { origin, port } = new URL(/http:\S+/.exec(first.stderr)[0])
  const text = async (route) => (await fetch(origin + route)).text()
  await expect.poll(() => text('/metrics')).toContain('streamconnect_rejected_total{sensor="s"} 1')
  expect(await text('/metrics')).toContain('streamconnect_drift{sensor="s"} 1')
  expect(await text('/healthz')).toBe('{"status":"ok"}')
  expect(await run(port).exited).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('another port'),
  })
})

// The command line against Python's asyncua.
import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { NAMESPACE } from '../../scripts/services/opcua.mjs'
import { served } from '../server/support.js'
import { cli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { PREFIXES } from '../support/models.js'
import { modelOf, running, serverWith, T0 } from './support/opcua.js'
import { relayTo } from './support/relay.js'

const at = (nodes) => nodes.map((node) => ({ time: T0, ...node }))

test('guess and then run give the values, units and time, and write nothing anywhere', async () => {
  const server = await serverWith({
    nodes: at([
      { name: 'Boiler.Temp', type: 'Float', value: 212, unit: ['FAH', '°F'], range: [32, 400] },
      { name: 'Pump.Temp', type: 'Float', value: 1.1, unit: ['', '°C'], time: T0 + 5 },
      { name: 'Pump.a;b', value: 3, unit: ['', 'glugs'] },
      { name: 'least', type: 'Int64', value: '-9223372036854775808' },
      { name: 'most', type: 'UInt64', value: '18446744073709551615' },
      { name: 'longs', type: 'Int64', value: ['-1', '9007199254740993'] },
      { name: 'wave', type: 'Float', value: [0.1, 'nan', 'inf'] },
      { name: 'bytes', type: 'Byte', value: [1, 255] },
      {
        name: 'grid',
        type: 'Int16',
        value: [
          [1, 2, 3],
          [4, 5, -6],
        ],
      },
      { name: 'frame', type: 'ByteString', value: '01ff' },
      { name: 'on', type: 'Boolean', value: true },
      { name: 'mode', type: 'LocalizedText', value: 'Größe' },
      { name: 'serviced', type: 'DateTime', value: '2026-03-01T10:00:00Z' },
      { name: 'failed', type: 'Int32', value: 0, status: 'BadSensorFailure' },
      { name: 'span', type: 'ExtensionObject', value: { Low: 0, High: 1 } },
    ]),
  })
  const home = folderWith()
  const env = { HOME: home.root, XDG_CONFIG_HOME: home.root }
  const { stdout: model, stderr } = await cli(['guess', server.url], { env })
  expect(model).toMatch(
    /"Boiler_Temp" ; sc:nodeId "nsu=urn:example:plant;s=Boiler.Temp" ;[^\]]*unit:DEG_F ;\s+sc:minValue 32 ;\s+sc:maxValue 400/,
  )
  expect(model).toMatch(/s=Pump.Temp" ;[^\]]*unit:DEG_C/)
  for (const doubt of ['"glugs" is not known', 'BadSensorFailure', 'left out: span'])
    expect(stderr).toContain(doubt)

  const inCelsius = model.replace(
    '[ sc:runtimeName "Boiler_Temp" ]',
    '[ sc:runtimeName "Boiler_Temp" ; sc:unit unit:DEG_C ]',
  )
  const run = await running(inCelsius, { args: ['--limit', '1'], env }).exited
  expect(run.events()).toEqual([
    {
      timestamp: T0 + 5,
      Boiler_Temp: 100,
      Pump_Temp: 1.1,
      a_b: 3,
      least: -(2 ** 63),
      most: 2 ** 64,
      longs: [-1, 2 ** 53],
      wave: [0.1, null, null],
      bytes: [1, 255],
      grid: [
        [1, 2, 3],
        [4, 5, -6],
      ],
      frame: '01ff',
      on: true,
      mode: 'Größe',
      serviced: '2026-03-01T10:00:00.000Z',
      failed: null,
    },
  ])
  expect(run.stdout).toContain(
    '-9223372036854775808,"most":18446744073709551615,"longs":[-1,9007199254740993]',
  )
  expect(run.stderr).toContain('1 bad value, in failed (1)')
  expect(fs.readdirSync(home.root)).toEqual([])
  expect(await server.command('status')).toMatchObject({ writes: 0, sessions: 0 })

  const part = await cli(['guess', `${server.url}#nsu=${NAMESPACE};s=Boiler`, '--interval', 'PT1S'])
  expect(part.stdout.match(/sc:nodeId|sc:interval "PT1S"/g)).toEqual(['sc:interval "PT1S"', 'sc:nodeId'])
})

test('a subscription gives one record for each source timestamp, and one bad node costs no other', async () => {
  const server = await serverWith({
    nodes: at([
      { name: 'a', value: 0 },
      { name: 'b', value: 0, unit: ['CEL', '°C'] },
    ]),
  })
  const run = running(modelOf(server.url, { a: '', b: 'sc:unit unit:DEG_C', late: '' }))
  await run.ends({ a: 0 })
  const burst = Array.from({ length: 300 }, (_, i) => ['a', i + 1, T0 + 10 + i])
  await server.write(
    ...burst,
    ['b', 7, T0 + 11],
    ['a', 0, T0 + 400, 'UncertainLastUsableValue'],
    ['b', 8, T0 + 401],
    ['a', 1, T0 + 402],
  )
  await run.ends({ timestamp: T0 + 402 })
  expect(run.events().map(({ timestamp, a, b, late }) => [timestamp - T0, a, b, late])).toEqual([
    [0, 0, 0, null],
    ...burst.map(([, a, time]) => [time - T0, a, a > 1 ? 7 : 0, null]),
    [400, null, 7, null],
    [401, null, 8, null],
    [402, 1, 8, null],
  ])
  await run.says('late is bad, and is taken as missing: the server says BadNodeIdUnknown')
  await run.says('a is good again')

  await server.command('set_unit', { name: 'b', unit: ['FAH', '°F'] })
  await server.write(['b', 46])
  await run.says('the server has it in unit:DEG_F, and the model in unit:DEG_C')
  await server.write(['b', 9])
  await server.command('set_unit', { name: 'b', unit: ['CEL', '°C'] })
  await server.command('add', { name: 'late', value: 5, time: T0 })
  await run.ends({ a: 1, b: 9, late: 5 })
  expect(run.events().at(-1).timestamp).toBeGreaterThan(T0 + 402)
  expect(run.events().map(({ b }) => b)).not.toContain(46)
  await run.stop()
  expect(run.stderr).not.toContain('is down')
})

test.each([true, false])(
  'polls and subscriptions keep to operation limits (stated: %s)',
  async (statesLimits) => {
    const nodes = Array.from({ length: 40 }, (_, value) => ({
      name: `n${value}`,
      value,
      unit: ['BAR', 'bar'],
    }))
    const server = await serverWith({ nodes: at(nodes), operationLimit: 7, statesLimits })
    const described = Object.fromEntries(
      nodes.map(({ name }, i) => [name, `sc:unit unit:${i === 3 ? 'PSI' : 'BAR'}`]),
    )
    const values = { ...Object.fromEntries(nodes.map(({ name, value }) => [name, value])), n3: null }
    const started = Date.now()
    const take = async (terms, limit) =>
      (await running(modelOf(server.url, described, terms), { args: ['--limit', limit] }).exited).events()
    const [polled, subscribed] = await Promise.all([take('sc:interval "PT0.1S"', '2'), take('', '1')])
    expect(subscribed).toEqual([{ timestamp: T0, ...values }])
    expect(polled).toMatchObject([values, values])
    expect(polled[0].timestamp).toBeGreaterThan(started)
  },
)

describe('it comes back by itself', () => {
  test('after a restart that moves its namespace', async () => {
    const server = await serverWith({
      nodes: at([
        { name: 'a', value: 1 },
        { name: 'b', value: 1 },
      ]),
    })
    const runs = ['', 'sc:interval "PT0.2S"'].map((terms) =>
      running(modelOf(server.url, { a: '', b: '' }, terms)),
    )
    for (const run of runs) await run.ends({ a: 1 })
    await server.stop('SIGKILL')
    server.configure({
      namespaces: ['urn:example:other'],
      nodes: [
        { name: 'a', value: 2, time: T0 + 1 },
        { name: 'b', value: 2, time: T0 + 2 },
      ],
    })
    await server.start()
    for (const run of runs) await run.ends({ a: 2 })
    await server.write(['a', 3])
    for (const run of runs) await run.ends({ a: 3 })
    expect(runs[0].events().map(({ a, b }) => [a, b])).toEqual([
      [1, 1],
      [2, 2],
      [3, 2],
    ])
    expect(runs[0].stderr.match(/raw is (down|back)/g)).toEqual(['raw is down', 'raw is back'])
  })

  test('after a cut socket, a black hole and its own stop, and fills each gap from the history', async () => {
    const nodes = [
      { name: 'a', value: 0, history: [] },
      { name: 'still', value: 5 },
      { name: 'plain', value: 0 },
    ]
    const server = await serverWith({ nodes: at(nodes) })
    const relay = await relayTo(server.url)
    const folder = folderWith({
      'model.ttl': modelOf(relay.url, { a: '', still: '', plain: '' }, 'sc:timeout "PT3S"'),
    })
    const start = () => running('', { folder, args: ['--state', 'state'] })
    const count = (...values) => server.write(...values.map((value) => ['a', value, T0 + value]))
    const run = start()
    await run.ends({ a: 0 })
    for (const [i, fault] of [relay.cut, relay.swallow, relay.cut].entries()) {
      fault()
      if (i < 2) await count(3 * i + 1, 3 * i + 2, 3 * i + 3)
      await expect.poll(() => run.stderr.match(/is down/g)?.length).toBe(i + 1)
      relay.mend()
      await expect.poll(() => run.stderr.match(/raw is back/g)?.length).toBe(i + 1)
      await run.ends({ a: Math.min(6, 3 * i + 3) })
    }
    await run.stop()
    expect(run.stderr).toContain('gave no answer')
    expect(run.events()).toEqual(
      [0, 1, 2, 3, 4, 5, 6].map((a) => ({ timestamp: T0 + a, a, still: 5, plain: 0 })),
    )

    await count(7, 9)
    await server.write(['plain', 1, T0 + 7], ['plain', 2, T0 + 8])
    const next = start()
    await next.ends({ a: 9 })
    expect(next.events().map(({ timestamp, a, still, plain }) => [timestamp - T0, a, still, plain])).toEqual([
      [7, 7, 5, null],
      [8, 7, 5, 2],
      [9, 9, 5, 2],
    ])
    expect(next.stderr).toContain('has no history of plain')
  })
})

test('a data set reads the history in time order, over many pages, and goes on where it stopped', async () => {
  const series = (count, step) => Array.from({ length: count }, (_, i) => [T0 + i * step, i])
  const nodes = [
    { name: 'fast', value: 4500, time: T0 + 4500, history: series(4500, 1) },
    { name: 'slow', value: 4, time: T0 + 4000, history: series(4, 1000) },
    { name: 'plain', value: 1 },
  ]
  const server = await serverWith({ nodes })
  const from = `sc:historyFrom "${new Date(T0 + 1500).toISOString()}"`
  const model = modelOf(server.url, { fast: '', slow: '', plain: '' }, from, 'DataSet')
  const folder = folderWith({ 'model.ttl': model })
  const read = (...args) => running('', { folder, args: ['--state', 'state', ...args] }).exited
  const [first, rest] = [await read('--limit', '700'), await read()]
  expect([...first.events(), ...rest.events()]).toEqual(
    series(4501, 1)
      .slice(1500)
      .map(([timestamp, fast]) => ({ timestamp, fast, slow: Math.floor(fast / 1000), plain: null })),
  )
  expect(rest).toMatchObject({ status: 0, stderr: expect.stringContaining('BadHistoryOperationUnsupported') })

  const none = await running(modelOf(server.url, { plain: '' }, '', 'DataSet')).exited
  expect(none).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('none of the nodes has a history'),
  })
})

test('a fleet reads each server, and one that is down stops no other', async () => {
  const server = await serverWith({ nodes: at([{ name: 'a', value: 1 }]) })
  const [one, two] = [await relayTo(server.url), await relayTo(server.url)]
  two.swallow()
  const model = modelOf('opc.tcp://{host}', { a: '' }, 'sc:timeout "PT3S"')
    .replace('sc:DataStream ;', '$& sc:forEach :table ;')
    .replace(/\) \.$/, '[ sc:runtimeName "line" ; sc:functionality sc:Key ] ) .')
  const table = `:table a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "lines.csv" ] ; sc:format [ a sc:Csv ] ;
    sc:schema ( [ sc:runtimeName "line" ] [ sc:runtimeName "host" ] ) .`
  const lines = `line,host\none,${new URL(one.url).host}\ntwo,${new URL(two.url).host}\n`
  const run = running('', { folder: folderWith({ 'model.ttl': `${model} ${table}`, 'lines.csv': lines }) })
  await run.ends({ line: 'one', a: 1 })
  await run.says('gave no answer')
  two.mend()
  await run.ends({ line: 'two', a: 1 })
  await run.stop()
})

test("a fleet's rows read their own nodes of one server", async () => {
  const server = await serverWith({
    nodes: at([
      { name: 'P1.Flow', value: 1 },
      { name: 'P;2.Flow', value: 2 },
      { name: 'level', value: 3 },
    ]),
  })
  const model = `${PREFIXES}
    :raw a sc:DataStream ; sc:forEach :table ; sc:protocol [ a sc:OpcUa ; sc:url "${server.url}" ] ;
      sc:schema ( [ sc:runtimeName "flow" ; sc:nodeId "nsu={uri};s={pump}.Flow" ] [ sc:runtimeName "level" ; sc:nodeId "{tank}" ] ) .
    :table a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "pumps.csv" ] ; sc:format [ a sc:Csv ] ;
      sc:schema ( [ sc:runtimeName "pump" ] [ sc:runtimeName "uri" ] [ sc:runtimeName "tank" ] ) .
    :s sc:source :raw ; sc:schema ( [ sc:runtimeName "pump" ] [ sc:runtimeName "flow" ] [ sc:runtimeName "level" ] ) .`
  const level = `nsu=${NAMESPACE};s=level`
  const rows = [
    ['pump', 'uri', 'tank'],
    ['P1', NAMESPACE, level],
    ['P;2', NAMESPACE, level],
    ['P3', level, level],
    ['P4', NAMESPACE, 'level'],
  ]
  const folder = folderWith({ 'model.ttl': model, 'pumps.csv': rows.join('\n') })
  const run = running('', { folder, args: ['--limit', '2'] })
  await run.exited
  expect(run.events().sort((a, b) => a.flow - b.flow)).toMatchObject([
    { pump: 'P1', flow: 1, level: 3 },
    { pump: 'P;2', flow: 2, level: 3 },
  ])
  expect(run.stderr).toMatch(/P3.*cannot stand there in a node id/)
  expect(run.stderr).toMatch(/P4.*"level" is not a node id/)
})

test('serve guesses and previews a server only if its host is allowed', async () => {
  const { url, port } = await serverWith({ nodes: [{ name: 'a', value: 42 }] })
  const guessOn = (api) =>
    api.post('/api/guess', JSON.stringify({ source: url }), { 'content-type': 'application/json' })
  expect(await (await guessOn(await served({}))).text()).toContain(`--allow-host 127.0.0.1:${port}`)
  const api = await served({}, { allowHost: [`127.0.0.1:${port}`] })
  const { turtle } = await (await guessOn(api)).json()
  expect(await (await api.post('/api/preview', turtle)).text()).toContain('\\"a\\":42')
})

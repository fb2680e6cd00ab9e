import { describe, expect, test } from 'vitest'
import { explain, importPlugin } from '../../src/index.ts'
import { FatalError } from '../../src/plugin.ts'
import { modelFile, served } from '../server/support.js'
import { csv, project } from '../state/support.js'
import { cli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { KEY, model, PREFIXES, property, RAW_KEY, RAW_TIME, TIME } from '../support/models.js'
import { findingsOf, finish, loadModel, start } from '../support/run.js'
import { PLUGIN_PREFIX, probe, totalling } from './support.js'

const stepping = (terms = {}) => PLUGIN_PREFIX + model({ sensor: 'sc:agent [ a p:Step ]', ...terms })
const withTotal = (terms = '') => TIME + KEY + property('total', terms)
const loadWith = (parts, turtle, files) => loadModel(turtle, files, { plugins: [probe(parts)] })
const runWith = async (parts, turtle, input, options) =>
  finish(start(await loadWith(parts, turtle, { in: input }), options))
const ROWS = csv('1,a,1', '2,b,2', '3,a,3')

describe('an agent', () => {
  test('gives a value that is converted, filtered, aggregated and explained as any other', async () => {
    const schema = withTotal('sc:unit unit:KiloW ; sc:maxValue 0.5 ; sc:aggregate sc:Sum')
    const turtle = stepping({
      schema,
      sensor: 'sc:agent [ a p:Step ; p:amount 400 ] ; sc:window [ a sc:Tumbling ; sc:size "PT1S" ]',
    })
    const { events, counters } = await runWith({}, turtle, ROWS)
    expect(events).toMatchObject([
      { id: 'a', total: { sum: 0.4 } },
      { id: 'b', total: { sum: 0.4 } },
    ])
    expect(counters.filtered).toBe(1)
    expect(explain(await loadWith({}, turtle))).toMatch(/agent +adds 400 .*p:amount 400/)
  })

  test('sees and returns lists and structures', async () => {
    const raw =
      RAW_TIME +
      RAW_KEY +
      property('v', `sc:items [ sc:schema ( ${property('x', 'sc:runtimeType xsd:double')} ) ]`)
    const agent = { onEvent: (event) => ({ ...event, v: event.v.toReversed() }) }
    const { events } = await runWith(
      { agent },
      stepping({ raw, format: 'a sc:Json' }),
      '{"t":1,"id":"a","v":[{"x":1},{"x":null}]}',
    )
    expect(events[0].v).toEqual([{ x: null }, { x: 1 }])
  })

  test('may hold a record back, repeat it, or publish from a timer, and the counters add up', async () => {
    const agent = {
      onEvent(event, context) {
        context.state = event.v
        context.wakeAt(context.time + 1)
        return event.v === 1 ? undefined : [event, event]
      },
      onTimer: ({ state }) => ({ v: -state }),
    }
    const { events, counters } = await runWith({ agent }, stepping(), csv('1,a,1', '5,b,2'))
    expect(events.map(Object.values)).toEqual([
      [5, 'b', 2],
      [5, 'b', 2],
      [2, 'a', -1],
    ])
    expect(counters).toMatchObject({ read: 4, reduced: 1, passed: 3 })
  })

  test('keeps its state apart from a namesake, through a restart, until its settings change', async () => {
    const agent = {
      onEvent: (event, context) => ({ ...event, v: event.v + totalling.onEvent(event, context).total }),
    }
    const turtle = (amount) =>
      stepping({ sensor: `sc:agent [ a p:Step ; p:amount 10 ], [ a p:Step ; p:amount ${amount} ]` })
    const adapter = project(turtle(100), { in: ROWS })
    const values = async (options) =>
      (await finish(await adapter.start(options, { plugins: [probe({ agent })] }))).events.map(({ v }) => v)
    expect(await values({ limit: 1 })).toEqual([111])
    adapter.remodel(`\n\n${turtle(100)}`)
    expect(await values()).toEqual([112, 223])
    adapter.remodel(turtle(200))
    await expect(values()).rejects.toThrow('agent Step 2')
  })

  test.each([
    ['throws', () => JSON.parse('{'), /JSON/],
    ['gives a wrong type', (event) => ({ ...event, v: 'high' }), /v the value "high", which is not a number/],
    ['gives NaN', (event) => ({ ...event, v: Number.NaN }), /not a number/],
    ['breaks a range', (event) => ({ ...event, v: 99 }), /above the maximum/],
    ['changes a key', (event) => ({ ...event, id: 'z' }), /changed id/],
    ['is async', async (event) => event, /not return a promise/],
    ['keeps a Map', (_, context) => void Object.assign(context, { state: new Map() }), /plain data/],
  ])('that %s rejects its record by name, and its state stays as it was', async (_, misbehave, message) => {
    const onEvent = (event, context) => {
      const result = totalling.onEvent(event, context)
      return event.v === 2 ? misbehave(result, context) : result
    }
    const turtle = stepping({ schema: withTotal() + property('v', 'sc:maxValue 9') })
    const { events, letters } = await runWith(
      { agent: { ...totalling, onEvent } },
      turtle,
      csv('1,a,1', '2,a,2', '3,a,3'),
    )
    expect(events.map(({ total }) => total)).toEqual([1, 2])
    expect(letters).toMatchObject([
      {
        kind: 'rejected',
        raw: '2,a,2',
        reason: expect.stringMatching(/^the agent Step of the plugin probe: /),
      },
    ])
    expect(letters[0].reason).toMatch(message)
  })
})

test('a format that throws rejects its message, shown as hex', async () => {
  const decode = (bytes) => ({ t: new Date(bytes[0]), id: 'a', v: bytes.readInt16BE(1) })
  const turtle =
    PLUGIN_PREFIX +
    model({
      protocol: 'a sc:File ; sc:path "*.bin"',
      format: 'a p:Bytes',
      raw: property('t', 'sc:runtimeType xsd:dateTime') + RAW_KEY + property('v'),
    })
  const files = { '1.bin': Buffer.from([1, 0xff]), '2.bin': Buffer.from([2, 0xff, 0xfe]) }
  const { events, letters } = await finish(start(await loadWith({ decode }, turtle, files)))
  expect(events).toEqual([{ timestamp: 2, id: 'a', v: -2 }])
  expect(letters).toMatchObject([
    { raw: '01ff', reason: expect.stringMatching(/^the format Bytes of the plugin probe: /) },
  ])
})

test('a format may write too, and an event that it throws on is undeliverable', async () => {
  const encode = ({ v }) => Buffer.from(v === 2 ? v.length.of : `<${v}>`)
  const format = { encoding: { mediaType: 'text/plain', terms: [], create: async () => ({ encode }) } }
  const out = folderWith()
  const sensor = `sc:sink [ a sc:File ; sc:path "${out.at('out')}" ; sc:format [ a p:Bytes ] ]`
  const { letters } = await runWith({ format }, PLUGIN_PREFIX + model({ sensor }), ROWS, {
    onEvent: undefined,
  })
  expect(out.read('out')).toBe('<1>\n<3>\n')
  expect(letters).toMatchObject([{ kind: 'undeliverable', reason: expect.stringContaining('plugin probe') }])
})

const fail = () => undefined.length
test.each([
  [
    'agent Step',
    {
      agent: {
        onEvent: () => {
          throw new FatalError('no licence')
        },
      },
    },
    { sensor: 'sc:agent [ a p:Step ]' },
  ],
  [
    'format Bytes',
    { format: { create: async () => ({ open: () => ({ write: fail }) }) } },
    { format: 'a p:Bytes' },
  ],
  ['protocol Radio', { source: { create: async () => ({ read: fail }) } }, { protocol: 'a p:Radio' }],
  [
    'sink Printer',
    { sink: { create: async () => ({ open: async () => {}, write: fail, close: async () => {} }) } },
    { sensor: 'sc:sink [ a p:Printer ]' },
  ],
])('a broken %s stops its own pipeline by name, and no other', async (part, parts, terms) => {
  const other = model({ sensor: 'sc:sink [ a sc:Discard ]' })
    .replaceAll(':raw', ':raw2')
    .replace(':s a', ':other a')
  const running = start(await loadWith(parts, PLUGIN_PREFIX + model(terms) + other, { in: ROWS }), {
    onEvent: undefined,
  })
  await expect(running.finished).rejects.toThrow(`the ${part} of the plugin probe: `)
  expect(running.report().sensors.other.published).toBe(3)
})

describe('check', () => {
  const findings = (sensor, plugins = [probe()]) => findingsOf(stepping({ sensor }), { plugins })

  test.each([
    ['sc:agent [ a p:Step ; p:amout 2 ]', /p:amout is not a term of its plugin. Did you mean p:amount/],
    ['sc:agent [ a p:Step ; p:amount "x" ]', /p:amount must be a number/],
    ['sc:agent [ a p:Step ] ; p:amount 2', /p:amount has no effect/],
    ['sc:agent [ a :Other ]', /If :Other is a plugin's, load that with --plugin/],
  ])('refuses %s', async (sensor, message) => {
    expect(await findings(sensor)).toEqual([expect.stringMatching(message)])
  })

  test('says when a plugin is missing', async () => {
    expect(await findings('sc:agent [ a p:Step ]', [])).toEqual([expect.stringContaining('--plugin')])
    expect(await findingsOf(PLUGIN_PREFIX + model({ format: 'a p:Bytes' }))).toEqual([
      expect.stringContaining('--plugin'),
    ])
  })

  test.each([
    [
      [probe(), { ...probe(), name: 'again' }],
      /again cannot be used: its terms need a new rdfs:Class named Radio/,
    ],
    [[{ ...probe(), sinks: {} }], /describe Printer, which is not among its sinks/],
    [[{ ...probe(), terms: [new URL('absent.ttl', import.meta.url)] }], /probe cannot be used: ENOENT/],
    [[probe({ agent: { check: fail } })], /agent Step of the plugin probe failed in check/],
  ])('refuses the plugin %#', async (plugins, message) => {
    await expect(findings('sc:agent [ a p:Step ]', plugins)).rejects.toThrow(message)
  })
})

test('--plugin takes a file or an installed package, and says what is wrong with either', async () => {
  const terms = new URL('terms.ttl', import.meta.url)
  const { root, at } = folderWith({
    'node_modules/probe/package.json': '{"type":"module","exports":{".":{"import":"./main.js"}}}',
    'node_modules/probe/main.js': `export default { name: 'probe', terms: [new URL('${terms}')], agents: { Step: { onEvent: (event) => ({ ...event, v: 7 }) } }, formats: { Bytes: {} }, sources: { Radio: {} }, sinks: { Printer: {} } }`,
    'empty.mjs': '',
    'model.ttl': PREFIXES + stepping(),
    in: csv('1,a,1'),
  })
  expect(await cli(['run', 'model.ttl', '--plugin', 'probe'], { cwd: root })).toMatchObject({
    status: 0,
    stdout: '{"timestamp":1,"id":"a","v":7}\n',
  })
  await expect(importPlugin(at('empty.mjs'))).rejects.toThrow('its default export must be')
  await expect(importPlugin('absent')).rejects.toThrow(
    'the plugin absent cannot be loaded: there is no such file or package',
  )
})

test("serve offers a plugin's forms, and holds its addresses to --allow-host", async () => {
  const server = await served({}, { plugins: [probe()] })
  expect((await server.json('/api/forms'))['urn:test:plugin#Step'].terms).toMatchObject([
    { name: 'amount', help: 'How much.', fallback: '1' },
  ])
  const text = PLUGIN_PREFIX + modelFile('radio', { protocol: 'a p:Radio ; p:gateway "http://127.0.0.1:9"' })
  expect(await (await server.put('radio.ttl', text)).text()).toContain('--allow-host 127.0.0.1:9')
})

// What needs no server. test/system/opcua*.test.js has the rest.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { sourceUrl } from '../../adapters/opcua/address.ts'
import { History } from '../../adapters/opcua/history.ts'
import { ua } from '../../adapters/opcua/library.ts'
import { formatNodeId, parseNodeId } from '../../adapters/opcua/node-id.ts'
import { inTimeOrder, Recorder } from '../../adapters/opcua/records.ts'
import { unitConflict } from '../../adapters/opcua/units.ts'
import { served } from '../server/support.js'
import { cli } from '../support/cli.js'
import { folderWith } from '../support/folder.js'
import { PREFIXES, property } from '../support/models.js'
import { findingsOf } from '../support/run.js'

const NODE = 'sc:nodeId "ns=2;i=7"'
const modelOf = (terms, node = NODE, kind = 'DataStream') =>
  `:raw a sc:${kind} ; sc:protocol [ a sc:OpcUa ; sc:url "opc.tcp://127.0.0.1" ; ${terms} ] ; sc:schema ( ${property('v', node)} ) .
   :s sc:source :raw ; sc:schema ( ${property('v')} ) .`

test.each([
  ['v needs a sc:nodeId', '', ''],
  ['"Boiler.Temp" is not a node id', '', 'sc:nodeId "Boiler.Temp"'],
  ['is not a node id', '', 'sc:nodeId "ns=2;i=4294967296"'],
  ['a list of structures', '', `sc:items [ sc:schema ( ${property('x', NODE)} ) ]`],
  ['sc:securityMode needs sc:certFile', 'sc:securityMode sc:Sign'],
  ['sc:trustFile needs sc:certFile', 'sc:trustFile "server.der"'],
  ['sc:queueSize has no effect with sc:interval', 'sc:interval "PT1S" ; sc:queueSize 5'],
  ['sc:interval has no effect on a data set', 'sc:interval "PT1S"', NODE, 'DataSet'],
  ['sc:historyFrom has no effect on a stream', 'sc:historyFrom "2026-01-01T00:00:00Z"'],
])('check says: %s', async (message, ...parts) => {
  expect(await findingsOf(modelOf(...parts))).toEqual([expect.stringContaining(message)])
})

test('explain says how it reads, and does not load the client library', async () => {
  const { root } = folderWith({ 'model.ttl': PREFIXES + modelOf('sc:interval "PT2S"') })
  const { stdout, stderr } = await cli(['explain', 'model.ttl'], { cwd: root, env: { NODE_DEBUG: 'module' } })
  expect(stdout).toContain('polls 1 OPC UA node every 2 s, with no security')
  expect(stderr).toContain('commander')
  expect(stderr).not.toContain('node-opcua')
})

test.each(['certFile', 'keyFile', 'trustFile', 'userCertFile', 'userKeyFile'])(
  'a model from the API keeps its sc:%s in the served folder',
  async (term) => {
    const files = { certFile: 'a.pem', userCertFile: 'b.pem', [term]: folderWith().at('other.pem') }
    const terms = Object.entries(files).map(([name, file]) => `sc:${name} "${file}"`)
    const api = await served({}, { allowHost: ['127.0.0.1:4840'] })
    const reply = await api.post('/api/check', PREFIXES + modelOf(terms.join(' ; ')))
    expect(await reply.text()).toContain('only inside the served folder')
  },
)

test('a node id reads back, whatever its URI and name hold', () => {
  const text = fc.string({ minLength: 1, unit: fc.constantFrom(...'a;%=3B#/ ü') })
  fc.assert(
    fc.property(fc.oneof(text, fc.nat(65535)), text, (namespace, name) => {
      const address = { namespace, identifier: `s=${name}` }
      expect(parseNodeId(formatNodeId(address))).toEqual(address)
    }),
  )
})

test.each([
  ['/UA/Server', { url: 'opc.tcp://plc/UA/Server' }],
  ['/ns=2;s=A/B', { url: 'opc.tcp://plc', browseFrom: 'ns=2;s=A/B' }],
  [
    '/UA?certFile=a%20b.pem#nsu=http://x/?y;i=5',
    { url: 'opc.tcp://plc/UA', certFile: 'a b.pem', browseFrom: 'nsu=http://x/?y;i=5' },
  ],
  ['#Boiler', undefined],
])('guess takes the address %s apart', (path, terms) => {
  const address = { url: `opc.tcp://plc${path}`, origin: 'opc.tcp://plc', path }
  expect(sourceUrl.terms(address, { login: () => ({}) }, {})?.terms).toEqual(terms)
})

test('guess names the terms that a query may give', () => {
  const address = { url: 'opc.tcp://plc?colour=red', origin: 'opc.tcp://plc', path: '?colour=red' }
  expect(() => sourceUrl.terms(address, { login: () => ({}) }, {})).toThrow(
    'takes only securityPolicy, certFile',
  )
})

test.each([
  ['FAH', '', 'DEG_F', false],
  ['FAH', '°C', 'DEG_C', true],
  ['KPA', '', 'BAR', true],
  ['P1', '', 'PERCENT', false],
  ['P1', '', 'PERCENT_RH', false],
  ['KEL', '', 'DEG_C', true],
  ['', 'kW', 'W', true],
  ['', 'glugs', 'W', false],
])('the code %j with the symbol %j against unit:%s: %s', (code, text, unit, conflicts) => {
  const unitId = code ? Buffer.from(code).readUIntBE(0, code.length) : -1
  const stated = { value: { value: { unitId, displayName: { text } } } }
  expect(unitConflict({ terms: { unit } }, stated) !== undefined).toBe(conflicts)
})

test('records show every change of each node in its order, also where its clock steps back', () => {
  const changes = fc.array(fc.record({ index: fc.nat(2), time: fc.nat(5) }), { maxLength: 30 })
  fc.assert(
    fc.property(changes, (given) => {
      const all = given.map((change, value) => ({ ...change, value }))
      const recorder = new Recorder((time, values) => ({ time, values }), [null, null, null])
      const records = [...recorder.record(inTimeOrder(all).map(({ change }) => change))].flatMap(
        ({ chunks }) => chunks,
      )
      for (const index of [0, 1, 2]) {
        const shown = records
          .map(({ time, values }) => ({ index, time, value: values[index] }))
          .filter(({ value }, i, each) => value !== (each[i - 1]?.value ?? null))
        expect(shown).toEqual(all.filter((change) => change.index === index))
      }
    }),
  )
})

test('history comes whole and in order however a server cuts its pages, and leaves no continuation point', async () => {
  const times = fc
    .array(fc.integer({ min: 1, max: 12 }), { maxLength: 70, size: 'max' })
    .map((all) => all.sort((a, b) => a - b))
  const cuts = fc.tuple(
    fc.array(times, { minLength: 1, maxLength: 3 }),
    fc.integer({ min: 1, max: 30 }),
    fc.boolean(),
  )
  await fc.assert(
    fc.asyncProperty(cuts, async ([series, most, stopsAtCount]) => {
      let open = 0
      async function send({
        nodesToRead: [{ nodeId, continuationPoint }],
        historyReadDetails,
        releaseContinuationPoints,
      }) {
        const { startTime, numValuesPerNode } = historyReadDetails
        if (continuationPoint) open--
        const all = (series[nodeId.value] ?? []).map((time, value) => ({
          sourceTimestamp: new Date(time),
          value,
        }))
        const wanted = all
          .filter(({ sourceTimestamp }) => sourceTimestamp >= startTime)
          .slice(0, stopsAtCount ? numValuesPerNode : undefined)
        const from = continuationPoint?.[0] ?? 0
        const to = from + Math.min(most, numValuesPerNode)
        const goesOn = to < wanted.length && !releaseContinuationPoints
        if (goesOn) open++
        const historyData = { dataValues: wanted.slice(from, to) }
        return {
          results: [
            {
              statusCode: ua.StatusCodes.Good,
              historyData,
              continuationPoint: goesOn ? Buffer.of(to) : null,
            },
          ],
        }
      }
      const nodes = series.map((_, index) => ({
        index,
        id: ua.makeNodeId(index, 1),
        read: ({ value }) => value,
      }))
      const history = Object.assign(new History({ send }, nodes, 0, () => 100), { pageSize: 4 })
      await history.open()
      const changes = []
      for await (const run of history.read()) changes.push(...run)
      const expected = series.flatMap((all, index) => all.map((time, value) => ({ index, time, value })))
      expect([changes, open]).toEqual([expected.sort((a, b) => a.time - b.time), 0])
    }),
  )
})

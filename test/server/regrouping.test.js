import fs from 'node:fs'
import { expect, test, vi } from 'vitest'
import { servedFolder } from '../../src/api/find-state.ts'
import { planRun } from '../../src/api/run-plan.ts'
import { load } from '../../src/index.ts'
import { Memory } from '../../src/server/memory.ts'
import { StateFolders } from '../../src/server/state-folders.ts'
import { DiskStore } from '../../src/store/disk-store.ts'
import { serve } from '../adapters/support/http.js'
import { csv, project } from '../state/support.js'
import { jsonLines } from '../support/folder.js'
import { handSource } from '../support/hand-source.js'
import { KEY, model, PREFIXES, property, TIME } from '../support/models.js'
import { modelFile, served } from './support.js'

const stream = (name, terms) =>
  modelFile(name, {
    kind: 'DataStream',
    protocol: `a sc:File ; sc:path "${name}.csv" ; sc:interval "PT0.02S"`,
    sink: `a sc:File ; sc:path "${name}.jsonl"`,
    v: 'sc:delta []',
    ...terms,
  })
const UNION = `:both a sc:VirtualSensor ; sc:source :a, :b ; sc:schema ( ${property('timestamp', 'sc:functionality sc:Timestamp')} ${KEY} ${property('v')} ) ;
  sc:sink [ a sc:File ; sc:path "both.jsonl" ] .`
const METERS = {
  'a.ttl': stream('a'),
  'b.ttl': stream('b'),
  'a.csv': csv('1,a,10', '2,a,x'),
  'b.csv': csv('1,b,100'),
}

const valuesIn = ({ at, read }, name) =>
  fs.existsSync(at(`${name}.jsonl`)) ? jsonLines(read(`${name}.jsonl`)).map(({ v }) => v) : []
const reaches = (folder, name, values) => expect.poll(() => valuesIn(folder, name)).toEqual(values)

async function running(files = METERS) {
  const server = await served(files)
  await reaches(server.folder, 'b', [null])
  return server
}

test('streams that a union joins, parts and joins again go on where they were', async () => {
  const server = await running()
  const { folder } = server
  const [a, b] = [[null], [null]]
  await reaches(folder, 'a', a)
  async function countOn(step) {
    const total = (step * (step + 1)) / 2
    fs.appendFileSync(folder.at('a.csv'), `${10 * step},a,${10 + total}\n`)
    fs.appendFileSync(folder.at('b.csv'), `${10 * step},b,${100 + 2 * total}\n`)
    a.push(step)
    b.push(2 * step)
    await Promise.all([reaches(folder, 'a', a), reaches(folder, 'b', b)])
    const { letters } = await server.json('/api/sensors/a/dead-letters')
    expect(letters.map(({ raw }) => raw)).toEqual(['2,a,x'])
    return fs.readdirSync(folder.at('.streamconnect/served')).length
  }

  const { changes } = await (await server.post('/api/check-state?file=both.ttl', PREFIXES + UNION)).json()
  expect(changes.filter(({ outcome }) => outcome === 'kept')).toHaveLength(4)
  await server.put('both.ttl', PREFIXES + UNION)
  expect(await countOn(1)).toBe(1)
  await server.ask('/api/models/both.ttl', { method: 'DELETE' })
  expect(await countOn(2)).toBe(2)
  await server.put('both.ttl', PREFIXES + UNION)
  expect(await countOn(3)).toBe(1)
  await expect.poll(() => valuesIn(folder, 'both').sort()).toEqual([1, 2, 3, 6])
})

test('stopped streams keep their dead letters and devices in view when a union joins or parts them', async () => {
  const server = await running()
  await reaches(server.folder, 'a', [null])
  await server.post('/api/sensors/a/stop')
  const seen = async () => [
    (await server.json('/api/sensors/a/dead-letters')).letters.map(({ raw }) => raw),
    (await server.json('/api/sensors/a/keys')).keys.map(({ key }) => key),
  ]
  await server.put('both.ttl', PREFIXES + UNION)
  expect(await seen()).toEqual([['2,a,x'], ['a']])
  await server.ask('/api/models/both.ttl', { method: 'DELETE' })
  expect(await seen()).toEqual([['2,a,x'], ['a']])
})

test('events that wait for a sink follow a union that is added while the server is down', async () => {
  // A request that the stop cuts off may still arrive, so its repeat must have the same key.
  function valuesOf(posts) {
    const byKey = new Map(posts.map(({ headers, body }) => [headers['idempotency-key'], JSON.parse(body)]))
    return [...byKey.values()].flat().map(({ v }) => v)
  }
  const taken = []
  let isUp = false
  const { url, requests } = await serve((request) => {
    if (isUp) taken.push(request)
    return [isUp ? 200 : 503, {}, {}]
  })
  const sink = `a sc:HttpPost ; sc:url "${url}/"`
  const first = await running({ ...METERS, 'a.ttl': stream('a', { sink, v: '' }) })
  await expect.poll(() => first.messages.join()).toContain('is down')
  await first.close()
  first.folder.write('both.ttl', PREFIXES + UNION)
  fs.appendFileSync(first.folder.at('a.csv'), '3,a,11\n')
  isUp = true
  await served(first.folder)
  await expect.poll(() => valuesOf(taken)).toEqual([10, 11])
  expect(valuesOf(requests)).toEqual([10, 11])
})

test.each([
  ['after its copy', (memory, step) => vi.spyOn(memory, 'setFolders').mockImplementationOnce(step)],
  [
    'before its removal',
    (_, step) => {
      const { commit } = DiskStore.prototype
      const spy = vi.spyOn(DiskStore.prototype, 'commit').mockImplementation(function (work) {
        if (!work.removedLetters?.length) return commit.call(this, work)
        spy.mockRestore()
        step()
      })
    },
  ],
])('a move that is cut short %s leaves each dead letter once', async (_, interrupt) => {
  const server = await running({ ...METERS, 'both.ttl': PREFIXES + UNION })
  await expect.poll(() => server.sensor('a')).toMatchObject({ counters: { rejected: 1 } })
  await server.close()
  const { root, at } = server.folder
  fs.rmSync(at('both.ttl'))
  const [pipeline] = planRun(await load(at('a.ttl')), {}).plan.pipelines
  const memory = new Memory(root)
  interrupt(memory, () => {
    throw new Error('killed')
  })
  expect(() => new StateFolders(root, memory).gather(pipeline)).toThrow('killed')
  const again = await served(server.folder)
  const lettersOf = async (name) => (await again.json(`/api/sensors/${name}/dead-letters`)).letters
  expect([await lettersOf('a'), await lettersOf('b')]).toMatchObject([[{ raw: '2,a,x' }], []])
})

test('brokers know a moved source and sink by their old names, also after a move that was cut short', async () => {
  const names = []
  const seeing = (made) => ({
    label: () => 'out',
    async create(_, { clientId }) {
      names.push(clientId)
      return made
    },
  })
  const extensions = [
    {
      terms: handSource().terms,
      sources: { Hand: seeing({ async *read() {} }) },
      sinks: { MqttSink: seeing({ async open() {}, async close() {}, write: async () => [] }) },
    },
  ]
  const at = 'a sc:Mqtt ; sc:url "mqtt://broker.invalid" ; sc:topic "t"'
  const site = project(
    model({ kind: 'DataStream', protocol: 'a :Hand', schema: TIME + KEY, sensor: `sc:sink [ ${at} ]` }),
  )
  const [pipeline] = planRun(await site.load({ extensions }), {}).plan.pipelines
  async function namesIn(state, options) {
    await (await site.start({ state, onEvent: undefined, ...options }, { extensions })).finished
    return names.splice(0).sort()
  }
  const earlier = site.at('.streamconnect/served/earlier')
  await namesIn(earlier)
  const before = await namesIn(earlier, { resetState: true })

  const memory = new Memory(site.root)
  memory.setFolders([[pipeline.feeds[0].id, 'earlier']])
  const folders = new StateFolders(site.root, memory)
  vi.spyOn(memory, 'setFolders').mockImplementationOnce(() => {
    throw new Error('killed')
  })
  expect(() => folders.gather(pipeline)).toThrow('killed')
  folders.gather(pipeline)
  expect(fs.existsSync(earlier)).toBe(false)
  expect(await namesIn(servedFolder(site.root, pipeline))).toEqual(before)
  expect(new Set(before).size).toBe(2)
})

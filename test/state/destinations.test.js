import fs from 'node:fs'
import { expect, test } from 'vitest'
import { load, retryDeadLetters, run } from '../../src/index.ts'
import { eventBytes, eventId, FatalError } from '../../src/plugin.ts'
import { cli } from '../support/cli.js'
import { folderWith, jsonLines } from '../support/folder.js'
import { model, PREFIXES } from '../support/models.js'
import { csv, project } from './support.js'

/** Stands in for the MQTT sink, so that a topic can forbid or refuse at will. */
function broker() {
  const self = { got: [], forbidden: [], refused: [] }
  const create = async ({ topic, password }) => ({
    async open() {},
    async close() {},
    async write(parcels) {
      if (self.forbidden.includes(topic)) throw new FatalError('forbidden')
      return parcels.flatMap((parcel) =>
        [...parcel.ends.keys()].flatMap((index) => {
          const { v } = JSON.parse(eventBytes(parcel, index))
          if (self.refused.includes(v)) return { parcel, index, reason: 'too large' }
          self.got.push({ topic, v, password, id: eventId(parcel, index) })
          return []
        }),
      )
    },
  })
  self.extensions = [{ sinks: { MqttSink: { isBroker: true, label: ({ topic }) => topic, create } } }]
  return self
}

const to = (topics, terms = '') =>
  model({
    sensor: topics
      .map((topic) => `sc:sink [ a sc:Mqtt ; sc:url "mqtt://127.0.0.1" ; sc:topic "${topic}" ; ${terms} ]`)
      .join(' ; '),
  })

async function withQueueFor(topics, terms) {
  const it = project(to(topics, terms), { in: csv('1,a,1') })
  const other = broker()
  const live = async (options) => (await it.start({ onEvent: undefined, ...options }, other)).finished
  other.forbidden = ['old']
  await expect(live()).rejects.toThrow('forbidden')
  other.forbidden = []
  return { ...it, other, live, arrived: () => other.got.map(({ topic, v }) => `${topic} ${v}`).sort() }
}

test('queued events keep a destination that the model no longer names, and its password is not stored', async () => {
  const login = 'sc:username "u" ; sc:password "hunter-two"'
  const { remodel, write, read, live, arrived, other } = await withQueueFor(['old'], login)
  expect(read('state/data.mdb').includes('hunter-two')).toBe(false)
  remodel(to(['new'], login))
  write('in', csv('1,a,1', '2,a,2'))
  await live()
  expect(arrived()).toEqual(['new 2', 'old 1'])
  expect(other.got.map(({ password }) => password)).toEqual(['hunter-two', 'hunter-two'])
})

test('--reroute moves them to the new sink, and not to one that has had them', async () => {
  const { remodel, live, arrived } = await withQueueFor(['old', 'kept'])
  remodel(to(['new', 'kept']))
  await live({ reroute: true })
  expect(arrived()).toEqual(['kept 1', 'new 1'])
})

test('a refused event is retried to its own sink alone, under its id', async () => {
  const it = project(to(['a']), { in: csv('1,a,1', '2,a,2') })
  const other = broker()
  other.refused = [2]
  const running = await it.start({ onEvent: undefined }, other)
  await running.finished
  other.refused = []
  it.remodel(to(['a', 'b']))
  await retryDeadLetters(await it.load(other), {}, { state: it.state })
  expect(other.got).toMatchObject([{ v: 1 }, { topic: 'a', v: 2, id: running.letters[0].position.event }])
})

test('each model and each choice of ends has a default folder of its own', async () => {
  const stream = (name) =>
    PREFIXES +
    to([name])
      .replace('DataSet', 'DataStream')
      .replace(/:(raw|s)\b/g, `:$1${name}`)
  const { at } = folderWith({
    'common.ttl': PREFIXES,
    'a.ttl': stream('a'),
    'b.ttl': stream('b'),
    'c.ttl': PREFIXES,
    in: csv(),
  })
  async function folderOf(files, options) {
    const running = run(await load(files.map(at), broker()), options)
    running.stop()
    await running.finished
    return running.stateFolder
  }
  const first = await folderOf(['common.ttl', 'a.ttl'])
  const others = [
    await folderOf(['common.ttl', 'b.ttl']),
    await folderOf(['common.ttl', 'a.ttl'], { sensor: 'sa' }),
    await folderOf(['common.ttl', 'a.ttl'], { sink: 'mqtt://127.0.0.1/other' }),
  ]
  expect(new Set([first, ...others]).size).toBe(4)
  expect(await folderOf(['c.ttl', 'common.ttl', 'a.ttl'])).toBe(first)
  for (const options of [{ state: false }, { onEvent() {} }, { input: at('in') }])
    expect(await folderOf(['a.ttl'], options)).toBe(undefined)
  expect(fs.readdirSync(at('.streamconnect')).filter((name) => name !== '.gitignore')).toHaveLength(4)
})

test('--log json writes every message as JSON, and a run with neither state nor that loads no such library', async () => {
  const { root, write } = project(model(), { in: csv('1,a,1', '2,a,x') })
  const { stderr } = await cli(['run', 'model.ttl', '--log', 'json'], { cwd: root })
  expect(jsonLines(stderr)).toMatchObject([
    { level: 'info', msg: 'started' },
    { level: 'warn', kind: 'rejected', position: { line: 3 } },
    { sensor: 's', read: 2, published: 1 },
    { level: 'info' },
  ])
  const failed = await cli(['run', 'model.ttl', '--log', 'json', '--input', 'none'], { cwd: root })
  expect(jsonLines(failed.stderr).at(-1)).toMatchObject({ level: 'error' })

  write('loaded.cjs', "process.on('exit', () => console.log(Object.keys(require.cache).join()))")
  const env = { NODE_OPTIONS: '--require ./loaded.cjs' }
  const loaded = async (...args) => (await cli(['run', 'model.ttl', ...args], { cwd: root, env })).stdout
  expect(await loaded()).not.toMatch(/lmdb|pino/)
  expect(await loaded('--state', 'state')).toMatch(/lmdb/)
})

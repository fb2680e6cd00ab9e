// A source of several endpoints, through the plugin API alone.
import { expect, onTestFinished, test } from 'vitest'
import { FatalError, Inbox, typedRecord } from '../../src/plugin.ts'
import { METER_PREFIX, meter } from '../plugins/support.js'
import { served } from '../server/support.js'
import { handClock } from '../support/clock.js'
import { folderWith } from '../support/folder.js'
import { KEY, PREFIXES, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { finish, loadModel, start } from '../support/run.js'

const SUMS = { sensor: 'sc:window [ a sc:Tumbling ; sc:size "PT1S" ] ;', v: 'sc:aggregate sc:Sum' }

const fleetModel = ({ kind = 'DataStream', sensor = '', v } = {}) =>
  `${METER_PREFIX} :raw a sc:${kind} ; sc:protocol [ a m:Meter ] ; sc:schema ( ${RAW_TIME + RAW_KEY + RAW_VALUE} ) .
   :s sc:source :raw ; ${sensor} sc:schema ( ${TIME + KEY + property('v', v)} ) .`

/** Devices that each keep a log of readings, in which a position is an index. */
function fleet(...names) {
  const logs = new Map(names.map((name) => [name, []]))
  const it = { faults: new Map(), reads: [], acknowledged: [], listed: names, clientIds: new Set() }
  const listeners = new Set()
  async function* changes(signal) {
    const inbox = new Inbox()
    listeners.add(inbox)
    inbox.push()
    yield* inbox.takeUntil(signal)
  }
  const notify = (what) => [...listeners].map((inbox) => inbox.push(what))

  const definition = {
    async *endpoints(settings, { finite }, signal) {
      for await (const changed of changes(signal)) {
        if (changed.some((what) => what !== 'log'))
          yield it.listed.map((name) => ({ name, settings: { ...settings, name } }))
        if (finite) return
      }
    },
    create: async ({ name }, { finite, clientId }) => ({
      async *read({ checkpoint = 0, signal, connected }) {
        it.reads.push(name)
        it.clientIds.add(clientId)
        let next = checkpoint
        for await (const _ of changes(signal)) {
          if (it.faults.has(name)) throw it.faults.get(name)
          connected()
          const [from, times] = [next, logs.get(name).slice(next)]
          const chunks = times.map((t) =>
            typedRecord({ t, id: name, v: 1 }, { position: { name } }, () => it.acknowledged.push(name + t)),
          )
          next += times.length
          if (times.length > 0) yield { chunks, checkpointAfter: (taken) => from + taken }
          if (finite) return
        }
      },
    }),
  }
  return Object.assign(it, {
    plugins: [meter(definition)],
    log(name, ...times) {
      logs.get(name).push(...times)
      notify('log')
    },
    list(...listed) {
      it.listed = listed
      notify('list')
    },
    async start(terms, options) {
      const running = start(await loadModel(fleetModel(terms), {}, it), options)
      onTestFinished(running.stop)
      const seen = () => running.events.map(({ id, timestamp }) => id + timestamp)
      return {
        ...running,
        seen,
        sees: (...expected) => expect.poll(() => seen().sort()).toEqual(expected),
        says: (text) => expect.poll(() => running.messages.join('\n')).toContain(text),
      }
    },
  })
}

test('an endpoint that is down backs off alone, and goes on from its own position', async () => {
  const [pumps, clock] = [fleet('a', 'b'), handClock()]
  pumps.log('a', 1)
  const running = await pumps.start({}, { clock })
  await running.sees('a1')
  pumps.faults.set('a', new Error('no route'))
  pumps.log('a', 2)
  pumps.log('b', 3)
  await running.sees('a1', 'b3')
  await running.says('raw (a) is down')

  pumps.faults.clear()
  await clock.advance(200)
  await running.sees('a1', 'a2', 'b3')
  expect(running.messages).toContain('raw (a) is back')
  expect(pumps.reads.sort()).toEqual(['a', 'a', 'b'])
  expect(pumps.clientIds.size).toBe(2)
})

test('one that refuses its login stops no other, and is tried again with the next list', async () => {
  const pumps = fleet('a', 'b')
  pumps.faults.set('a', new FatalError('401'))
  pumps.log('a', 1)
  const running = await pumps.start()
  await running.says('raw (a): the protocol Meter of the plugin meter: 401')
  pumps.log('b', 2)
  await running.sees('b2')
  pumps.faults.clear()
  pumps.list('a', 'b')
  await running.sees('a1', 'b2')
  expect(pumps.reads.sort()).toEqual(['a', 'a', 'b'])
})

test('endpoints come and go with the list, and one that returns repeats nothing', async () => {
  const pumps = fleet('a', 'b')
  pumps.list('a')
  pumps.log('a', 1)
  pumps.log('b', 2)
  const running = await pumps.start()
  await running.sees('a1')
  pumps.list('b')
  await running.sees('a1', 'b2')
  pumps.log('a', 3)
  pumps.log('b', 4)
  await running.sees('a1', 'b2', 'b4')
  pumps.list('a', 'b')
  await running.sees('a1', 'a3', 'b2', 'b4')
})

test.each([1, 2, 3, 4, 5])(
  'a stop after %i events keeps each position, and acknowledges what it took',
  async (limit) => {
    const [pumps, state] = [fleet('a', 'b', 'c'), folderWith().at('state')]
    for (const name of pumps.listed) pumps.log(name, 1, 2)
    const first = await pumps.start({}, { state, limit })
    await finish(first)
    expect(pumps.acknowledged).toEqual(first.seen())
    const second = await pumps.start({}, { state, limit: 6 - limit })
    await finish(second)
    expect([...first.seen(), ...second.seen()].sort()).toEqual(['a1', 'a2', 'b1', 'b2', 'c1', 'c2'])
  },
)

test('a window waits for the slowest endpoint, until that has been silent for a minute', async () => {
  const [pumps, clock] = [fleet('a', 'b'), handClock()]
  const running = await pumps.start(SUMS, { clock })
  const read = (count) => expect.poll(() => running.report().sensors.s.read).toBe(count)
  pumps.log('a', 100, 5100, 9100)
  await read(3)
  pumps.log('b', 200, 1200)
  await read(5)
  await expect.poll(() => running.events).toHaveLength(2)
  await clock.advance(59_000)
  expect(running.events).toHaveLength(2)
  await clock.advance(3000)
  await expect.poll(() => running.events).toHaveLength(4)
  expect(running.letters).toEqual([])
})

test('a data set publishes its sound endpoints, fails, and reads only the rest in the next run', async () => {
  const [pumps, state] = [fleet('a', 'b', 'c'), folderWith().at('state')]
  for (const [i, name] of pumps.listed.entries()) pumps.log(name, 3 - i, 6 - i)
  pumps.faults.set('b', new FatalError('401'))
  // With a speed, it is read in time order.
  const first = await pumps.start({ kind: 'DataSet' }, { state, speed: 1000 })
  await expect(first.finished).rejects.toThrow('raw (b): ')
  expect(first.seen()).toEqual(['c1', 'a3', 'c4', 'a6'])
  pumps.faults.clear()
  const second = await pumps.start({ kind: 'DataSet' }, { state, speed: 1000 })
  await finish(second)
  expect(second.seen()).toEqual(['b2', 'b5'])
})

test('no record of a data set is late because its endpoint is read last', async () => {
  const pumps = fleet('a', 'b')
  pumps.log('a', 100, 9100)
  pumps.log('b', 200)
  const sensor = `${SUMS.sensor} sc:tolerance "PT0S" ;`
  const { events, letters } = await finish(await pumps.start({ ...SUMS, sensor, kind: 'DataSet' }))
  expect([events.length, letters]).toEqual([3, []])
})

test('a preview shows the first endpoint', async () => {
  const pumps = fleet('a', 'b')
  pumps.log('a', 1)
  const reply = await (await served({}, { plugins: pumps.plugins })).post(
    '/api/preview',
    PREFIXES + fleetModel(),
  )
  expect(JSON.stringify(await reply.json())).toContain('\\"id\\":\\"a\\"')
})

// The ways in which authors write a plugin's parts.
import { expect, test } from 'vitest'
import { KEY, model, property, TIME } from '../support/models.js'
import { finish, loadModel, start } from '../support/run.js'
import { PLUGIN_PREFIX, probe } from './support.js'

const STEP = { sensor: 'sc:agent [ a p:Step ]' }

async function through(parts, terms, input = 't,id,v\n1000,a,1\n2000,a,2\n') {
  const loaded = await loadModel(PLUGIN_PREFIX + model(terms), { in: input }, { plugins: [probe(parts)] })
  return finish(start(loaded))
}

test('a part may be an instance of a class', async () => {
  class Doubling {
    #factor = 2
    provides() {
      return [{ name: 'twice', type: 'double' }]
    }
    onEvent(event) {
      return { ...event, twice: event.v * this.#factor }
    }
  }
  const schema = TIME + KEY + property('v') + property('twice')
  const { events } = await through({ agent: new Doubling() }, { ...STEP, schema })
  expect(events.map(({ twice }) => twice)).toEqual([2, 4])
})

test('an async method that throws costs its record, and not the process', async () => {
  const failing = () => Promise.reject(new Error('boom'))
  const agent = { onEvent: (event) => (event.v === 1 ? failing() : event) }
  const { events, letters } = await through({ agent }, STEP)
  expect(events).toMatchObject([{ v: 2 }])
  expect(letters).toMatchObject([{ reason: expect.stringContaining('must not return a promise') }])
  await expect(through({ decode: failing }, { format: 'a p:Bytes' })).rejects.toThrow('rejected')
})

test.each([
  ['before the event that overtakes it', '', [1000, 1500, 2000]],
  ['only once the tolerance is over', '; sc:tolerance "PT1S"', [1000, 2000]],
])('a timer needs no state, and fires %s', async (_, tolerance, times) => {
  const agent = {
    onEvent(event, context) {
      context.wakeAt(context.time + 500)
      return event
    },
    onTimer: () => ({ v: 0 }),
  }
  const { events } = await through({ agent }, { sensor: STEP.sensor + tolerance })
  expect(events.map(({ timestamp }) => timestamp)).toEqual(times)
})

test('a sink of files is opened with the head of its format', async () => {
  const heads = []
  const open = async (head) => heads.push(`${Buffer.from(head)}`)
  const sink = { medium: 'file', create: async () => ({ open, write: async () => [], async close() {} }) }
  const turtle = PLUGIN_PREFIX + model({ sensor: 'sc:sink [ a p:Printer ; sc:format [ a sc:Csv ] ]' })
  const loaded = await loadModel(turtle, { in: 't,id,v\n1000,a,1\n' }, { plugins: [probe({ sink })] })
  await finish(start(loaded, { onEvent: undefined }))
  expect(heads.map((head) => head.trim())).toEqual(['timestamp,id,v'])
})

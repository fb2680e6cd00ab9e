import { expect, test } from 'vitest'
import { UsageError } from '../../src/index.ts'
import { handClock } from '../support/clock.js'
import { model, property } from '../support/models.js'
import { finish, loadModel, runModel, start } from '../support/run.js'

const rowsAt = (...times) => `t,id,v\n${times.map((time) => `${time},a,1\n`).join('')}`
const timesOf = ({ events }) => events.map(({ timestamp }) => timestamp)

test.each([
  [{}, [10, 20, 30]],
  [{ from: 20 }, [20, 30]],
  [{ to: 20 }, [10]],
  [{ limit: 2 }, [10, 20]],
  [{ loop: true, limit: 7 }, [10, 20, 30, 40, 50, 60, 70]],
  [{ loop: true, from: 100 }, []],
  [{ shift: true, from: 20 }, [5000, 5010]],
])('%j', async (options, expected) => {
  const result = await runModel(model(), rowsAt(10, 20, 30), { clock: handClock(5000), ...options })
  expect(timesOf(result)).toEqual(expected)
})

test('records outside the slot are skipped, and are no dead letters', async () => {
  const { counters, letters } = await runModel(model(), rowsAt(10, 20, 30), { from: 20, to: 30 })
  expect([counters.skipped, letters]).toEqual([2, []])
})

test('a speed paces by event time, in time order', async () => {
  const clock = handClock()
  const running = start(await loadModel(model(), { in: rowsAt(180_000, 0, 60_000) }), { speed: 60, clock })
  await expect.poll(() => timesOf(running)).toEqual([0])
  await clock.advance(999)
  expect(timesOf(running)).toEqual([0])
  await clock.advance(1)
  await expect.poll(() => timesOf(running)).toEqual([0, 60_000])
  await clock.advance(2000)
  expect(timesOf(await finish(running))).toEqual([0, 60_000, 180_000])
})

test('a stream cannot be replayed', async () => {
  await expect(runModel(model({ kind: 'DataStream' }), '', { speed: 2 })).rejects.toThrow('is a stream')
})

const reading = (sources) =>
  `:next a sc:VirtualSensor ; sc:source ${sources} ; sc:schema ( ${property('v')} ) .`

test.each([
  ['a counter', model({ v: 'sc:delta []' }), undefined],
  ['one that wraps', model({ v: 'sc:delta [ sc:rollover 65536 ]' }), undefined],
  ['one behind the chosen sensor', model({ v: 'sc:delta []' }) + reading(':s'), 'next'],
])('a loop is refused for %s, since each lap would look like a reset', async (_, turtle, sensor) => {
  const input = 't,id,v\n1,a,100\n2,a,110\n3,a,125\n'
  const error = await runModel(turtle, input, { loop: true, limit: 6, sensor }).catch((error) => error)
  expect(error).toBeInstanceOf(UsageError)
  expect(error.message).toMatch(/^--loop .* sc:delta of s /)
})

test('a sensor beside a counter can be looped', async () => {
  const options = { loop: true, limit: 3, sensor: 'next' }
  const { events } = await runModel(model({ v: 'sc:delta []' }) + reading(':raw'), rowsAt(10), options)
  expect(events).toHaveLength(3)
})

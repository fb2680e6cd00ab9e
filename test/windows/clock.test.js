import { expect, test } from 'vitest'
import { handClock } from '../support/clock.js'
import { KEY, model, property } from '../support/models.js'
import { finish, loadModel, start } from '../support/run.js'
import { live, source, stream } from './support.js'

const SUM = 'sc:aggregate sc:Sum'
const TEN_SECONDS = 'sc:window [ a sc:Tumbling ; sc:size "PT10S" ]'
const at = (t, v, id = 'a') => ({ t, id, v })
const sums = ({ events }) => events.map(({ v }) => v.sum)

test('without a heartbeat, silence and a stop leave a window open', async () => {
  const running = await live(stream({ v: SUM, sensor: TEN_SECONDS }))
  await running.send(at(1000, 1))
  await running.clock.advance(3_600_000)
  expect(sums(await running.stop())).toEqual([])
})

test('after the idle timeout, event time moves on with the clock and closes the window', async () => {
  const running = await live(
    stream({ v: SUM, sensor: `${TEN_SECONDS} ; sc:tolerance "PT2S" ; sc:idleTimeout "PT5S"` }),
  )
  await running.send(at(1000, 1))
  await running.clock.advance(10_500)
  expect(sums(running)).toEqual([])
  await running.clock.advance(500)
  expect(sums(running)).toEqual([1])
  await running.send([at(9000, 2), at(12_000, 4)])
  expect((await running.end()).counters).toMatchObject({ late: 1, published: 2 })
})

test('an idle input stops holding the others back, and counts again when it speaks', async () => {
  const running = await live(`${source('left')}${source('right')}
    :s sc:source :left, :right ; ${TEN_SECONDS} ; sc:idleTimeout "PT5S" ; sc:schema ( ${KEY} ${property('v', SUM)} ) .`)
  await running.clock.advance(3000)
  await running.send([at(1000, 1), at(10_000, 2)], 'left')
  await running.clock.advance(1500)
  expect(sums(running)).toEqual([])
  await running.clock.advance(500)
  expect(sums(running)).toEqual([1])
  await running.send(at(11_000, 4), 'right')
  await running.send(at(25_000, 8), 'left')
  expect(sums(running)).toEqual([1])
  expect(sums(await running.end('left', 'right'))).toEqual([1, 6, 8])
})

test("with a watermark for each key, only a silent key's time moves on", async () => {
  const running = await live(
    stream({ v: SUM, sensor: `${TEN_SECONDS} ; sc:watermark sc:PerKey ; sc:idleTimeout "PT5S"` }),
  )
  await running.send([at(9000, 1), at(9000, 2, 'b')])
  await running.clock.advance(4000)
  await running.send(at(9001, 4, 'b'))
  await running.clock.advance(1000)
  expect(sums(running)).toEqual([1])
  await running.clock.advance(4000)
  expect(sums(await running.stop())).toEqual([1, 6])
})

test('the heartbeat releases events that wait for their order', async () => {
  const running = await live(
    stream({ sensor: 'sc:order sc:Chronological ; sc:tolerance "PT3S" ; sc:idleTimeout "PT1S"' }),
  )
  await running.send([at(2000, 2), at(1000, 1)])
  await running.clock.advance(2500)
  expect(running.events.map(({ v }) => v)).toEqual([1])
  expect((await running.stop()).counters).toMatchObject({ read: 2, passed: 1, held: 1 })
})

test('windows in processing time go by arrival, close by the clock, and take first and last by event time', async () => {
  const sensor = 'sc:window [ a sc:Tumbling ; sc:size "PT10S" ; sc:time sc:ProcessingTime ]'
  const running = await live(stream({ v: 'sc:aggregate sc:First, sc:Count', sensor }), { now: 100_000 })
  await running.send([at(50, 1), at(7, 2)])
  await running.clock.advance(9999)
  await running.send(at(99_999, 3))
  expect(running.events).toEqual([])
  await running.clock.advance(1)
  expect(running.events).toEqual([
    {
      timestamp: 109_999,
      id: 'a',
      v: { count: 3, first: 2 },
      window: { id: 10, start: 100_000, end: 110_000, count: 3 },
    },
  ])
  await running.stop()
})

test('only a window that began before the sensor first ran is partial', async () => {
  const running = await live(stream({ v: SUM, sensor: TEN_SECONDS }), { now: 4000 })
  await running.send([at(5000, 1), at(10_000, 2)])
  const { lines } = await running.end()
  expect(lines[0]).toContain('"window":{"id":0,"start":0,"end":10000,"count":1,"partial":true}}')
  expect(lines[1]).toContain('"count":1}}')
})

test('an event far ahead of the clock is rejected and moves nothing', async () => {
  const running = await live(stream({ v: SUM, sensor: TEN_SECONDS }), { now: 0 })
  await running.send([at(1000, 1), at(3_600_001, 2), at(2000, 4)])
  const result = await running.end()
  expect([sums(result), result.counters.late]).toEqual([[5], 0])
  expect(result.letters).toMatchObject([
    { kind: 'rejected', reason: expect.stringContaining('sc:maxClockSkew') },
  ])
})

test('a delayed event leaves when event time has moved on by the delay', async () => {
  const running = await live(stream({ sensor: 'sc:delay "PT5S"' }))
  await running.send([at(1000, 1), at(5999, 2)])
  expect(running.events).toEqual([])
  await running.send(at(6000, 3))
  expect(running.events).toEqual([{ timestamp: 1000, id: 'a', v: 1 }])
  expect((await running.end()).counters).toMatchObject({ passed: 3, held: 0 })
})

test('a periodic source keeps its pace, and a window over arrival stamps closes by the clock', async () => {
  const turtle = model({
    kind: 'DataStream',
    protocol: 'a sc:Periodic ; sc:interval "PT4S" ; sc:count 2 ; sc:value "1.5"',
    format: 'a sc:Text',
    raw: property('value', 'sc:runtimeType xsd:double'),
    schema: property('v', `sc:from "value" ; ${SUM}`),
    sensor: TEN_SECONDS,
  })
  const clock = handClock()
  const running = start(await loadModel(turtle), { clock })
  await expect.poll(() => running.report().sensors.s.read).toBe(2)
  await clock.advance(11_000)
  expect(sums(running)).toEqual([9])
  await clock.advance(9000)
  running.stop()
  expect(sums(await finish(running))).toEqual([9, 6])
})

test('a count window is resized by a live sensor, and an unusable size is refused', async () => {
  const running =
    await live(`:sizes a sc:DataStream ; sc:protocol [ a :Hand ; sc:name "sizes" ] ; sc:format [ a sc:Json ] ;
      sc:schema ( ${property('size', 'sc:runtimeType xsd:int')} ) .
    :control sc:source :sizes ; sc:schema ( ${property('size')} ) .
    ${stream({ v: SUM, sensor: 'sc:window [ a sc:Counting ; sc:size 2 ; sc:sizeFrom :control ]' })}`)
  await running.send(at(1, 1))
  await running.send([{ size: 3 }, { size: 0 }], 'sizes')
  await running.send([2, 4, 8, 16, 32].map((v) => at(2, v)))
  expect(sums(await running.stop())).toEqual([3, 28])
  expect(running.messages).toEqual([expect.stringContaining('size 0')])
})

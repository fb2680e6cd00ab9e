import { describe, expect, test } from 'vitest'
import { retryDeadLetters } from '../../src/index.ts'
import { project } from '../state/support.js'
import { handClock } from '../support/clock.js'
import { handSource } from '../support/hand-source.js'
import { KEY, property, RAW_KEY, RAW_VALUE } from '../support/models.js'
import { finish, loadModel, start } from '../support/run.js'
import { stream } from './support.js'

const [MINUTE, DAY] = [60_000, 86_400_000]
const NOW = 20_000 * DAY
const SUM = 'sc:aggregate sc:Sum'
const window = (more = '') => `sc:window [ a sc:Tumbling ; sc:size "PT10S" ${more} ]`
const windows = ({ events }) =>
  events.map(({ v, window }) => [(window.start - NOW) / 1000, v.sum, ...(window.partial ? ['partial'] : [])])

/** Each `boot` is a run on one state folder, whose clock starts that far from the right time. */
function gateway(turtle) {
  const site = project(turtle)
  const clock = handClock(NOW)
  const rightTime = clock.elapsed
  async function boot(error = 0) {
    const hand = handSource()
    clock.jump(rightTime() + error - clock.now())
    const running = await site.start({ clock }, { extensions: [hand] })
    await hand.started
    return {
      ...running,
      /** A reading each second, stamped by the device's own clock or by another. */
      async send(seconds, stamp = rightTime) {
        for (let i = 0; i < seconds; i++) {
          await hand.send(JSON.stringify({ t: stamp(), id: 'a', v: 1 }))
          await clock.advance(1000)
        }
      },
      stop() {
        running.stop()
        return finish(running)
      },
    }
  }
  return { site, clock, boot }
}

const BY_ARRIVAL = stream({ v: SUM, sensor: window('; sc:time sc:ProcessingTime') })
const STAMPED_ON_ARRIVAL = stream({
  raw: RAW_KEY + RAW_VALUE,
  schema: KEY + property('v', SUM),
  sensor: window(),
})
const IDLE = stream({ v: SUM, sensor: `${window()} ; sc:idleTimeout "PT5S"` })
const PER_KEY = stream({ v: SUM, sensor: `${window()} ; sc:idleTimeout "PT5S" ; sc:watermark sc:PerKey` })
const ALL = [
  ['by arrival', BY_ARRIVAL],
  ['of events that are stamped on arrival', STAMPED_ON_ARRIVAL],
  ['with an idle timeout', IDLE],
  ['with a watermark for each key', PER_KEY],
]

describe.each(ALL)('windows %s', (_, turtle) => {
  test.each([DAY, -DAY])('are untouched by a clock that is %d ms off for five seconds', async (error) => {
    const { clock, boot } = gateway(turtle)
    const running = await boot()
    await running.send(2)
    clock.jump(error)
    await clock.advance(3000)
    await running.send(error > 0 ? 2 : 0)
    clock.jump(-error)
    await running.send(error > 0 ? 16 : 18)
    expect(windows(await running.stop())).toEqual([
      [0, 7],
      [10, 10],
    ])
  })

  test.each(['in the run', 'by a restart'])(
    'go on when a clock that started ahead is put right %s',
    async (how) => {
      const { clock, boot } = gateway(turtle)
      let running = await boot(DAY)
      await running.send(5, clock.now)
      if (how === 'in the run') clock.jump(-DAY)
      else running = await running.stop().then(() => boot())
      await running.send(16)
      const result = await running.stop()
      expect(windows(result)).toEqual([
        [0, 5, 'partial'],
        [10, 10],
      ])
      expect(result.counters.late).toBe(0)
      expect(result.messages).toEqual([expect.stringContaining('has been set back')])
    },
  )
})

test('a second sensor follows the first one back', async () => {
  const { clock, boot } = gateway(
    `${STAMPED_ON_ARRIVAL.replace(':s ', ':first ')}
    :s sc:source :first ; ${window()} ; sc:schema ( ${KEY} ${property('v', `sc:from ( "v" "sum" ) ; ${SUM}`)} ) .`,
  )
  const running = await boot(DAY)
  await running.send(5)
  clock.jump(-DAY)
  await running.send(26)
  expect((await running.stop()).counters).toMatchObject({ late: 0, published: 3 })
})

test('a clock that starts in the past publishes no window again', async () => {
  const { clock, boot } = gateway(BY_ARRIVAL)
  const first = await boot()
  await first.send(1)
  for (let i = 0; i < 10; i++) await clock.advance(29_000).then(() => first.send(1))
  await first.stop()
  const second = await boot(-4 * MINUTE)
  await second.send(3)
  clock.jump(4 * MINUTE)
  await second.send(7)
  expect(windows(await second.stop())).toEqual([[300, 10]])
})

test('a clock that stays in the past is believed after ten minutes', async () => {
  const { clock, boot } = gateway(BY_ARRIVAL)
  const running = await boot()
  await running.send(1)
  await clock.advance(2 * MINUTE - 1000)
  await running.send(10)
  clock.jump(-DAY)
  await running.send(1, clock.now)
  await clock.advance(10 * MINUTE - 1000)
  await running.send(11, clock.now)
  expect(windows(await running.stop()).at(-1)).toEqual([730 - DAY / 1000, 10])
})

test('an event that comes long after the clock was put forward goes by the new time', async () => {
  const { clock, boot } = gateway(BY_ARRIVAL)
  const running = await boot(-DAY)
  clock.jump(DAY)
  await clock.advance(MINUTE)
  await running.send(10)
  expect(windows(await running.stop())).toEqual([[60, 10]])
})

test('the first window after a start in the past is partial', async () => {
  const { clock, boot } = gateway(IDLE)
  await clock.advance(2000)
  const running = await boot(-DAY)
  await clock.advance(3000)
  clock.jump(DAY)
  await running.send(6)
  expect(windows(await running.stop())).toEqual([[0, 5, 'partial']])
})

test('readings that a clock in the past has rejected can be retried', async () => {
  const { site, clock, boot } = gateway(IDLE)
  const running = await boot(-DAY)
  await running.send(2)
  expect((await running.stop()).counters.rejected).toBe(2)
  clock.jump(DAY)
  const loaded = await site.load({ extensions: [handSource()] })
  await retryDeadLetters(loaded, {}, { state: site.state, clock, onEvent() {} })
  const next = await boot()
  await clock.advance(8000)
  await next.send(1)
  expect(windows(await next.stop())[0][1]).toBe(2)
})

test.each([DAY, -DAY])('a clock that starts %d ms off neither makes nor hides a silence', async (error) => {
  const { clock, boot } = gateway(stream({ sensor: 'sc:silence [ sc:after "PT30S" ]' }))
  const running = await boot(error)
  await running.send(1, () => NOW - DAY)
  clock.jump(-error)
  await clock.advance(20_000)
  await running.send(1)
  expect(running.events).toEqual([])
  await clock.advance(30_000)
  expect((await running.stop()).events).toMatchObject([{ silent: true }])
})

test('a periodic source keeps its pace when the clock is set back', async () => {
  const turtle = stream({
    protocol: 'a sc:Periodic ; sc:interval "PT1S" ; sc:value "1"',
    format: 'a sc:Text',
    raw: property('value'),
    schema: property('value'),
  })
  const clock = handClock(NOW)
  const running = start(await loadModel(turtle), { clock })
  await expect.poll(() => running.events.length).toBe(1)
  clock.jump(-DAY)
  await clock.advance(3000)
  running.stop()
  expect((await finish(running)).events).toHaveLength(4)
})

test('a late reading names the device that is fast, also after a restart', async () => {
  const site = project(stream({ v: SUM, sensor: window() }))
  async function send(...readings) {
    const hand = handSource()
    const running = await site.start({ clock: handClock(NOW) }, { extensions: [hand] })
    await hand.send(readings.map(([id, ahead]) => JSON.stringify({ t: NOW + ahead, id, v: 1 })))
    running.stop()
    return (await finish(running)).letters.map(({ reason }) => reason)
  }
  const blame = expect.stringMatching(/The key "fast" put it there.*00:50:01.*sc:PerKey/)
  expect(await send(['a', 0], ['fast', 50 * MINUTE], ['fast', 50 * MINUTE + 1000], ['a', 1])).toEqual([blame])
  expect(await send(['a', 2], ['fast', 0])).toEqual([blame, expect.not.stringContaining('sc:PerKey')])
})

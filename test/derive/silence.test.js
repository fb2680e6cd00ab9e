import fc from 'fast-check'
import { expect, test } from 'vitest'
import { project } from '../state/support.js'
import { handClock } from '../support/clock.js'
import { handSource } from '../support/hand-source.js'
import { model } from '../support/models.js'
import { finish, runModel } from '../support/run.js'
import { live, readings, stream } from '../windows/support.js'

const AFTER = 'sc:silence [ sc:after "PT0.005S" ]'
const changesIn = (events) => events.map(({ timestamp, id, silent }) => `${timestamp} ${id} ${silent}`)

function changesOf(rows) {
  const end = Math.max(...rows.map(({ t }) => t))
  return ['a', 'b', 'c'].flatMap((id) => {
    const times = rows
      .filter((row) => row.id === id)
      .map(({ t }) => t)
      .sort((a, b) => a - b)
    return times.flatMap((time, i) => {
      const next = times[i + 1]
      if (next === undefined) return time + 5 <= end ? `${time + 5} ${id} true` : []
      return next > time + 5 ? [`${time + 5} ${id} true`, `${next} ${id} false`] : []
    })
  })
}

test.each(['', '; sc:tolerance "PT1S"'])(
  'a data set gives every gap, in time order %s',
  async (tolerance) => {
    const holds = async (rows) => {
      const { events } = await runModel(
        model({ format: 'a sc:Json', sensor: AFTER + tolerance }),
        JSON.stringify(rows),
      )
      expect(changesIn(events).sort()).toEqual(changesOf(rows).sort())
      expect(events).toEqual(events.toSorted((a, b) => a.timestamp - b.timestamp))
    }
    await fc.assert(
      fc.asyncProperty(
        readings.filter((rows) => rows.length > 0),
        holds,
      ),
      { numRuns: 25 },
    )
  },
)

test('a stream goes by the clock, with no event to move it', async () => {
  const { send, clock, events, stop } = await live(stream({ sensor: 'sc:silence [ sc:after "PT10S" ]' }), {
    now: 0,
  })
  await send({ t: 0, id: 'a' })
  await clock.advance(9000)
  expect(events).toEqual([])
  await clock.advance(60_000)
  await send({ t: 69_000, id: 'a' })
  expect(changesIn((await stop()).events)).toEqual(['10000 a true', '69000 a false'])
})

test('after a restart a key is still watched, and what had queued up gets time to arrive', async () => {
  const adapter = project(stream({ sensor: 'sc:silence [ sc:after "PT10S" ]' }))
  async function life(now, ids, wait) {
    const [hand, clock] = [handSource(), handClock(now)]
    const running = await adapter.start({ clock }, { extensions: [hand] })
    await hand.started
    await clock.advance(2000)
    await hand.send(ids.map((id) => JSON.stringify({ t: now, id })))
    await clock.advance(wait)
    running.stop()
    return changesIn((await finish(running)).events)
  }
  expect(await life(0, ['a', 'b'], 0)).toEqual([])
  expect(await life(3_600_000, ['a'], 9500)).toEqual(['10000 b true'])
})

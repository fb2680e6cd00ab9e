import fs from 'node:fs'
import { expect, test } from 'vitest'
import { csv, project, sums } from '../state/support.js'
import { handClock } from '../support/clock.js'
import { handSource } from '../support/hand-source.js'
import { KEY, property } from '../support/models.js'
import { finish } from '../support/run.js'
import { asLines, live, source } from './support.js'

const at = (t, v) => ({ t, id: 'a', v })
const HISTORY = asLines([at(1000, 1), at(11_000, 2)])
const union = (kind, more = '') => `${source('history', { kind })}${source('now')}
  :s sc:source :history, :now ; sc:window [ a sc:Tumbling ; sc:size "PT10S" ] ; ${more}
    sc:schema ( ${KEY} ${property('v', 'sc:aggregate sc:Sum')} ) .`
const totals = ({ events }) => events.map(({ v }) => v.sum)
const WAITING = expect.stringMatching(/^s holds its events until now has had one.*sc:idleTimeout/)

test('history that waits for a stream says so, and may then be archived', async () => {
  const site = project(union('DataSet'), { history: HISTORY })
  const hand = handSource()
  const start = () => site.start({ clock: handClock(20_000) }, { extensions: [hand] })
  const first = await start()
  await expect.poll(() => first.messages).toEqual([WAITING])
  first.stop()
  await finish(first)

  fs.rmSync(site.at('history'))
  hand.reset()
  const second = await start()
  await hand.send(JSON.stringify(at(20_000, 4)), 'now')
  await expect.poll(() => totals(second)).toEqual([1, 2])
  second.stop()
  await finish(second)
})

test('after the idle timeout, history is published though the stream has had nothing', async () => {
  const running = await live(union('DataSet', 'sc:idleTimeout "PT5S" ;'), {
    files: { history: HISTORY },
    now: 0,
  })
  await expect.poll(() => running.messages).toEqual([WAITING])
  await running.clock.advance(5000)
  expect(totals(running)).toEqual([1])
  await running.clock.advance(5000)
  expect(totals(await running.stop())).toEqual([1, 2])
})

test('a stream that waits for another says so once, and not at once', async () => {
  const running = await live(union('DataStream'))
  await running.send(at(1000, 1), 'history')
  expect(running.messages).toEqual([])
  await running.clock.advance(10_000)
  for (const t of [11_000, 12_000]) await running.send(at(t, 1), 'history')
  expect((await running.stop()).messages).toEqual([WAITING])
})

test.each([
  ['in order', csv('0,a,1', '1000,a,2', '2000,a,4')],
  ['sorted', csv('1000,a,2', '0,a,1', '2000,a,4')],
])('a data set that is read %s may go once it has been read, and not before', async (_, text) => {
  const { run, at, write } = project(sums(), { in: text })
  await run({ limit: 1 })
  fs.renameSync(at('in'), at('away'))
  await expect(run()).rejects.toThrow('there is no such file')
  write('in', text)
  await run()
  fs.rmSync(at('in'))
  expect((await run()).messages).toEqual([expect.stringContaining('nothing is new')])
})

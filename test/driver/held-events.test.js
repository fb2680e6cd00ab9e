import fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { Driver } from '../../src/driver/driver.ts'
import { HeldEvents, SortedBuffer } from '../../src/driver/event-buffer.ts'
import { folderWith } from '../support/folder.js'
import { KEY, property, RAW_KEY, RAW_TIME, RAW_VALUE, TIME } from '../support/models.js'
import { cut, cuts, live, ms, readings, stream, streamThrough } from '../windows/support.js'

const raw = RAW_TIME + RAW_KEY + RAW_VALUE + property('mode', 'sc:runtimeType xsd:string')
const side = (name, mode) => `:${name} sc:source :raw ; sc:where [ sc:from "mode" ; sc:oneOf ( "${mode}" ) ] ;
  sc:schema ( ${TIME + KEY + property('v')} ) .`

/** Models that hold each event for about `wait` milliseconds. */
const HOLDING = Object.entries({
  order: (wait) => stream({ sensor: `sc:order sc:Chronological ; sc:tolerance ${ms(wait)}` }),
  delay: (wait) => stream({ sensor: `sc:delay ${ms(wait)}` }),
  session: (wait) => stream({ sensor: `sc:window [ a sc:Session ; sc:gap ${ms(wait)} ]` }),
  pivot: (wait) =>
    stream({
      raw,
      schema: TIME + KEY + property('x', 'sc:from "0"') + property('y', 'sc:from "1"'),
      sensor: `sc:pivot [ sc:nameFrom "mode" ; sc:valueFrom "v" ] ; sc:tolerance ${ms(wait)}`,
    }),
  join: (
    wait,
  ) => `:raw a sc:DataStream ; sc:protocol [ a :Hand ] ; sc:format [ a sc:Json ] ; sc:schema ( ${raw} ) .
    ${side('left', 0)} ${side('right', 1)}
    :s sc:source :left, :right ; sc:combine [ a sc:Join ; sc:within ${ms(wait)} ] ;
      sc:schema ( ${KEY + property('l', 'sc:from ( "left" "v" )') + property('r', 'sc:from ( "right" "v" )')} ) .`,
})

afterEach(() => vi.restoreAllMocks())

test.each(HOLDING)('under %s, a commit writes no more with many events held', async (_, holding) => {
  const save = Driver.prototype.save
  let written = 0
  vi.spyOn(Driver.prototype, 'save').mockImplementation(function () {
    const entries = [...save.call(this)]
    written += JSON.stringify(entries).length
    return entries
  })
  const running = await live(holding(1e6), { state: folderWith({}).at('state') })
  const at = (t) => ({ t, id: 'a', mode: '0', v: 1 })
  async function costOf(t) {
    written = 0
    await running.send(at(t))
    return written
  }
  const first = await costOf(1000)
  await running.send(Array.from({ length: 1000 }, (_, i) => at(1001 + i)))
  expect(await costOf(3000)).toBeLessThan(1.1 * first)
  expect((await running.stop()).counters.held).toBe(1002)
})

test.each(HOLDING)('under %s, restarts change no result', (_, holding) =>
  fc.assert(
    fc.asyncProperty(readings, cuts, async (given, where) => {
      // Coarse times, so that many are equal.
      const events = given.map(({ t, mode, ...rest }) => ({
        ...rest,
        t: 4 * Math.round(t / 4),
        mode: `${mode}`,
      }))
      const [state, lines] = [folderWith({}).at('state'), []]
      const batches = cut(events, where)
      do {
        const running = await live(holding(12), { state })
        for (const batch of batches.splice(0, 6)) await running.send(batch)
        lines.push(...(await (batches.length > 0 ? running.stop() : running.end())).lines)
      } while (batches.length > 0)
      expect(lines).toEqual((await streamThrough(holding(12), cut(events, []))).lines)
    }),
    { numRuns: 5 },
  ),
)

test('a buffer is its events in a stable sort by time, however many they are', () => {
  const times = fc.array(fc.nat(300), { minLength: 1500, maxLength: 2500 })
  const holds = (all, from, span) => {
    const buffer = new SortedBuffer(new HeldEvents(Infinity), '', 'row')
    for (const [row, time] of all.entries()) buffer.add({ time, row })
    const sorted = [...all.keys()].sort((a, b) => all[a] - all[b])
    const found = buffer.between(from, from + span).map(({ row }) => row)
    expect(found).toEqual(sorted.filter((row) => all[row] >= from && all[row] <= from + span))
    expect(all.map(() => buffer.shift().row)).toEqual(sorted)
    expect(buffer.first).toBeUndefined()
  }
  fc.assert(fc.property(times, fc.nat(310), fc.nat(150), holds), { numRuns: 20 })
})

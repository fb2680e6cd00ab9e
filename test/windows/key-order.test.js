import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { partOf } from '../../src/runtime/feed/feed-batch.ts'
import { Turns } from '../../src/runtime/turns.ts'
import { csv } from '../state/support.js'
import { model } from '../support/models.js'
import { runModel } from '../support/run.js'
import { ms } from './support.js'

test('a key that first comes as a sliding window closes has the same turn, however the data set is cut', async () => {
  const turtle = model({
    v: 'sc:aggregate sc:Count',
    sensor: 'sc:window [ a sc:Sliding ; sc:size "PT2S" ; sc:advance "PT1S" ]',
  })
  const input = csv('0,a,1', '1500,b,1', '1600,a,1')
  const keysUnder = async (options) =>
    (await runModel(turtle, input, options)).events.map(({ id }) => id).join('')
  expect(await keysUnder({ speed: 10 })).toBe('aabab')
  expect(await keysUnder({})).toBe('aabab')
})

const rows = fc
  .array(fc.tuple(fc.nat(12), fc.constantFrom('a', 'b', 'c', 'd'), fc.nat(9)), { maxLength: 25, size: 'max' })
  .map((all) => {
    let time = 0
    return all.map(([gap, id, value]) => {
      time += gap
      return `${time},${id},${value}`
    })
  })

const AGGREGATES = [
  'sc:aggregate sc:Count',
  'sc:aggregate sc:Median',
  'sc:aggregate sc:TimeWeightedMean',
  'sc:aggregate sc:TimeWeightedMean ; sc:interpolation sc:Linear',
  'sc:aggregate sc:Increase ; sc:delta []',
]

test('time windows leave in the same order, however the data set is cut', async () => {
  const nextPart = vi.spyOn(Turns.prototype, 'nextPart')
  async function holds(lines, v, advance, overlap, fills, maxGap, length) {
    const spacing = `a sc:Sliding ; sc:size ${ms(advance + overlap)} ; sc:advance ${ms(advance)}`
    const gap = maxGap && !/Count|Median/.test(v) ? `; sc:maxGap ${ms(maxGap)}` : ''
    const turtle = model({ v, sensor: `sc:window [ ${spacing} ${fills ? '; sc:fill true' : ''} ] ${gap}` })
    nextPart.mockReset()
    const whole = await runModel(turtle, csv(...lines))
    nextPart.mockImplementation((item, taken) => partOf(item, taken, taken + length))
    expect((await runModel(turtle, csv(...lines))).lines).toEqual(whole.lines)
  }
  const [small, aggregate] = [fc.integer({ min: 1, max: 9 }), fc.constantFrom(...AGGREGATES)]
  await fc.assert(
    fc.asyncProperty(
      rows,
      aggregate,
      small,
      fc.nat(9),
      fc.boolean(),
      fc.nat(20),
      fc.integer({ min: 1, max: 3 }),
      holds,
    ),
    { numRuns: 100 },
  )
})

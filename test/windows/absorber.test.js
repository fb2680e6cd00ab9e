import fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { Driver } from '../../src/driver/driver.ts'
import * as packed from '../../src/steps/window/packed-windows.ts'
import { KEY, property, TIME } from '../support/models.js'
import { cut, cuts, ms, RAW, readings, stream, streamThrough } from './support.js'

const AGGREGATES = 'sc:aggregate sc:Mean, sc:Min, sc:Count, sc:First, sc:Last, sc:StdDev'
const raw = RAW + property('w', 'sc:runtimeType xsd:double')
const schema = TIME + KEY + property('v', AGGREGATES) + property('w', AGGREGATES)
const terms = fc
  .record({
    size: fc.integer({ min: 1, max: 40 }),
    tolerance: fc.nat(20),
    more: fc.constantFrom('', 'sc:watermark sc:PerKey', `sc:onLate sc:Update ; sc:allowedLateness ${ms(9)}`),
  })
  .map(({ size, tolerance, more }) =>
    [`sc:window [ a sc:Tumbling ; sc:size ${ms(size)} ]`, `sc:tolerance ${ms(tolerance)}`, more]
      .filter(Boolean)
      .join(' ; '),
  )

afterEach(() => vi.restoreAllMocks())

test('the fast path for tumbling windows gives the events, their order and the account of the plain one', async () => {
  const { absorbFrom } = Driver.prototype
  const spy = vi.spyOn(Driver.prototype, 'absorbFrom')
  const packing = vi.spyOn(packed, 'withPackedWindows')
  let absorbed = 0
  function counting(first, ...rest) {
    const next = absorbFrom.call(this, first, ...rest)
    absorbed += next - first
    return next
  }
  const holds = async (events, at, sensor) => {
    const sparse = events.map((event, i) => ({ ...event, w: event.mode ? i / 7 : null }))
    const outcome = async (implementation) => {
      spy.mockImplementation(implementation)
      if (implementation === counting) packing.mockReset()
      else packing.mockImplementation((plain) => plain)
      const { lines, letters, counters } = await streamThrough(
        stream({ raw, schema, sensor }),
        cut(sparse, at),
      )
      return { lines, letters, counters }
    }
    expect(await outcome(counting)).toEqual(await outcome((first) => first))
  }
  await fc.assert(fc.asyncProperty(readings, cuts, terms, holds), { numRuns: 60 })
  expect(absorbed).toBeGreaterThan(100)
  expect(packing).toHaveBeenCalled()
})

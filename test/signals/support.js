import fc from 'fast-check'
import { csv } from '../state/support.js'
import { runModel } from '../support/run.js'

/** Readings in time order, with ties, gaps and missing values. */
export const series = (value = fc.integer({ min: -50, max: 50 })) =>
  fc
    .array(
      fc.record({
        pause: fc.oneof({ arbitrary: fc.nat(6), weight: 5 }, fc.nat(60)),
        id: fc.constantFrom('a', 'b'),
        v: fc.option(value, { freq: 8 }),
      }),
      { minLength: 1, maxLength: 45, size: 'max' },
    )
    .map((all) => {
      let t = -20
      return all.map(({ pause, id, v }) => {
        t += pause
        return { t, id, v }
      })
    })

export const asCsv = (readings) => csv(...readings.map(({ t, id, v }) => `${t},${id},${v ?? ''}`))

export const replay = (turtle, readings) => runModel(turtle, asCsv(readings))

export const ofKey = (all, id) => all.filter((each) => each.id === id)

export const range = (from, to, step = 1) =>
  Array.from({ length: Math.max(0, Math.ceil((to - from) / step)) }, (_, i) => from + i * step + 0)

/** By the rules as they are written: the value at a time, which need not be whole, or null where it is unknown. */
export function valueAt(readings, time, { isLinear = false, maxGap = Infinity }) {
  const known = readings.filter(({ v }) => v !== null)
  const [before, after] = [known.findLast(({ t }) => t <= time), known.find(({ t }) => t > time)]
  if (!before) return null
  if (!isLinear || before.t === time) return time - before.t <= maxGap ? before.v : null
  if (!after || after.t - before.t > maxGap) return null
  return before.v + ((after.v - before.v) * (time - before.t)) / (after.t - before.t)
}

export const rounded = (value) => (value === null ? null : Math.round(value * 1e6 + 1e-3) / 1e6 + 0)

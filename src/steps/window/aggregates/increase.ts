// A meter's count rises along a ramp from each reading to the next. A window's increase is the count at its end
// less that at its start, so the increases add up to the meter's own rise however they are shared or rounded.
import type { Assigner } from '../../../time/assigners.ts'
import { valueOnLine } from '../../../time/line.ts'
import { createConverter } from '../../../units/convert.ts'
import { createRounder, withoutNoise } from '../../../units/rounding.ts'
import type { Progress } from '../../delta/counter.ts'
import { areBetweenSameBounds } from '../neighbours.ts'

/** How a property's increases are read and published. */
export interface Metering {
  /** Holds the `Progress` of its counter. */
  readonly column: number
  /** From the counter's unit to the published one. */
  readonly factor: number
  readonly resolution?: number
}

/** One that takes no time belongs to the windows of that moment. */
type Ramp = [from: number, to: number, countFrom: number, countTo: number]

export interface Meter {
  /** Of its last reading, and the counter's total there. */
  time: number
  total: number
  count: number
  /** In time order, as far back as a window may need. */
  ramps: Ramp[]
}

const difference = (a: number, b: number) => withoutNoise(a - b, Math.max(Math.abs(a), Math.abs(b)))

interface Timing {
  readonly assigner: Assigner
  readonly maxGap: number
  /** Windows that end by this time have gone out, and can take no share. */
  readonly publishedUntil: number
}

/** Going by totals, it also takes in the increases of events that a step in between has dropped. */
export function addReading(
  known: Meter | undefined,
  time: number,
  progress: Progress,
  timing: Timing,
): Meter {
  const [since, totalBefore, total] = progress
  const meter = known ?? { time: since ?? time, total: totalBefore, count: 0, ramps: [] }
  if (time < meter.time) return meter
  if (since !== null) {
    const start = meter.total === totalBefore ? Math.max(since, meter.time) : meter.time
    const last = meter.ramps.at(-1)
    const earliest = Math.max(timing.publishedUntil, last?.[1] ?? -Infinity)
    const from = Math.max(time - start > timing.maxGap ? time : start, earliest)
    const to = Math.max(time, earliest)
    const count = difference(meter.count, difference(meter.total, total))
    if (last && areBetweenSameBounds(timing.assigner, last[0], to)) [last[1], last[3]] = [to, count]
    else meter.ramps.push([from, to, meter.count, count])
    meter.count = count
  }
  return Object.assign(meter, { time, total })
}

export function forgetRampsBefore({ ramps }: Meter, time: number): void {
  while (ramps.length > 0 && ramps[0][1] < time) ramps.shift()
}

export function createIncrease({ factor, resolution }: Metering) {
  const convert = factor === 1 ? undefined : createConverter({ factor, offset: 0 })
  const round = resolution ? createRounder(resolution) : undefined

  function countAt(ramps: readonly Ramp[], time: number): number {
    const [from, to, countFrom, countTo] = ramps.findLast(([start]) => start < time) ?? ramps[0]
    const count = valueOnLine([from, countFrom], [to, countTo], time)
    const converted = convert?.(count) ?? count
    return round?.(converted) ?? converted
  }

  return (meter: Meter | undefined, start: number, end: number): number | null => {
    const reaches = ([from, to]: Ramp) => from < end && (to > start || from === start)
    return meter?.ramps.some(reaches)
      ? difference(countAt(meter.ramps, end), countAt(meter.ramps, start))
      : null
  }
}

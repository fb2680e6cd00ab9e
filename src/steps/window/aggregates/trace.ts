// An aggregate over time needs each value's neighbours in time, and an event may come between any two.
// So a window keeps its latest values, and folds older ones into values that hold for their time.
import type { Scalar } from '../../../core/schema.ts'
import { valueOnLine } from '../../../time/line.ts'
import { withoutNoise } from '../../../units/rounding.ts'

/** One that stands for folded values says for how long it holds. */
export type Point = [time: number, value: Scalar, lasts?: number]

/** What a value does between its readings. */
export interface Signal {
  readonly isLinear?: true
  readonly maxGap?: number
  /** The values whose times are added up, for `timeInState`. */
  readonly states?: readonly Scalar[]
}

export interface Trace {
  /** In time order. */
  points: Point[]
  /** The values before this time are folded. */
  foldedUntil?: number
  /** An event came among the folded values, so the results are not known. */
  isSpoiled?: boolean
}

/** A window's bounds, and the readings next to it. */
export interface Surroundings {
  readonly start: number
  readonly end: number
  readonly before?: Point
  readonly after?: Point
}

/** So many values are kept even though the watermark has passed them. */
const KEPT_POINTS = 100

/** Gives each stretch between `start` and `end` in which the value is known: its mean there, and its length. */
function visitKnown(
  points: readonly Point[],
  { isLinear, maxGap = Infinity }: Signal,
  { start, end }: Surroundings,
  visit: (value: Scalar, duration: number) => void,
): void {
  for (const [i, [time, value, lasts]] of points.entries()) {
    const next = points[i + 1] as Point | undefined
    const isHeld = !isLinear || lasts !== undefined
    if (!isHeld && (!next || next[0] - time > maxGap)) continue
    const from = Math.max(time, start)
    const to = Math.min(next?.[0] ?? end, end, time + (lasts ?? maxGap))
    if (to <= from) continue
    if (isHeld || !next) visit(value, to - from)
    else {
      const at = (moment: number) => valueOnLine([time, Number(value)], [next[0], Number(next[1])], moment)
      visit((at(from) + at(to)) / 2, to - from)
    }
  }
}

/** The mean, and for how long the value is known. */
function meanOf(points: readonly Point[], signal: Signal, bounds: Surroundings): [number, number] {
  const first = Number(points[0][1])
  let [area, known] = [0, 0]
  visitKnown(points, signal, bounds, (value, duration) => {
    area += (Number(value) - first) * duration
    known += duration
  })
  const largest = points.reduce((most, [, value]) => Math.max(most, Math.abs(Number(value))), 0)
  return [
    known > 0 ? withoutNoise(first + area / known, largest) : Number(points[points.length - 1][1]),
    known,
  ]
}

function durationsOf(points: readonly Point[], signal: Signal, bounds: Surroundings): Map<Scalar, number> {
  const durations = new Map<Scalar, number>()
  visitKnown(points, signal, bounds, (value, duration) =>
    durations.set(value, (durations.get(value) ?? 0) + duration),
  )
  return durations
}

/** Fewer points that give the same results up to the last of these. */
function folded(points: readonly Point[], signal: Signal): Point[] {
  const [[start], [end]] = [points[0], points[points.length - 1]]
  if (!signal.states) {
    const mean: Point = [start, ...meanOf(points, signal, { start, end })]
    // The line from the reading before the window ends at the first one in it.
    return signal.isLinear ? [points[0], mean] : [mean]
  }
  let time = start
  return Array.from(durationsOf(points, signal, { start, end }), ([value, duration]): Point => {
    time += duration
    return [time - duration, value, duration]
  })
}

/** No event is expected at or before `settled`. */
export function addPoint(trace: Trace, point: Point, signal: Signal, settled: number): void {
  const { points } = trace
  const [time] = point
  if (time < (trace.foldedUntil ?? -Infinity)) trace.isSpoiled = true
  points.splice(points.findLastIndex(([other]) => other <= time) + 1, 0, point)
  const folding = KEPT_POINTS + (signal.states?.length ?? 0)
  if (points.length <= folding + KEPT_POINTS || points[folding][0] > settled) return
  const [until] = points[folding]
  points.splice(0, folding, ...folded(points.slice(0, folding + 1), signal))
  trace.foldedUntil = Math.max(until, trace.foldedUntil ?? until)
}

export function mergeTraces(into: Trace, later: Trace): void {
  into.points = into.points.concat(later.points)
  into.foldedUntil = later.foldedUntil ?? into.foldedUntil
  into.isSpoiled ||= later.isSpoiled
}

/** A count window may end before a reading in it that came out of order. */
function withNeighbours({ points }: Trace, around: Surroundings): [Point[], Surroundings] {
  const { before, after, start, end } = around
  const all = [...(before ? [before] : []), ...points, ...(after ? [after] : [])]
  return [all, { start, end: Math.max(end, points.at(-1)?.[0] ?? end) }]
}

const EMPTY: Trace = { points: [] }

export function timeWeightedMean(signal: Signal, around: Surroundings, trace = EMPTY): number | null {
  const [points, bounds] = withNeighbours(trace, around)
  if (points.length === 0 || trace.isSpoiled) return null
  const [mean, known] = meanOf(points, signal, bounds)
  // A window of no length has the value that it holds.
  const isKnown = known > 0 || (!signal.isLinear && trace.points.length > 0)
  return isKnown && Number.isFinite(mean) ? mean : null
}

/** In seconds, for each of the signal's states. */
export function timeInState(signal: Signal, around: Surroundings, trace = EMPTY): (number | null)[] {
  const [points, bounds] = withNeighbours(trace, around)
  const durations = durationsOf(points, signal, bounds)
  return (signal.states ?? []).map((state) => (trace.isSpoiled ? null : (durations.get(state) ?? 0) / 1000))
}

// The time-weighted mean needs each value's neighbours in time, and an event may come between any two.
// So a window keeps its latest values, and folds older ones into one value that holds for their time.
import { withoutNoise } from '../../../units/rounding.ts'

export type Point = [time: number, value: number]

export interface Trace {
  /** In time order. */
  points: Point[]
  /** The values before this time are folded. */
  foldedUntil?: number
  /** An event came among the folded values, so the mean is not known. */
  isSpoiled?: boolean
}

/** So many values are kept even though the watermark has passed them. */
const KEPT_POINTS = 100

function meanOf(points: Trace['points'], until: number): number {
  const [[start, first]] = points
  const end = Math.max(until, points[points.length - 1][0])
  if (end <= start) return points[points.length - 1][1]
  let [area, largest] = [0, 0]
  for (const [i, [time, value]] of points.entries()) {
    area += (value - first) * ((points[i + 1]?.[0] ?? end) - time)
    largest = Math.max(largest, Math.abs(value))
  }
  return withoutNoise(first + area / (end - start), largest)
}

/** No event is expected at or before `settled`. */
export function addPoint(trace: Trace, time: number, value: number, settled: number): void {
  const { points } = trace
  if (time < (trace.foldedUntil ?? -Infinity)) trace.isSpoiled = true
  points.splice(points.findLastIndex(([other]) => other <= time) + 1, 0, [time, value])
  if (points.length <= 2 * KEPT_POINTS || points[KEPT_POINTS][0] > settled) return
  const [until] = points[KEPT_POINTS]
  points.splice(0, KEPT_POINTS, [points[0][0], meanOf(points.slice(0, KEPT_POINTS), until)])
  trace.foldedUntil = Math.max(until, trace.foldedUntil ?? until)
}

export function mergeTraces(into: Trace, later: Trace): void {
  into.points = into.points.concat(later.points)
  into.foldedUntil = later.foldedUntil ?? into.foldedUntil
  into.isSpoiled ||= later.isSpoiled
}

/** `opening` is the window's start, and the value that held then. */
export function timeWeightedMean(trace: Trace | undefined, end: number, opening?: Point): number | null {
  const { points: own = [], isSpoiled } = trace ?? {}
  const points = opening ? [opening, ...own] : own
  if (points.length === 0) return null
  const mean = meanOf(points, end)
  return isSpoiled || !Number.isFinite(mean) ? null : mean
}

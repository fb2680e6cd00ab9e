// A time-weighted mean starts from the value that held when its window opened. Readings may come out of order,
// so a key keeps its last one between each two starts of windows, for as long as a window may need it.
import type { Assigner } from '../../time/assigners.ts'
import { isInTimeRange } from '../../time/civil.ts'
import type { Point } from './aggregates/trace.ts'

/** In time order, by the index of each aggregated property that has a time-weighted mean. */
export type LastValues = Record<number, Point[]>

export const lastBefore = (points: readonly Point[] | undefined, time: number) =>
  points?.findLast(([other]) => other < time)

/** Notes a reading. No window is open any more that ends at or before `settled`. */
export function noteLast(
  points: Point[],
  point: Point,
  { firstId, lastId, startOf }: Assigner,
  settled: number,
): void {
  const [time] = point
  const at = points.findLastIndex(([other]) => other <= time) + 1
  const isInSameStretch = (other?: Point) => other !== undefined && lastId(other[0]) === lastId(time)
  if (isInSameStretch(points[at])) return
  if (isInSameStretch(points[at - 1])) {
    points[at - 1] = point
    return
  }
  points.splice(at, 0, point)
  if (!isInTimeRange(settled)) return
  const earliestStart = startOf(firstId(settled))
  while (points.length > 1 && points[1][0] < earliestStart) points.shift()
}

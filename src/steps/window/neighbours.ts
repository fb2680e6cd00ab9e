// An aggregate over time starts from the last reading before its window and, along a line, ends at the first one
// after it. Readings may come out of order, so a key keeps its first and last one between each two bounds of windows,
// for as long as a window may need them.
import type { Assigner } from '../../time/assigners.ts'
import type { Point } from './aggregates/trace.ts'

/** In time order, by the index of each aggregated property that has an aggregate over time. */
export type Neighbours = Record<number, Point[]>

export const lastBefore = (points: readonly Point[] | undefined, time: number) =>
  points?.findLast(([other]) => other < time)

export const firstFrom = (points: readonly Point[] | undefined, time: number) =>
  points?.find(([other]) => other >= time)

export const areBetweenSameBounds = ({ firstId, lastId }: Assigner, a: number, b: number) =>
  lastId(a) === lastId(b) && firstId(a) === firstId(b)

export function noteNeighbour(points: Point[], point: Point, assigner: Assigner): void {
  const at = points.findLastIndex(([other]) => other <= point[0]) + 1
  points.splice(at, 0, point)
  for (let i = Math.min(at + 1, points.length - 2); i >= Math.max(at - 1, 1); i--)
    if (areBetweenSameBounds(assigner, points[i - 1][0], points[i + 1][0])) points.splice(i, 1)
}

/** Keeps the last one before this time. */
export function forgetBefore(points: Point[], time: number): void {
  while (points.length > 1 && points[1][0] < time) points.shift()
}

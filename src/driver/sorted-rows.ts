// The fast path of a step that only sorts: events that come in time order need no buffer to wait in.
import { END } from '../core/batch.ts'
import type { Watermark } from '../core/keyed-agent.ts'
import type { Output } from './output.ts'
import type { Pass } from './pass.ts'

/**
 * Takes segments from `first` on, for as long as their events are in order and no more than `mostWaiting` wait for
 * the watermark. It gives the first segment that is left, and the position of the first event that still waits.
 */
export function passSorted(
  { rows, times, segments, bounds, counts, delivery }: Pass,
  first: number,
  mostWaiting: number,
  marks: Watermark,
  output: Output,
): [segment: number, waiting: number] {
  const { watermarks, inputs } = segments
  const start = first > 0 ? bounds[first - 1] : 0
  let inOrder = start
  let waiting = start
  let segment = first
  for (let from = start; segment < bounds.length && watermarks[segment] < END; from = bounds[segment++]) {
    const to = bounds[segment]
    while (inOrder < to && (inOrder === start || times[rows[inOrder]] >= times[rows[inOrder - 1]])) inOrder++
    const isLate = from < to && !(times[rows[from]] > marks.current)
    if (inOrder < to || isLate || to - waiting > mostWaiting) break
    marks.begin(delivery, inputs ? inputs[segment] : delivery.input, to > from)
    marks.finish(watermarks[segment], to > from)
    while (waiting < to && times[rows[waiting]] <= marks.current) waiting++
    counts[segment] = output.size + waiting - start
    watermarks[segment] = marks.current
  }
  output.forwardAll(rows.subarray(start, waiting))
  return [segment, waiting]
}

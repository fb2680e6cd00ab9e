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
  pass: Pass,
  first: number,
  mostWaiting: number,
  marks: Watermark,
  output: Output,
): [segment: number, waiting: number] {
  const { rows, bounds, counts, delivery } = pass
  const start = first > 0 ? bounds[first - 1] : 0
  const ofInputs = delivery.partitions ? undefined : marks.ofInputs()
  if (!ofInputs) return [first, start]
  const end = release(pass, first, start, mostWaiting, ofInputs, marks.current, output.size)
  if (end === first) return [first, start]
  for (const [input, mark] of ofInputs.entries()) {
    marks.begin(delivery, input, false)
    marks.finish(mark, false)
  }
  const waiting = start + counts[end - 1] - output.size
  output.forwardAll(rows.subarray(start, waiting))
  return [end, waiting]
}

/** Notes each segment's count and watermark, brings `ofInputs` up to date, and gives the first segment that is left. */
function release(
  { rows, times, segments: { watermarks, inputs }, bounds, counts, delivery }: Pass,
  first: number,
  start: number,
  mostWaiting: number,
  ofInputs: Float64Array,
  before: number,
  outputSize: number,
): number {
  // The sign tells V8 that it is a number, which it then need not box.
  let watermark = +before
  let inOrder = start
  let waiting = start
  let segment = first
  for (let from = start; segment < bounds.length && watermarks[segment] < END; from = bounds[segment++]) {
    const to = bounds[segment]
    while (inOrder < to && (inOrder === start || times[rows[inOrder]] >= times[rows[inOrder - 1]])) inOrder++
    const isLate = from < to && !(times[rows[from]] > watermark)
    if (inOrder < to || isLate || to - waiting > mostWaiting) break
    const input = inputs ? inputs[segment] : delivery.input
    if (watermarks[segment] > ofInputs[input]) ofInputs[input] = watermarks[segment]
    let slowest = ofInputs[0]
    for (let other = 1; other < ofInputs.length; other++)
      if (ofInputs[other] < slowest) slowest = ofInputs[other]
    if (slowest > watermark) watermark = slowest
    while (waiting < to && times[rows[waiting]] <= watermark) waiting++
    counts[segment] = outputSize + waiting - start
    watermarks[segment] = watermark
  }
  return segment
}

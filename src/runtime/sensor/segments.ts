// For a pipeline in which a record reaches some sensor by two ways, or the records of data sets alternate. Its results
// must be those of one record at a time, so batches have segments, and inputs that meet are interleaved by those.
import { allRows, type Batch, END, NO_WATERMARK, type Segments } from '../../core/batch.ts'
import type { SensorPlan } from '../../plan/plan.ts'

/** The names of the sensors whose events will yet be put in order with those of another. They come sources first. */
export function sensorsThatMeet(
  sensors: readonly SensorPlan[],
  sharingSinks: readonly string[],
): Set<string> {
  const meeting = new Set(sharingSinks)
  for (const { name, inputs, control } of sensors.toReversed()) {
    if (control !== undefined) meeting.add(name).add(control)
    if (inputs.length < 2 && !meeting.has(name)) continue
    for (const input of inputs) if ('sensor' in input) meeting.add(input.sensor)
  }
  return meeting
}

/** `times` are for a feed that is in time order, where the next row's time gives a watermark. */
export function segmentByRecord(batch: Batch, times?: Float64Array): Batch {
  const { rows, watermark } = batch
  return rows.length < 2 ? batch : { ...batch, segments: onePerRow(rows, watermark, times) }
}

function onePerRow(rows: Uint32Array, watermark: number, times?: Float64Array): Segments {
  const ends = new Uint32Array(rows.length)
  const watermarks = new Float64Array(rows.length).fill(NO_WATERMARK)
  watermarks[rows.length - 1] = watermark
  for (let i = 0; i < rows.length; i++) {
    ends[i] = rows[i] + 1
    if (i > 0 && times && Number.isFinite(times[rows[i]])) watermarks[i - 1] = times[rows[i]] - 1
  }
  return { ends, causes: allRows(rows.length), watermarks }
}

/** For each segment, the slowest watermark of all streams so far. `streams` has that of each, and is brought up to date. */
export function slowestOf(
  streams: Float64Array,
  given: Float64Array,
  inputs: Uint32Array | number,
): Float64Array {
  const slowest = new Float64Array(given.length).fill(END)
  for (let i = 0; i < given.length; i++) {
    const stream = typeof inputs === 'number' ? inputs : inputs[i]
    // A batch with no watermark says nothing. One with a lower watermark follows a clock that was set back.
    if (given[i] > NO_WATERMARK && streams[stream] < END) streams[stream] = given[i]
    for (let each = 0; each < streams.length; each++) slowest[i] = Math.min(slowest[i], streams[each])
  }
  return slowest
}

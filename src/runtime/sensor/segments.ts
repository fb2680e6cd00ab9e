// For a pipeline in which a record reaches some sensor by two ways, or the records of data sets alternate. Its results
// must be those of one record at a time, so batches have segments, and inputs that meet are interleaved by those.
// The loops are given arrays, not batches, whose many shapes would make V8 compile them again and again.
import {
  allRows,
  type Batch,
  boundsOf,
  END,
  NO_WATERMARK,
  type Segments,
  segmentsOf,
} from '../../core/batch.ts'
import { assemble } from '../../core/columns.ts'
import type { SensorPlan } from '../../plan/plan.ts'
import { operatorOf } from '../../steps/index.ts'

/** Interleaving multiplies rows and columns. Larger parts are no faster, and take more memory. */
const MOST_SEGMENTED_ROWS = 4096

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

/** How many records may go through together. A flood of events waits for later batches, so none may follow its cause. */
export function mostSegmentedOf(sensors: readonly SensorPlan[], meeting: ReadonlySet<string>): number {
  const steps = sensors.flatMap(({ name, steps }) => (meeting.has(name) ? steps : []))
  return steps.some((step) => operatorOf(step).fillsGaps?.(step)) ? 1 : MOST_SEGMENTED_ROWS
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

/** Adds a batch's segments and rows to the counts of their causes. Each count stands one after its cause. */
function countByCause(
  causes: Uint32Array,
  bounds: Uint32Array,
  segments: Uint32Array,
  rows: Uint32Array,
): void {
  for (let i = 0, from = 0; i < causes.length; from = bounds[i++]) {
    segments[causes[i] + 1]++
    rows[causes[i] + 1] += bounds[i] - from
  }
}

function accumulate(counts: Uint32Array): number {
  for (let i = 1; i < counts.length; i++) counts[i] += counts[i - 1]
  return counts[counts.length - 1]
}

type Merged = Required<Segments> & { readonly parts: Uint32Array; readonly picks: Uint32Array }

/** Puts a batch's segments and rows at the next free places of their causes, and gives the places of its rows. */
function place(
  merged: Merged,
  part: number,
  input: number,
  rows: Uint32Array,
  causes: Uint32Array,
  watermarks: Float64Array,
  bounds: Uint32Array,
  nextSegment: Uint32Array,
  nextRow: Uint32Array,
): Uint32Array {
  const places = new Uint32Array(rows.length)
  for (let i = 0, at = 0; i < causes.length; i++) {
    const cause = causes[i]
    let row = nextRow[cause]
    for (; at < bounds[i]; at++, row++) {
      merged.parts[row] = part
      merged.picks[row] = rows[at]
      places[at] = row
    }
    const segment = nextSegment[cause]++
    nextRow[cause] = merged.ends[segment] = row
    merged.causes[segment] = cause
    merged.inputs[segment] = input
    merged.watermarks[segment] = watermarks[i]
  }
  return places
}

/** Orders segments by their cause, and then as the batches are. For each row, `parts` and `picks` tell its source. */
function merge(batches: readonly Batch[]): [Merged, places: Uint32Array[]] {
  const own = batches.map(segmentsOf)
  const bounds = batches.map(boundsOf)
  const lastCause = Math.max(...own.map(({ causes }) => causes[causes.length - 1]))
  const [nextSegment, nextRow] = [new Uint32Array(lastCause + 2), new Uint32Array(lastCause + 2)]
  for (const [part, { causes }] of own.entries()) countByCause(causes, bounds[part], nextSegment, nextRow)
  const [count, size] = [accumulate(nextSegment), accumulate(nextRow)]
  const merged = {
    ends: new Uint32Array(count),
    causes: new Uint32Array(count),
    inputs: new Uint32Array(count),
    watermarks: new Float64Array(count),
    parts: new Uint32Array(size),
    picks: new Uint32Array(size),
  }
  const places = batches.map(({ rows, input = 0 }, part) =>
    place(
      merged,
      part,
      input,
      rows,
      own[part].causes,
      own[part].watermarks,
      bounds[part],
      nextSegment,
      nextRow,
    ),
  )
  return [merged, places]
}

/** The batches' rows in the order of their segments: for each that has any, the index of its batch and its rows. */
export function* rowsBySegment(batches: readonly Batch[]): Iterable<[part: number, rows: Uint32Array]> {
  const [{ ends, parts, picks }] = merge(batches)
  for (let i = 0, from = 0; i < ends.length; from = ends[i++])
    if (ends[i] > from) yield [parts[from], picks.subarray(from, ends[i])]
}

/** Makes one batch of those that a sensor's inputs have given, which have the same columns. */
export function interleave(batches: readonly Batch[]): Batch {
  const [{ parts, picks, ...segments }, places] = merge(batches)
  const size = picks.length
  const copiesOf = (column: number) =>
    batches.map(({ columns, rows, size }, part) => ({
      cells: columns[column],
      from: rows.length < size ? rows : undefined,
      to: places[part],
    }))
  return {
    ...batches[batches.length - 1],
    columns: batches[0].columns.map((_, column) => assemble(size, copiesOf(column))),
    size,
    rows: allRows(size),
    origins: { kind: 'picked', from: batches.map(({ origins }) => origins), rows: picks, parts },
    segments,
  }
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

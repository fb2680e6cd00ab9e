// For a pipeline in which a record reaches some sensor by two ways. Its results must be those of one record at a
// time, so a batch has a segment for each record, and inputs that meet again are interleaved by those.
// The loops are given arrays, not batches, whose many shapes would make V8 compile them again and again.
import { allRows, type Batch, END, NO_WATERMARK, type Segments, segmentsOf } from '../../core/batch.ts'
import { assemble } from '../../core/columns.ts'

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

/** A place in a batch's segments. `at` indexes `rows`, and `places` tells where each of those has gone. */
function cursorOn(batch: Batch) {
  const { rows, input = 0 } = batch
  const { ends, causes, watermarks } = segmentsOf(batch)
  return { rows, input, ends, causes, watermarks, places: new Uint32Array(rows.length), segment: 0, at: 0 }
}

/** Orders segments by their cause, and then as the cursors are. For each row, `parts` and `picks` tell its source. */
function merge(cursors: readonly ReturnType<typeof cursorOn>[]) {
  const count = cursors.reduce((sum, { ends }) => sum + ends.length, 0)
  const size = cursors.reduce((sum, { rows }) => sum + rows.length, 0)
  const [ends, causes, inputs, parts, picks] = [count, count, count, size, size].map(
    (n) => new Uint32Array(n),
  )
  const merged = { ends, causes, inputs, watermarks: new Float64Array(count), parts, picks }
  for (let cause = 0, next = 0, row = 0; next < count; cause++) {
    for (let part = 0; part < cursors.length; part++) {
      const own = cursors[part]
      for (; own.segment < own.ends.length && own.causes[own.segment] === cause; own.segment++, next++) {
        for (; own.at < own.rows.length && own.rows[own.at] < own.ends[own.segment]; own.at++, row++) {
          parts[row] = part
          picks[row] = own.rows[own.at]
          own.places[own.at] = row
        }
        ends[next] = row
        causes[next] = cause
        inputs[next] = own.input
        merged.watermarks[next] = own.watermarks[own.segment]
      }
    }
  }
  return merged
}

/** The batches' rows in the order of their segments: for each that has any, the index of its batch and its rows. */
export function* rowsBySegment(batches: readonly Batch[]): Iterable<[part: number, rows: Uint32Array]> {
  const { ends, parts, picks } = merge(batches.map(cursorOn))
  for (let i = 0, from = 0; i < ends.length; from = ends[i++])
    if (ends[i] > from) yield [parts[from], picks.subarray(from, ends[i])]
}

/** Makes one batch of those that a sensor's inputs have given, which have the same columns. */
export function interleave(batches: readonly Batch[]): Batch {
  const cursors = batches.map(cursorOn)
  const { parts, picks, ...segments } = merge(cursors)
  const size = picks.length
  const copiesOf = (column: number) =>
    batches.map(({ columns, rows }, part) => ({
      cells: columns[column],
      from: rows,
      to: cursors[part].places,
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

// For a pipeline in which a record reaches some sensor by two ways. Its results must be those of one record at a
// time, so a batch has a segment for each record, and inputs that meet again are interleaved by those.
import { allRows, type Batch, NO_WATERMARK, segmentsOf } from '../../core/batch.ts'
import { assemble } from '../../core/columns.ts'

/** `times` are for a feed that is in time order, where the next row's time gives a watermark. */
export function segmentByRecord(batch: Batch, times?: Float64Array): Batch {
  const { rows } = batch
  if (rows.length < 2) return batch
  const watermarks = new Float64Array(rows.length).fill(NO_WATERMARK)
  for (let i = 1; times && i < rows.length; i++)
    if (Number.isFinite(times[rows[i]])) watermarks[i - 1] = times[rows[i]] - 1
  watermarks[rows.length - 1] = batch.watermark
  return {
    ...batch,
    segments: { ends: rows.map((row) => row + 1), causes: allRows(rows.length), watermarks },
  }
}

/** Visits the batches' segments by their cause, and then in the order of the batches. `from` and `to` index `rows`. */
export function eachSegment(
  batches: readonly Batch[],
  visit: (part: number, segment: number, from: number, to: number) => void,
): void {
  const cursors = batches.map((batch) => {
    const { ends, causes } = segmentsOf(batch)
    return { ends, causes, rows: batch.rows, segment: 0, at: 0 }
  })
  const lastCause = Math.max(...cursors.map(({ causes }) => causes[causes.length - 1]))
  for (let cause = 0; cause <= lastCause; cause++) {
    for (let part = 0; part < cursors.length; part++) {
      const cursor = cursors[part]
      const { ends, causes, rows } = cursor
      for (; cursor.segment < ends.length && causes[cursor.segment] === cause; cursor.segment++) {
        const from = cursor.at
        while (cursor.at < rows.length && rows[cursor.at] < ends[cursor.segment]) cursor.at++
        visit(part, cursor.segment, from, cursor.at)
      }
    }
  }
}

/** Makes one batch of those that a sensor's inputs have given, which have the same columns. */
export function interleave(batches: readonly Batch[]): Batch {
  const given = batches.map(segmentsOf)
  const count = given.reduce((sum, { ends }) => sum + ends.length, 0)
  const size = batches.reduce((sum, { rows }) => sum + rows.length, 0)
  const [ends, causes, inputs] = [1, 2, 3].map(() => new Uint32Array(count))
  const watermarks = new Float64Array(count)
  const [parts, picks] = [new Uint32Array(size), new Uint32Array(size)]
  const moves = batches.map(({ rows }) => ({ from: rows, to: new Uint32Array(rows.length) }))
  let next = 0
  let row = 0
  eachSegment(batches, (part, segment, from, to) => {
    const { rows, input = 0 } = batches[part]
    for (let at = from; at < to; at++, row++) {
      parts[row] = part
      picks[row] = rows[at]
      moves[part].to[at] = row
    }
    ends[next] = row
    causes[next] = given[part].causes[segment]
    inputs[next] = input
    watermarks[next++] = given[part].watermarks[segment]
  })
  const copiesOf = (column: number) =>
    batches.map(({ columns }, part) => ({ cells: columns[column], ...moves[part] }))
  return {
    ...batches[batches.length - 1],
    columns: batches[0].columns.map((_, column) => assemble(size, copiesOf(column))),
    size,
    rows: allRows(size),
    origins: { kind: 'picked', from: batches.map(({ origins }) => origins), rows: picks, parts },
    segments: { ends, causes, watermarks, inputs },
  }
}

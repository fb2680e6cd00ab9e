// Puts the segments of several batches in the order of their causes, by a counting sort.
// The loops are given arrays, not batches, whose many shapes would make V8 compile them again and again.
import { allRows, type Batch, boundsOf, type Segments, segmentsOf } from '../../core/batch.ts'
import { assemble } from '../../core/columns.ts'

function arraysOf(batch: Batch, index: number) {
  const { rows, input = 0 } = batch
  const { causes, watermarks } = segmentsOf(batch)
  return { index, input, rows, causes, watermarks, bounds: boundsOf(batch) }
}

type Part = ReturnType<typeof arraysOf>

/** By cause, the next free place for a segment and for a row. */
type Places = { readonly segments: Uint32Array; readonly rows: Uint32Array }

/** For each row, `parts` has the index of its batch and `picks` its row there. */
type Merged = Required<Segments> & { readonly parts: Uint32Array; readonly picks: Uint32Array }

/** Each count stands one after its cause, so that adding them up gives where each cause begins. */
function countByCause({ causes, bounds }: Part, { segments, rows }: Places): void {
  for (let i = 0, from = 0; i < causes.length; from = bounds[i++]) {
    segments[causes[i] + 1]++
    rows[causes[i] + 1] += bounds[i] - from
  }
}

function accumulate(counts: Uint32Array): number {
  for (let i = 1; i < counts.length; i++) counts[i] += counts[i - 1]
  return counts[counts.length - 1]
}

/** Gives where each of its rows has gone. */
function place(
  { index, input, rows, causes, watermarks, bounds }: Part,
  next: Places,
  merged: Merged,
): Uint32Array {
  const places = new Uint32Array(rows.length)
  for (let i = 0, at = 0; i < causes.length; i++) {
    const cause = causes[i]
    let row = next.rows[cause]
    for (; at < bounds[i]; at++, row++) {
      merged.parts[row] = index
      merged.picks[row] = rows[at]
      places[at] = row
    }
    const segment = next.segments[cause]++
    next.rows[cause] = merged.ends[segment] = row
    merged.causes[segment] = cause
    merged.inputs[segment] = input
    merged.watermarks[segment] = watermarks[i]
  }
  return places
}

/** The segments of one cause go as the batches are. */
function merge(batches: readonly Batch[]): [Merged, places: Uint32Array[]] {
  const parts = batches.map(arraysOf)
  const lastCause = Math.max(...parts.map(({ causes }) => causes[causes.length - 1]))
  const next = { segments: new Uint32Array(lastCause + 2), rows: new Uint32Array(lastCause + 2) }
  for (const part of parts) countByCause(part, next)
  const [count, size] = [accumulate(next.segments), accumulate(next.rows)]
  const merged = {
    ends: new Uint32Array(count),
    causes: new Uint32Array(count),
    inputs: new Uint32Array(count),
    watermarks: new Float64Array(count),
    parts: new Uint32Array(size),
    picks: new Uint32Array(size),
  }
  return [merged, parts.map((part) => place(part, next, merged))]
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

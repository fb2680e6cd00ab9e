import { type Batch, boundsOf, type Segments, segmentsOf } from '../core/batch.ts'
import type { Delivery } from '../core/keyed-agent.ts'

/** A batch as the driver's loops see it. Batches have many shapes, and each would make V8 compile those again. */
export interface Pass {
  readonly rows: Uint32Array
  readonly times: Float64Array
  /** Each watermark is replaced by that of the output. */
  readonly segments: Segments
  /** For each segment, the position in `rows` before which it ends. */
  readonly bounds: Uint32Array
  /** For each segment, the size of the output after it. */
  readonly counts: Uint32Array
  readonly delivery: Delivery & { readonly input: number }
}

export function passOf(batch: Batch, timeColumn: number, { arrival, partitions }: Delivery): Pass {
  const { rows, input = 0 } = batch
  const { ends, causes, watermarks, inputs } = segmentsOf(batch)
  return {
    rows,
    times: batch.columns[timeColumn] as Float64Array,
    segments: { ends, causes, watermarks: watermarks.slice(), inputs },
    bounds: boundsOf(batch),
    counts: new Uint32Array(ends.length),
    delivery: { arrival, partitions, input },
  }
}

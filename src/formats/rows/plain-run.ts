import { NO_BYTES } from '../../core/encoding.ts'
import type { PlainRun } from '../../core/format.ts'

/** A run that a fast path fills, again and again. */
export type OpenRun = { -readonly [Part in keyof PlainRun]: PlainRun[Part] }

/** Few enough that a run's bounds and bytes stay in the processor's cache while each of its columns is read. */
const MOST_BOUNDS = 6144

export function emptyRun(width: number, cells: readonly number[], kinds?: PlainRun['kinds']): OpenRun {
  const stride = 2 * (width + 1)
  return {
    bytes: NO_BYTES,
    bounds: new Int32Array(Math.max(MOST_BOUNDS, stride)),
    stride,
    count: 0,
    cells,
    kinds,
  }
}

export const hasRoom = ({ bounds, stride, count }: PlainRun) => (count + 1) * stride <= bounds.length

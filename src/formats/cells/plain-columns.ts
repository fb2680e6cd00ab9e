// Reads one cell of every row of a run, in a loop that knows its type. Each kind has a loop of its own, since a
// shared one could inline none of them. A cell that is not plain stays missing, and the loop then gives false.
import type { TextColumn } from '../../core/batch.ts'
import type { PlainRun } from '../../core/format.ts'
import type { Cell } from '../../core/schema.ts'
import { viewOf } from '../bytes/view.ts'
import { plainMinute, plainNumber, plainSeconds } from './bytes.ts'
import type { TextCache } from './text-cache.ts'

/** The run's first row is `into[first]`. */
export type ColumnReader = (
  run: PlainRun,
  cell: number,
  into: Float64Array | Cell[],
  first: number,
  mark: number,
) => boolean

export const readDecimals: ColumnReader = ({ bytes, bounds, stride, count }, cell, into, first, mark) => {
  const values = into as Float64Array
  let isAllPlain = true
  for (let row = 0, at = 2 * cell; row < count; row++, at += stride) {
    const value = plainNumber(bytes, bounds[at], bounds[at + 1], mark)
    values[first + row] = value
    if (Number.isNaN(value) && bounds[at] < bounds[at + 1]) isAllPlain = false
  }
  return isAllPlain
}

/** Whole numbers from `least` to `most`, times `factor`. */
export const readingWholes =
  (least: number, most: number, factor = 1): ColumnReader =>
  ({ bytes, bounds, stride, count }, cell, into, first) => {
    let isAllPlain = true
    for (let row = 0, at = 2 * cell; row < count; row++, at += stride) {
      const value = factor * plainNumber(bytes, bounds[at], bounds[at + 1], -1)
      if (value >= least && value <= most) into[first + row] = value
      else if (bounds[at] < bounds[at + 1]) isAllPlain = false
    }
    return isAllPlain
  }

/** Neighbouring rows mostly share their minute, which is two words of eight bytes. */
export const readTimes: ColumnReader = ({ bytes, bounds, stride, count }, cell, into, first) => {
  const times = into as Float64Array
  const view = viewOf(bytes)
  let isAllPlain = true
  let [date, clock, minute] = [Number.NaN, Number.NaN, Number.NaN]
  for (let row = 0, at = 2 * cell; row < count; row++, at += stride) {
    const from = bounds[at]
    const seconds = bounds[at + 1] - from >= 19 ? plainSeconds(bytes, from, bounds[at + 1]) : -1
    if (seconds >= 0 && (view.getFloat64(from) !== date || view.getFloat64(from + 8) !== clock)) {
      date = view.getFloat64(from)
      clock = view.getFloat64(from + 8)
      minute = plainMinute(bytes, from)
    }
    if (seconds >= 0 && !Number.isNaN(minute)) times[first + row] = minute + seconds
    else if (from < bounds[at + 1]) isAllPlain = false
  }
  return isAllPlain
}

export const readingTexts =
  (cache: TextCache): ColumnReader =>
  ({ bytes, bounds, stride, count }, cell, into, first) => {
    const texts = into as Cell[]
    const { codes } = into as TextColumn
    let isAllPlain = true
    for (let row = 0, at = 2 * cell; row < count; row++, at += stride) {
      if (bounds[at] === bounds[at + 1]) continue
      const code = cache.codeOf(bytes, bounds[at], bounds[at + 1])
      if (code === 0) isAllPlain = false
      else texts[first + row] = cache.texts[code] as string
      if (codes) codes[first + row] = code
    }
    return isAllPlain
  }

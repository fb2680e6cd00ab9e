import { allRows, cellAt } from '../../src/core/batch.ts'
import { originOf } from '../../src/formats/rows/origin-of.ts'

/** `cells` are its rows, dead ones too. `ends`, `watermarks` and `inputs` have an item for each segment. */
export const segmentedBatch = ({ columns, cells, rows, ends, watermarks, inputs }) => ({
  columns,
  size: cells.length,
  rows: Uint32Array.from(rows),
  arrival: 0,
  watermark: watermarks.at(-1),
  origins: { kind: 'listed', list: cells.map((row) => ({ raw: `${row}` })) },
  segments: {
    ends: Uint32Array.from(ends),
    causes: allRows(ends.length),
    watermarks: Float64Array.from(watermarks),
    inputs: Uint32Array.from(inputs),
  },
})

/**
 * Has a new driver go on from `saved`, take the batch, and save again. Each event that it puts out is given as its
 * segment, its origin and its cells.
 */
export function resumeWith(driver, saved, batch) {
  driver.restore([...saved].filter(([, value]) => value !== undefined))
  const { rows, columns, origins, segments } = driver.process(batch)
  for (const [name, value] of driver.save()) saved.set(name, structuredClone(value))
  const events = Array.from(rows, (row) => [
    segments.ends.findIndex((end) => end > row),
    originOf(origins, row),
    ...columns.map((column) => cellAt(column, row)),
  ])
  return { events, watermarks: segments.watermarks }
}

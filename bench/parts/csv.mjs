// CSV to JSON Lines: three conversions, a range filter and nesting, beside a papaparse script.
import assert from 'node:assert'
import path from 'node:path'
import { CLI, compareLines, measure, race, seededRandom, writeLines } from '../measure.mjs'

const ROWS = 2_000_000
const MODEL = path.join(import.meta.dirname, '../models/wells.ttl')
const BASELINE = path.join(import.meta.dirname, '../baselines/csv.mjs')

/** Fifty wells. About one row in a hundred is too hot, and is filtered. */
function writeHistory(file, rows) {
  const random = seededRandom()
  const reading = (least, most) => (least + random() * (most - least)).toFixed(2)
  writeLines(file, 'time,id,temp_f,pressure_psi,flow_gpm', rows, (row) => {
    const time = new Date(Date.UTC(2026, 0, 1) + row * 20).toISOString()
    return `${time},well-${row % 50},${reading(60, 668)},${reading(500, 5000)},${reading(0, 900)}`
  })
}

export default async function csv(cwd) {
  const ours = [CLI, 'run', MODEL, '--input', 'in.csv', '--sink', 'ours.jsonl']
  writeHistory(path.join(cwd, 'in.csv'), ROWS)
  const { speedUp, memory } = await race([BASELINE, 'in.csv', 'plain.jsonl'], ours, { cwd })
  const { lines } = await compareLines(path.join(cwd, 'ours.jsonl'), path.join(cwd, 'plain.jsonl'))
  console.log(`  ${ROWS} rows in, ${lines} events out, the same text from both`)

  writeHistory(path.join(cwd, 'in.csv'), 3 * ROWS)
  const larger = await measure(ours, { cwd })
  console.log(
    `  peak memory: ${memory.toFixed(0)} MB, and ${larger.memory.toFixed(0)} MB for three times the rows`,
  )
  assert(speedUp >= 2, 'it is less than twice as fast as the plain script')
  // The peak varies by a fifth with when buffers are collected. Keeping 16 bytes a row would exceed this.
  assert(larger.memory < 1.5 * memory, 'memory grows with the file')
}

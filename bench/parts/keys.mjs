// What windows cost with many keys.
import assert from 'node:assert'
import fs from 'node:fs'
import path from 'node:path'
import { measure, median, ROUNDS, writeLines } from '../measure.mjs'
import { HEADER, reading, windowing } from '../readings.mjs'
import { atLeast, under } from '../targets.mjs'

async function rateWithManyKeys(cwd) {
  const [rows, perMinute] = [6_000_000, 3_000_000]
  for (const keys of [100, 100_000])
    writeLines(path.join(cwd, `${keys}.csv`), HEADER, rows, (row) => reading(row, keys, perMinute))
  const ratios = []
  for (let round = 0; round < ROUNDS; round++) {
    const few = await measure(windowing('100.csv', 'out.jsonl'), { cwd })
    const many = await measure(windowing('100000.csv', 'out.jsonl'), { cwd })
    console.log(
      `  ${few.wall.toFixed(2)} s with 100 keys, ${many.wall.toFixed(2)} s and ${many.memory.toFixed(0)} MiB with 100,000`,
    )
    ratios.push(few.wall / many.wall)
  }
  return median(ratios)
}

/** The first million close when time passes them, and the second at the end. */
async function memoryWithMillionWindows(cwd) {
  const keys = 1_000_000
  writeLines(path.join(cwd, 'million.csv'), HEADER, 2 * keys, (row) => reading(row, keys, keys))
  const { memory } = await measure(windowing('million.csv', 'out.jsonl'), { cwd })
  let events = 0
  for await (const _ of (await fs.promises.open(path.join(cwd, 'out.jsonl'))).readLines()) events++
  assert.equal(events, 2 * keys)
  return memory
}

export default async (cwd) => [
  { workload: '100,000 keys', baseline: 'the rate with 100', ...atLeast(0.7, await rateWithManyKeys(cwd)) },
  {
    workload: 'peak memory with a million open windows',
    ...under(400, await memoryWithMillionWindows(cwd), 'MiB'),
  },
]

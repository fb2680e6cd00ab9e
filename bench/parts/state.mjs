// What windows cost as length and disorder grow.
import assert from 'node:assert'
import fs from 'node:fs'
import path from 'node:path'
import { compareLines, measure, writeLines } from '../measure.mjs'
import { HEADER, reading, START, windowing } from '../readings.mjs'

const HEAP_LIMIT = 64

/** Devices come and go, so a step that never forgot one would grow. */
async function longStream(cwd) {
  const peaks = []
  for (const rows of [1_000_000, 10_000_000]) {
    const file = path.join(cwd, 'stream.csv')
    writeLines(
      file,
      HEADER,
      rows,
      (row) => `${START + row * 10},device-${(row % 100) + 100 * Math.floor(row / 6000)},${row % 97}`,
    )
    const input = fs.openSync(file)
    peaks.push(
      (await measure(windowing('-', 'stream.jsonl'), { cwd, stdio: [input, 'ignore', 'pipe', 'pipe'] }))
        .memory,
    )
    fs.closeSync(input)
  }
  console.log(
    `  peak memory on a stream: ${peaks[0].toFixed(0)} MiB, and ${peaks[1].toFixed(0)} MiB on one ten times as long`,
  )
  assert(peaks[1] < 1.5 * peaks[0], 'memory grows with the stream')
}

async function reversedFile(cwd) {
  const rows = 3_000_000
  const limited = (name) =>
    measure([`--max-old-space-size=${HEAP_LIMIT}`, ...windowing(`${name}.csv`, `${name}.jsonl`)], { cwd })
  writeLines(path.join(cwd, 'sorted.csv'), HEADER, rows, (row) => reading(row, 100, 6000))
  writeLines(path.join(cwd, 'reversed.csv'), HEADER, rows, (row) => reading(rows - 1 - row, 100, 6000))
  const size = fs.statSync(path.join(cwd, 'reversed.csv')).size / 2 ** 20
  assert(size > HEAP_LIMIT, 'the file must be larger than the heap')
  const [sorted, reversed] = [await limited('sorted'), await limited('reversed')]
  const { lines } = await compareLines(path.join(cwd, 'sorted.jsonl'), path.join(cwd, 'reversed.jsonl'))
  console.log(
    `  a reversed file of ${size.toFixed(0)} MB under a heap limit of ${HEAP_LIMIT} MB: the same ${lines} windows,`,
  )
  console.log(
    `  in ${(reversed.wall / sorted.wall).toFixed(1)} times the time of the sorted file, with a peak of ${reversed.memory.toFixed(0)} MiB`,
  )
}

export default async function state(cwd) {
  for (const check of [longStream, reversedFile]) await check(cwd)
}

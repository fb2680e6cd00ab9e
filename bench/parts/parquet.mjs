// A million rows from CSV into Parquet, beside DuckDB's COPY of the same rows, and then back out of it.
import assert from 'node:assert'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { pythonWithParquet } from '../../scripts/services/python.mjs'
import { CLI, measure, median, ROUNDS } from '../measure.mjs'
import { TABLE_MODEL, writeTable } from '../table.mjs'
import { under } from '../targets.mjs'

const ROWS = Number(process.env.ROWS ?? 1_000_000)

/** Python's own start and the import are left out of the time. */
const COPY = `import duckdb, time
wall, cpu = time.perf_counter(), time.process_time()
duckdb.sql("COPY (FROM 'in.csv') TO 'theirs.parquet' (COMPRESSION zstd)")
print(time.perf_counter() - wall, time.process_time() - cpu)`
const COMPARE = `import duckdb
print(duckdb.sql("SELECT count(*) FROM (FROM 'ours.parquet' INTERSECT ALL FROM 'theirs.parquet')").fetchall()[0][0])`

export default async function parquet(cwd) {
  const python = (code) => execFileSync(pythonWithParquet(), ['-c', code], { cwd, encoding: 'utf8' }).trim()
  const megabytes = (name) => (fs.statSync(path.join(cwd, name)).size / 1e6).toFixed(1)
  const write = () => measure([CLI, 'run', 'model.ttl', '--sink', 'ours.parquet'], { cwd })
  const read = () => measure([CLI, 'run', 'back.ttl', '--sink', '/dev/null'], { cwd })
  fs.writeFileSync(path.join(cwd, 'model.ttl'), TABLE_MODEL)
  fs.writeFileSync(
    path.join(cwd, 'back.ttl'),
    TABLE_MODEL.replace('in.csv', 'ours.parquet').replace('sc:Csv', 'sc:Parquet'),
  )
  writeTable(cwd, ROWS)
  const rounds = []
  for (let round = 0; round < ROUNDS; round++) {
    const { wall, cpu, memory } = await write()
    const [theirWall, theirCpu] = python(COPY).split(' ').map(Number)
    assert.equal(python(COMPARE), `${ROWS}`)
    console.log(
      `  DuckDB ${theirWall.toFixed(2)} s, ${theirCpu.toFixed(2)} s of CPU, ${megabytes('theirs.parquet')} MB;`,
      `streamconnect ${wall.toFixed(2)} s, ${cpu.toFixed(2)} s of CPU, ${megabytes('ours.parquet')} MB, ${memory.toFixed(0)} MiB`,
    )
    rounds.push({ ratio: wall / theirWall, memory })
  }
  const back = await read()
  console.log(`  read back in ${back.wall.toFixed(2)} s, ${back.memory.toFixed(0)} MiB`)
  writeTable(cwd, 3 * ROWS)
  const growth = (await write()).memory / median(rounds.map(({ memory }) => memory))
  return [
    {
      workload: 'CSV to Parquet',
      baseline: 'DuckDB',
      ...under(3, median(rounds.map(({ ratio }) => ratio)), '×'),
    },
    { workload: 'its memory with three times the rows', ...under(1.25, growth, '×') },
    {
      workload: 'the memory of reading those back',
      ...under(1.25, (await read()).memory / back.memory, '×'),
    },
  ]
}

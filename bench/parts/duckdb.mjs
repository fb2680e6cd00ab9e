// The first workload and the windows beside DuckDB, with its default threads and the types stated.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { pythonWithParquet } from '../../scripts/services/python.mjs'
import { inBench } from '../live.mjs'
import { areClose, CLI, compareLines, measure, median, ROUNDS } from '../measure.mjs'
import { under } from '../targets.mjs'
import { writeCsv } from '../wells.mjs'

const ROWS = `read_csv('in.csv', header = true, auto_detect = false, columns = {
  time: 'TIMESTAMP', id: 'VARCHAR', temp_f: 'DOUBLE', pressure_psi: 'DOUBLE', flow_gpm: 'DOUBLE' })`

const WORKLOADS = [
  {
    workload: 'CSV to JSON Lines',
    model: 'wells',
    target: 0.9,
    query: `SELECT epoch_ms(time) AS timestamp, id, {
        temperature: round((temp_f - 32) * 5 / 9, 3),
        pressure: round(pressure_psi * 0.06894757293168362, 3),
        flow: round(flow_gpm * 3.785411784, 3) } AS readings
      FROM ${ROWS} WHERE round((temp_f - 32) * 5 / 9, 3) <= 350`,
  },
  {
    workload: 'one-minute windows, with no tolerance',
    model: 'minutes',
    target: 1.5,
    query: `SELECT minute * 60000 + 59999 AS timestamp, id,
        { mean: avg(temp_f), min: min(temp_f), max: max(temp_f) } AS temperature,
        { id: minute, start: minute * 60000, "end": minute * 60000 + 60000, count: count(*) } AS "window"
      FROM (SELECT *, epoch_ms(time) // 60000 AS minute FROM ${ROWS}) GROUP BY minute, id ORDER BY minute, min(time)`,
  },
]

const COPY = `import duckdb, sys; duckdb.sql(f"COPY ({sys.argv[1]}) TO 'theirs.jsonl' (FORMAT json)")`

export default async function duckdb(cwd) {
  const python = pythonWithParquet()
  const outputs = ['ours.jsonl', 'theirs.jsonl'].map((name) => path.join(cwd, name))
  const results = []
  writeCsv(path.join(cwd, 'in.csv'))
  for (const { workload, model, target, query } of WORKLOADS) {
    const running = [CLI, 'run', inBench(`models/${model}.ttl`), '--input', 'in.csv', '--sink', 'ours.jsonl']
    const ratios = []
    for (let round = 0; round < ROUNDS; round++) {
      for (const file of outputs) fs.rmSync(file, { force: true })
      const started = performance.now()
      execFileSync(python, ['-c', COPY, query], { cwd })
      const theirs = (performance.now() - started) / 1000
      const { wall, cpu, memory } = await measure(running, { cwd })
      console.log(
        `  DuckDB ${theirs.toFixed(2)} s; streamconnect ${wall.toFixed(2)} s, ${cpu.toFixed(2)} s of CPU, ${memory.toFixed(0)} MiB`,
      )
      ratios.push(wall / theirs)
    }
    console.log(`  ${(await compareLines(...outputs, areClose)).lines} events agree`)
    results.push({ workload: `${workload}, time`, baseline: 'DuckDB', ...under(target, median(ratios), '×') })
  }
  return results
}

// A million rows from CSV into PostgreSQL, beside psql's \copy of the same rows into a table of the same kind.
import assert from 'node:assert'
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { startPostgres } from '../../scripts/services/postgres.mjs'
import { CLI, measure, median, ROUNDS } from '../measure.mjs'
import { TABLE_MODEL, writeTable } from '../table.mjs'
import { atLeast, under } from '../targets.mjs'

const ROWS = Number(process.env.ROWS ?? 1_000_000)

export default async function postgres(cwd) {
  fs.writeFileSync(path.join(cwd, 'model.ttl'), TABLE_MODEL)
  const server = await startPostgres()
  const psql = (command) =>
    execFileSync(server.psql, ['-Atqc', command, server.url], { cwd, encoding: 'utf8' }).trim()
  async function ours(rows) {
    writeTable(cwd, rows)
    psql('SET client_min_messages = error; DROP TABLE IF EXISTS ours, theirs; CHECKPOINT')
    fs.rmSync(path.join(cwd, 'state'), { recursive: true, force: true })
    return measure([CLI, 'run', 'model.ttl', '--state', 'state', '--sink', server.url], { cwd })
  }
  try {
    const rounds = []
    for (let round = 0; round < ROUNDS; round++) {
      const { wall, memory } = await ours(ROWS)
      psql('CREATE TABLE theirs (LIKE ours INCLUDING ALL); CHECKPOINT')
      const started = performance.now()
      psql('\\copy theirs FROM in.csv CSV HEADER')
      const theirs = (performance.now() - started) / 1000
      assert.equal(psql('SELECT count(*) FROM (TABLE ours INTERSECT ALL TABLE theirs) AS same'), `${ROWS}`)
      console.log(
        `  psql ${theirs.toFixed(2)} s; streamconnect ${wall.toFixed(2)} s, ${memory.toFixed(0)} MiB`,
      )
      rounds.push({ share: theirs / wall, memory })
    }
    const growth = (await ours(3 * ROWS)).memory / median(rounds.map(({ memory }) => memory))
    return [
      {
        workload: 'CSV to PostgreSQL, exactly once',
        baseline: 'psql \\copy',
        ...atLeast(0.5, median(rounds.map(({ share }) => share))),
      },
      { workload: 'its memory with three times the rows', ...under(1.25, growth, '×') },
    ]
  } finally {
    await server.remove()
  }
}

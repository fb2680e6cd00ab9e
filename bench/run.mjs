// Runs parts from bench/parts: the workloads, or those named, as in `npm run bench -- files peers`.
// A part's default export gets a scratch folder, and may give rows for the table. It throws if outputs disagree.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { tableOf } from './targets.mjs'

const WORKLOADS = ['duckdb', 'files', 'keys', 'mqtt', 'kafka', 'latency', 'disk', 'start', 'idle']

const known = fs.readdirSync(new URL('parts', import.meta.url)).map((file) => path.parse(file).name)
const named = process.argv.slice(2)
const unknown = named.find((name) => !known.includes(name))
if (unknown) {
  console.error(`There is no part "${unknown}". The parts are: ${known.join(', ')}`)
  process.exit(2)
}

console.log(`Node ${process.version}, ${os.availableParallelism()} cores, ${os.cpus()[0]?.model}`)
const results = []
for (const name of named.length > 0 ? named : WORKLOADS) {
  console.log(`\n${name}`)
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'streamconnect-bench-'))
  try {
    results.push(...((await (await import(`./parts/${name}.mjs`)).default(folder)) ?? []))
  } catch (error) {
    console.error(`FAILED: ${error.message}`)
    process.exitCode = 1
  } finally {
    fs.rmSync(folder, { recursive: true, force: true })
  }
}
if (results.length > 0) console.log(`\n${tableOf(results)}`)
if (results.some(({ holds }) => holds === false)) process.exitCode = 1

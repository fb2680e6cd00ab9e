// The first workload written in each format: none may take much more CPU time than JSON does.
import fs from 'node:fs'
import path from 'node:path'
import { CLI, measure, median, ROUNDS } from '../measure.mjs'
import { under } from '../targets.mjs'
import { writeCsv } from '../wells.mjs'

const FORMATS = ['Json', 'Csv', 'Avro']
const MOST_CPU = 1.5

const WELLS = fs.readFileSync(new URL('../models/wells.ttl', import.meta.url), 'utf8')
const modelFor = (format) =>
  `${WELLS} :wellhead sc:sink [ a sc:File ; sc:path "out" ; sc:format [ a sc:${format} ] ] .`

export default async function outputs(cwd) {
  writeCsv(path.join(cwd, 'history.csv'))
  const results = []
  for (const [queue, options] of Object.entries({ 'in memory': [], durable: ['--state', 'state'] })) {
    const seconds = Object.fromEntries(FORMATS.map((format) => [format, []]))
    for (let round = 0; round < ROUNDS; round++) {
      for (const format of FORMATS) {
        fs.rmSync(path.join(cwd, 'state'), { recursive: true, force: true })
        fs.writeFileSync(path.join(cwd, 'model.ttl'), modelFor(format))
        const { cpu, memory } = await measure([CLI, 'run', 'model.ttl', ...options], { cwd })
        console.log(`  ${format}, ${queue}: ${cpu.toFixed(2)} s of CPU, ${memory.toFixed(0)} MiB`)
        seconds[format].push(cpu)
      }
    }
    for (const format of FORMATS.slice(1)) {
      const ratio = median(seconds[format].map((cpu, round) => cpu / seconds.Json[round]))
      const workload = `sc:${format} out, queue ${queue}`
      results.push({ workload, baseline: 'CPU time of JSON out', ...under(MOST_CPU, ratio, '×') })
    }
  }
  return results
}

// What it costs to join two sensors that read one feed, beside the two alone.
import fs from 'node:fs'
import path from 'node:path'
import { inBench } from '../live.mjs'
import { CLI, measure, median, ROUNDS, writeLines } from '../measure.mjs'
import { under } from '../targets.mjs'

const ROWS = Number(process.env.ROWS ?? 1_000_000)
const START = Date.UTC(2020, 0, 1)

const REJOINED = fs.readFileSync(inBench('models/rejoined.ttl'), 'utf8')
const UNJOINED = REJOINED.slice(0, REJOINED.indexOf(':both'))
const COMBINATIONS = { 'sc:Latest': 'a sc:Latest', 'sc:Join': 'a sc:Join ; sc:within "PT0.1S"' }

async function cpuOf(model, kind, cwd) {
  const isStream = kind === 'stream'
  fs.writeFileSync(path.join(cwd, 'model.ttl'), isStream ? model : model.replace('DataStream', 'DataSet'))
  fs.rmSync(path.join(cwd, 'out.jsonl'), { force: true })
  const input = fs.openSync(path.join(cwd, 'in.csv'))
  const args = [CLI, 'run', 'model.ttl', '--input', isStream ? '-' : 'in.csv', '--sink', 'out.jsonl']
  const { cpu } = await measure(args, { cwd, stdio: [input, 'ignore', 'pipe', 'pipe'] })
  fs.closeSync(input)
  return cpu
}

export default async function rejoin(cwd) {
  const reading = (row) => `${START + 10 * row},device-${row % 100},${(row % 977) / 10},${(row % 313) / 10}`
  writeLines(path.join(cwd, 'in.csv'), 'time,id,temp,psi', ROWS, reading)
  const results = []
  for (const kind of ['stream', 'data set']) {
    for (const [name, terms] of Object.entries(COMBINATIONS)) {
      const rounds = []
      for (let round = 0; round < ROUNDS; round++)
        rounds.push([
          await cpuOf(UNJOINED, kind, cwd),
          await cpuOf(REJOINED.replace('a sc:Latest', terms), kind, cwd),
        ])
      const [unjoined, joined] = [0, 1].map((side) => median(rounds.map((pair) => pair[side])).toFixed(2))
      console.log(`  a ${kind} with ${name}: ${joined} s of CPU, and ${unjoined} s unjoined`)
      const ratio = median(rounds.map(([alone, both]) => both / alone))
      results.push({
        workload: `A ${kind} split and rejoined by ${name}`,
        baseline: 'unjoined',
        ...under(2, ratio, 'times'),
      })
    }
  }
  return results
}

// What it costs to join two sensors that read one feed: beside the two alone, and beside the same join of two feeds.
// OTHER_CLI names the main.js of another build, which then takes turns with this one.
import assert from 'node:assert'
import fs from 'node:fs'
import path from 'node:path'
import { inBench } from '../live.mjs'
import { CLI, compareLines, measure, median, ROUNDS, writeLines } from '../measure.mjs'
import { under } from '../targets.mjs'

const ROWS = Number(process.env.ROWS ?? 1_000_000)
const START = Date.UTC(2020, 0, 1)
const BASELINES = process.env.BASELINE ? [process.env.BASELINE] : ['unjoined', 'two feeds']
const SIDES = ['rejoined', ...BASELINES]
const BUILDS = process.env.OTHER_CLI ? [CLI, path.resolve(process.env.OTHER_CLI)] : [CLI]

const REJOINED = fs.readFileSync(inBench('models/rejoined.ttl'), 'utf8')
const READINGS = REJOINED.slice(REJOINED.indexOf(':readings'), REJOINED.indexOf(':heat'))
const MODELS = {
  rejoined: REJOINED,
  unjoined: REJOINED.slice(0, REJOINED.indexOf(':both')),
  'two feeds':
    REJOINED.replace(':load sc:source :readings', ':load sc:source :copy') +
    READINGS.replace(':readings', ':copy').replace('in.csv', 'copy.csv'),
}
const COMBINATIONS = {
  'sc:Latest': { terms: 'a sc:Latest', events: 2 * ROWS },
  'sc:Join': { terms: 'a sc:Join ; sc:within "PT0.1S"', events: ROWS },
}

async function cpuOf(cli, side, kind, { terms, events }, cwd, out) {
  const model = MODELS[side].replace('a sc:Latest', terms)
  const isStream = kind === 'stream'
  fs.writeFileSync(path.join(cwd, 'model.ttl'), isStream ? model : model.replaceAll('DataStream', 'DataSet'))
  fs.rmSync(path.join(cwd, out), { force: true })
  // Standard input carries one stream. Two are followed files, which never end by themselves.
  const streaming = side === 'two feeds' ? ['--limit', `${events}`] : ['--input', '-']
  const args = [cli, 'run', 'model.ttl', '--no-state', '--sink', out, ...(isStream ? streaming : [])]
  const input = fs.openSync(path.join(cwd, 'in.csv'))
  const { cpu } = await measure(args, { cwd, stdio: [input, 'ignore', 'pipe', 'pipe'] })
  fs.closeSync(input)
  return cpu
}

export default async function rejoin(cwd) {
  const reading = (row) => `${START + 10 * row},device-${row % 100},${(row % 977) / 10},${(row % 313) / 10}`
  for (const file of ['in.csv', 'copy.csv'])
    writeLines(path.join(cwd, file), 'time,id,temp,psi', ROWS, reading)
  const results = []
  for (const kind of ['stream', 'data set']) {
    for (const [name, combination] of Object.entries(COMBINATIONS)) {
      const rounds = BUILDS.map(() => Array.from({ length: ROUNDS }, () => ({})))
      for (let round = 0; round < ROUNDS; round++)
        for (const side of SIDES)
          for (const [i, cli] of BUILDS.entries())
            rounds[i][round][side] = await cpuOf(cli, side, kind, combination, cwd, `${side} ${i}.jsonl`)
      const outputs = [0, BUILDS.length - 1].map((i) => path.join(cwd, `rejoined ${i}.jsonl`))
      assert.equal((await compareLines(...outputs)).lines, combination.events)

      for (const [i, own] of rounds.entries()) {
        const workload = `A ${kind} split and rejoined by ${name}${i > 0 ? ', other build' : ''}`
        const seconds = (side) => `${side} ${median(own.map((cpu) => cpu[side])).toFixed(2)} s`
        console.log(`  ${workload}: ${SIDES.map(seconds).join(', ')}`)
        for (const baseline of BASELINES) {
          const figure = under(2, median(own.map((cpu) => cpu.rejoined / cpu[baseline])), 'times')
          results.push({ workload, baseline, ...(i > 0 ? { measured: figure.measured } : figure) })
        }
      }
    }
  }
  return results
}

// Miller and Node-RED on the first workload. It needs `mlr`, and installs Node-RED into its scratch folder.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { requireProgram } from '../../scripts/services/service.mjs'
import { areClose, CLI, compareLines, measure, median, ROUNDS } from '../measure.mjs'
import { ROWS, writeCsv } from '../wells.mjs'

const NODE_RED = 'node-red@4'
/** Its file node has no back-pressure, so it holds the whole input in memory. */
const ROWS_FOR_NODE_RED = Math.min(ROWS, 100_000)

const inBench = (name) => path.join(import.meta.dirname, '..', name)

export default async function peers(cwd) {
  requireProgram('mlr', 'Get Miller with "apt-get install miller" or "brew install miller".')
  const at = (name) => path.join(cwd, name)
  const ours = [CLI, 'run', inBench('models/wells.ttl'), '--input', 'in.csv', '--sink', 'ours.jsonl']

  async function beside(baseline, rows, runPeer) {
    writeCsv(at('in.csv'), rows)
    const ratios = []
    for (let round = 0; round < ROUNDS; round++) {
      const { wall } = await measure(ours, { cwd })
      const started = performance.now()
      await runPeer()
      ratios.push((performance.now() - started) / 1000 / wall)
    }
    const { lines } = await compareLines(at('ours.jsonl'), at('peer.jsonl'), areClose)
    console.log(`  ${baseline}: ${lines} events agree`)
    const workload = `CSV to JSON Lines, ${rows.toLocaleString('en-US')} rows`
    return { workload, baseline, measured: `${median(ratios).toFixed(1)}×` }
  }

  function miller() {
    const output = fs.openSync(at('peer.jsonl'), 'w')
    const args = ['--icsv', '--ojsonl', 'put', '-f', inBench('peers/wells.mlr'), 'in.csv']
    execFileSync('mlr', args, { cwd, stdio: ['ignore', output, 'inherit'] })
    fs.closeSync(output)
  }

  function nodeRed() {
    const events = fs.readFileSync(at('ours.jsonl'), 'utf8').split('\n').length - 1
    return measure([inBench('peers/node-red.mjs'), at('home'), 'in.csv', 'peer.jsonl', events], { cwd })
  }

  execFileSync('npm', [
    'install',
    '--prefix',
    at('home'),
    '--ignore-scripts',
    '--no-audit',
    '--silent',
    NODE_RED,
  ])
  const { version } = JSON.parse(fs.readFileSync(at('home/node_modules/node-red/package.json')))
  return [
    await beside(
      execFileSync('mlr', ['--version'], { encoding: 'utf8' }).trim().replace('mlr', 'Miller'),
      ROWS,
      miller,
    ),
    await beside(`Node-RED ${version}`, ROWS_FOR_NODE_RED, nodeRed),
  ]
}

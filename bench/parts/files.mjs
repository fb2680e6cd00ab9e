// The workloads from a file to a file, each beside the script that a user would write.
import fs from 'node:fs'
import path from 'node:path'
import { areClose, CLI, compareLines, measure, race } from '../measure.mjs'
import { atLeast, under } from '../targets.mjs'
import { ROWS, writeCsv, writeJsonLines } from '../wells.mjs'

const inBench = (name) => path.join(import.meta.dirname, '..', name)
const [WELLS, MINUTES] = ['wells', 'minutes'].map((name) =>
  fs.readFileSync(inBench(`models/${name}.ttl`), 'utf8'),
)

const WORKLOADS = [
  {
    workload: 'CSV to JSON Lines, at a resolution',
    baseline: 'papaparse and JSON.stringify',
    target: 4,
    model: WELLS,
    script: ['csv.mjs'],
  },
  {
    workload: 'the same with all digits',
    baseline: 'the same',
    target: 2,
    model: WELLS.replaceAll(' ; sc:resolution 0.001', ''),
    script: ['csv.mjs', 'all'],
    areAlike: areClose,
  },
  {
    workload: 'JSON Lines in',
    baseline: 'readline and JSON.parse',
    target: 1.3,
    model: WELLS.replace('sc:Csv', 'sc:Json'),
    input: 'in.jsonl',
    script: ['json-lines.mjs'],
  },
  {
    workload: 'one-minute windows, after a scan that finds the rows in order',
    baseline: 'papaparse and a Map',
    target: 3,
    model: MINUTES,
    script: ['windows.mjs'],
    areAlike: areClose,
  },
  {
    workload: 'the same, rows taken as they come',
    baseline: 'the same',
    target: 3,
    model: MINUTES.replace('sc:window', 'sc:tolerance "PT0S" ; sc:window'),
    script: ['windows.mjs'],
    areAlike: areClose,
  },
]

export default async function files(cwd) {
  const at = (name) => path.join(cwd, name)
  const running = (input) => [CLI, 'run', 'model.ttl', '--input', input, '--sink', 'ours.jsonl']
  /** Freeing the last round's output is no part of the work. */
  const afresh = (output, args) => () => {
    fs.rmSync(at(output), { force: true })
    return args
  }
  writeCsv(at('in.csv'))
  writeJsonLines(at('in.jsonl'))
  const [results, peaks] = [[], []]
  for (const { workload, baseline, target, model, input = 'in.csv', script, areAlike } of WORKLOADS) {
    console.log(` ${workload}`)
    fs.writeFileSync(at('model.ttl'), model)
    const plain = [inBench(`baselines/${script[0]}`), input, 'plain.jsonl', ...script.slice(1)]
    const sides = [afresh('plain.jsonl', plain), afresh('ours.jsonl', running(input))]
    const { speedUp, memory } = await race(...sides, { cwd })
    const { lines, identical } = await compareLines(at('ours.jsonl'), at('plain.jsonl'), areAlike)
    console.log(`  ${lines} events agree, ${identical} of them as text`)
    results.push({ workload, baseline, ...atLeast(target, speedUp) })
    peaks.push(memory)
  }

  fs.writeFileSync(at('model.ttl'), WELLS)
  writeCsv(at('in.csv'), 3 * ROWS)
  const { memory } = await measure(running('in.csv'), { cwd })
  return [
    ...results,
    { workload: 'peak memory, the highest of those', ...under(128, Math.max(...peaks), 'MiB') },
    { workload: 'peak memory, the first with three times the rows', ...under(128, memory, 'MiB') },
  ]
}

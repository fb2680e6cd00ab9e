// How long it is from starting the command until its first event, beside a Node that does nothing.
// OTHER_CLI names the main.js of another build, which then takes turns with this one.
import assert from 'node:assert'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import path from 'node:path'
import { CLI, median } from '../measure.mjs'
import { under } from '../targets.mjs'
import { writeCsv } from '../wells.mjs'

const MODEL = path.join(import.meta.dirname, '../models/wells.ttl')
const { OTHER_CLI } = process.env
const ROUNDS = OTHER_CLI ? 61 : 15

/** Milliseconds until its first output or, if it has none, its end. */
async function timeOf(args, cwd) {
  const started = performance.now()
  const child = spawn(process.execPath, args, { cwd, stdio: ['ignore', 'pipe', 'ignore'] })
  const closed = once(child, 'close')
  const [first] = await Promise.race([once(child.stdout, 'data'), closed])
  const time = performance.now() - started
  child.stdout.resume()
  await closed
  return { time, output: String(first) }
}

async function firstEventOf(cli, cwd) {
  const { time, output } = await timeOf([cli, 'run', MODEL, '--input', 'in.csv'], cwd)
  assert.match(output, /^\{"timestamp":/)
  return time
}

export default async function start(cwd) {
  writeCsv(path.join(cwd, 'in.csv'), 100)
  const [bare, ours, ratios] = [[], [], []]
  for (let round = 0; round < ROUNDS; round++) {
    bare.push((await timeOf(['-e', '0'], cwd)).time)
    ours.push(await firstEventOf(CLI, cwd))
    if (OTHER_CLI) ratios.push(ours[round] / (await firstEventOf(path.resolve(OTHER_CLI), cwd)))
  }
  console.log(`  node -e 0 ${median(bare).toFixed(0)} ms, the first event ${median(ours).toFixed(0)} ms`)
  const limit = Math.round(4 * median(bare) + 300)
  const workload = 'first event'
  return [
    { workload, baseline: '4 × node -e 0 + 300 ms', ...under(limit, median(ours), 'ms') },
    ...(OTHER_CLI ? [{ workload, baseline: 'the other build', ...under(1, median(ratios), 'times') }] : []),
  ]
}

// What one HTTP push costs under sc:delay with durable state, when many events are held and when none is.
import assert from 'node:assert'
import fs from 'node:fs'
import path from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { freePort } from '../../scripts/services/service.mjs'
import { inBench, whileRunning } from '../live.mjs'
import { CLI, median, ROUNDS } from '../measure.mjs'
import { under } from '../targets.mjs'

const HELD = 10_000
const PUSHES = Number(process.env.PUSHES ?? 200)

/** The events of one key come a second apart, so a delay of `held` seconds holds as many, and each push releases one. */
async function withAdapter(cwd, held, work) {
  const url = `http://127.0.0.1:${await freePort()}/`
  const model = fs
    .readFileSync(inBench('models/windows.ttl'), 'utf8')
    .replace('a sc:File ; sc:path "in.csv"', `a sc:HttpPush ; sc:url "${url}" ; sc:token "bench"`)
    .replace('sc:Csv', 'sc:Json')
    .replace(/sc:window .*;/, `sc:delay "PT${held}S" ;`)
    .replace(/; sc:aggregate [^\]]*/, '')
  fs.writeFileSync(path.join(cwd, `${held}.ttl`), model)
  let second = 0
  async function push(count) {
    const events = Array.from({ length: count }, () => ({
      time: 1000 * second++,
      id: 'a',
      value: second % 97,
    }))
    const headers = { authorization: 'Bearer bench' }
    assert.equal((await fetch(url, { method: 'POST', headers, body: JSON.stringify(events) })).status, 204)
  }
  const args = [CLI, 'run', `${held}.ttl`, '--state', `state-${held}`, '--sink', `${held}.jsonl`]
  return whileRunning(args, { cwd }, async (cpu) => {
    while (!(await fetch(url).catch(() => undefined))) await setTimeout(100)
    await push(held)
    return work(async () => {
      const [started, before] = [performance.now(), await cpu()]
      for (let i = 0; i < PUSHES; i++) await push(1)
      return { wall: (performance.now() - started) / PUSHES, cpu: (1000 * ((await cpu()) - before)) / PUSHES }
    })
  })
}

export default async function held(cwd) {
  const rounds = []
  await withAdapter(cwd, 1, (empty) =>
    withAdapter(cwd, HELD, async (full) => {
      for (let round = 0; round <= ROUNDS; round++) rounds.push([await empty(), await full()])
    }),
  )
  // Node compiles during the first round.
  rounds.shift()
  return ['wall', 'cpu'].map((key) => {
    const [empty, full] = [0, 1].map((side) => median(rounds.map((pair) => pair[side][key])).toFixed(1))
    console.log(`  ${key} time of a push: ${full} ms with ${HELD} held, and ${empty} ms with one`)
    const ratio = median(rounds.map(([few, many]) => many[key] / few[key]))
    return {
      workload: `A push with 10,000 events held, ${key} time`,
      baseline: 'one held',
      ...under(2, ratio, 'times'),
    }
  })
}

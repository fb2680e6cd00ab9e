// What three formulas with conditions add to the first workload, their results being written too.
import fs from 'node:fs'
import path from 'node:path'
import { CLI, measure, median, ROUNDS } from '../measure.mjs'
import { under } from '../targets.mjs'
import { writeCsv } from '../wells.mjs'

const WELLS = fs.readFileSync(new URL('../models/wells.ttl', import.meta.url), 'utf8')

/** Each formula with the same in JavaScript. */
const FORMULAS = {
  hot: ['temperature > 300 and pressure > 100', (r) => r.temperature > 300 && r.pressure > 100],
  band: ['if(flow < 500, "low", "normal")', (r) => (r.flow < 500 ? 'low' : 'normal')],
  dry: ['missing(flow) or flow < 100', (r) => r.flow < 100],
}

function withFormulas(terms = '') {
  const properties = Object.entries(FORMULAS).map(
    ([name, [formula]]) => `[ sc:runtimeName "${name}" ; sc:compute '${formula}' ; ${terms} ]`,
  )
  return WELLS.replace(/\) \.\s*$/, `${properties.join('\n')} ) .`)
}

async function checkResults(file) {
  for await (const line of (await fs.promises.open(file)).readLines()) {
    const event = JSON.parse(line)
    for (const [name, [, expectedOf]] of Object.entries(FORMULAS)) {
      const expected = expectedOf(event.readings)
      if (event[name] !== expected) throw new Error(`${name} should be ${expected} in ${line}`)
    }
  }
}

export default async function formulas(cwd) {
  const at = (name) => path.join(cwd, name)
  async function timeOf(model) {
    fs.writeFileSync(at('model.ttl'), model)
    fs.rmSync(at('out.jsonl'), { force: true })
    return (await measure([CLI, 'run', 'model.ttl', '--sink', 'out.jsonl'], { cwd })).wall
  }
  writeCsv(at('history.csv'))
  const rounds = []
  for (let round = 0; round < ROUNDS; round++) {
    const times = []
    for (const model of [WELLS, withFormulas('sc:hidden true'), withFormulas()])
      times.push(await timeOf(model))
    console.log(`  none, hidden and published: ${times.map((time) => time.toFixed(2)).join(', ')} s`)
    rounds.push(times.map((time) => 100 * (time / times[0] - 1)))
  }
  await checkResults(at('out.jsonl'))
  const [hidden, published] = [1, 2].map((i) => median(rounds.map((added) => added[i])))
  console.log(`  hidden, they add ${hidden.toFixed(0)}%`)
  return [{ workload: 'three formulas', baseline: 'the CSV workload', ...under(25, published, '% more') }]
}

// What three formulas with conditions add to the first workload, with their results written and without.
import fs from 'node:fs'
import path from 'node:path'
import { CLI, measure, median, ROUNDS } from '../measure.mjs'
import { under } from '../targets.mjs'
import { writeCsv } from '../wells.mjs'

const WELLS = fs.readFileSync(new URL('../models/wells.ttl', import.meta.url), 'utf8')

const FORMULAS = {
  hot: [
    `'temperature > 300 and pressure > 100'`,
    ({ temperature, pressure }) => temperature > 300 && pressure > 100,
  ],
  band: [
    `'if(flow < 500, "low", if(flow < 2500, "mid", "high"))'`,
    ({ flow }) => (flow < 500 ? 'low' : flow < 2500 ? 'mid' : 'high'),
  ],
  power: [
    `'if(flow > 100, pressure * flow, 0)' ; sc:unit unit:KiloW ; sc:resolution 0.1`,
    ({ pressure, flow }) => (flow > 100 ? (pressure * flow) / 600 : 0),
  ],
}

function withFormulas(terms) {
  const properties = Object.entries(FORMULAS).map(
    ([name, [formula]]) => `[ sc:runtimeName "${name}" ; sc:compute ${formula} ; ${terms} ]`,
  )
  return WELLS.replace(/\) \.\s*$/, `${properties.join('\n')} ) .`)
}

async function checkResults(file) {
  for await (const line of (await fs.promises.open(file)).readLines()) {
    const event = JSON.parse(line)
    for (const [name, [, expectedOf]] of Object.entries(FORMULAS)) {
      const [found, expected] = [event[name], expectedOf(event.readings)]
      const agrees = typeof found === 'number' ? Math.abs(found - expected) < 0.050001 : found === expected
      if (!agrees) throw new Error(`${name} should be ${expected} in ${line}`)
    }
  }
}

export default async function formulas(cwd) {
  const at = (name) => path.join(cwd, name)
  const models = { plain: WELLS, hidden: withFormulas('sc:hidden true'), published: withFormulas('') }
  writeCsv(at('history.csv'))
  const rounds = []
  for (let round = 0; round < ROUNDS; round++) {
    const times = {}
    for (const [name, model] of Object.entries(models)) {
      fs.writeFileSync(at('model.ttl'), model)
      fs.rmSync(at('out.jsonl'), { force: true })
      times[name] = (await measure([CLI, 'run', 'model.ttl', '--sink', 'out.jsonl'], { cwd })).wall
    }
    console.log(
      `  ${Object.entries(times)
        .map(([name, wall]) => `${name} ${wall.toFixed(2)} s`)
        .join(', ')}`,
    )
    rounds.push(times)
  }
  await checkResults(at('out.jsonl'))
  return ['hidden', 'published'].map((name) => ({
    workload: `the time that three ${name} formulas add`,
    baseline: 'CSV to JSON Lines',
    ...under(25, 100 * (median(rounds.map((times) => times[name] / times.plain)) - 1), '%'),
  }))
}

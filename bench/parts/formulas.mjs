// What three formulas with conditions add to the first workload, with their results written and without.
import fs from 'node:fs'
import path from 'node:path'
import { CLI, measure, median, ROUNDS } from '../measure.mjs'
import { under } from '../targets.mjs'
import { writeCsv } from '../wells.mjs'

const WELLS = fs.readFileSync(new URL('../models/wells.ttl', import.meta.url), 'utf8')

const HOT = [`'temperature > 300 and pressure > 100'`, (r) => r.temperature > 300 && r.pressure > 100]

/** Each formula with the same in JavaScript. */
const SETS = {
  simple: {
    hot: HOT,
    band: [`'if(flow < 500, "low", "normal")'`, (r) => (r.flow < 500 ? 'low' : 'normal')],
    dry: [`'missing(flow) or flow < 100'`, (r) => r.flow < 100],
  },
  longer: {
    hot: HOT,
    band: [
      `'if(flow < 500, "low", if(flow < 2500, "mid", "high"))'`,
      (r) => (r.flow < 500 ? 'low' : r.flow < 2500 ? 'mid' : 'high'),
    ],
    power: [
      `'if(flow > 100, pressure * flow, 0)' ; sc:unit unit:KiloW ; sc:resolution 0.1`,
      (r) => (r.flow > 100 ? (r.pressure * r.flow) / 600 : 0),
    ],
  },
}

function modelWith(formulas, terms = '') {
  const properties = Object.entries(formulas).map(
    ([name, [formula]]) => `[ sc:runtimeName "${name}" ; sc:compute ${formula} ; ${terms} ]`,
  )
  return WELLS.replace(/\) \.\s*$/, `${properties.join('\n')} ) .`)
}

async function checkResults(file, formulas) {
  for await (const line of (await fs.promises.open(file)).readLines()) {
    const event = JSON.parse(line)
    for (const [name, [, expectedOf]] of Object.entries(formulas)) {
      const [found, expected] = [event[name], expectedOf(event.readings)]
      const agrees = typeof found === 'number' ? Math.abs(found - expected) < 0.050001 : found === expected
      if (!agrees) throw new Error(`${name} should be ${expected} in ${line}`)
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
  const results = []
  for (const [name, set] of Object.entries(SETS)) {
    const rounds = []
    for (let round = 0; round < ROUNDS; round++) {
      const [plain, hidden, published] = [
        await timeOf(WELLS),
        await timeOf(modelWith(set, 'sc:hidden true')),
        await timeOf(modelWith(set)),
      ]
      console.log(`  ${name}: ${[plain, hidden, published].map((time) => time.toFixed(2)).join(', ')} s`)
      rounds.push({ hidden: hidden / plain, published: published / plain })
    }
    await checkResults(at('out.jsonl'), set)
    for (const kind of ['hidden', 'published']) {
      const added = 100 * (median(rounds.map((ratios) => ratios[kind])) - 1)
      results.push({
        workload: `three ${name} formulas, ${kind}`,
        baseline: 'the CSV workload',
        ...under(25, added, '% more'),
      })
    }
  }
  return results
}

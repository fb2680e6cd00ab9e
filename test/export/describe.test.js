import fs from 'node:fs'
import Ajv from 'ajv/dist/2020.js'
import { expect, test } from 'vitest'
import { describe, load, runSamples } from '../../src/index.ts'
import { parseGraph } from '../../src/model/rdf/load.ts'
import { ROOT } from '../support/cli.js'
import { model } from '../support/models.js'
import { loadModel } from '../support/run.js'

/** The graph as sorted lines, with what each blank node holds in place of its label. */
async function linesOf(file, text) {
  const graph = await parseGraph([{ file, text }])
  const show = ({ kind, value, datatype, language }) =>
    kind === 'blank' ? `[${about(value)}]` : [kind, value, datatype, language].join(' ')
  const about = (node) =>
    graph
      .about(node)
      .map(({ predicate, object }) => `${predicate} ${show(object)}`)
      .sort()
  return graph
    .subjects()
    .filter((node) => !node.startsWith('_:'))
    .flatMap((node) => about(node).map((rest) => `${node} ${rest}`))
    .sort()
}

test('Turtle and JSON-LD say the same, with foreign terms and measurements', async () => {
  const v =
    'sc:unit unit:BAR ; sc:maxValue 1.5 ; sc:oneOf ( 1 1.5 ) ; rdfs:label "Druck \\"ü\\""@de ; :vendor [ :name "A\\nB" ]'
  const loaded = await loadModel(model({ v }))
  const report = { sensors: { s: { frequency: 2.5, latency: 40 } } }
  const turtle = await linesOf('d.ttl', describe(loaded, { report }))
  expect(await linesOf('d.jsonld', describe(loaded, { report, as: 'jsonld' }))).toEqual(turtle)
  for (const part of ['frequency literal 2.5', 'latency literal 40', 'Druck "ü"', 'A\nB', 'unit/BAR']) {
    expect(turtle.join()).toContain(part)
  }
})

const validatorOf = (loaded, sensor) =>
  new Ajv({ keywords: ['x-unit', 'x-resolution'], allowUnionTypes: true, validateFormats: false }).compile(
    JSON.parse(describe(loaded, { sensor, as: 'json-schema' })),
  )

test.each(fs.readdirSync(`${ROOT}/models`))(
  'the events of models/%s satisfy their JSON Schema',
  async (name) => {
    const loaded = await load(`${ROOT}/models/${name}`)
    for (const { sensor, actual } of await runSamples(loaded)) {
      const isValid = validatorOf(loaded, sensor)
      expect(actual).not.toEqual([])
      expect(actual.filter((line) => !isValid(JSON.parse(line)))).toEqual([])
    }
  },
)

test('a JSON Schema refuses what the sensor never publishes', async () => {
  const isValid = validatorOf(await loadModel(model({ v: 'sc:maxValue 5' })))
  const changes = [{}, { v: null }, { v: 6 }, { v: '1' }, { id: null }, { extra: 1 }]
  const verdicts = changes.map((change) => isValid({ timestamp: 1, id: 'a', v: 5, ...change }))
  expect(verdicts).toEqual([true, true, false, false, false, false])
})

// The product reads the shapes itself, since a SHACL engine is slow to load. Here an engine gives a second opinion.
import fs from 'node:fs'
import { Parser, Store } from 'n3'
import SHACLValidator from 'rdf-validate-shacl'
import { globSync } from 'tinyglobby'
import { expect, test } from 'vitest'
import { ROOT } from '../support/cli.js'
import { model, PREFIXES } from '../support/models.js'
import { findingsOf } from '../support/run.js'

const files = globSync(['ontologies/*.ttl', '{src,adapters}/**/*.ttl'], { cwd: ROOT, absolute: true })
const ontology = files.flatMap((file) => new Parser().parse(fs.readFileSync(file, 'utf8')))
const hierarchy = ontology.filter(({ predicate }) => predicate.value.endsWith('subClassOf'))

/** An engine infers nothing, so these models state each node's class. */
function typed({ protocol = 'sc:path "in"', v = '', sensor = '' }) {
  return model({
    protocol: `a sc:FileSource ; ${protocol}`,
    raw: '[ a sc:RawProperty ; sc:runtimeName "v" ; sc:runtimeType xsd:double ]',
    schema: `[ a sc:SensorProperty ; sc:runtimeName "v" ; ${v} ]`,
    sensor,
  })
}

test.each([
  [{}, true],
  [{ v: 'sc:resolution 0.5 ; sc:required true' }, true],
  [{ sensor: 'sc:sink [ a sc:KafkaSink ; sc:url "kafka://a:1" ; sc:topic "t" ]' }, true],
  [{ sensor: 'sc:sink [ a sc:KafkaSink ; sc:url "kafka://a:1" ; sc:topic "a b" ]' }, false],
  [{ sensor: 'sc:reduce [ a sc:Reduction ; sc:maxSilence "soon" ]' }, false],
  [{ sensor: 'sc:onInvalid sc:Csv' }, false],
  [{ v: 'sc:scale 2 ; sc:maxValue 3' }, true],
  [{ v: 'sc:scale "much"' }, false],
  [{ protocol: '' }, false],
  [{ v: 'sc:resolution -1' }, false],
  [{ v: 'sc:resolution 1, 2' }, false],
  [{ v: 'sc:required "yes"' }, false],
])('%j conforms: %s', async (terms, conforms) => {
  const data = new Store([...hierarchy, ...new Parser().parse(PREFIXES + typed(terms))])
  const report = await new SHACLValidator(new Store(ontology)).validate(data)
  expect(report.conforms).toBe(conforms)
  expect((await findingsOf(typed(terms))).length === 0).toBe(conforms)
})

import fs from 'node:fs'
import { expect, test } from 'vitest'
import { referenceOf } from '../../scripts/reference.mjs'
import { catalogueWith } from '../../src/api/load.ts'
import { RDF, TYPE } from '../../src/model/rdf/namespaces.ts'
import { Vocabulary } from '../../src/model/vocabulary.ts'
import { ROOT } from '../support/cli.js'

const vocabulary = new Vocabulary(catalogueWith().terms)
const terms = vocabulary.classes().flatMap(vocabulary.ownTermsOf)
const namesOf = (rules) => rules.map(({ name }) => name)

test('docs/reference.md is current (npm run build && npm run docs writes it)', () => {
  expect(fs.readFileSync(`${ROOT}/docs/reference.md`, 'utf8')).toBe(referenceOf(vocabulary))
})

test('every term of a shape is declared as a property', () => {
  expect(terms.length).toBeGreaterThan(50)
  const isDeclared = ({ iri }) => vocabulary.graph.values(iri, TYPE).includes(`${RDF}Property`)
  expect(namesOf(terms.filter((term) => !isDeclared(term)))).toEqual([])
})

test('every term has help', () => {
  expect(namesOf(terms.filter(({ help }) => !help))).toEqual([])
})

// Writes docs/reference.md from the built ontology.
import fs from 'node:fs'
import { catalogueWith } from '../dist/src/api/load.js'
import { Vocabulary } from '../dist/src/model/vocabulary.js'
import { referenceOf } from './reference.mjs'

const file = new URL('../docs/reference.md', import.meta.url)
fs.writeFileSync(file, referenceOf(new Vocabulary(catalogueWith().terms)))

import { expect, test } from 'vitest'
import { catalogueWith } from '../../src/api/load.ts'
import { DEFAULT_LIMITS } from '../../src/formats/limits.ts'
import { vocabularyOf } from '../../src/model/vocabulary.ts'

test('a sample is read within the limits that a model has by default', () => {
  const vocabulary = vocabularyOf(catalogueWith().terms)
  const rules = vocabulary.kindsOf('urn:streamconnect:Format').flatMap((kind) => vocabulary.termsOf(kind))
  const limits = rules.filter(({ name }) => name.startsWith('max'))
  expect(Object.fromEntries(limits.map(({ name, fallback }) => [name, Number(fallback.value)]))).toEqual(
    DEFAULT_LIMITS,
  )
})

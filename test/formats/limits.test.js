import { expect, test } from 'vitest'
import { catalogueWith } from '../../src/api/load.ts'
import { DEFAULT_LIMITS } from '../../src/formats/limits.ts'
import { PLAIN_PARQUET } from '../../src/formats/parquet/decoder.ts'
import { vocabularyOf } from '../../src/model/vocabulary.ts'

test('a sample is read within the limits that a model has by default', () => {
  const vocabulary = vocabularyOf(catalogueWith().terms)
  for (const kind of vocabulary.kindsOf('urn:streamconnect:Format')) {
    const sampled = kind.endsWith(':Parquet') ? PLAIN_PARQUET : DEFAULT_LIMITS
    for (const { name, fallback } of vocabulary.termsOf(kind).filter(({ name }) => name.startsWith('max')))
      expect(sampled[name], `${name} of ${kind}`).toBe(Number(fallback.value))
  }
})

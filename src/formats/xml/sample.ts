import { DEFAULT_LIMITS } from '../limits.ts'
import { isObject, type Tree } from '../tree/values.ts'
import type { XmlSettings } from './decoder.ts'
import { readPieces } from './pieces.ts'

/**
 * Each document of a sample as `{ root: content }`, as far as it goes. An attribute is `@name`, the text
 * beside attributes `#text`, and elements of one name are an array if there are several.
 */
export async function xmlDocuments(sample: Buffer): Promise<Tree[]> {
  const { XmlWalk } = await import('./walk.ts')
  const documents: Tree[] = []
  const settings = { maxDepth: DEFAULT_LIMITS.maxDepth, maxRecordSize: sample.length } as XmlSettings
  const walk = new XmlWalk(settings, [], {
    add({ value }) {
      if (isObject(value)) documents.push({ [walk.path[0]]: value })
    },
    finish() {},
  })
  const reader = readPieces({}, sample.length, walk)
  reader.write(sample)
  reader.end()
  return documents
}

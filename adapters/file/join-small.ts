import type { Chunk, Delivery } from '../../src/plugin.ts'

const SMALL = 16 << 10

/** Makes one delivery of a few new lines in each of many files, and so one commit. */
export async function* joinSmall(deliveries: AsyncIterable<Delivery>): AsyncGenerator<Delivery> {
  const chunks: Chunk[] = []
  let [checkpoint, bytes]: [unknown, number] = [undefined, 0]
  function* joined() {
    bytes = 0
    if (chunks.length > 0) yield { chunks: chunks.splice(0), checkpoint }
  }
  try {
    for await (const delivery of deliveries) {
      const size = delivery.chunks.reduce((sum, chunk) => sum + chunk.bytes.length, 0)
      if (size === 0 || size >= SMALL) {
        yield* joined()
        yield delivery
        continue
      }
      chunks.push(...delivery.chunks)
      checkpoint = delivery.checkpoint
      bytes += size
      if (bytes >= SMALL) yield* joined()
    }
  } catch (error) {
    // The files' cursors have passed these.
    yield* joined()
    throw error
  }
  yield* joined()
}

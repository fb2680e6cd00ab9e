import { digestOf } from '../../core/digest.ts'
import type { EventSchema } from '../../core/event-schema.ts'
import type { RowEncoder } from '../../core/format.ts'
import { zstdCompressor } from '../../core/zstd.ts'
import { type Layout, layoutOf } from './layout.ts'
import { footerOf, MAGIC, RowGroup } from './row-group.ts'
import { Shredder } from './shredder.ts'

const FASTEST_LEVEL = 1

export async function emptyGroup(layout: Layout): Promise<RowGroup> {
  const compress = await zstdCompressor()
  return new RowGroup(layout, (bytes) => compress(bytes, FASTEST_LEVEL))
}

/** Each part is a row group. */
export async function createParquetEncoder(schema: EventSchema): Promise<RowEncoder> {
  const { layout, root } = layoutOf(schema)
  const shredder = new Shredder(root)
  const group = await emptyGroup(layout)
  return {
    // Readers pass over the digest. It keeps the events of two schemas out of one file.
    head: Buffer.concat([MAGIC, Buffer.from(digestOf(layout))]),
    footer: footerOf(layout),
    encodeRows(rows, refuse) {
      group.add(Buffer.concat(shredder.shred(rows, refuse)))
      return group.take()
    },
  }
}

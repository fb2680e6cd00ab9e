// Decodes the record of a dead letter from its retry data.

import { type Batch, type Origin, type RecordRetryData, select } from '../../core/batch.ts'
import type { Catalogue } from '../../core/catalogue.ts'
import type { Chunk } from '../../core/source.ts'
import { BatchBuilder } from '../../formats/rows/batch-builder.ts'
import { originOf } from '../../formats/rows/origin-of.ts'
import type { FeedPlan } from '../../plan/plan.ts'
import { createFlawCheck } from './flawed.ts'

/** The rows of a batch that one chunk gave. `before` counts its document's earlier records. */
export interface Span {
  readonly chunk: Chunk
  readonly from: number
  readonly to: number
  readonly before: number
  /** The chunk is all of its document, and these are all of its rows. */
  readonly isWhole?: boolean
}

/** The record as the feed now reads it, or nothing if it cannot be found in what was kept. */
export async function decodeForRetry(
  { protocol, format, fields }: FeedPlan,
  { position, again }: Pick<Origin, 'position'> & { again: RecordRetryData },
  arrival: number,
  { sources, formats }: Catalogue,
): Promise<Batch | undefined> {
  const stated = format as { decimalChar?: string; groupChar?: string }
  const decimalChar = stated.decimalChar ?? (stated.groupChar ? undefined : again.decimalChar)
  const settings = {
    ...format,
    ...again.format,
    decimalChar,
    groupChar: stated.groupChar ?? again.format?.groupChar,
  }
  const document = { position, values: new Map(again.values) }
  const builder = new BatchBuilder(fields, settings)
  const decoder = await formats[settings.type].create(settings, fields, builder, {
    isAtRest: true,
    now: () => arrival,
  })
  const bytes = Buffer.from(again.bytes)
  const unwrapped = again.isWrapped
    ? await sources[protocol.type].unwrap?.(protocol, document, bytes)
    : undefined
  const chunk = unwrapped ?? { document, bytes, last: true }
  builder.enter(document)
  if (!createFlawCheck(settings.type, fields, builder)(chunk)) {
    const reader = decoder.open(chunk.document)
    reader.write(Buffer.from(chunk.bytes))
    reader.end()
    while (reader.drain?.());
  }

  const batch = builder.take(arrival)
  const [index, count = batch.size] = again.place ?? []
  if (batch.size === 0 || batch.size !== count) return undefined
  // What has turned out to be several records must not be retried as a whole for one of them.
  const placeOf = (row: number) => (count > 1 ? ([row, count] as const) : undefined)
  const list = Array.from(batch.rows, (row) => ({
    ...originOf(batch.origins, row),
    position,
    again: { ...again, place: placeOf(row) },
  }))
  return select({ ...batch, origins: { kind: 'listed', list } }, (row) => row === (index ?? row))
}

// Keeps with each record what a retry of its dead letter needs, and decodes the record from that.
import { type Batch, type Origin, type RecordAgain, select } from '../../core/batch.ts'
import type { Catalogue } from '../../core/catalogue.ts'
import type { Chunk } from '../../core/source.ts'
import { BatchBuilder } from '../../formats/rows/batch-builder.ts'
import type { Origins } from '../../formats/rows/origins.ts'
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

/** A message is kept whole for each of its records, unless that could come to more than this. */
const MOST_KEPT_OF_MESSAGE = 4 << 20

export function withRetryData(batch: Batch, origins: Origins, spans: readonly Span[], feed: string): Batch {
  function retryDataOf(row: number, raw: string): RecordAgain | undefined {
    const { document, framing, notation } = origins.runOf(row)
    const values = [...(document.values ?? [])]
    if (framing) {
      const { text, format } = framing(raw)
      const { decimalChar } = notation ?? {}
      return { feed, values, bytes: Buffer.from(text), format: { ...format, encoding: 'utf-8' }, decimalChar }
    }
    const { chunk, from, to, isWhole } = spans.find((span) => row < span.to) as Span
    const { wrapped, bytes } = chunk
    if (!(isWhole || wrapped) || bytes.length * (to - from) > MOST_KEPT_OF_MESSAGE) return undefined
    const place = to - from > 1 ? ([row - from, to - from] as const) : undefined
    return wrapped ? { feed, values, place, bytes: wrapped, isWrapped: true } : { feed, values, place, bytes }
  }

  return {
    ...batch,
    originOf(row) {
      const origin = origins.at(row)
      return { ...origin, again: retryDataOf(row, origin.raw) }
    },
  }
}

/** The record as the feed now reads it, or nothing if it cannot be found in what was kept. */
export async function decodeForRetry(
  { protocol, format, fields }: FeedPlan,
  { position, again }: Pick<Origin, 'position'> & { again: RecordAgain },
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

  const { origins, ...batch } = builder.take(arrival)
  const [index, count = batch.size] = again.place ?? []
  if (batch.size === 0 || batch.size !== count) return undefined
  // What has turned out to be several records must not be retried as a whole for one of them.
  const placeOf = (row: number) => (count > 1 ? ([row, count] as const) : undefined)
  const originOf = (row: number) => ({
    ...origins.at(row),
    position,
    again: { ...again, place: placeOf(row) },
  })
  return select({ ...batch, originOf }, (row) => row === (index ?? row))
}

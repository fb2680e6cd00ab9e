// Turns a round of fetching into deliveries: one for each partition that has moved, and a last one with none.
import type { Chunk, Delivery, Document, Log, Partitions } from '../../../src/plugin.ts'
import type { Loss, Message } from '../wire/batch-reader.ts'
import type { Offsets, Partition } from '../wire/partition.ts'
import type { Fetched } from './fetcher.ts'
import type { Arrival, MessageReader } from './messages.ts'
import { valuesOf } from './properties.ts'

const NOTHING = Buffer.alloc(0)

class RecordDocument implements Document {
  readonly id?: string
  private known?: Document['values']
  private readonly partition: Partition
  private readonly entry: Message | Loss

  constructor(partition: Partition, entry: Message | Loss, hasId: boolean) {
    this.partition = partition
    this.entry = entry
    if (hasId) this.id = `${partition.name} ${entry.offset}`
  }

  get position() {
    return { topic: this.partition.topic, partition: this.partition.partition, offset: this.entry.offset }
  }

  /** Worked out on demand, since most models ask for none. */
  get values() {
    if ('value' in this.entry) this.known ??= valuesOf(this.partition, this.entry)
    return this.known
  }
}

/** One partition's part of a round. */
export interface PartitionData extends Fetched {
  readonly chunks: readonly Chunk[]
  /** The offset of each chunk. */
  readonly offsets: readonly number[]
  readonly tombstones: number
}

export interface MessageTools {
  readonly readMessages: MessageReader
  readonly log: Log
  /** A message that comes again is one whose first records have taken effect. */
  readonly hasIds: boolean
}

export async function partitionDataOf(
  fetched: Fetched,
  { readMessages, log, hasIds }: MessageTools,
): Promise<PartitionData> {
  const kept = fetched.entries.filter((entry) => 'reason' in entry || entry.value !== null)
  const documentOf = (entry: Message | Loss) => new RecordDocument(fetched.partition, entry, hasIds)
  const arrivals: Arrival[] = []
  for (const entry of kept)
    if ('value' in entry)
      arrivals.push({ document: documentOf(entry), value: entry.value as Buffer, headers: entry.headers })
  const read = (await readMessages(arrivals)).values()
  const chunks = kept.map((entry): Chunk => {
    if ('value' in entry) return read.next().value as Chunk
    log.warn(entry.reason)
    return { document: documentOf(entry), bytes: NOTHING, last: true, flaw: entry.reason }
  })
  const offsets = kept.map(({ offset }) => offset)
  return { ...fetched, chunks, offsets, tombstones: fetched.entries.length - kept.length }
}

/** Where a partition stands once so many of its chunks are taken. */
const offsetAfter = ({ offsets, next }: PartitionData, chunks: number) => offsets[chunks] ?? next

export interface Round extends Pick<Partitions, 'asOf' | 'patience'> {
  readonly fetched: readonly PartitionData[]
  /** Where the round began. */
  readonly from: Offsets
}

/** `partitions` are all that are read. With `isFirst`, the last delivery has a checkpoint even if nothing has moved. */
export function deliveriesOf(
  { fetched, from, asOf, patience }: Round,
  partitions: readonly Partition[],
  isFirst: boolean,
  checkpointOf: (offsets: Offsets) => unknown,
) {
  const moved = fetched.filter(({ partition, next }) => next !== from.get(partition.name))
  const namesOf = (some: readonly PartitionData[]) => some.map(({ partition }) => partition.name)
  const behind = namesOf(fetched.filter(({ hasMore }) => hasMore))
  const status = { all: partitions.map(({ name }) => name), asOf, patience }
  const unread = new Set([...behind, ...namesOf(moved)])
  let reached = from

  const deliveries = moved.map((data): Delivery => {
    const [before, current] = [reached, data.partition.name]
    reached = new Map(before).set(current, data.next)
    return {
      chunks: data.chunks,
      skipped: data.tombstones,
      checkpointAfter: (chunks) => checkpointOf(new Map(before).set(current, offsetAfter(data, chunks))),
      partitions: { ...status, current, behind: unread },
    }
  })
  const checkpoint = isFirst ? checkpointOf(reached) : undefined
  deliveries.push({ chunks: [], checkpoint, partitions: { ...status, behind: new Set(behind) } })
  return { deliveries, reached, hasMoved: moved.length > 0 }
}

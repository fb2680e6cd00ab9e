import type { Partition } from '../wire/partition.ts'
import type { TopicId } from '../wire/topic-ids.ts'

export type Span = readonly [partition: string, from: number, to: number]

export interface Checkpoint {
  readonly offsets: readonly (readonly [partition: string, offset: number])[]
  /** How many partitions each topic had. */
  readonly sizes: readonly (readonly [topic: string, partitions: number])[]
  /** Which topics the offsets belong to. Absent in a position that an earlier version saved. */
  readonly topicIds?: readonly TopicId[]
  /** Where a data set ends, until it has been read that far. */
  readonly ends?: Checkpoint['offsets']
  /** Only where workers share. This one's dead letters and other sinks have it, whatever became of its transaction. */
  readonly lastRound?: readonly Span[]
}

export const sizesOf = (all: readonly Partition[]) => [
  ...new Map(all.map(({ topic, partition }) => [topic, partition + 1])),
]

export interface Partition {
  /** As Kafka's own tools write it, such as `readings-0`. */
  readonly name: string
  readonly topic: string
  readonly partition: number
}

export const partitionOf = (topic: string, partition: number): Partition => ({
  name: `${topic}-${partition}`,
  topic,
  partition,
})

/** By the name of a partition, the offset to read next. */
export type Offsets = Map<string, number>

/** As requests list them. */
export function byTopic<Fields>(partitions: readonly Partition[], fieldsOf: (each: Partition) => Fields) {
  return [...new Set(partitions.map(({ topic }) => topic))].map((topic) => ({
    topic,
    partitions: partitions.filter((each) => each.topic === topic).map(fieldsOf),
  }))
}

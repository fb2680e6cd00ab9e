import kafkajs, { type PartitionMetadata } from 'kafkajs'
import { eventId, type Parcel, payloadOf } from '../../../src/plugin.ts'

/** A broker takes about 1 MB at a time, and a send that it refuses has to be searched. */
const MOST_RECORDS_PER_SEND = 1000
const MOST_BYTES_PER_SEND = 500_000

export class EventMessage {
  readonly partition: number
  readonly key: string | null
  readonly value: Buffer
  readonly time: number
  readonly id: string

  constructor(partition: number, key: string | null, value: Buffer, time: number, id: string) {
    this.partition = partition
    this.key = key
    this.value = value
    // Kafka has no time before 1970, and Java clients throw on one. The event keeps its own.
    this.time = time > 0 ? Math.floor(time) : 0
    this.id = id
  }
}

export interface EventRecord {
  readonly parcel: Parcel
  readonly index: number
  readonly message: EventMessage
}

/** The events of each partition, in order. A sensor with no key keeps to one partition, and so to its order. */
export function recordsByPartition(
  parcels: readonly Parcel[],
  partitions: number,
  stamp?: number,
): EventRecord[][] {
  const murmur2 = kafkajs.Partitioners.DefaultPartitioner()
  const partitionMetadata = Array.from(
    { length: partitions },
    (_, partitionId) => ({ partitionId }) as PartitionMetadata,
  )
  const known = new Map<string, number>()
  const groups = new Map<number, EventRecord[]>()

  for (const parcel of parcels) {
    for (let index = 0; index < parcel.times.length; index++) {
      const value = payloadOf(parcel, index)
      if (!value) continue
      const key = parcel.keys?.[index] ?? null
      const routing = key ?? parcel.sensor
      const partition =
        known.get(routing) ??
        murmur2({ topic: '', partitionMetadata, message: { key: routing, value: null } })
      known.set(routing, partition)
      const message = new EventMessage(
        partition,
        key,
        value,
        stamp ?? parcel.times[index],
        eventId(parcel, index),
      )
      if (!groups.has(partition)) groups.set(partition, [])
      groups.get(partition)?.push({ parcel, index, message })
    }
  }
  return [...groups.values()]
}

/** Cuts one partition's records into sends. */
export function sendsOf(records: readonly EventRecord[]): EventRecord[][] {
  const sends: EventRecord[][] = []
  let bytes = Infinity
  for (const record of records) {
    const { length } = record.message.value
    bytes += length
    if (bytes > MOST_BYTES_PER_SEND || sends[sends.length - 1].length === MOST_RECORDS_PER_SEND) {
      sends.push([])
      bytes = length
    }
    sends[sends.length - 1].push(record)
  }
  return sends
}

import kafkajs, { type PartitionMetadata } from 'kafkajs'
import { eventId, type Parcel, payloadOf } from '../../../src/plugin.ts'

/** A broker takes about 1 MB at a time, and a send that it refuses has to be searched. */
const MOST_RECORDS_PER_SEND = 1000
const MOST_BYTES_PER_SEND = 500_000

interface EventMessage {
  readonly key: string | null
  readonly value: Buffer
  readonly time: number
  readonly id: string
}

/** An event on its way to a partition. It is small, since thousands of them outlast the wait for the broker. */
export class EventRecord {
  readonly parcel: Parcel
  readonly index: number
  readonly partition: number
  /** Of its value, in bytes. */
  readonly size: number
  private readonly stamp?: number

  constructor(parcel: Parcel, index: number, partition: number, size: number, stamp?: number) {
    this.parcel = parcel
    this.index = index
    this.partition = partition
    this.size = size
    this.stamp = stamp
  }

  get key(): string | null {
    return this.parcel.keys?.[this.index] ?? null
  }

  /** Kafka has no time before 1970, and Java clients throw on one. The event keeps its own. */
  get time(): number {
    const time = this.stamp ?? this.parcel.times[this.index]
    return time > 0 ? Math.floor(time) : 0
  }

  get id(): string {
    return eventId(this.parcel, this.index)
  }

  message(): EventMessage {
    return {
      key: this.key,
      value: payloadOf(this.parcel, this.index) as Buffer,
      time: this.time,
      id: this.id,
    }
  }
}

/** As the length of `payloadOf`, without making a view of it. */
function sizeOf(parcel: Parcel, index: number): number | undefined {
  if (parcel.payloads) return parcel.payloads[index]?.length
  return parcel.ends[index] - (index === 0 ? 0 : parcel.ends[index - 1]) - 1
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
      const size = sizeOf(parcel, index)
      if (size === undefined) continue
      const routing = parcel.keys?.[index] ?? parcel.sensor
      const partition =
        known.get(routing) ??
        murmur2({ topic: '', partitionMetadata, message: { key: routing, value: null } })
      known.set(routing, partition)
      if (!groups.has(partition)) groups.set(partition, [])
      groups.get(partition)?.push(new EventRecord(parcel, index, partition, size, stamp))
    }
  }
  return [...groups.values()]
}

/** Cuts one partition's records into sends. */
export function sendsOf(records: readonly EventRecord[]): EventRecord[][] {
  const sends: EventRecord[][] = []
  let bytes = Infinity
  for (const record of records) {
    bytes += record.size
    if (bytes > MOST_BYTES_PER_SEND || sends[sends.length - 1].length === MOST_RECORDS_PER_SEND) {
      sends.push([])
      bytes = record.size
    }
    sends[sends.length - 1].push(record)
  }
  return sends
}

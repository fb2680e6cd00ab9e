// One Fetch request to one broker.
import type { Aborted } from '../wire/batch-reader.ts'
import { READ_COMMITTED } from '../wire/cluster.ts'
import { byTopic, type Offsets, type Partition, partitionOf } from '../wire/partition.ts'
import { type Broker, Decoder, errorFor, exchangeOf, send, versionFor } from '../wire/requests.ts'

export interface FetchRequest {
  readonly from: Offsets
  /** Milliseconds that the broker may wait for something to send. */
  readonly wait: number
  /** For each partition. Only the first that has records may send a larger batch. */
  readonly maxBytes: number
}

export interface Answer {
  readonly name: string
  readonly errorCode: number
  readonly end: number
  readonly aborted: readonly Aborted[]
  readonly bytes: Buffer
}

/** Version 4 is the first with transactions, and 10 the first that may hold zstd. */
const [OLDEST, LATEST] = [4, 10]

/** It leaves the batches as bytes. */
const responseOf = (version: number) => ({
  decode(payload: Buffer) {
    const decoder = new Decoder(payload)
    const long = () => BigInt(decoder.readInt64().toString())
    const throttleTime = decoder.readInt32()
    const [errorCode] = version >= 7 ? [decoder.readInt16(), decoder.readInt32()] : [0]
    // Before version 8, the broker has done the waiting itself.
    const clientSideThrottleTime = version >= 8 ? throttleTime : 0
    const readPartition = (topic: string): Answer => {
      const { name } = partitionOf(topic, decoder.readInt32())
      const [errorCode, highWatermark] = [decoder.readInt16(), long(), long()]
      // Where the log starts.
      if (version >= 5) long()
      const aborted = decoder.readArray(() => ({ producerId: long(), firstOffset: Number(long()) }))
      return {
        name,
        errorCode,
        end: Number(highWatermark),
        aborted,
        bytes: decoder.readBytes() ?? Buffer.alloc(0),
      }
    }
    const answers = decoder.readArray(() => {
      const topic = decoder.readString()
      return decoder.readArray(() => readPartition(topic))
    })
    return { clientSideThrottleTime, errorCode, answers: answers.flat() }
  },
  parse({ errorCode, answers }: { errorCode: number; answers: Answer[] }) {
    if (errorCode !== 0) throw errorFor(errorCode)
    return answers
  },
})

export function fetchFrom(
  broker: Broker,
  partitions: readonly Partition[],
  { from, wait, maxBytes }: FetchRequest,
) {
  const topics = byTopic(partitions, ({ name, partition }) => ({
    partition,
    fetchOffset: from.get(name),
    maxBytes,
  }))
  const fields = { isolationLevel: READ_COMMITTED, maxWaitTime: wait, minBytes: 1, maxBytes: 2 ** 30, topics }
  const version = versionFor(broker, 'Fetch', OLDEST, LATEST)
  return send<Answer[]>(broker, { ...exchangeOf('Fetch', version, fields), response: responseOf(version) })
}

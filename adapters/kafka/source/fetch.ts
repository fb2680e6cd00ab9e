import { FatalError } from '../../../src/plugin.ts'
import { type Aborted, type Loss, type Message, readBatches } from '../wire/batch-reader.ts'
import { type Cluster, EARLIEST, READ_COMMITTED } from '../wire/cluster.ts'
import { byTopic, type Offsets, type Partition, partitionOf } from '../wire/partition.ts'
import { Decoder, errorFor, exchangeOf, send, versionFor } from '../wire/requests.ts'

/** What one round of fetching found in one partition. */
export interface Fetched {
  readonly partition: Partition
  readonly entries: readonly (Message | Loss)[]
  readonly next: number
  /** It has records past `next`, if only behind a transaction that is still open. */
  readonly hasMore: boolean
}

export interface Wanted {
  readonly from: Offsets
  /** Where to stop. Without it, there is no end. */
  readonly to?: Offsets
  /** Messages, over all partitions. */
  readonly most?: number
  /** Milliseconds that a broker may wait for something to send. */
  readonly wait: number
  readonly maxUnpackedSize: number
}

interface Answer {
  readonly name: string
  readonly errorCode: number
  readonly end: number
  readonly aborted: readonly Aborted[]
  readonly bytes: Buffer
}

const BYTES_PER_ROUND = 1 << 20
const LEAST_BYTES_PER_PARTITION = 1 << 15
const UNPACKING_FACTOR = 4
const OFFSET_OUT_OF_RANGE = 1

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

async function afterGap(cluster: Cluster, partition: Partition, from: number, to: number): Promise<Fetched> {
  const { name } = partition
  const earliest = (await cluster.offsetsAt([partition], EARLIEST)).get(name) as number
  if (earliest <= from) {
    throw new FatalError(
      `${name} ends before offset ${from}, where reading had got to, so it was made anew or has lost records. Start again with --reset-state, and with another sc:group if there is one`,
    )
  }
  const next = Math.min(earliest, to)
  const reason = `offsets ${from} to ${next - 1} of ${name} were removed before they were read. Keep the topic's records for longer, or read sooner`
  return { partition, entries: [{ offset: next - 1, reason }], next, hasMore: true }
}

/** One round over the partitions. Only the first that has records may send a batch larger than its share. */
export async function fetchRound(cluster: Cluster, partitions: readonly Partition[], wanted: Wanted) {
  const { wait, maxUnpackedSize } = wanted
  const share = Math.max(LEAST_BYTES_PER_PARTITION, Math.floor(BYTES_PER_ROUND / partitions.length))
  const answers = await cluster.atLeaders(partitions, (broker, own) => {
    const topics = byTopic(own, ({ name, partition }) => ({
      partition,
      fetchOffset: wanted.from.get(name),
      maxBytes: share,
    }))
    const fields = {
      isolationLevel: READ_COMMITTED,
      maxWaitTime: wait,
      minBytes: 1,
      maxBytes: 2 ** 30,
      topics,
    }
    const version = versionFor(broker, 'Fetch', OLDEST, LATEST)
    return send<Answer[]>(broker, { ...exchangeOf('Fetch', version, fields), response: responseOf(version) })
  })

  const byName = new Map(answers.map((answer) => [answer.name, answer]))
  const busy = answers.filter(({ bytes }) => bytes.length > 0).length
  const most = Math.ceil((wanted.most ?? Infinity) / Math.max(1, busy))
  const round: Fetched[] = []
  for (const partition of partitions) {
    const [from, to = Infinity] = [wanted.from.get(partition.name) as number, wanted.to?.get(partition.name)]
    // A broker that throttles a client answers with nothing.
    const {
      errorCode = 0,
      end = Infinity,
      aborted = [],
      bytes = Buffer.alloc(0),
    } = byName.get(partition.name) ?? {}
    if (errorCode === OFFSET_OUT_OF_RANGE) round.push(await afterGap(cluster, partition, from, to))
    else if (errorCode !== 0) throw errorFor(errorCode)
    else {
      const slice = { from, to, most, end, aborted, maxUnpackedSize }
      const { entries, next } = await readBatches(bytes, slice, share * UNPACKING_FACTOR)
      round.push({ partition, entries, next, hasMore: next < Math.min(end, to) })
    }
  }
  return round
}

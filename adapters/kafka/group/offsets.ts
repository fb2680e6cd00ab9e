// A group's offsets. Two of these requests are newer than kafkajs (KIP-447, Kafka 2.5), and they are what fences
// a worker that has lost its partitions: its offsets are refused, and its successor waits for those on their way.

import type { ProducerId } from '../sink/producer.ts'
import { byTopic, type Offsets, type Partition, partitionOf } from '../wire/partition.ts'
import { ask, Encoder, errorFor, NO_TAGS, send, taggedExchange, type Writer } from '../wire/requests.ts'
import type { GroupGeneration } from './membership.ts'

const [OFFSET_FETCH, TXN_OFFSET_COMMIT] = [9, 28]
const NO_LEADER_EPOCH = -1

function check(errorCode: number): void {
  if (errorCode !== 0) throw errorFor(errorCode)
}

const topicsOf = (partitions: readonly Partition[], write: (each: Partition) => Writer) =>
  byTopic(partitions, write).map(({ topic, partitions }) =>
    new Encoder().writeUVarIntString(topic).writeUVarIntArray(partitions).writeUVarInt(NO_TAGS),
  )

function readPartitions(decoder: Writer, read: (partition: Partition) => void): void {
  decoder.readUVarIntArray(() => {
    const topic = decoder.readUVarIntString()
    decoder.readUVarIntArray(() => {
      read(partitionOf(topic, decoder.readInt32()))
      check(decoder.readInt16())
      decoder.readTaggedFields()
    })
    decoder.readTaggedFields()
  })
}

/** Of the partitions that have one. Fails with UNSTABLE_OFFSET_COMMIT while a transaction may still change one. */
export function stableOffsets(
  { coordinator, groupId }: GroupGeneration,
  partitions: readonly Partition[],
): Promise<Offsets> {
  const body = new Encoder()
    .writeUVarIntString(groupId)
    .writeUVarIntArray(topicsOf(partitions, ({ partition }) => new Encoder().writeInt32(partition)))
    .writeBoolean(true)
  const read = (decoder: Writer) => {
    const offsets: Offsets = new Map()
    readPartitions(decoder, ({ name }) => {
      const [offset] = [
        Number(decoder.readInt64().toString()),
        decoder.readInt32(),
        decoder.readUVarIntString(),
      ]
      if (offset >= 0) offsets.set(name, offset)
    })
    check(decoder.readInt16())
    return offsets
  }
  return send(coordinator, taggedExchange(OFFSET_FETCH, 7, body, read))
}

export async function commitOffsets(
  generation: GroupGeneration,
  partitions: readonly Partition[],
  offsets: Offsets,
) {
  const topics = byTopic(partitions, ({ name, partition }) => ({ partition, offset: offsets.get(name) }))
  await ask(generation.coordinator, 'OffsetCommit', 5, { ...generation, topics })
}

export async function commitInTransaction(
  { coordinator, groupId, groupGenerationId, memberId }: GroupGeneration,
  { transactionalId, producerId, producerEpoch }: ProducerId,
  partitions: readonly Partition[],
  offsets: Offsets,
): Promise<void> {
  const write = ({ name, partition }: Partition) =>
    new Encoder()
      .writeInt32(partition)
      .writeInt64(offsets.get(name))
      .writeInt32(NO_LEADER_EPOCH)
      .writeUVarIntString(null)
      .writeUVarInt(NO_TAGS)
  const body = new Encoder()
    .writeUVarIntString(transactionalId)
    .writeUVarIntString(groupId)
    .writeInt64(producerId)
    .writeInt16(producerEpoch)
    .writeInt32(groupGenerationId)
    .writeUVarIntString(memberId)
    .writeUVarIntString(null)
    .writeUVarIntArray(topicsOf(partitions, write))
  await send(
    coordinator,
    taggedExchange(TXN_OFFSET_COMMIT, 3, body, (decoder) => readPartitions(decoder, () => {})),
  )
}

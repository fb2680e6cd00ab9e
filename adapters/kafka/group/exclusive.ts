// A plan with state, or a shard, reads its partitions whatever the group says, from the position in its own commit.
// It is a member so that it knows of others, and commits offsets only so that Kafka's tools can show its lag.
import { type Downstream, FatalError, listOf } from '../../../src/plugin.ts'
import { type Checkpoint, sizesOf } from '../source/checkpoint.ts'
import { readStream } from '../source/from-checkpoint.ts'
import type { Deliveries, Reader } from '../source/reader.ts'
import { isRebalanced } from '../wire/errors.ts'
import type { Offsets, Partition } from '../wire/partition.ts'
import { Membership, type OtherMember } from './membership.ts'
import { commitOffsets } from './offsets.ts'

/** A newcomer leaves as soon as it sees that it is not alone. The one that was there gives it this long. */
const TIME_TO_LEAVE = 3000

function sharedGroupError(
  { context }: Reader,
  groupId: string,
  otherMembers: readonly OtherMember[],
): FatalError {
  const sharing = `it shares the consumer group ${groupId} with a member at ${listOf([...new Set(otherMembers.map(({ host }) => host))])}`
  return new FatalError(
    context.shard
      ? `${sharing}, so this shard runs twice. Give each worker its own --shard`
      : `${sharing}, but keeps state between events. Each would see a part of the records, and publish partial windows as whole ones. Run one worker, or give each its own --shard i/n`,
  )
}

export async function* readExclusively(
  reader: Reader,
  name: string,
  { sensors }: Downstream,
  saved?: Checkpoint,
): Deliveries {
  const { shard, clock } = reader.context
  const groupId = shard ? `${name}.shard-${shard.index}-of-${shard.count}` : name
  const group = new Membership(reader, groupId, sensors)

  async function joinAlone(mayWait: boolean): Promise<Partition[]> {
    for (let isWaiting = mayWait; ; ) {
      const all = await reader.allPartitions()
      await group.join(all)
      const otherMembers = await group.otherMembers()
      if (otherMembers?.length === 0) return all
      if (!otherMembers) continue
      if (!isWaiting) throw sharedGroupError(reader, groupId, otherMembers)
      await clock.sleep(TIME_TO_LEAVE, reader.signal)
      isWaiting = false
    }
  }

  let shown = ''
  async function afterRound(own: readonly Partition[], offsets: Offsets): Promise<void> {
    if (!group.isCurrent()) await joinAlone(true)
    if (shown === `${[...offsets]}`) return
    try {
      await reader.unlessStopped(commitOffsets(group.generation, own, offsets))
      shown = `${[...offsets]}`
    } catch (error) {
      if (!isRebalanced(error)) throw error
    }
  }

  /** A worker that shared until now knows only of its own partitions. */
  async function takeOver(all: readonly Partition[]): Promise<Checkpoint> {
    const offsets = await group.committedOffsets(all)
    return offsets ? { offsets: [...offsets], sizes: sizesOf(all) } : takeOver(await joinAlone(false))
  }

  try {
    const all = await joinAlone(false)
    yield* readStream(reader, saved?.lastRound ? await takeOver(all) : saved, afterRound)
  } finally {
    await group.leave()
  }
}

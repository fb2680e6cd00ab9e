// Reads every partition, or a shard's, from the position in the commit.
import { FatalError, type Log, listOf, type Shard } from '../../../src/plugin.ts'
import { LATEST } from '../wire/cluster.ts'
import type { Offsets, Partition } from '../wire/partition.ts'
import { type Checkpoint, sizesOf } from './checkpoint.ts'
import { deliveriesOf, type PartitionData } from './deliveries.ts'
import type { Deliveries, Reader } from './reader.ts'

/** A key's state is in one shard, so its records must stay in one partition. */
function checkSizes({ context }: Reader, all: readonly Partition[], saved?: Checkpoint): void {
  const before = new Map(saved?.sizes)
  const changed = sizesOf(all).find(([topic, size]) => (before.get(topic) ?? size) !== size)
  if (!changed || !context.stateful || !context.shard) return
  throw new FatalError(
    `${changed[0]} now has ${changed[1]} partitions, so its keys have moved between shards. Start every shard again with --reset-state`,
  )
}

function watchForKeys({ context }: Reader) {
  let isWatching = context.stateful && context.shard !== undefined
  return (fetched: readonly PartitionData[]) => {
    if (!isWatching || !fetched.some(({ entries }) => entries.some((each) => 'key' in each && !each.key)))
      return
    isWatching = false
    context.log.warn(
      "some records have no Kafka key, so one device's may go to several shards. Each shard's results then cover only its part, until a second sensor merges them",
    )
  }
}

/** No shard knows of the others, so this is how to see that they divide the partitions as meant. */
function logShard({ index, count }: Shard, own: readonly Partition[], log: Log): void {
  const names = index === 0 ? `0/${count} (the same as ${count}/${count})` : `${index}/${count}`
  log.info(`the shard ${names} reads ${listOf(own.map(({ name }) => name))}`)
}

async function positionsOf(reader: Reader, all: readonly Partition[], saved?: Checkpoint) {
  checkSizes(reader, all, saved)
  const own = reader.ownAmong(all)
  if (reader.context.shard) logShard(reader.context.shard, own, reader.context.log)
  const [known, topics] = [new Map(saved?.offsets), new Map(saved?.sizes)]
  const unknown = own.filter(({ name }) => !known.has(name))
  const offsets = new Map([...known, ...(await reader.startOf(unknown, ({ topic }) => topics.has(topic)))])
  return { own, offsets }
}

/** `afterRound` is called once a round is committed. */
export async function* readStream(
  reader: Reader,
  saved: Checkpoint | undefined,
  afterRound: (own: readonly Partition[], offsets: Offsets) => Promise<void> = async () => {},
): Deliveries {
  const { signal } = reader
  const seeKeys = watchForKeys(reader)
  for (let known = saved; !signal.aborted; ) {
    const all = await reader.allPartitions()
    const sizes = sizesOf(all)
    const checkpointOf = (offsets: Offsets): Checkpoint => ({
      offsets: [...offsets],
      sizes,
      topicIds: [...reader.topicIds],
    })
    let { own, offsets } = await positionsOf(reader, all, known)
    for (let isFirst = true; !signal.aborted && (isFirst || !reader.hasGrown(all)); isFirst = false) {
      const round = await reader.fetch(own, offsets)
      seeKeys(round.fetched)
      const { deliveries, reached } = deliveriesOf(round, own, isFirst, checkpointOf)
      yield* deliveries
      offsets = reached
      await afterRound(own, offsets)
    }
    known = checkpointOf(offsets)
  }
}

/** Up to where the partitions ended when it began. */
export async function* readDataSet(reader: Reader, saved?: Checkpoint): Deliveries {
  const all = await reader.allPartitions()
  let { own, offsets } = await positionsOf(reader, all, saved)
  const to = new Map([...(await reader.offsetsAt(own, LATEST)), ...(saved?.ends ?? [])])
  const leftIn = ({ name }: Partition, at: Offsets) => (to.get(name) as number) - (at.get(name) as number)
  const leftAt = (at: Offsets) => own.reduce((sum, each) => sum + Math.max(0, leftIn(each, at)), 0)
  const checkpointOf = (at: Offsets): Checkpoint => ({
    offsets: [...at],
    sizes: sizesOf(all),
    topicIds: [...reader.topicIds],
    ends: leftAt(at) > 0 ? [...to] : undefined,
  })

  const total = leftAt(offsets)
  // The first round asks every partition, which finds one that has been made anew.
  for (let unread = own; unread.length > 0 && !reader.signal.aborted; ) {
    const round = await reader.fetch(unread, offsets, { to })
    const isFirst = unread === own
    const { deliveries, reached } = deliveriesOf(round, own, isFirst, checkpointOf)
    offsets = reached
    for (const delivery of deliveries) yield { ...delivery, fraction: 1 - leftAt(offsets) / (total || 1) }
    unread = own.filter((each) => leftIn(each, offsets) > 0)
  }
}

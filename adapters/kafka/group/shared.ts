// Shares a topic with the other workers of a group, for a plan with no state between events. Its invariants:
// - The group's offsets are the position. They move only once every sink has a round's events, and in one
//   transaction with those for Kafka. One round is complete before the next is fetched.
// - The coordinator refuses them from a worker that has lost the partitions, and its transaction is then aborted.
// - Events that wait in the outbox for a transaction that is over are void, as their records are read again.
import { type Downstream, listOf, plural } from '../../../src/plugin.ts'
import { type Checkpoint, type Span, sizesOf } from '../source/checkpoint.ts'
import { deliveriesOf } from '../source/deliveries.ts'
import type { Deliveries, Reader } from '../source/reader.ts'
import type { Offsets, Partition } from '../wire/partition.ts'
import { ifReachable } from '../wire/waiting.ts'
import { Membership, POLL_INTERVAL } from './membership.ts'
import { RoundSize } from './round-size.ts'
import { beginRound } from './round-transaction.ts'
import { type TransactionalSinks, transactionalSinksOf } from './transactional-sinks.ts'

class Worker {
  private saved?: Checkpoint
  private readonly reader: Reader
  private readonly group: Membership
  private readonly transactional: TransactionalSinks

  constructor(reader: Reader, group: Membership, transactional: TransactionalSinks, saved?: Checkpoint) {
    this.reader = reader
    this.group = group
    this.transactional = transactional
    this.saved = saved
  }

  /** Reads its partitions until the group or the topic changes. */
  async *read(all: readonly Partition[], own: readonly Partition[]): Deliveries {
    const { reader, group, transactional } = this
    const { clock } = reader.context
    const size = new RoundSize(reader.settings.sessionTimeout)
    const committed = await group.committedOffsets(own)
    if (!committed) return
    let shared = await this.positionsOf(all, own, committed)
    // With no transaction to make up for, there is nothing to read again.
    const taken = transactional.transactor ? [] : this.repeatsAt(shared)
    let from: Offsets = new Map([...shared, ...taken.map(([name, , to]) => [name, to] as const)])
    const isRunning = () => !reader.signal.aborted && group.isCurrent() && !reader.hasGrown(all)
    for (let isFirst = true; isRunning(); isFirst = false) {
      const repeats = this.repeatsAt(from)
      const isRepeat = repeats.length > 0
      const to = isRepeat ? new Map(repeats.map(([name, , end]) => [name, end])) : undefined
      const round = await reader.fetch(
        own.filter(({ name }) => to?.has(name) ?? true),
        from,
        { to, most: size.records, hasIds: false },
      )
      const checkpointOf = (at: Offsets): Checkpoint => ({
        offsets: [...at],
        sizes: sizesOf(all),
        topicIds: [...reader.topicIds],
        lastRound: isRepeat ? repeats : [...at].map(([name, end]) => [name, shared.get(name) as number, end]),
      })
      const { deliveries, reached, hasMoved } = deliveriesOf(round, own, isFirst, checkpointOf)
      const transaction =
        isFirst || hasMoved ? beginRound(reader, group.generation, own, transactional, isRepeat) : undefined
      const began = clock.now()
      for (const delivery of deliveries) yield { ...delivery, transaction }
      transaction?.check()
      size.learn(
        round.fetched.reduce((sum, { entries }) => sum + entries.length, 0),
        clock.now() - began,
      )
      if (transaction) this.saved = checkpointOf(reached)
      ;[shared, from] = [reached, reached]
    }
  }

  private async positionsOf(all: readonly Partition[], own: readonly Partition[], committed: Offsets) {
    const { saved, reader } = this
    const offsets: Offsets = new Map()
    // A worker that read alone until now may be ahead of the group. One that shared knows only where it began.
    const known = new Map(saved?.lastRound?.map(([name, from]) => [name, from] as const) ?? saved?.offsets)
    for (const { name } of own) {
      const [theirs = -1, ours = -1] = [committed.get(name), known.get(name)]
      const offset = saved?.lastRound && theirs >= 0 ? theirs : Math.max(theirs, ours)
      if (offset >= 0) offsets.set(name, offset)
    }
    const sizes = new Map(saved?.sizes ?? sizesOf(all))
    const isAdded = ({ topic, partition }: Partition) => partition >= (sizes.get(topic) ?? Infinity)
    const unknown = own.filter(({ name }) => !offsets.has(name))
    for (const [name, offset] of await reader.startOf(unknown, isAdded)) offsets.set(name, offset)
    return offsets
  }

  private repeatsAt(offsets: Offsets): Span[] {
    return (this.saved?.lastRound ?? []).filter(([name, from, to]) => {
      const at = offsets.get(name) ?? -1
      return from <= at && at < to
    })
  }
}

export async function* readShared(
  reader: Reader,
  groupId: string,
  { sensors, sinks }: Downstream,
  saved?: Checkpoint,
): Deliveries {
  const { signal, context } = reader
  const group = new Membership(reader, groupId, sensors)
  const transactional = await reader.unlessStopped(transactionalSinksOf(reader, sinks))
  const worker = new Worker(reader, group, transactional, saved)
  try {
    for (let said = ''; !signal.aborted; ) {
      const all = await reader.allPartitions()
      const own = await group.join(all)
      await reader.unlessStopped(reader.cluster.learnOf(own))
      reader.outages.keepOnly(own)
      const names = own.length > 0 ? `: ${listOf(own.map(({ name }) => name))}` : ', and stands by'
      const share = `in the group ${groupId}, this worker has ${plural(own.length, 'partition')}${names}`
      if (share !== said) context.log.info(share)
      said = share
      const different = (await group.otherMembers())?.find(({ runsSameSensors }) => !runsSameSensors)
      if (different)
        context.log.warn(
          `a member of the group ${groupId} at ${different.host} does not run the same sensors, so these miss the records that it takes. Give each its own sc:group`,
        )
      if (own.length > 0) yield* worker.read(all, own)
      else reader.connected()
      while (own.length === 0 && !signal.aborted && group.isCurrent())
        await context.clock.sleep(POLL_INTERVAL, signal)
      // The topic has grown, and only a member that comes or goes makes the group divide it anew.
      if (group.isCurrent()) await group.leave()
    }
  } finally {
    if (transactional.transactor) await ifReachable(context.clock, transactional.transactor.abort())
    await group.leave()
  }
}

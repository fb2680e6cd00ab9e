// Each write is one transaction, which also commits the outbox's sequence as the offset of a consumer group.
// After a crash or a lost answer, that offset says whether the write took effect.
import { randomBytes } from 'node:crypto'
import {
  digestOf,
  FatalError,
  type Parcel,
  type RefusedEvent,
  type Sink,
  type SinkContext,
} from '../../../src/plugin.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import { type EventRecord, sendsOf } from './records.ts'
import type { Sender } from './sender.ts'
import type { Topic } from './topic.ts'

/** How far Kafka has the queue. `last` names the last parcel, since a folder from a backup counts differently. */
interface Mark {
  readonly through: number
  readonly last?: string
  /** Differs for each process. */
  readonly writer?: string
}

/** A transaction's refusals are saved before it commits, since nothing else would tell of them after a crash. */
type SavedRefusals = readonly (readonly [sequence: number, index: number, reason: string])[]

const nameOf = ({ idPrefix, first, bytes }: Parcel) => digestOf([idPrefix, first, digestOf(bytes)])

export function exactlyOnce(
  sender: Sender,
  target: Topic,
  { topic }: KafkaSinkSettings,
  { clientId: id, memo }: SinkContext,
): Sink {
  const writer = randomBytes(4).toString('hex')
  let mark: Mark | undefined

  async function readMark(): Promise<Mark> {
    const [{ partitions }] = await sender.ask((admin) => admin.fetchOffsets({ groupId: id, topics: [topic] }))
    const { offset, metadata } = partitions.find(({ partition }) => partition === 0) ?? {}
    const [last, writer] = metadata ? metadata.split(' ') : []
    return { through: Number(offset), last, writer }
  }

  /** Leaves all that Kafka takes in one open transaction. */
  async function sendAll(groups: readonly EventRecord[][]): Promise<RefusedEvent[]> {
    const refusals: RefusedEvent[] = []
    let sends = groups.flatMap(sendsOf)
    for (;;) {
      const taken: EventRecord[][] = []
      const before = refusals.length
      for (const records of sends) {
        await sender.send(records, (done, reason) => {
          if (reason) refusals.push({ parcel: done[0].parcel, index: done[0].index, reason })
          else taken.push(done)
        })
      }
      if (taken.length === sends.length && refusals.length === before) return refusals
      // A refusal has aborted part of them, so all go again, in the portions that Kafka took.
      await (await sender.transaction()).abort()
      sends = taken
    }
  }

  async function commit(through: number, last: Parcel): Promise<void> {
    const partitions = [{ partition: 0, offset: String(through), metadata: `${nameOf(last)} ${writer}` }]
    const transaction = await sender.transaction()
    await transaction.sendOffsets({ consumerGroupId: id, topics: [{ topic, partitions }] })
    await transaction.commit()
  }

  return {
    async open() {
      await sender.open()
      // Coming back would fence the other in turn, and so on for ever.
      if (mark && ![writer, mark.writer, undefined].includes((await readMark()).writer)) {
        throw new FatalError(
          `another process has taken over the transactional id ${id}, so it runs on a copy of this state folder. Give each adapter a folder of its own making`,
        )
      }
      await (await sender.transaction()).abort()
      mark = await readMark()
    },

    async write(parcels, sequence) {
      const { through, last } = mark as Mark
      const lastDone = parcels[through - sequence - 1]
      const done = lastDone && nameOf(lastDone) === last ? through - sequence : 0
      const saved = (memo.get() ?? []) as SavedRefusals
      const refusals: RefusedEvent[] = saved
        .filter(([at]) => at >= sequence && at < sequence + done)
        .map(([at, index, reason]) => ({ parcel: parcels[at - sequence], index, reason }))

      if (done < parcels.length) {
        for (const refusal of await target.publish(parcels.slice(done), sendAll)) refusals.push(refusal)
        if (refusals.length + saved.length > 0) {
          memo.set(
            refusals.map(({ parcel, index, reason }) => [sequence + parcels.indexOf(parcel), index, reason]),
          )
          await memo.save()
        }
        await commit(sequence + parcels.length, parcels[parcels.length - 1])
      }
      memo.set(undefined)
      return refusals
    },

    close: () => sender.close(),
  }
}

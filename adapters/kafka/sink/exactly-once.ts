// Each write is one transaction, which also commits the outbox's sequence as the offset of a consumer group.
// After a crash or a lost answer, that offset says whether the write took effect.
import { randomBytes } from 'node:crypto'
import {
  digestOf,
  FatalError,
  type Parcel,
  type RefusedEvent,
  type SinkContext,
} from '../../../src/plugin.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import { ask, versionFor } from '../wire/requests.ts'
import { retryWhileMoving } from '../wire/waiting.ts'
import type { Topic } from './topic.ts'
import type { Connection, Writing } from './writing.ts'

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
  target: Topic,
  settings: KafkaSinkSettings,
  { clientId: id, memo, clock, log }: SinkContext,
): Writing {
  const { topic } = settings
  const writer = randomBytes(4).toString('hex')
  let mark: Mark | undefined

  async function readMark({ cluster }: Connection): Promise<Mark> {
    type Answer = { responses: { partitions: { offset: string; metadata: string | null }[] }[] }
    const fields = { groupId: id, topics: [{ topic, partitions: [{ partition: 0 }] }] }
    const { responses } = await retryWhileMoving(clock, cluster.closed, async () => {
      const coordinator = await cluster.coordinatorOf('group', id)
      return ask<Answer>(coordinator, 'OffsetFetch', versionFor(coordinator, 'OffsetFetch', 1, 4), fields)
    })
    const [{ offset, metadata }] = responses[0].partitions
    const [last, writer] = metadata ? metadata.split(' ') : []
    return { through: Number(offset), last, writer }
  }

  function commit({ cluster, producer }: Connection, through: number, last: Parcel): Promise<void> {
    const partitions = [{ partition: 0, offset: String(through), metadata: `${nameOf(last)} ${writer}` }]
    return producer.commit(id, async (producerId) => {
      const coordinator = await cluster.coordinatorOf('group', id)
      const version = versionFor(coordinator, 'TxnOffsetCommit', 0, 1)
      return ask(coordinator, 'TxnOffsetCommit', version, {
        ...producerId,
        groupId: id,
        topics: [{ topic, partitions }],
      })
    })
  }

  return {
    async open(connection) {
      // Coming back would fence the other in turn, and so on for ever.
      if (mark && ![writer, mark.writer, undefined].includes((await readMark(connection)).writer)) {
        throw new FatalError(
          `another process has taken over the transactional id ${id}, so it runs on a copy of this state folder. Give each adapter a folder of its own making`,
        )
      }
      await connection.producer.start(settings.transactionTimeout)
      mark = await readMark(connection)
    },

    async write(connection, parcels, sequence) {
      const { through, last } = mark as Mark
      const lastDone = parcels[through - sequence - 1]
      const done = lastDone && nameOf(lastDone) === last ? through - sequence : 0
      if (done === 0 && through > sequence)
        log.warn(
          `${topic} has had events that the state does not know of, as when its folder is restored from a backup. None is skipped, so those since the backup may come twice`,
        )
      const saved = (memo.get() ?? []) as SavedRefusals
      const refusals: RefusedEvent[] = saved
        .filter(([at]) => at >= sequence && at < sequence + done)
        .map(([at, index, reason]) => ({ parcel: parcels[at - sequence], index, reason }))

      if (done < parcels.length) {
        const refused = await target.publish(parcels.slice(done), (groups) =>
          connection.producer.send(settings, groups),
        )
        for (const refusal of refused) refusals.push(refusal)
        if (refusals.length + saved.length > 0) {
          memo.set(
            refusals.map(({ parcel, index, reason }) => [sequence + parcels.indexOf(parcel), index, reason]),
          )
          await memo.save()
        }
        await commit(connection, sequence + parcels.length, parcels[parcels.length - 1])
      }
      mark = { ...mark, through: sequence + parcels.length }
      memo.set(undefined)
      return refusals
    },
  }
}

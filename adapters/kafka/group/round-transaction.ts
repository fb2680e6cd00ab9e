import { randomUUID } from 'node:crypto'
import { messageOf, type RefusedEvent, type SourceTransaction } from '../../../src/plugin.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import type { Producer } from '../sink/producer.ts'
import type { EventRecord } from '../sink/records.ts'
import type { Checkpoint } from '../source/checkpoint.ts'
import type { Reader } from '../source/reader.ts'
import { errorTypeOf, isRebalanced } from '../wire/errors.ts'
import type { Partition } from '../wire/partition.ts'
import type { GroupGeneration } from './membership.ts'
import { commitInTransaction, commitOffsets } from './offsets.ts'
import type { TransactionalSinks } from './transactional-sinks.ts'

/** One round on its way from the input's partitions to the sinks. It takes effect whole, or is read again. */
export interface RoundTransaction extends SourceTransaction {
  /** A failure is the source's to report, since it is the source that starts again. */
  send(sink: KafkaSinkSettings, groups: readonly EventRecord[][]): Promise<RefusedEvent[]>
  /** Throws unless it has taken effect. */
  check(): void
}

function explained(error: unknown, { groupId }: GroupGeneration): unknown {
  if (errorTypeOf(error) === 'INVALID_PRODUCER_EPOCH')
    return new Error('its transaction took longer than sc:sessionTimeout, so its last records are read again')
  if (!isRebalanced(error)) return error
  return new Error(`the group ${groupId} went on without this worker, so its last records are read again`)
}

export function beginRound(
  reader: Reader,
  generation: GroupGeneration,
  own: readonly Partition[],
  { sinks, transactor }: TransactionalSinks,
  isRepeat: boolean,
): RoundTransaction {
  const { signal, context } = reader
  let failure: { error: unknown } | undefined
  let isComplete = false
  /** The sinks take turns, as they share one producer. */
  let sending = Promise.resolve<RefusedEvent[]>([])
  return {
    id: randomUUID(),
    isRepeat,
    carries: (sink) => sinks.has(sink),

    send(sink, groups) {
      sending = sending
        .then(() => (failure ? [] : reader.evenIfStopped((transactor as Producer).send(sink, groups))))
        .catch((error) => {
          failure ??= { error }
          return []
        })
      return sending
    },

    async complete(checkpoint) {
      const offsets = new Map((checkpoint as Checkpoint).offsets)
      try {
        if (failure) throw failure.error
        await reader.evenIfStopped(
          transactor?.isOpen
            ? transactor.commit(generation.groupId, (id) => commitInTransaction(generation, id, own, offsets))
            : commitOffsets(generation, own, offsets),
        )
        isComplete = true
      } catch (error) {
        failure = { error }
        if (signal.aborted)
          context.log.warn(`the last records were not committed, and will be read again: ${messageOf(error)}`)
      }
    },

    check() {
      if (!isComplete) throw explained(failure?.error ?? new Error('a round was not completed'), generation)
    },
  }
}

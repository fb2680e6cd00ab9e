import { randomUUID } from 'node:crypto'
import { messageOf, type RefusedEvent, type Settings, type SourceTransaction } from '../../../src/plugin.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import type { EventRecord } from '../sink/records.ts'
import type { Checkpoint } from '../source/checkpoint.ts'
import type { Reader } from '../source/reader.ts'
import { errorTypeOf, isRebalanced } from '../wire/errors.ts'
import type { Partition } from '../wire/partition.ts'
import type { GroupGeneration } from './membership.ts'
import { commitOffsets } from './offsets.ts'
import type { TransactionalSinks } from './transactional-sinks.ts'
import type { Transactor } from './transactor.ts'

/** One round on its way from the input's partitions to the sinks. It takes effect whole, or is read again. */
export class RoundTransaction implements SourceTransaction {
  readonly id = randomUUID()
  readonly isRepeat: boolean
  private failure?: { error: unknown }
  private isComplete = false
  /** The sinks take turns, as they share one producer. */
  private sending: Promise<unknown> = Promise.resolve()
  private readonly reader: Reader
  private readonly generation: GroupGeneration
  private readonly own: readonly Partition[]
  private readonly transactional: TransactionalSinks

  constructor(
    reader: Reader,
    generation: GroupGeneration,
    own: readonly Partition[],
    transactional: TransactionalSinks,
    isRepeat: boolean,
  ) {
    this.reader = reader
    this.generation = generation
    this.own = own
    this.transactional = transactional
    this.isRepeat = isRepeat
  }

  carries = (sink: Settings) => this.transactional.sinks.has(sink)

  /** A failure is the source's to report, since it is the source that starts again. */
  send(sink: KafkaSinkSettings, groups: readonly EventRecord[][]): Promise<RefusedEvent[]> {
    const sent = this.sending
      .then(() => (this.failure ? [] : (this.transactional.transactor as Transactor).send(sink, groups)))
      .catch((error) => {
        this.failure ??= { error }
        return []
      })
    this.sending = sent
    return sent
  }

  async complete(checkpoint: unknown): Promise<void> {
    const { generation, own, reader } = this
    const { transactor } = this.transactional
    const offsets = new Map((checkpoint as Checkpoint).offsets)
    try {
      if (this.failure) throw this.failure.error
      await (transactor?.isOpen
        ? transactor.commit(generation, own, offsets)
        : commitOffsets(generation, own, offsets))
      this.isComplete = true
    } catch (error) {
      this.failure = { error }
      if (reader.signal.aborted)
        reader.context.log.warn(
          `the last records were not committed, and will be read again: ${messageOf(error)}`,
        )
    }
  }

  /** Throws unless it has taken effect. */
  check(): void {
    if (this.isComplete) return
    const { error = new Error('a round was not completed') } = this.failure ?? {}
    if (errorTypeOf(error) === 'INVALID_PRODUCER_EPOCH')
      throw new Error(
        'its transaction took longer than sc:sessionTimeout, so its last records are read again',
      )
    throw isRebalanced(error)
      ? new Error(
          `the group ${this.generation.groupId} went on without this worker, so its last records are read again`,
        )
      : error
  }
}

import type { SourceTransaction } from '../core/transaction.ts'
import type { DecodingCheckpoint } from './feed/checkpoints.ts'
import type { Outgoing } from './outbox/publisher.ts'
import type { Amendment } from './turns.ts'

/** Marks the parcels that the transaction carries. The other sinks and the dead letters have had a repeated round. */
const amendmentOf =
  (transaction: SourceTransaction): Amendment =>
  ({ outgoing, letters }) => ({
    outgoing: outgoing.flatMap(([sink, parcel]): Outgoing => {
      if (transaction.carries(sink.settings)) return [[sink, { ...parcel, handover: transaction.id }]]
      return transaction.isRepeat ? [] : [[sink, parcel]]
    }),
    letters: transaction.isRepeat ? [] : letters,
  })

/** The runtime's side of its sources' transactions. */
export class Transactions {
  private readonly open = new Map<string, SourceTransaction>()

  /** How a sink finds the transaction of a parcel, unless it is over. */
  find = (id: string): SourceTransaction | undefined => this.open.get(id)

  /** Takes a turn, and completes the transaction once the sinks have its events. A stop waits for that too. */
  async run(
    transaction: SourceTransaction,
    take: (amend: Amendment) => Promise<unknown[]>,
    isDelivered: () => Promise<boolean>,
  ): Promise<void> {
    this.open.set(transaction.id, transaction)
    try {
      const [checkpoint] = (await take(amendmentOf(transaction))) as DecodingCheckpoint[]
      if ((await isDelivered()) && checkpoint) await transaction.complete(checkpoint.source)
    } finally {
      this.open.delete(transaction.id)
    }
  }
}

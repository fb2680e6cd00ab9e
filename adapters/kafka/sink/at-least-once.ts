import type { Sink } from '../../../src/plugin.ts'
import { sendsOf } from './records.ts'
import type { Sender } from './sender.ts'
import type { Topic } from './topic.ts'

export function atLeastOnce(sender: Sender, topic: Topic): Sink {
  /** The events that a failed write had already settled, so that trying again does not double them. */
  const settled = new Map<string, string | undefined>()

  return {
    open: () => sender.open(),
    write: (parcels) =>
      topic.publish(parcels, async (groups) => {
        const waiting = groups.map((records) => records.filter((record) => !settled.has(record.message.id)))
        for (const records of waiting.flatMap(sendsOf)) {
          await sender.send(records, (done, refusal) => {
            for (const record of done) settled.set(record.message.id, refusal)
          })
        }
        const refusals = groups.flat().flatMap((record) => {
          const reason = settled.get(record.message.id)
          return reason ? { parcel: record.parcel, index: record.index, reason } : []
        })
        settled.clear()
        return refusals
      }),
    close: () => sender.close(),
  }
}

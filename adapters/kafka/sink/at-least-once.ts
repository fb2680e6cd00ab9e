import type { KafkaSinkSettings } from '../settings.ts'
import type { Topic } from './topic.ts'
import type { Writing } from './writing.ts'

export function atLeastOnce(target: Topic, settings: KafkaSinkSettings): Writing {
  /** The events that a failed write had already settled, so that trying again does not double them. */
  const settled = new Map<string, string | undefined>()

  return {
    open: ({ producer }) => producer.start(),
    write: ({ producer }, parcels) =>
      target.publish(parcels, async (groups) => {
        const waiting = groups
          .map((records) => records.filter((record) => !settled.has(record.id)))
          .filter((records) => records.length > 0)
        await producer.send(settings, waiting, (done, refusal) => {
          for (const record of done) settled.set(record.id, refusal)
        })
        const refusals = groups.flat().flatMap((record) => {
          const reason = settled.get(record.id)
          return reason ? { parcel: record.parcel, index: record.index, reason } : []
        })
        settled.clear()
        return refusals
      }),
  }
}

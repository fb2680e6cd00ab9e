import { FatalError, messageOf } from '../core/errors.ts'
import { eventBytes, eventId, type SinkDefinition } from '../core/sink.ts'

export interface PublishedEvent {
  readonly sensor: string
  readonly id: string
  /** Event time, in epoch milliseconds. */
  readonly timestamp: number
  readonly key: string | null
  /** As a broker would get it, with every digit of a 64-bit integer. */
  readonly json: string
  /** `json`, parsed. */
  readonly data: Record<string, unknown>
}

export type EventHandler = (event: PublishedEvent) => unknown

/** Hands each event to a function, and waits for it, so that a slow handler slows intake. */
export const callbackSink = (handle: EventHandler): SinkDefinition => ({
  keyed: true,
  label: () => 'the event handler',
  create: async () => ({
    async open() {},
    async write(parcels) {
      try {
        for (const parcel of parcels) {
          for (const [index, timestamp] of parcel.times.entries()) {
            const json = eventBytes(parcel, index).toString()
            const [id, key] = [eventId(parcel, index), parcel.keys?.[index] ?? null]
            await handle({ sensor: parcel.sensor, id, timestamp, key, json, data: JSON.parse(json) })
          }
        }
      } catch (error) {
        throw new FatalError(messageOf(error))
      }
      return []
    },
    async close() {},
  }),
})

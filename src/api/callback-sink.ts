import { FatalError, messageOf } from '../core/errors.ts'
import { eventBytes, eventId, type SinkDefinition } from '../core/sink.ts'

/** One event, as `onEvent` gets it. */
export interface PublishedEvent {
  /** The name of the sensor that published it. */
  readonly sensor: string
  /** It is the same if the event comes again after a crash. */
  readonly id: string
  /** Event time, in epoch milliseconds. */
  readonly timestamp: number
  /** The device, or null if the sensor has no `sc:Key`. */
  readonly key: string | null
  /** As a broker would get it, with every digit of a 64-bit integer. */
  readonly json: string
  /** `json`, parsed. It may round an integer beyond 2^53. */
  readonly data: Record<string, unknown>
}

/** If it returns a promise, the next event waits for it. A throw ends the run with a `FatalError`. */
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

import { eventId, type Sink, type SinkContext } from '../../src/plugin.ts'
import { explained } from './client.ts'
import { exactlyOnce } from './exactly-once.ts'
import type { Relay } from './group/relay.ts'
import type { KafkaSinkSettings } from './index.ts'
import { type EventRecord, recordsByPartition, sendsOf } from './records.ts'
import { Sender } from './sender.ts'

const idOf = ({ parcel, index }: EventRecord) => eventId(parcel, index)

function atLeastOnce(sender: Sender): Sink {
  /** The events that a failed write had already settled, so that trying again does not double them. */
  const settled = new Map<string, string | undefined>()

  return {
    open: () => sender.open(),
    async write(parcels) {
      const groups = recordsByPartition(parcels, sender.partitions)
      const waiting = groups.map((records) => records.filter((record) => !settled.has(idOf(record))))
      for (const records of waiting.flatMap(sendsOf)) {
        await sender.send(records, (done, refusal) => {
          for (const record of done) settled.set(idOf(record), refusal)
        })
      }
      const refusals = groups.flat().flatMap((record) => {
        const reason = settled.get(idOf(record))
        return reason ? { parcel: record.parcel, index: record.index, reason } : []
      })
      settled.clear()
      return refusals
    },
    close: () => sender.close(),
  }
}

export function createKafkaSink(settings: KafkaSinkSettings, context: SinkContext): Sink {
  // Without durable state there is no outbox for a transaction to be in step with.
  const isExact = context.durable && settings.delivery !== 'AtLeastOnce'
  const sender = new Sender(settings, context.clientId, isExact ? context.clientId : undefined)
  const sink = isExact ? exactlyOnce(sender, settings, context) : atLeastOnce(sender)
  const explain = (error: unknown) => Promise.reject(explained(error, context.clientId))
  return {
    open: () => sink.open().catch(explain),
    async write(parcels, sequence) {
      const [{ handover }] = parcels
      if (handover === undefined) return sink.write(parcels, sequence).catch(explain)
      // Only a Kafka source carries the events of a Kafka sink.
      const relay = context.handover?.(handover) as Relay | undefined
      return relay?.send(settings, recordsByPartition(parcels, sender.partitions)) ?? []
    },
    close: sink.close,
  }
}

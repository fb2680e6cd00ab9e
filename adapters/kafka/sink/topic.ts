import { eventId, type Parcel, type RefusedEvent, type SinkContext } from '../../../src/plugin.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import type { Cluster } from '../wire/cluster.ts'
import { type EventRecord, recordsByPartition } from './records.ts'
import { Expiry, retentionOf } from './retention.ts'

/** Sends the records of each partition, and gives those that Kafka never will take. */
export type Send = (groups: readonly EventRecord[][]) => Promise<RefusedEvent[]>

/** What a sink knows of its topic, and what has become of the events for it. */
export class Topic {
  private partitions = 0
  private retention?: number
  private readonly expiry: Expiry
  private readonly settings: KafkaSinkSettings
  private readonly context: SinkContext

  constructor(settings: KafkaSinkSettings, context: SinkContext) {
    this.settings = settings
    this.context = context
    this.expiry = new Expiry(settings.topic, context.log)
  }

  async lookUp(cluster: Cluster): Promise<void> {
    const { topic } = this.settings
    this.partitions = (await cluster.partitionsOf([topic])).length
    this.retention = await retentionOf(await cluster.anyBroker(), topic)
  }

  async publish(parcels: readonly Parcel[], send: Send): Promise<RefusedEvent[]> {
    const now = this.context.clock.now()
    const groups = recordsByPartition(
      parcels,
      this.partitions,
      this.settings.recordTime === 'SendTime' ? now : undefined,
    )
    const expired = this.expiry.among(groups, this.retention, now)
    const refusals = await send(groups)
    const refused = new Set(refusals.map(({ parcel, index }) => eventId(parcel, index)))
    this.expiry.add(expired.filter(({ message }) => !refused.has(message.id)).length)
    return refusals
  }

  report(): void {
    this.expiry.report()
  }
}

import { eventId, FatalError, type Parcel, type RefusedEvent, type SinkContext } from '../../../src/plugin.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import type { Cluster } from '../wire/cluster.ts'
import { retryWhileMoving } from '../wire/waiting.ts'
import { type EventRecord, recordsByPartition } from './records.ts'
import { Expiry, retentionOf } from './retention.ts'

const REFRESH_INTERVAL = 10_000

/** Sends the records of each partition, and gives those that Kafka never will take. */
type Send = (groups: readonly EventRecord[][]) => Promise<RefusedEvent[]>

/** What a sink knows of its topic, and what has become of the events for it. */
export class Topic {
  private partitions = 0
  private retention?: number
  private lookedUpAt = 0
  private hasTakenAny = false
  private firstRefusal?: string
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
    const { clock } = this.context
    await retryWhileMoving(clock, cluster.closed, async () => {
      this.partitions = (await cluster.partitionsOf([topic])).length
      this.retention = await retentionOf(await cluster.anyBroker(), topic)
    })
    this.lookedUpAt = clock.now()
  }

  /** Partitions may be added, and other producers then send a key elsewhere. */
  async keepUp(cluster: Cluster): Promise<void> {
    if (Math.abs(this.context.clock.now() - this.lookedUpAt) >= REFRESH_INTERVAL) await this.lookUp(cluster)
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
    this.expiry.add(expired.filter(({ id }) => !refused.has(id)).length)
    this.firstRefusal ??= refusals[0]?.reason
    this.hasTakenAny ||= groups.reduce((sum, { length }) => sum + length, 0) > refusals.length
    return refusals
  }

  /** For a sink's `close`. The runtime ignores what that throws after a failure, so only a run's end counts. */
  report(): void {
    this.expiry.report()
    if (this.firstRefusal && !this.hasTakenAny)
      throw new FatalError(
        `every event was refused, and is a dead letter. As for the first, ${this.firstRefusal}`,
      )
  }
}

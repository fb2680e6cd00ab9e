import type { Sink, SinkContext } from '../../../src/plugin.ts'
import type { RoundTransaction } from '../group/round-transaction.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import { Cluster } from '../wire/cluster.ts'
import { explained } from '../wire/errors.ts'
import { atLeastOnce } from './at-least-once.ts'
import { exactlyOnce } from './exactly-once.ts'
import { Sender } from './sender.ts'
import { Topic } from './topic.ts'

export function createKafkaSink(settings: KafkaSinkSettings, context: SinkContext): Sink {
  // Without durable state there is no outbox for a transaction to be in step with.
  const isExact = context.durable && settings.delivery !== 'AtLeastOnce'
  const sender = new Sender(settings, context.clientId, isExact ? context.clientId : undefined)
  const topic = new Topic(settings, context)
  const sink = isExact ? exactlyOnce(sender, topic, settings, context) : atLeastOnce(sender, topic)
  let cluster: Cluster | undefined
  async function open(): Promise<void> {
    cluster = new Cluster(settings, context.clientId)
    await sink.open()
    await cluster.connect()
    await topic.lookUp(cluster)
  }

  const explain = (error: unknown) => Promise.reject(explained(error, context.clientId))
  return {
    open: () => open().catch(explain),
    async write(parcels, sequence) {
      const [{ handover: id }] = parcels
      if (id === undefined) return sink.write(parcels, sequence).catch(explain)
      // Only a Kafka source carries the events of a Kafka sink.
      const transaction = context.transaction?.(id) as RoundTransaction | undefined
      return transaction ? topic.publish(parcels, (groups) => transaction.send(settings, groups)) : []
    },
    async close() {
      topic.report()
      await Promise.all([sink.close(), cluster?.close()])
    },
  }
}

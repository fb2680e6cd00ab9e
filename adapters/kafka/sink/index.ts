import type { Parcel, Sink, SinkContext } from '../../../src/plugin.ts'
import type { RoundTransaction } from '../group/round-transaction.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import { Cluster } from '../wire/cluster.ts'
import { explained } from '../wire/errors.ts'
import { ifReachable } from '../wire/waiting.ts'
import { atLeastOnce } from './at-least-once.ts'
import { exactlyOnce } from './exactly-once.ts'
import { Producer } from './producer.ts'
import { Topic } from './topic.ts'
import type { Connection } from './writing.ts'

export function createKafkaSink(settings: KafkaSinkSettings, context: SinkContext): Sink {
  const { clientId, clock } = context
  // Without durable state there is no outbox for a transaction to be in step with.
  const isExact = context.durable && settings.delivery !== 'AtLeastOnce'
  const topic = new Topic(settings, context)
  const writing = isExact ? exactlyOnce(topic, settings, context) : atLeastOnce(topic, settings)
  let current: Connection | undefined

  async function open(): Promise<void> {
    const cluster = new Cluster(settings, context, true)
    const connection = { cluster, producer: new Producer(cluster, clock, isExact ? clientId : null) }
    current = connection
    await cluster.connect()
    await topic.lookUp(cluster)
    await writing.open(connection)
  }

  async function write(connection: Connection, parcels: readonly Parcel[], sequence: number) {
    await topic.keepUp(connection.cluster)
    const [{ handover: id }] = parcels
    if (id === undefined) return writing.write(connection, parcels, sequence)
    // Only a Kafka source carries the events of a Kafka sink.
    const transaction = context.transaction?.(id) as RoundTransaction | undefined
    return transaction ? topic.publish(parcels, (groups) => transaction.send(settings, groups)) : []
  }

  const explain = (error: unknown) => Promise.reject(explained(error, clientId))
  return {
    open: () => open().catch(explain),
    write: (parcels, sequence) => write(current as Connection, parcels, sequence).catch(explain),
    async close() {
      if (current) {
        const { cluster, producer } = current
        await ifReachable(clock, producer.abort())
        await cluster.close()
      }
      topic.report()
    },
  }
}

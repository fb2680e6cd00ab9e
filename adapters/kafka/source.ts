import { FatalError, listOf, type Source, type SourceContext } from '../../src/plugin.ts'
import { type Checkpoint, readDataSet, readStream } from './alone.ts'
import { errorTypeOf, explained } from './client.ts'
import { Cluster } from './cluster.ts'
import type { KafkaSourceSettings } from './index.ts'
import { look } from './look.ts'
import { createMessageReader } from './messages.ts'
import { type Deliveries, Reader } from './reader.ts'

function read(reader: Reader, saved?: Checkpoint): Deliveries {
  const { throwaway, finite } = reader.context
  if (throwaway) return look(reader)
  return finite ? readDataSet(reader, saved) : readStream(reader, saved)
}

function explainedFor(
  { topic, group }: KafkaSourceSettings,
  { finite, clientId }: SourceContext,
  error: unknown,
) {
  const type = errorTypeOf(error)
  if (type === 'GROUP_AUTHORIZATION_FAILED')
    return new FatalError(`Kafka answered ${type}. Let this user read the group ${group}`)
  if (type !== 'UNKNOWN_TOPIC_OR_PARTITION') return explained(error, clientId)
  const message = `the topic ${listOf(topic, 'or')} does not exist`
  return finite ? new FatalError(`${message}. Check sc:topic`) : new Error(`${message} yet`)
}

export function createKafkaSource(settings: KafkaSourceSettings, context: SourceContext): Source {
  const readMessages = createMessageReader(settings, context)
  return {
    async *read({ checkpoint, signal }) {
      const cluster = new Cluster(settings, context.clientId)
      const reader = new Reader(cluster, settings, context, readMessages, signal)
      try {
        await reader.unlessStopped(cluster.connect())
        yield* read(reader, checkpoint as Checkpoint | undefined)
      } catch (error) {
        if (!signal.aborted) throw explainedFor(settings, context, error)
      } finally {
        await cluster.close()
      }
    },
  }
}

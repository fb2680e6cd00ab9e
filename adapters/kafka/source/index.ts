import { type Downstream, FatalError, listOf, type Source, type SourceContext } from '../../../src/plugin.ts'
import { readExclusively } from '../group/exclusive.ts'
import { readShared } from '../group/shared.ts'
import type { KafkaSourceSettings } from '../settings.ts'
import { Cluster } from '../wire/cluster.ts'
import { errorTypeOf, explained } from '../wire/errors.ts'
import type { Checkpoint } from './checkpoint.ts'
import { readDataSet, readStream } from './from-checkpoint.ts'
import { createMessageReader } from './messages.ts'
import { Outages } from './outages.ts'
import { type Deliveries, Reader } from './reader.ts'
import { readSample } from './sample.ts'

function read(reader: Reader, downstream: Downstream, saved?: Checkpoint): Deliveries {
  const { throwaway, finite, stateful, shard, dryRun } = reader.context
  const { group } = reader.settings
  if (throwaway) return readSample(reader)
  if (finite) return readDataSet(reader, saved)
  if (group === undefined || dryRun) return readStream(reader, saved)
  return (stateful || shard ? readExclusively : readShared)(reader, group, downstream, saved)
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

export function createKafkaSource(
  settings: KafkaSourceSettings,
  context: SourceContext,
  downstream: Downstream = { sensors: [], sinks: [] },
): Source {
  if (settings.group !== undefined && context.row)
    throw new FatalError(
      'a fleet keeps its positions in the state folder, and joins no group. Remove sc:group',
    )
  const readMessages = createMessageReader(settings, context)
  const outages = new Outages(context)
  if (settings.group !== undefined && context.dryRun)
    context.log.info(
      `this run only prints, so it stays out of the group ${settings.group} and takes nothing from it`,
    )
  return {
    async *read(reading) {
      const { checkpoint, signal } = reading
      const cluster = new Cluster(settings, context)
      const reader = new Reader(cluster, settings, context, readMessages, outages, reading)
      try {
        // While its registry is still down, joining a group would only upset the other members.
        await reader.unlessStopped(readMessages([]))
        await reader.unlessStopped(cluster.connect())
        yield* read(reader, downstream, checkpoint as Checkpoint | undefined)
      } catch (error) {
        if (!signal.aborted) throw explainedFor(settings, context, error)
      } finally {
        await cluster.close()
      }
    },
  }
}

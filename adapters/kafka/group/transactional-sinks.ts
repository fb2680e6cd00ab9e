import { randomBytes } from 'node:crypto'
import type { Settings, SourceContext } from '../../../src/plugin.ts'
import type { KafkaSinkSettings } from '../settings.ts'
import { Producer } from '../sink/producer.ts'
import type { Reader } from '../source/reader.ts'
import { Cluster } from '../wire/cluster.ts'

/** The sinks whose events go in one transaction with the offsets: those of the same cluster and user. */
export interface TransactionalSinks {
  readonly sinks: ReadonlySet<Settings>
  readonly transactor?: Producer
}

const wantsTransactions = (sink: Settings): sink is KafkaSinkSettings =>
  sink.type === 'KafkaSink' && (sink as KafkaSinkSettings).delivery !== 'AtLeastOnce'

const suffixes = new WeakMap<SourceContext, string>()

/** Workers with no state folder have one client id if they run the same file on one machine. */
function transactionalIdOf(context: SourceContext): string {
  if (context.durable) return context.clientId
  if (!suffixes.has(context)) suffixes.set(context, randomBytes(4).toString('hex'))
  return `${context.clientId}-${suffixes.get(context)}`
}

async function isSameClusterAndUser(
  { cluster, settings, context }: Reader,
  sink: KafkaSinkSettings,
): Promise<boolean> {
  if (sink.username !== settings.username || sink.certFile !== settings.certFile) return false
  if (sink.auth?.clientId !== settings.auth?.clientId) return false
  if (sink.url === settings.url) return true
  const other = new Cluster(sink, context)
  try {
    await other.connect()
    return (await other.id()) === (await cluster.id())
  } finally {
    await other.close()
  }
}

export async function transactionalSinksOf(
  reader: Reader,
  all: readonly Settings[],
): Promise<TransactionalSinks> {
  const { cluster, settings, context } = reader
  const sinks = new Set<Settings>()
  for (const sink of all.filter(wantsTransactions)) {
    if (await isSameClusterAndUser(reader, sink)) sinks.add(sink)
    else
      context.log.warn(
        `${sink.topic} is in another cluster or under another user than the input, so it may get events twice when a worker fails`,
      )
  }
  if (sinks.size === 0) return { sinks }
  const transactor = new Producer(cluster, context.clock, transactionalIdOf(context))
  await transactor.start(settings.sessionTimeout)
  return { sinks, transactor }
}

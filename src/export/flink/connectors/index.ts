// Protocols and sinks as the options of Flink's connectors.

import type { RawField } from '../../../core/format.ts'
import type { Settings } from '../../../core/settings.ts'
import type { SinkSettings } from '../../../core/sink.ts'
import type { FeedPlan } from '../../../plan/plan.ts'
import type { Context } from '../context.ts'
import { isPrintable, type Options } from '../sql.ts'
import { kafkaSink } from './kafka-sink.ts'
import { kafkaSource } from './kafka-source.ts'

export interface SourceConnector {
  readonly options: Options
  /** Further ones for the table of records, and for the one that only watches the input. */
  readonly tableOptions?: Options
  readonly watchOptions?: Options
  readonly head?: Buffer
  /** The columns of what the protocol supplies. */
  readonly columns?: readonly string[]
  /** Such a field as text and, if it needs no reading, as its value. */
  supply?(field: RawField): { cell: string; value?: string } | undefined
}

export interface SinkConnector {
  readonly options: Options
  /** It takes a key and a timestamp beside the event. */
  readonly isKafka?: boolean
  /** It publishes at Flink's checkpoints. */
  readonly needsCheckpoints?: boolean
}

function pathOf(settings: Settings, { refusals }: Context): string {
  refusals.allowOnly(settings, ['path'])
  const { path } = settings as Settings & { path: string }
  if ('placeholders' in settings || (settings as SinkSettings).format?.type === 'Parquet')
    refusals.add(
      settings,
      'path',
      'the export writes JSON Lines into one folder, with no {name} and no Parquet',
    )
  if (!isPrintable(path)) refusals.add(settings, 'path', 'Flink cannot spell this path')
  return path
}

/** Flink takes what follows the scheme literally, with no escapes. */
const urlOf = (path: string) => `file://${path.startsWith('/') ? '' : '/'}${path}`

function fileSource({ protocol, finite }: FeedPlan, context: Context): SourceConnector {
  const path = pathOf(protocol, context)
  const why = [
    !finite && 'Flink does not follow a file as it grows. Read it as a sc:DataSet',
    /[*?[{]/.test(path) && 'Flink does not read several files in the order of their names. Name one file',
    /\.(gz|gzip|bz2|xz|zst|deflate)$/i.test(path) && 'the export reads plain files. Unpack it first',
    /\/[._][^/]*$/.test(path) && 'Flink passes over a file whose name starts with . or _',
  ].find((each) => each !== false)
  if (why) context.refusals.add(protocol, 'path', why)
  return {
    options: { connector: 'filesystem', path: urlOf(path) },
    head: why ? undefined : context.headOf(path),
  }
}

export function sourceConnector(feed: FeedPlan, context: Context): SourceConnector | undefined {
  if (feed.protocol.type === 'FileSource') return fileSource(feed, context)
  if (feed.protocol.type === 'KafkaSource') return kafkaSource(feed, context)
  return context.refusals.add(feed.protocol, undefined, 'the export reads sc:Kafka and sc:File')
}

type SinkConnectorOf = (sink: Settings, isKeyed: boolean, context: Context) => SinkConnector | undefined

export const SINK_CONNECTORS: Readonly<Record<string, SinkConnectorOf | undefined>> = {
  KafkaSink: kafkaSink,
  FileSink: (sink, _, context) => ({
    options: { connector: 'filesystem', path: urlOf(pathOf(sink, context)), format: 'raw' },
    needsCheckpoints: true,
  }),
  StandardOutput: () => ({ options: { connector: 'print' } }),
  Discard(sink, _, { refusals }) {
    refusals.allowOnly(sink, [])
    return { options: { connector: 'blackhole' } }
  },
}

export const sinkConnector: SinkConnectorOf = (sink, isKeyed, context) => {
  const connectorOf = SINK_CONNECTORS[sink.type]
  if (connectorOf) return connectorOf(sink, isKeyed, context)
  return context.refusals.add(
    sink,
    undefined,
    'the export writes to sc:Kafka and sc:File. Name one with --sink',
  )
}

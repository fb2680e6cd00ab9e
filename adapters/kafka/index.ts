import type { Catalogue, Objection, SinkDefinition, SourceDefinition } from '../../src/plugin.ts'
import { checkTls, type TlsSettings } from '../tls/index.ts'
import { createMessageReader } from './messages.ts'
import { PROVIDED, TIMESTAMP } from './properties.ts'
import { checkRegistry, type RegistrySettings, type SubjectSettings } from './registry/settings.ts'

export interface KafkaSettings extends TlsSettings, RegistrySettings {
  readonly url: string
  readonly username?: string
  readonly password?: string
  readonly mechanism?: 'Plain' | 'ScramSha256' | 'ScramSha512'
}

export interface KafkaSinkSettings extends KafkaSettings, SubjectSettings {
  readonly topic: string
  readonly delivery: 'ExactlyOnce' | 'AtLeastOnce'
  /** Absent in a destination that an earlier version saved. */
  readonly compression?: 'Uncompressed' | 'Gzip' | 'Snappy' | 'Lz4' | 'Zstd'
}

export interface KafkaSourceSettings extends KafkaSettings {
  readonly topic: readonly string[]
  readonly group?: string
  readonly sessionTimeout: number
  readonly start: 'Earliest' | 'Latest'
  readonly startTime?: number
  readonly partitionTimeout: number
  readonly maxUnpackedSize: number
}

function checkConnection(settings: KafkaSettings): Objection[] {
  const { terms } = settings.stated
  const login = terms.username
    ? terms.password
      ? []
      : [{ term: 'username', message: 'sc:username needs sc:password' }]
    : ['password', 'mechanism']
        .filter((term) => terms[term])
        .map((term) => ({ term, message: `sc:${term} has no effect without sc:username` }))
  return [...login, ...checkTls(settings, settings.url.startsWith('kafkas:'))]
}

function checkReading({ stated: { terms }, start }: KafkaSourceSettings, finite: boolean): Objection[] {
  const idle = (term: string, isIdle: unknown, where: string) =>
    terms[term] && isIdle ? [{ term, message: `sc:${term} has no effect ${where}` }] : []
  return [
    ...idle('start', terms.startTime, 'beside sc:startTime'),
    ...idle('sessionTimeout', !terms.group, 'without sc:group'),
    ...idle('group', finite, 'on a data set, which is read whole. Divide it with --shard'),
    ...idle('partitionTimeout', finite, 'on a data set, which does not go by the clock'),
    ...(finite && start === 'Latest'
      ? [
          {
            term: 'start',
            message: 'a data set ends where sc:Latest starts. Use sc:startTime, or a sc:DataStream',
          },
        ]
      : []),
  ]
}

const source: SourceDefinition<KafkaSourceSettings> = {
  provides: () => PROVIDED,
  eventTime: TIMESTAMP,
  check: (settings, finite, format) => [
    ...checkConnection(settings),
    ...checkReading(settings, finite),
    ...checkRegistry(settings, format),
  ],
  unwrap: async (settings, document, value) =>
    (await createMessageReader(settings, {})([{ document, value }]))[0],
  hasPartitions: true,
  create: async (settings, context) => (await import('./source.ts')).createKafkaSource(settings, context),
}

const sink: SinkDefinition<KafkaSinkSettings> = {
  check: (settings) => [...checkConnection(settings), ...checkRegistry(settings, settings.format)],
  encoders: (settings) =>
    settings.registry === undefined
      ? undefined
      : async (outline) => (await import('./registry/writer.ts')).createRegistryEncoder(settings, outline),
  encodingTerms: ['registry', 'subject', 'match', 'version'],
  keyed: true,
  isBroker: true,
  label: ({ url, topic }) => `${url.replace(/\/$/, '')}/${topic}`,
  create: async (settings, context) => (await import('./sink.ts')).createKafkaSink(settings, context),
}

export const kafka: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url), new URL('registry/terms.ttl', import.meta.url)],
  sources: { KafkaSource: source },
  sinks: { KafkaSink: sink },
}

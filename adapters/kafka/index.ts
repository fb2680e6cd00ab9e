import { type Catalogue, type SinkDefinition, type SourceDefinition, urlAndTopic } from '../../src/plugin.ts'
import { checkConnection, checkReading } from './check.ts'
import { checkRegistry } from './registry/settings.ts'
import type { KafkaSinkSettings, KafkaSourceSettings } from './settings.ts'
import { sourceUrl } from './source/address.ts'
import { createMessageReader } from './source/messages.ts'
import { KEY, PROVIDED, TIMESTAMP } from './source/properties.ts'

const source: SourceDefinition<KafkaSourceSettings> = {
  url: sourceUrl,
  sampling: { waits: true, key: KEY },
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
  create: async (...given) => (await import('./source/index.ts')).createKafkaSource(...given),
}

const sink: SinkDefinition<KafkaSinkSettings> = {
  check: (settings) => [...checkConnection(settings), ...checkRegistry(settings, settings.format)],
  encoders: (settings) =>
    settings.registry === undefined
      ? undefined
      : async (schema) => (await import('./registry/writer.ts')).createRegistryEncoder(settings, schema),
  encodingTerms: ['registry', 'subject', 'match', 'version'],
  keyed: true,
  isBroker: true,
  url: { ...sourceUrl, terms: urlAndTopic },
  label: ({ url, topic }) => `${url.replace(/\/$/, '')}/${topic}`,
  create: async (settings, context) => (await import('./sink/index.ts')).createKafkaSink(settings, context),
}

export const kafka: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url), new URL('registry/terms.ttl', import.meta.url)],
  sources: { KafkaSource: source },
  sinks: { KafkaSink: sink },
}

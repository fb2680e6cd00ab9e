import type { Catalogue, Settings, SinkDefinition } from '../../src/plugin.ts'

export interface KafkaSettings extends Settings {
  readonly url: string
  readonly topic: string
}

const sink: SinkDefinition<KafkaSettings> = {
  keyed: true,
  isBroker: true,
  label: ({ url, topic }) => `${url.replace(/\/$/, '')}/${topic}`,
  create: async (settings, context) => (await import('./sink.ts')).createKafkaSink(settings, context),
}

export const kafka: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sinks: { KafkaSink: sink },
}

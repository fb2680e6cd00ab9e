import type { Catalogue, Objection, SinkDefinition } from '../../src/plugin.ts'
import { checkTls, type TlsSettings } from '../tls/index.ts'

export interface KafkaSettings extends TlsSettings {
  readonly url: string
  readonly topic: string
  readonly username?: string
  readonly password?: string
  readonly mechanism?: 'Plain' | 'ScramSha256' | 'ScramSha512'
}

export interface KafkaSinkSettings extends KafkaSettings {
  readonly delivery: 'ExactlyOnce' | 'AtLeastOnce'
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

const sink: SinkDefinition<KafkaSinkSettings> = {
  check: checkConnection,
  keyed: true,
  isBroker: true,
  label: ({ url, topic }) => `${url.replace(/\/$/, '')}/${topic}`,
  create: async (settings, context) => (await import('./sink.ts')).createKafkaSink(settings, context),
}

export const kafka: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sinks: { KafkaSink: sink },
}

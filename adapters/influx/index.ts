import { type Catalogue, influxEncoding, publicUrl, type SinkDefinition } from '../../src/plugin.ts'
import { checkClient } from '../http/check.ts'
import type { ClientSettings } from '../http/settings.ts'

export interface InfluxSettings extends ClientSettings {
  readonly token?: string
  readonly measurement?: string
}

const DESTINATION = ['db', 'rp', 'org', 'orgID', 'bucket']

const sink: SinkDefinition<InfluxSettings> = {
  url: {
    schemes: { influx: 8086, influxs: 8086 },
    usage: 'influx://host:port/write?db=name',
    terms: (url) => ({ url: url.replace(/^influx/i, 'http') }),
  },
  isBroker: true,
  keyed: true,
  encoders: (settings) => (schema) => influxEncoding.create(settings, schema, 'messages'),
  label({ url, measurement }) {
    const query = URL.canParse(url) ? new URL(url).searchParams : undefined
    const parts = DESTINATION.flatMap((name) => query?.get(name) ?? [])
    return `${publicUrl(url)} (${[...parts, ...(measurement ? [measurement] : [])].join(', ')})`
  },
  check: (settings, schema) => [
    ...checkClient(settings),
    ...(influxEncoding.check?.(settings, schema) ?? []),
    ...(settings.stated.terms.token && settings.auth
      ? [{ term: 'auth', message: 'state either sc:token or sc:auth' }]
      : []),
  ],
  create: async (settings, context) => (await import('./sink.ts')).createInfluxSink(settings, context),
}

export const influx: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sinks: { Influx: sink },
}

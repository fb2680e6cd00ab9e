import { type Catalogue, influxEncoding, publicUrl, type SinkDefinition } from '../../src/plugin.ts'
import { checkClient } from '../http/check.ts'
import { withoutPairs } from '../http/query.ts'
import type { ClientSettings } from '../http/settings.ts'

export interface InfluxSettings extends ClientSettings {
  readonly token?: string
  readonly measurement?: string
  /** No term. The parameters that name the database, apart from the URL, whose query is never stored. */
  readonly destination?: string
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
  loginTerms: ['url', 'headers', 'auth', 'token'],
  complete(settings) {
    if (!URL.canParse(settings.url)) return settings
    const { searchParams } = new URL(settings.url)
    const pairs = [...searchParams].filter(([name]) => DESTINATION.includes(name))
    const destination = `${new URLSearchParams(Object.fromEntries(pairs))}`
    return { ...settings, url: withoutPairs(settings.url, pairs), destination }
  },
  label({ url, destination, measurement }) {
    const parts = DESTINATION.flatMap((name) => new URLSearchParams(destination).get(name) ?? [])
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

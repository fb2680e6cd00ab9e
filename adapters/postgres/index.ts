import { type Catalogue, publicUrl, type SinkDefinition } from '../../src/plugin.ts'
import { checkServer, POSTGRES_SCHEMES } from '../sql/address.ts'
import { checkNames, checkUpsert, type PostgresSettings } from './columns.ts'

const sink: SinkDefinition<PostgresSettings> = {
  medium: 'rows',
  // The server rests between transactions.
  bytesPerBulkWrite: 4 << 20,
  url: { schemes: POSTGRES_SCHEMES, usage: 'postgres://host/database', terms: (url) => ({ url }) },
  isBroker: true,
  deliveryTerms: ['upsert', 'username'],
  loginTerms: ['url'],
  label({ url, schemaName, tableName }) {
    const table = [schemaName, tableName].filter(Boolean).join('.')
    return publicUrl(url) + (table && ` (${table})`)
  },
  check: (settings, schema) => [
    ...checkServer(settings),
    ...checkNames(settings, schema),
    ...checkUpsert(settings, schema),
  ],
  create: async (settings, context) => (await import('./sink.ts')).createPostgresSink(settings, context),
}

export const postgres: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sinks: { Postgres: sink },
}

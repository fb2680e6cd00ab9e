import pg from 'pg'
import { FatalError } from '../../src/plugin.ts'
import type { ServerSettings } from './address.ts'
import { connectionOptions } from './server.ts'

const asText = (text: string) => text

/** Gives every value as the server's text. pg would cut microseconds, and read times in the host's zone. */
export function createPostgresClient(settings: ServerSettings): pg.Client {
  const { password, database, ssl = false, ...address } = connectionOptions(settings)
  const client = new pg.Client({
    ...address,
    database: database ?? address.user,
    // It is called only if the server asks. pg's own error for an empty one would pass for an outage.
    password() {
      if (password) return password
      throw new FatalError('the server asks for a password. Give one in the URL, or as sc:password')
    },
    ssl,
    application_name: 'streamconnect',
    keepAlive: true,
    types: { getTypeParser: () => asText },
  })
  // The next statement fails with the same error.
  return client.on('error', () => {})
}

/** A polite goodbye would wait for a server that is gone. */
export function hangUp(client: pg.Client): void {
  client.end().catch(() => {})
  client.connection.stream.destroy()
}

// Where a database server is, for the source and the sink.
import type { Objection } from '../../src/plugin.ts'
import { checkTls, type TlsSettings } from '../tls/index.ts'

export interface ServerSettings extends TlsSettings {
  readonly url: string
  readonly username?: string
  readonly password?: string
  readonly timeout: number
}

export const POSTGRES_SCHEMES = { postgres: 5432, postgresql: 5432 }
export const SCHEMES: Record<string, number> = { ...POSTGRES_SCHEMES, mysql: 3306, mariadb: 3306 }

const TLS_MODES = /^\?sslmode=(require|verify-ca|verify-full)$/

export const isPostgres = ({ url }: ServerSettings) => url.startsWith('postgres')

export const usesTls = ({ url, caFile, certFile, insecure }: ServerSettings) =>
  TLS_MODES.test(new URL(url).search) || Boolean(caFile || certFile || insecure)

export function checkServer(settings: ServerSettings): Objection[] {
  const { hostname, search } = URL.canParse(settings.url)
    ? new URL(settings.url)
    : { hostname: '', search: '' }
  if (!hostname) return [{ term: 'url', message: 'sc:url is not a valid URL with a host' }]
  if (search && search !== '?sslmode=disable' && !TLS_MODES.test(search))
    return [
      { term: 'url', message: 'the only parameter that sc:url takes is sslmode=require or sslmode=disable' },
    ]
  return checkTls(settings, usesTls(settings))
}

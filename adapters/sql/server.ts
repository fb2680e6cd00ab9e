// What the source and the sink share: how to log in, and which of its errors are final.
import os from 'node:os'
import { unescape as unescapeUrl } from 'node:querystring'
import { type Clock, FatalError, messageOf } from '../../src/plugin.ts'
import { explainedTls, readTlsOptions } from '../tls/options.ts'
import { SCHEMES, type ServerSettings, usesTls } from './address.ts'

/** As both client libraries take them. Nothing is left for them to find in the environment. */
export function connectionOptions(settings: ServerSettings) {
  const { protocol, hostname, port, username, password, pathname } = new URL(settings.url)
  const user = unescapeUrl(username) || settings.username || os.userInfo().username
  return {
    host: unescapeUrl(hostname).replace(/^\[|\]$/g, ''),
    port: Number(port || SCHEMES[protocol.slice(0, -1)]),
    user,
    password: unescapeUrl(password) || settings.password || '',
    database: unescapeUrl(pathname.slice(1)) || undefined,
    ssl: usesTls(settings) ? readTlsOptions(settings) : undefined,
  }
}

/** The five characters by which the SQL standard names an error, if the server has sent one. */
export function sqlStateOf(error: unknown): string {
  const { sqlState, severity, code } = error as Record<string, string | undefined>
  return sqlState ?? (severity && code) ?? ''
}

/** A refused login is final. With `isFirstUse`, so is a statement that the server cannot run. */
export function explained(error: unknown, isFirstUse: boolean): unknown {
  const state = sqlStateOf(error)
  if (state.startsWith('28')) return new FatalError(`${messageOf(error)}. Check the user and the password`)
  if (isFirstUse && /^(0A|22|25|3D|3F|42)/.test(state))
    return new FatalError(`the server says: ${messageOf(error)}`)
  return explainedTls(error)
}

/** A server that has gone without closing its connection would be waited for without end. */
export async function inTime<Result>(
  work: Promise<Result>,
  { timeout }: ServerSettings,
  clock: Clock,
): Promise<Result> {
  const done = new AbortController()
  const late = clock.sleep(timeout, done.signal).then(() => {
    throw new Error(`it gave no answer within sc:timeout (${timeout / 1000} s)`)
  })
  return Promise.race([work, late]).finally(() => done.abort())
}

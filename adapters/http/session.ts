import { unescape as unescapeUrl } from 'node:querystring'
import { createClient, type Headers, type Reply, type Request } from './client.ts'
import { basic, bearer, logIn } from './login.ts'
import { credentialsIn, type Pair } from './query.ts'
import type { ClientContext, ClientSettings } from './settings.ts'

export interface Ask {
  readonly url: string
  readonly body?: string
}

/** A token is renewed when this much of its life is over. */
const USABLE_LIFE = 0.9

function fixedCredentials({ auth, url }: ClientSettings): Headers {
  if (auth?.type === 'Basic') return basic(auth.username, auth.password)
  if (auth?.type === 'Bearer') return bearer(auth.token)
  if (auth?.type === 'ApiKey' && !auth.parameter)
    return { [auth.headerName.toLowerCase()]: auth.token.trim() }
  const { username, password } = new URL(url)
  return username || password ? basic(unescapeUrl(username), unescapeUrl(password)) : {}
}

function parseHeader(line: string) {
  const colon = line.indexOf(':')
  return [line.slice(0, colon).toLowerCase(), line.slice(colon + 1).trim()]
}

/** Sends the model's requests with its headers and credentials, and keeps those fresh. */
export function createSession(settings: ClientSettings, context: ClientContext) {
  const { clock } = context
  const { auth, method = settings.body === undefined ? 'GET' : 'POST' } = settings
  const send = createClient(settings, context)
  const login = auth?.type === 'OAuth2' || auth?.type === 'Login' ? auth : undefined
  const key: Pair | undefined =
    auth?.type === 'ApiKey' && auth.parameter ? [auth.parameter, auth.token] : undefined
  const secrets = [...credentialsIn(settings.url), ...(key ? [key] : [])]
  const common = { method, key, secrets, origin: new URL(settings.url).origin }
  const fixed = { ...Object.fromEntries(settings.headers.map(parseHeader)), ...fixedCredentials(settings) }
  let granted: Headers = {}
  let renewAt = -Infinity

  async function fetch(
    ask: Pick<Request, 'url' | 'body' | 'staysPut' | 'wantsExcerpt'>,
    conditions: Headers,
    signal: AbortSignal,
  ): Promise<Reply> {
    const now = clock.now()
    const isDue = login !== undefined && now >= renewAt
    if (isDue) {
      const { headers, seconds = Infinity } = await logIn(login, send, clock, signal)
      granted = headers
      renewAt = now + seconds * 1000 * USABLE_LIFE
    }
    const reply = await send({ ...common, ...ask, headers: { ...conditions, ...fixed, ...granted } }, signal)
    // Some APIs answer 403 to a token that has expired.
    if (!login || isDue || ![401, 403].includes(reply.status)) return reply
    renewAt = -Infinity
    return fetch(ask, conditions, signal)
  }

  return { method, secrets, fetch }
}

export type Session = ReturnType<typeof createSession>

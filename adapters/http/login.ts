// The two ways to get credentials that expire.
import { type Clock, FatalError, publicUrl } from '../../src/plugin.ts'
import { type Headers, isSuccess, type Reply, type Send } from './client.ts'
import { failureOf, isRefusal } from './failure.ts'
import { parseJson, textOf, tokensAt } from './json.ts'
import { credentialsIn } from './query.ts'
import type { Login, OAuth2, Path } from './settings.ts'

export interface Grant {
  readonly headers: Headers
  readonly seconds?: number
}

export const basic = (user: string, password = '') => ({
  authorization: `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`,
})

export const bearer = (token: string) => ({
  authorization: `Bearer ${token.trim().replace(/^Bearer /i, '')}`,
})

const postTo = (url: string, body: string, headers: Headers = {}) => ({
  url,
  method: 'POST',
  body,
  headers,
  origin: new URL(url).origin,
  secrets: credentialsIn(url),
})

async function grantIn(reply: Reply, { tokenFrom, expiresFrom, headerName }: Partial<Login>): Promise<Grant> {
  const json = parseJson(await reply.body.text().finally(reply.body.close))
  const at = (path?: Path) => (path ? tokensAt(json, path).map(textOf)[0] : undefined)
  const token = tokenFrom ? at(tokenFrom) : reply.cookies.map((cookie) => cookie.split(';')[0]).join('; ')
  if (!token) {
    const lack = tokenFrom
      ? `no token at ${JSON.stringify(tokenFrom)}`
      : 'no cookie, and there is no sc:tokenFrom'
    throw new FatalError(`the reply of ${publicUrl(reply.url)} has ${lack}. Check sc:auth`)
  }
  const name = tokenFrom ? headerName?.toLowerCase() : 'cookie'
  return { headers: name ? { [name]: token } : bearer(token), seconds: Number(at(expiresFrom)) || undefined }
}

/** Some servers take the secret only in the header and some only in the form. */
async function askForToken(auth: OAuth2, send: Send, signal: AbortSignal): Promise<Reply> {
  const { url, clientId, clientSecret, scope, audience } = auth
  const form = new URLSearchParams({ grant_type: 'client_credentials' })
  if (scope.length > 0) form.set('scope', scope.join(' '))
  if (audience) form.set('audience', audience)
  const header = basic(encodeURIComponent(clientId), encodeURIComponent(clientSecret))
  const reply = await send(postTo(url, `${form}`, header), signal)
  if (isSuccess(reply) || !isRefusal(reply)) return reply
  form.set('client_id', clientId)
  form.set('client_secret', clientSecret)
  return send(postTo(url, `${form}`), signal)
}

export async function logIn(
  auth: OAuth2 | Login,
  send: Send,
  clock: Clock,
  signal: AbortSignal,
): Promise<Grant> {
  const terms = auth.type === 'Login' ? auth : { tokenFrom: ['access_token'], expiresFrom: ['expires_in'] }
  const staysPut = !terms.tokenFrom
  const reply = await (auth.type === 'Login'
    ? send({ ...postTo(auth.url, auth.body ?? ''), staysPut }, signal)
    : askForToken(auth, send, signal))
  if (isSuccess(reply) || (staysPut && reply.status < 400)) return grantIn(reply, terms)
  throw failureOf(reply, clock.now(), true, 'Check the credentials in sc:auth')
}

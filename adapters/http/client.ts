import { Agent } from 'node:https'
import { isIP } from 'node:net'
import { unescape as unescapeUrl } from 'node:querystring'
import type { Readable } from 'node:stream'
import { rootCertificates } from 'node:tls'
import axios, { type AxiosProxyConfig } from 'axios'
import { FatalError, publicUrl } from '../../src/plugin.ts'
import { explainedTls, readTlsOptions } from '../tls/options.ts'
import { mediaTypeOf } from './body.ts'
import { type Pair, withoutPairs, withParameter } from './query.ts'
import type { ClientContext, ClientSettings } from './settings.ts'
import { Spool } from './spool.ts'
import { transportToAddress } from './tunnel.ts'
import { ENCODINGS, unpacked } from './unpack.ts'

/** By names in lower case. */
export type Headers = Readonly<Record<string, string>>

export interface Request {
  readonly url: string
  readonly method: string
  readonly body?: string | Buffer
  /** The only origin that gets the body, the headers, the key, the secrets and the client certificate. */
  readonly origin: string
  readonly headers: Headers
  /** Added to the query. */
  readonly key?: Pair
  /** Taken out of the query for any other origin. */
  readonly secrets: readonly Pair[]
  /** A login often answers with a redirect, and with its cookie on that. */
  readonly staysPut?: boolean
  /** Only the start of the reply is read, whatever its status. */
  readonly wantsExcerpt?: boolean
}

export interface Reply {
  /** After redirects. */
  readonly url: string
  readonly status: number
  readonly headers: Headers
  readonly cookies: readonly string[]
  /** Empty unless the status is 2xx, or an excerpt was wanted. Close it. */
  readonly body: Spool
}

export type Send = (request: Request, signal: AbortSignal) => Promise<Reply>

const REDIRECTS = [301, 302, 303, 307, 308]
const MOST_REDIRECTS = 10
const EXCERPT_SIZE = 1 << 16

export const isSuccess = ({ status }: { status: number }) => status >= 200 && status < 300

async function readExcerpt(data: Readable, { body }: Reply): Promise<void> {
  for await (const bytes of data) {
    await body.add(bytes)
    if (body.size >= EXCERPT_SIZE) return
  }
}

function proxyAt(address: string): AxiosProxyConfig {
  const { protocol, hostname, port, username, password } = new URL(address)
  const auth = username ? { username: unescapeUrl(username), password: unescapeUrl(password) } : undefined
  return { protocol, host: hostname, port: Number(port || (protocol === 'https:' ? 443 : 80)), auth }
}

export function createClient(
  settings: ClientSettings,
  { clock, guard, log, mediaTypes }: ClientContext,
): Send {
  const { timeout, maxReplySize = Infinity, proxy } = settings
  const home = new URL(settings.url).origin
  let hasWarned = false

  function agentFor(origin: string, isTrusted: boolean): Agent {
    const options = readTlsOptions(settings)
    if (origin === home) return new Agent(options)
    const ca = options.ca === undefined ? undefined : [options.ca, ...rootCertificates]
    return new Agent({ ...(isTrusted && options), ca })
  }

  async function exchange(request: Request, signal: AbortSignal): Promise<Reply> {
    const { method, body, key, secrets } = request
    const { origin, protocol, hostname } = new URL(request.url)
    const isTrusted = origin === request.origin
    if (!/^https?:$/.test(protocol)) throw new FatalError(`the server points to a ${protocol} address`)
    guard?.url(request.url)
    if (!isTrusted && body !== undefined)
      throw new FatalError(`the server sends the request on to ${origin}. If that is right, put it in sc:url`)
    const url = isTrusted
      ? key
        ? withParameter(request.url, key)
        : request.url
      : withoutPairs(request.url, secrets)
    const httpsAgent = protocol === 'https:' ? agentFor(origin, isTrusted) : undefined
    const isAddress = isIP(hostname.replace(/^\[|]$/g, '')) > 0
    const { status, headers, data } = await axios.request<Readable>({
      url,
      method,
      data: body === undefined ? undefined : Buffer.from(body),
      headers: {
        'user-agent': 'streamconnect',
        ...(mediaTypes && !request.staysPut && { accept: `${mediaTypes.join(', ')}, */*;q=0.1` }),
        'accept-encoding': ENCODINGS,
        ...(typeof body === 'string' && { 'content-type': mediaTypeOf(body) }),
        ...(isTrusted && request.headers),
      },
      httpsAgent,
      transport: httpsAgent && isAddress ? transportToAddress(httpsAgent) : undefined,
      proxy: proxy ? proxyAt(proxy) : undefined,
      responseType: 'stream',
      decompress: false,
      maxRedirects: 0,
      validateStatus: null,
      signal,
    })
    const cookies = headers['set-cookie'] ?? []
    const reply = { url, status, headers: { ...headers } as Headers, cookies, body: new Spool() }
    try {
      const content = () => unpacked(data, reply.headers['content-encoding'])
      if (request.wantsExcerpt) await readExcerpt(await content(), reply)
      else if (isSuccess(reply)) await download(await content(), reply)
      return reply
    } catch (error) {
      await reply.body.close()
      throw error
    } finally {
      data.destroy()
    }
  }

  async function download(data: Readable, { url, body }: Reply): Promise<void> {
    for await (const bytes of data) {
      if (body.size + bytes.length > maxReplySize) {
        const advice = 'Raise sc:maxReplySize if that is right'
        throw new FatalError(`the reply of ${publicUrl(url)} is larger than ${maxReplySize} bytes. ${advice}`)
      }
      await body.add(bytes)
    }
  }

  async function follow(request: Request, signal: AbortSignal, hops = 0): Promise<Reply> {
    const reply = await exchange(request, signal)
    const { location } = reply.headers
    if (request.staysPut || !REDIRECTS.includes(reply.status) || !URL.canParse(location ?? '//', request.url))
      return reply
    if (hops === MOST_REDIRECTS) return reply
    const url = new URL(location, request.url)
    const goOn = (change: Partial<Request>) =>
      follow({ ...request, ...change, url: url.href }, signal, hops + 1)
    const asGet = { method: 'GET', body: undefined }
    if (reply.status === 303) return goOn(asGet)
    if (reply.status > 303 || request.method === 'GET') return goOn({})
    // The query has moved, unless the new address takes no query or is not trusted with it: then the answer is there.
    const moved = reply.status === 301 || url.origin === request.origin ? await goOn({}) : undefined
    if (moved && moved.status !== 405) return moved
    if (!hasWarned)
      log.warn(
        `${publicUrl(request.url)} redirects to ${publicUrl(url.href)}, which is read with GET and without sc:body`,
      )
    hasWarned = true
    return goOn(asGet)
  }

  return async (request, signal) => {
    const [timer, cancel] = [new AbortController(), new AbortController()]
    const stop = () => timer.abort()
    signal.throwIfAborted()
    signal.addEventListener('abort', stop)
    let isOver = false
    clock.sleep(timeout, timer.signal).then(() => isOver || cancel.abort())
    try {
      return await follow(request, cancel.signal)
    } catch (error) {
      if (!cancel.signal.aborted) throw explainedTls(error)
      throw new Error(`${publicUrl(request.url)} gave no whole reply within sc:timeout (${timeout / 1000} s)`)
    } finally {
      isOver = true
      stop()
      signal.removeEventListener('abort', stop)
    }
  }
}

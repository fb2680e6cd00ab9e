// What one reply says about the next request.
import type { Headers, Reply } from './client.ts'
import { setInJson, type Token, textOf, tokenOf, tokensAt } from './json.ts'
import { withParameter } from './query.ts'
import type { Ask } from './session.ts'
import type { Paging, RequestValue } from './settings.ts'

export const isByLink = ({ type }: Paging) => type === 'LinkHeader' || type === 'NextUrl'

export const isByCount = ({ type }: Paging) => type === 'PageNumber' || type === 'Offset'

export function withValue(ask: Ask, place: RequestValue | undefined, token: Token | undefined): Ask {
  if (token === undefined) return ask
  if (place?.parameter) return { ...ask, url: withParameter(ask.url, [place.parameter, textOf(token)]) }
  return place?.bodyField ? { ...ask, body: setInJson(ask.body ?? '{}', place.bodyField, token) } : ask
}

export const firstPageOf = (paging?: Paging) =>
  paging && isByCount(paging) ? tokenOf(paging.firstPage ?? 0) : undefined

function nextLinkIn(header = ''): string | undefined {
  for (const [, target, parameters] of header.matchAll(/<([^>]*)>((?:"[^"]*"|[^<"])*)/g)) {
    const [, quoted, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))/i.exec(parameters) ?? []
    if (/(^|\s)next(\s|$)/i.test(quoted ?? bare ?? '')) return target
  }
  return undefined
}

/** The next page's URL or cursor, if the reply names one. */
export function pageNamedBy(paging: Paging, { url, headers }: Reply, json: unknown): Token | undefined {
  const next = paging.nextFrom ? tokensAt(json, paging.nextFrom).at(-1) : nextLinkIn(headers.link)
  return next !== undefined && isByLink(paging) ? new URL(next, url).href : next
}

function rankOf(token: Token): number | bigint {
  const text = textOf(token)
  if (/^-?\d+$/.test(text)) return BigInt(text)
  if (!/^\d{4}-\d\d-\d\d[T ]\d/.test(text))
    return /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : Number(text)
  return Date.parse(/(Z|[+-]\d\d:?\d\d)$/i.test(text) ? text : `${text}Z`)
}

/** The higher of two numbers or times. Of two opaque cursors, the one that came last. */
export function later(a: Token | undefined, b: Token): Token {
  if (a === undefined) return b
  const [x, y] = [rankOf(a), rankOf(b)]
  // Times that differ only past the millisecond.
  return x > y || (x === y && a > b) ? a : b
}

/** The headers that make the server answer 304 while this reply holds. */
export function conditionsOf({ headers }: Reply): Headers {
  if (headers.etag) return { 'if-none-match': headers.etag }
  const modified = headers['last-modified']
  // It counts whole seconds, so it would hide a second change within the same one.
  return modified && modified !== headers.date ? { 'if-modified-since': modified } : {}
}

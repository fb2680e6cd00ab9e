// Edits a URL's query as text, since writing it out again would break a signed link.
import { isCredentialName } from '../../src/plugin.ts'

export type Pair = readonly [name: string, value: string]

const WITHHELD = '%00'

function mapPairs(address: string, change: (pair: Pair, text: string) => string[]): string {
  const url = new URL(address)
  const texts = url.search.slice(1).split('&').filter(Boolean)
  url.search = texts.flatMap((text) => change([...new URLSearchParams(text)][0], text)).join('&')
  return url.href
}

const spell = (pair: Pair) => pair.map(encodeURIComponent).join('=')
const isAmong = ([name, value]: Pair, pairs: readonly Pair[]) =>
  pairs.some(([n, v]) => n === name && v === value)

export function withParameter(address: string, pair: Pair): string {
  const url = new URL(mapPairs(address, ([name], text) => (name === pair[0] ? [] : [text])))
  url.search += (url.search ? '&' : '') + spell(pair)
  return url.href
}

/** The parameters that are named like credentials. */
export const credentialsIn = (url: string): Pair[] =>
  [...new URL(url).searchParams].filter(([name]) => isCredentialName(name))

export const withoutPairs = (url: string, pairs: readonly Pair[]) =>
  mapPairs(url, (pair, text) => (isAmong(pair, pairs) ? [] : [text]))

/** A link as it may be stored. Servers often repeat the request's key in it. */
export const withheld = (url: string, secrets: readonly Pair[]) =>
  mapPairs(url, (pair, text) => [
    isAmong(pair, secrets) ? `${encodeURIComponent(pair[0])}=${WITHHELD}` : text,
  ])

export const restored = (url: string, secrets: readonly Pair[]) =>
  mapPairs(url, ([name, value], text) => {
    const secret = value === '\0' && secrets.find((pair) => pair[0] === name)
    return [secret ? spell(secret) : text]
  })

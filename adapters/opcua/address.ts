import { unescape as unescapeUrl } from 'node:querystring'
import { listOf, type SourceUrl, UsageError } from '../../src/plugin.ts'

/** A node id at the end, after `#`, `/` or `node=`. It may hold any character, so it is taken off first. */
const NODE = /(?:[/#]|[?&]node=)((?:nsu?=[^;]*;)?[isgb]=.*)$/s
/** The terms that a query may give, for a server that demands security. */
const TERMS = [
  'securityPolicy',
  'certFile',
  'keyFile',
  'trustFile',
  'trustFingerprint',
  'userCertFile',
  'userKeyFile',
]

export const sourceUrl: SourceUrl = {
  schemes: { 'opc.tcp': 4840 },
  usage: 'opc.tcp://host:port',
  options: ['interval'],
  terms({ url, origin, path: rest }, { login }, { interval }) {
    // The host ends only at a slash or a question mark, so it may still hold a fragment.
    const address = origin + rest
    const browseFrom = NODE.exec(address)?.[1]
    const [endpoint, query = ''] = address.replace(NODE, '').split(/\?(.*)/s)
    const given = query
      .split('&')
      .flatMap((pair) => (pair ? [pair.split(/=(.*)/s, 2).map((part) => unescapeUrl(part))] : []))
    if (endpoint.includes('#')) return undefined
    if (given.some(([term]) => !TERMS.includes(term)))
      throw new UsageError(`the query of an opc.tcp URL takes only ${listOf(TERMS)}`)
    return {
      name: browseFrom?.match(/(?:^|;)s=(.*)/s)?.[1] ?? 'opcua',
      isStream: true,
      terms: { url: endpoint, interval, ...Object.fromEntries(given), ...login('OPCUA', url), browseFrom },
    }
  },
}

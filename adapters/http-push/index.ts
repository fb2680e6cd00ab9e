import { type Catalogue, placeholdersIn, type SourceDefinition } from '../../src/plugin.ts'
import { checkTls, type TlsSettings } from '../tls/index.ts'

export interface HttpPushSettings extends TlsSettings {
  readonly url: string
  readonly token: string
  readonly maxBodySize: number
  readonly maxWaiting: number
}

const source: SourceDefinition<HttpPushSettings> = {
  endless: true,
  provides: ({ url }) => placeholdersIn(url),
  check(settings) {
    const { url, token, certFile } = settings
    const isSecure = url.startsWith('https:')
    const refuse = (term: string, isWrong: boolean, message: string) => (isWrong ? [{ term, message }] : [])
    return [
      ...refuse('url', !URL.canParse(url), 'sc:url is not a valid URL'),
      ...refuse('url', isSecure && !certFile, 'an https endpoint needs sc:certFile'),
      ...refuse('token', token === '', 'sc:token must not be empty'),
      ...checkTls(settings, isSecure),
    ]
  },
  create: async (settings, { throwaway = false }) =>
    (await import('./source.ts')).createPushSource(settings, throwaway),
}

export const httpPush: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { HttpPush: source },
}

import {
  type Catalogue,
  digestOf,
  publicUrl,
  type SinkDefinition,
  type SourceDefinition,
  withoutCredentials,
} from '../../src/plugin.ts'
import { sourceUrl } from './address.ts'
import { escapeInBody } from './body.ts'
import { checkClient, checkPoll } from './check.ts'
import type { HttpPollSettings, HttpPostSettings } from './settings.ts'

const poll: SourceDefinition<HttpPollSettings> = {
  url: sourceUrl,
  streamTerms: { interval: 'PT10S' },
  seriesTerms: ['url', 'body'],
  positionTerms: ['url', 'body', 'since.nextFrom', 'since.parameter', 'since.bodyField'],
  escapeValue: escapeInBody,
  check: checkPoll,
  create: async (settings, context) => (await import('./poll.ts')).createPollSource(settings, context),
}

const post: SinkDefinition<HttpPostSettings> = {
  medium: 'file',
  url: { schemes: sourceUrl.schemes, usage: 'an http or https URL', terms: (url) => ({ url }) },
  isBroker: true,
  deliveryTerms: ['method', 'batchSize'],
  loginTerms: ['url', 'headers', 'auth'],
  label({ url }) {
    // A query may say where events go, and may be a secret too.
    const [, query] = withoutCredentials(url).split('?')
    return publicUrl(url) + (query ? ` (query ${digestOf(query, 6)})` : '')
  },
  check: checkClient,
  create: async (settings, context) => (await import('./sink.ts')).createPostSink(settings, context),
}

export const http: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { HttpPoll: poll },
  sinks: { HttpPost: post },
}

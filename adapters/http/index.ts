import type { Catalogue, SourceDefinition } from '../../src/plugin.ts'
import { sourceUrl } from './address.ts'
import { escapeInBody } from './body.ts'
import { checkPoll } from './check.ts'
import type { HttpPollSettings } from './settings.ts'

const poll: SourceDefinition<HttpPollSettings> = {
  url: sourceUrl,
  streamTerms: { interval: 'PT10S' },
  seriesTerms: ['url', 'body'],
  positionTerms: ['url', 'body', 'since.nextFrom', 'since.parameter', 'since.bodyField'],
  escapeValue: escapeInBody,
  check: checkPoll,
  create: async (settings, context) => (await import('./poll.ts')).createPollSource(settings, context),
}

export const http: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { HttpPoll: poll },
}

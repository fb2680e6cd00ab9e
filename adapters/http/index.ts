import type { Catalogue, Settings, SourceDefinition } from '../../src/plugin.ts'

export interface HttpPollSettings extends Settings {
  readonly url: string
  readonly interval?: number
  readonly timeout: number
}

const poll: SourceDefinition<HttpPollSettings> = {
  check({ url, interval, stated }, finite) {
    if (!URL.canParse(url)) return [{ term: 'url', message: 'sc:url is not a valid URL' }]
    if (finite && interval !== undefined) {
      return [{ term: 'interval', message: 'sc:interval has no effect on a data set, which is fetched once' }]
    }
    const lacksInterval = !finite && (interval === 0 || !stated.terms.interval)
    return lacksInterval
      ? [{ term: 'interval', message: 'a stream needs a sc:interval above zero, such as "PT10S"' }]
      : []
  },
  create: async (settings, context) => (await import('./poll.ts')).createPollSource(settings, context),
}

export const http: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { HttpPoll: poll },
}

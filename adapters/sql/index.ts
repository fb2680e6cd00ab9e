import {
  type Catalogue,
  type Objection,
  type SourceDefinition,
  type SourceUrl,
  UsageError,
} from '../../src/plugin.ts'
import { checkServer, SCHEMES } from './address.ts'
import { escapeInQuery } from './query.ts'
import { overlapOf, type SqlPollSettings } from './settings.ts'

const url: SourceUrl = {
  schemes: SCHEMES,
  usage: 'a postgres or mysql URL',
  options: ['query', 'interval'],
  terms({ url: whole, origin, path }, credentials, { query, interval }) {
    if (query === undefined)
      throw new UsageError('a database needs --query, such as --query "SELECT * FROM readings"')
    const name = /\bfrom\s+(?:\w+\.)?["`]?(\w+)/i.exec(query)?.[1]
    const terms = { url: origin + path, ...credentials.login('SQL', whole), query, interval }
    return { terms, name, isStream: interval !== undefined }
  },
}

function checkPoll(settings: SqlPollSettings, finite: boolean): Objection[] {
  const { query, since, stated } = settings
  const objections = checkServer(settings)
  const object = (term: string, when: unknown, message: string) => when && objections.push({ term, message })
  const own = since?.stated.terms ?? {}
  object(
    'interval',
    finite && stated.terms.interval,
    'sc:interval has no effect on a data set, whose query runs once',
  )
  object('interval', !finite && !stated.terms.interval, 'a stream needs a sc:interval, such as "PT10S"')
  object('since', own.parameter || own.bodyField, 'sc:parameter and sc:bodyField have no effect on a query')
  object('since', (since?.nextFrom?.length ?? 1) > 1, 'sc:nextFrom must be the name of one column')
  object('overlap', stated.terms.overlap && !stated.terms.since, 'sc:overlap has no effect without sc:since')
  object(
    'overlap',
    stated.terms.overlap && own.overlap,
    'sc:overlap is stated here and in sc:since. Keep one',
  )
  object(
    'overlap',
    Number.isNaN(overlapOf(settings)?.size),
    'sc:overlap must be a count such as 1000, or a duration such as "PT5M"',
  )
  object(
    'query',
    since && /\blimit\s+\d+[\s;]*$/i.test(query) && !/\bdesc\b/i.test(query),
    'under sc:since, a LIMIT would hide new rows. Remove it: a large result is streamed',
  )
  return objections
}

const source: SourceDefinition<SqlPollSettings> = {
  typed: true,
  url,
  streamTerms: { interval: 'PT10S' },
  seriesTerms: ['query'],
  positionTerms: ['url', 'query', 'since.nextFrom'],
  escapeValue: escapeInQuery,
  check: checkPoll,
  explain: ({ since }, finite) =>
    since
      ? `each row once, in the order of ${since.nextFrom[0]}`
      : `all rows${finite ? '' : ' at each poll'}`,
  discover: async (settings, context) => (await import('./discover.ts')).describeQuery(settings, context),
  create: async (settings, context) => (await import('./source.ts')).createSqlSource(settings, context),
}

export const sql: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { SqlPoll: source },
}

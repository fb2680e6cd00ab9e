import type { Objection } from '../../src/plugin.ts'
import { checkTls } from '../tls/index.ts'
import { parseJson } from './json.ts'
import type { ClientSettings, HttpPollSettings, RequestValue } from './settings.ts'

export function checkClient(settings: ClientSettings): Objection[] {
  const { url, proxy, auth } = settings
  const loginUrl = auth && 'url' in auth ? auth.url : undefined
  const objections = checkTls(
    settings,
    [url, loginUrl].some((each) => each?.startsWith('https:')),
  )
  const object = (term: string, when: unknown, message: string) => when && objections.push({ term, message })
  object('url', !URL.canParse(url), 'sc:url is not a valid URL')
  object('proxy', proxy && !URL.canParse(proxy), 'sc:proxy is not a valid URL')
  object('auth', loginUrl && !URL.canParse(loginUrl), 'the sc:url of sc:auth is not a valid URL')
  const { headerName, parameter, tokenFrom } = auth?.stated.terms ?? {}
  object('auth', headerName && parameter, 'state either sc:headerName or sc:parameter')
  object('auth', auth?.type === 'Login' && headerName && !tokenFrom, 'sc:headerName needs sc:tokenFrom')
  return objections
}

export function checkPoll(settings: HttpPollSettings, finite: boolean): Objection[] {
  const { interval, paging, since, body, method, stated } = settings
  const objections = checkClient(settings)
  const object = (term: string, when: unknown, message: string) => when && objections.push({ term, message })

  function checkPlace(term: string, { stated: { terms } }: RequestValue) {
    object(
      term,
      !terms.parameter === !terms.bodyField,
      `sc:${term} needs either sc:parameter or sc:bodyField`,
    )
    const hasObject = stated.terms.body && (body === undefined || (/^\s*\{/.test(body) && parseJson(body)))
    object(term, terms.bodyField && !hasObject, 'sc:bodyField needs a sc:body that is a JSON object')
  }

  object('body', stated.terms.body && method === 'GET', 'a GET has no sc:body. Set another sc:method')
  for (const term of ['interval', 'since', 'conditional'])
    object(
      term,
      finite && stated.terms[term],
      `sc:${term} has no effect on a data set, which is fetched once`,
    )
  const lacksInterval = !finite && (interval === 0 || !stated.terms.interval)
  object('interval', lacksInterval, 'a stream needs a sc:interval above zero, such as "PT10S"')

  if (paging && ['Cursor', 'PageNumber', 'Offset'].includes(paging.type)) checkPlace('paging', paging)
  object('since', since?.stated.terms.overlap, 'sc:overlap has no effect on a request. It is for sc:SqlPoll')
  if (since?.type === 'Since') checkPlace('since', since)
  return objections
}

import type { Objection } from '../../src/plugin.ts'
import { checkTls } from '../tls/index.ts'
import type { KafkaSettings, KafkaSourceSettings } from './settings.ts'

export function checkConnection(settings: KafkaSettings): Objection[] {
  const { terms } = settings.stated
  const login = terms.username
    ? terms.password
      ? []
      : [{ term: 'username', message: 'sc:username needs sc:password' }]
    : ['password', 'mechanism']
        .filter((term) => terms[term])
        .map((term) => ({ term, message: `sc:${term} has no effect without sc:username` }))
  const twice =
    terms.auth && terms.username
      ? [{ term: 'username', message: 'sc:username has no effect beside sc:auth' }]
      : []
  return [...login, ...twice, ...checkTls(settings, settings.url.startsWith('kafkas:'))]
}

export function checkReading(
  { stated: { terms }, start }: KafkaSourceSettings,
  finite: boolean,
): Objection[] {
  const idle = (term: string, isIdle: unknown, where: string) =>
    terms[term] && isIdle ? [{ term, message: `sc:${term} has no effect ${where}` }] : []
  return [
    ...idle('start', terms.startTime, 'beside sc:startTime'),
    ...idle('sessionTimeout', !terms.group, 'without sc:group'),
    ...idle('group', finite, 'on a data set, which is read whole. Divide it with --shard'),
    ...idle('partitionTimeout', finite, 'on a data set, which does not go by the clock'),
    ...(finite && start === 'Latest'
      ? [
          {
            term: 'start',
            message: 'a data set ends where sc:Latest starts. Use sc:startTime, or a sc:DataStream',
          },
        ]
      : []),
  ]
}

import type { Objection } from '../../src/plugin.ts'
import { checkTls } from '../tls/index.ts'
import type { MqttSettings, MqttSinkSettings, MqttSourceSettings } from './settings.ts'
import { whyNoFilter, whyNoTopicTemplate } from './topics.ts'

const objectTo = (term: string, message: string | false | undefined) => (message ? [{ term, message }] : [])

function checkBroker(settings: MqttSettings): Objection[] {
  const { url, stated } = settings
  return [
    ...checkTls(settings, /^(mqtts|wss):/.test(url)),
    ...objectTo('url', !URL.canParse(url) && 'sc:url is not a valid URL'),
    ...objectTo(
      'password',
      stated.terms.password && !stated.terms.username && 'sc:password needs sc:username',
    ),
  ]
}

export function checkSource(settings: MqttSourceSettings): Objection[] {
  const { topic, cleanSession, mqttVersion, retained, stated } = settings
  const expiryIsIdle = stated.terms.sessionExpiry && (cleanSession || mqttVersion === '3.1.1')
  const lacksMemory = stated.terms.retained && retained === 'Once' && cleanSession
  return [
    ...checkBroker(settings),
    ...topic.flatMap((template) => objectTo('topic', whyNoFilter(template))),
    ...objectTo(
      'sessionExpiry',
      expiryIsIdle && 'sc:sessionExpiry has no effect on a clean session or under 3.1.1',
    ),
    ...objectTo(
      'retained',
      lacksMemory && 'a clean session cannot tell a restart. Choose sc:Never or sc:Always',
    ),
  ]
}

export const checkSink = (settings: MqttSinkSettings): Objection[] => [
  ...checkBroker(settings),
  ...objectTo('topic', whyNoTopicTemplate(settings.topic)),
]

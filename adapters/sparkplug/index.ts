import {
  type Catalogue,
  type FieldObjection,
  type RawField,
  type SourceDefinition,
  type SourceUrl,
  show,
} from '../../src/plugin.ts'
import { sourceUrl as mqttUrl } from '../mqtt/address.ts'
import { checkSource } from '../mqtt/check.ts'
import { escapeInTopic } from '../mqtt/topics.ts'
import { type SparkplugSettings, SUPPLIED, TIME } from './settings.ts'
import { NAMESPACE } from './topics.ts'

const url: SourceUrl = {
  schemes: mqttUrl.schemes,
  pathPrefix: `/${NAMESPACE}/`,
  usage: `mqtt://host:port/${NAMESPACE}/group/#`,
  terms({ url, origin, path }, { login }) {
    const [topic, off] = path.slice(1).split(/(\?rebirth=false)$/)
    const terms = { url: origin, topic, rebirth: off ? false : undefined, ...login('MQTT', url) }
    return {
      terms,
      isStream: true,
      name: topic.split('/').findLast((level, i) => i !== 2 && /^[^+#{]/.test(level)),
    }
  },
}

function checkTopic(topic: string): FieldObjection[] {
  const levels = topic.split('/')
  const isOpen = /#$|\+\}/.test(topic)
  const fits = (isOpen || levels.length >= 4) && levels.length <= (isOpen ? 6 : 5)
  const hasType = /^([+#]|\{.*\}|[ND](BIRTH|DATA))$/.test(levels[2] ?? '+')
  const message = `${show(topic)} matches no data. A topic is ${NAMESPACE}/GROUP/TYPE/NODE/DEVICE, such as "${NAMESPACE}/Plant/#" or "${NAMESPACE}/Plant/+/Line1/#"`
  return fits && hasType ? [] : [{ term: 'topic', message }]
}

function checkField(field: RawField): FieldObjection[] {
  const { stated, parts } = field.terms
  if (field.supplied && stated.terms.metric)
    return [
      {
        field,
        term: 'metric',
        message: `${show(field.name)} is not a metric here. Give the property another name`,
      },
    ]
  const term = field.isUnit ? 'unitFrom' : 'parts'
  return parts
    ? [{ field, term, message: `sc:${term} has no effect in Sparkplug, where a property is one metric` }]
    : []
}

const source: SourceDefinition<SparkplugSettings> = {
  typed: true,
  endless: true,
  url,
  provides: () => SUPPLIED,
  escapeValue: escapeInTopic,
  eventTime: TIME,
  seriesTerms: ['topic'],
  seriesKeys: ['node', 'device'],
  propertyTerms: ['metric'],
  check: (settings, _finite, _format, fields) => [
    ...checkSource(settings),
    ...settings.topic.flatMap(checkTopic),
    ...fields.flatMap(checkField),
  ],
  discover: async (settings, context, { wait }) =>
    (await import('./discover.ts')).discover(settings, context, wait),
  create: async (settings, context) => (await import('./source.ts')).createSparkplugSource(settings, context),
}

export const sparkplug: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { Sparkplug: source },
}

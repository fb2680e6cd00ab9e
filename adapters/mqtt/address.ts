import type { SourceUrl } from '../../src/plugin.ts'

/** Names each wildcard, so that what it matches becomes a key. */
export const withNamedLevels = (topic: string) =>
  topic
    .split('/')
    .map((level, i) => (level === '+' ? `{level${i + 1}}` : level === '#' ? '{subtopic+}' : level))
    .join('/')

export const sourceUrl: SourceUrl = {
  schemes: { mqtt: 1883, mqtts: 8883, ws: 80, wss: 443 },
  usage: 'mqtt://host:port/topic',
  terms({ url, origin, path }, { login }) {
    const topic = withNamedLevels(path.slice(1))
    return topic ? { terms: { url: origin, topic, ...login('MQTT', url) }, isStream: true } : undefined
  },
}

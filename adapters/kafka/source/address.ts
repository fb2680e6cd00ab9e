import { publicUrl, type SourceUrl } from '../../../src/plugin.ts'

export const sourceUrl: SourceUrl = {
  schemes: { kafka: 9092, kafkas: 9092 },
  usage: 'kafka://host:port/topic',
  severalHosts: true,
  options: ['registry'],
  terms({ url, origin, path }, { login }, { registry }) {
    const topic = path.slice(1)
    if (!topic) return undefined
    const broker = { url: origin, topic, ...login('KAFKA', url) }
    const { username: registryUsername, password: registryPassword } = login('REGISTRY', registry ?? '')
    const terms = { ...broker, registry: registry && publicUrl(registry), registryUsername, registryPassword }
    return { terms, isStream: true, name: topic }
  },
}

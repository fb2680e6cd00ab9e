import { type Catalogue, plural, type SourceDefinition } from '../../src/plugin.ts'
import { sourceUrl } from './address.ts'
import { check } from './check.ts'
import { escapeInNodeId } from './node-id.ts'
import { nodeFields, type OpcUaSettings, securityModeOf, TIME } from './settings.ts'

const source: SourceDefinition<OpcUaSettings> = {
  typed: true,
  url: sourceUrl,
  provides: () => [TIME],
  eventTime: TIME,
  propertyTerms: ['nodeId'],
  escapeValue: escapeInNodeId,
  check,
  explain(settings, finite, fields) {
    const nodes = plural(nodeFields(fields).length, 'OPC UA node')
    const mode = securityModeOf(settings)
    const how = finite
      ? `the history of ${nodes}`
      : settings.interval
        ? `polls ${nodes} every ${settings.interval / 1000} s`
        : `subscribes to ${nodes}${settings.backfill > 0 ? ', and fills an outage from their history' : ''}`
    return `${how}, with ${mode === 'None' ? 'no security' : mode}`
  },
  discover: async (settings, context, options) =>
    (await import('./discover.ts')).discover(settings, context, options),
  create: async (settings, context) => (await import('./source.ts')).createOpcUaSource(settings, context),
}

export const opcUa: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sources: { OpcUa: source },
}

import { messageFormat } from '../../src/plugin.ts'

export const PLUGIN_PREFIX = '@prefix p: <urn:test:plugin#> . '

/** Adds its `amount` to a total for each key. */
export const totalling = {
  provides: () => [{ name: 'total', type: 'double', unit: 'W' }],
  explain: ({ amount }) => `adds ${amount}`,
  onEvent(event, context) {
    context.state = (context.state ?? 0) + context.settings.amount
    return { ...event, total: context.state }
  },
}

/** The plugin "probe", with any of its parts replaced. */
export const probe = ({ agent = totalling, decode = () => ({}), source = {}, sink = {}, format } = {}) => ({
  name: 'probe',
  terms: [new URL('terms.ttl', import.meta.url)],
  agents: { Step: agent },
  formats: { Bytes: format ?? messageFormat({ decode }) },
  sources: { Radio: source },
  sinks: { Printer: { label: () => 'the printer', ...sink } },
})

export const METER_PREFIX = '@prefix m: <urn:test:meter#> . '

/** A plugin with one typed protocol, `m:Meter`, and the term `m:register` for raw properties. */
export const meter = (definition) => ({
  name: 'meter',
  terms: [new URL('meter.ttl', import.meta.url)],
  sources: { Meter: { typed: true, ...definition } },
})

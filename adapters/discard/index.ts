import type { Catalogue, Sink } from '../../src/plugin.ts'

const sink: Sink = { open: async () => {}, write: async () => [], close: async () => {} }

export const discard: Partial<Catalogue> = {
  terms: [new URL('terms.ttl', import.meta.url)],
  sinks: { Discard: { label: () => 'nowhere', create: async () => sink } },
}

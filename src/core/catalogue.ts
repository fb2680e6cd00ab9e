import type { AgentDefinition } from './custom-agent.ts'
import type { FormatDefinition } from './format.ts'
import type { SinkDefinition } from './sink.ts'
import type { SourceDefinition } from './source.ts'

/** Protocols, formats and agents, by the local name of their class, and the Turtle files that define their terms. */
export interface Catalogue {
  readonly terms: readonly URL[]
  readonly sources: Readonly<Record<string, SourceDefinition>>
  readonly sinks: Readonly<Record<string, SinkDefinition>>
  readonly formats: Readonly<Record<string, FormatDefinition>>
  readonly agents: Readonly<Record<string, AgentDefinition & { readonly plugin?: string }>>
}

/** The default export of a module for `--plugin`. Its name stands in every message about it. */
export interface Plugin extends Partial<Catalogue> {
  readonly name: string
  readonly terms: readonly URL[]
}

/**
 * Gives a plugin its type. Each part is listed under the local name of its class in `terms`.
 *
 * @example
 * export default definePlugin({
 *   name: 'every',
 *   terms: [new URL('terms.ttl', import.meta.url)],
 *   agents: { Every },
 * })
 */
export const definePlugin = (plugin: Plugin): Plugin => plugin

export const mergeCatalogues = (parts: readonly Partial<Catalogue>[]): Catalogue => ({
  terms: parts.flatMap((part) => part.terms ?? []),
  sources: Object.assign({}, ...parts.map((part) => part.sources)),
  sinks: Object.assign({}, ...parts.map((part) => part.sinks)),
  formats: Object.assign({}, ...parts.map((part) => part.formats)),
  agents: Object.assign({}, ...parts.map((part) => part.agents)),
})

/** The rules of the protocols that have URLs, each with its protocol's type. */
export const sourceUrlsOf = ({ sources }: Catalogue) =>
  Object.entries(sources).flatMap(([type, { url }]) => (url ? { ...url, type } : []))

/** The same catalogue, with these members in each source. */
export function withSources(
  catalogue: Catalogue,
  change: (source: SourceDefinition) => Partial<SourceDefinition>,
): Catalogue {
  const sources = Object.entries(catalogue.sources).map(([type, source]) => [
    type,
    { ...source, ...change(source) },
  ])
  return { ...catalogue, sources: Object.fromEntries(sources) }
}

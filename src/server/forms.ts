import type { Catalogue } from '../core/catalogue.ts'
import { localName, SC, TYPE } from '../model/rdf/namespaces.ts'
import type { ValueRule, Vocabulary } from '../model/vocabulary.ts'

/** The ontology as the editor's forms need it: for each class that a node can be, its terms and their help. */
export function describeForms(vocabulary: Vocabulary, { sources, sinks }: Catalogue) {
  const { graph } = vocabulary
  const classes = new Set([`${SC}VirtualSensor`, `${SC}DataStream`, `${SC}DataSet`])

  function describeValue({ kind, nodeClass, choices, members }: ValueRule): object {
    const kinds = nodeClass ? vocabulary.kindsOf(nodeClass) : undefined
    for (const each of kinds ?? []) classes.add(each)
    return {
      kind,
      classes: kinds,
      choices: choices?.map((iri) => ({ iri, name: graph.name(iri), help: vocabulary.comment(iri) })),
      members: members && describeValue(members),
    }
  }

  const hasAgents = vocabulary.kindsOf(`${SC}Agent`)[0] !== `${SC}Agent`
  const isUsable = ({ nodeClass }: ValueRule) => hasAgents || nodeClass !== `${SC}Agent`

  const forms: Record<string, object> = {}
  // The set grows while it is walked, by the classes that terms lead to.
  for (const iri of classes) {
    const label = vocabulary.label(iri)
    const written = vocabulary
      .lineage(iri)
      .find((above) => graph.name(above) === label && graph.values(above, TYPE).length > 0)
    const { endless, typed, streamTerms } = sources[localName(iri)] ?? {}
    const [scheme, port] =
      Object.entries((sources[localName(iri)] ?? sinks[localName(iri)])?.url?.schemes ?? {})[0] ?? []
    forms[iri] = {
      iri,
      label,
      /** What follows `a` in a model, such as sc:Mqtt for a source or a sink. */
      type: written,
      help: vocabulary.comment(iri),
      endless,
      typed,
      streamTerms,
      terms: vocabulary
        .termsOf(iri)
        .filter(isUsable)
        .map((rule) => {
          const { iri, name, help, required, single, fallback } = rule
          const example = name === 'url' && port ? `${scheme}://host:${port}` : undefined
          return {
            iri,
            name,
            help,
            required,
            single,
            example,
            fallback: fallback?.value,
            ...describeValue(rule),
          }
        }),
    }
  }
  return forms
}

import type { Graph, Term } from './graph.ts'
import { RDF } from './namespaces.ts'
import type { RdfNode, RdfValue } from './write.ts'

/** All of a graph's statements as nodes to write. A blank node that is mentioned once stands in place. */
export function toTree(graph: Graph): RdfNode[] {
  const mentions = new Map<string, number>()
  for (const { object } of graph.statements) {
    if (object.kind === 'blank') mentions.set(object.value, (mentions.get(object.value) ?? 0) + 1)
  }
  const written = new Set<string>()
  const labels = new Map<string, string>()
  const labelOf = (id: string) =>
    labels.get(id) ?? (labels.set(id, `_:b${labels.size + 1}`).get(id) as string)
  const standsInPlace = (id: string) => mentions.get(id) === 1 && !written.has(id)

  function statementsOf(subject: string): RdfNode['statements'] {
    written.add(subject)
    return graph.about(subject).map(({ predicate, object }) => [predicate, toValue(object)])
  }

  function toValue(term: Term): RdfValue {
    if (term.value === `${RDF}nil` && term.kind === 'iri') return { members: [] }
    if (term.kind !== 'blank') return term
    if (!standsInPlace(term.value)) return { kind: 'blank', value: labelOf(term.value) }
    const members = graph.list(term)
    // The brackets of a list cannot hold further statements about its cells.
    const isPlainList = members?.every(
      ({ subject }) => standsInPlace(subject) && graph.about(subject).length === 2,
    )
    if (!members || !isPlainList) return { statements: statementsOf(term.value) }
    for (const { subject } of members) written.add(subject)
    return { members: members.map(({ object }) => toValue(object)) }
  }

  const idOf = (subject: string) =>
    !subject.startsWith('_:') ? subject : mentions.has(subject) ? labelOf(subject) : undefined
  const write = (subject: string) =>
    written.has(subject) ? [] : { id: idOf(subject), statements: statementsOf(subject) }
  // Blank nodes that only mention one another are left over after the first pass.
  return [
    ...graph
      .subjects()
      .filter((subject) => mentions.get(subject) !== 1)
      .flatMap(write),
    ...graph.subjects().flatMap(write),
  ]
}

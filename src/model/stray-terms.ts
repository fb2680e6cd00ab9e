import type { Finding } from '../core/errors.ts'
import { listOf, nearest } from '../core/text.ts'
import type { Knowledge } from './classify.ts'
import type { NodeReader } from './node-reader.ts'
import { localName, RDF, SC } from './rdf/namespaces.ts'

/** Terms in our namespace that the ontology does not define. */
export function findUnknownTerms({ graph, vocabulary }: Knowledge): Finding[] {
  const all = vocabulary.graph.subjects().filter((iri) => iri.startsWith(SC))
  return graph.statements.flatMap(({ predicate, object, place }) => {
    const used = object.kind === 'iri' ? [predicate, object.value] : [predicate]
    return used
      .filter((iri) => iri.startsWith(SC) && iri !== SC && !vocabulary.defines(iri))
      .map((iri) => {
        const isProperty = (other: string) =>
          vocabulary.graph.values(other, `${RDF}type`).includes(`${RDF}Property`)
        const alike = all.filter((other) => iri !== predicate || isProperty(other))
        const meant = nearest(iri.slice(SC.length), alike.map(localName))
        const advice = meant ? `Did you mean sc:${meant}?` : 'The terms are listed in docs/reference.md.'
        return { ...place, message: `${graph.name(iri)} is not a streamconnect term. ${advice}` }
      })
  })
}

/** Known terms that stand on a node whose class has no use for them. */
export function findMisplacedTerms(
  { graph, vocabulary, inference }: Knowledge,
  reader: NodeReader,
): Finding[] {
  const homesOf = (term: string) =>
    vocabulary.graph.subjects().filter((iri) => vocabulary.ownTermsOf(iri).some((rule) => rule.iri === term))

  return [...reader.classesOf].flatMap(([node, classes]) =>
    graph.about(node).flatMap((statement) => {
      if (reader.usedStatements.has(statement)) return []
      const term = [...inference.meaningsOf(statement.predicate)].find(vocabulary.defines)
      const homes = term ? [...new Set(homesOf(term).map(vocabulary.label))] : []
      if (homes.length === 0) return []
      const [name, here] = [graph.name(statement.predicate), vocabulary.label(classes[0])]
      const elsewhere = homes.filter((home) => home !== here)
      const advice = elsewhere.length > 0 ? `It belongs on ${listOf(elsewhere, 'or')}` : 'Remove it'
      return { ...statement.place, message: `${name} has no effect on ${here} here. ${advice}` }
    }),
  )
}

import type { Finding } from '../core/errors.ts'
import { listOf, nearest } from '../core/text.ts'
import type { Knowledge } from './classify.ts'
import type { NodeReader } from './node-reader.ts'
import { localName, RDF, SC } from './rdf/namespaces.ts'

const EXTENSIBLE = ['Protocol', 'Format', 'Sink', 'Agent']

const namespaceOf = (iri: string) => iri.slice(0, iri.length - localName(iri).length)

/** Terms that the ontology does not define, in our namespace or in that of a plugin. */
export function findUnknownTerms({ graph, vocabulary }: Knowledge): Finding[] {
  const ofPlugins = EXTENSIBLE.flatMap((role) => vocabulary.kindsOf(SC + role)).map(namespaceOf)
  const namespaces = new Set([SC, ...ofPlugins])
  const isProperty = (iri: string) => vocabulary.graph.values(iri, `${RDF}type`).includes(`${RDF}Property`)
  const terms = vocabulary.defined
  // A model may keep its own nodes in a plugin's namespace.
  const isUnknown = (iri: string) =>
    iri.startsWith(SC)
      ? iri !== SC && !terms.has(iri)
      : namespaces.has(namespaceOf(iri)) && !terms.has(iri) && graph.about(iri).length === 0

  return graph.statements.flatMap(({ predicate, object, place }) => {
    const used = object.kind === 'iri' ? [predicate, object.value] : [predicate]
    return used.filter(isUnknown).map((iri) => {
      const isOurs = iri.startsWith(SC)
      const namespace = isOurs ? SC : namespaceOf(iri)
      const alike = [...terms].filter(
        (other) => other.startsWith(namespace) && (iri !== predicate || !isOurs || isProperty(other)),
      )
      const meant = nearest(iri.slice(namespace.length), alike.map(localName))
      const listing = isOurs ? 'The terms are listed in docs/reference.md.' : "Check the plugin's terms."
      const advice = meant ? `Did you mean ${graph.name(namespace + meant)}?` : listing
      return {
        ...place,
        message: `${graph.name(iri)} is not a ${isOurs ? 'streamconnect term' : 'term of its plugin'}. ${advice}`,
      }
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

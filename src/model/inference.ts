import type { Graph, Statement } from './rdf/graph.ts'
import { OWL, RDFS, TYPE } from './rdf/namespaces.ts'

const EQUIVALENT = `${OWL}equivalentProperty`

/** RDFS over a model and the ontology together: subclass, subproperty, domain and range. */
export class Inference {
  private readonly model: Graph
  private readonly graphs: readonly Graph[]
  private readonly meanings = new Map<string, ReadonlySet<string>>()
  private readonly equivalents = new Map<string, string[]>()
  private readonly mentions = new Map<string, Statement[]>()

  constructor(model: Graph, ontology: Graph) {
    this.model = model
    this.graphs = [model, ontology]
    const note = <T>(map: Map<string, T[]>, key: string, value: T) =>
      map.set(key, [...(map.get(key) ?? []), value])
    for (const { subject, predicate, object } of model.statements.concat(ontology.statements)) {
      if (predicate !== EQUIVALENT) continue
      note(this.equivalents, subject, object.value)
      note(this.equivalents, object.value, subject)
    }
    for (const statement of model.statements) {
      const { predicate, object } = statement
      if (object.kind !== 'literal' && predicate !== TYPE) note(this.mentions, object.value, statement)
    }
  }

  /** The property itself, and every property that a statement of it also states. */
  meaningsOf(property: string): ReadonlySet<string> {
    let meanings = this.meanings.get(property)
    if (!meanings) {
      meanings = closure([property], (iri) => [
        ...this.linked(iri, 'subPropertyOf'),
        ...(this.equivalents.get(iri) ?? []),
      ])
      this.meanings.set(property, meanings)
    }
    return meanings
  }

  statements = (node: string, property: string): Statement[] =>
    this.model.about(node).filter(({ predicate }) => this.meaningsOf(predicate).has(property))

  /** The classes that the node is said to be of, and those above them. */
  statedTypes = (node: string): ReadonlySet<string> =>
    this.withSuperclasses(this.statements(node, TYPE).map(({ object }) => object.value))

  /** The classes that follow from the domains and ranges of its statements. */
  impliedTypes(node: string): ReadonlySet<string> {
    const classes = (statements: readonly Statement[], link: 'domain' | 'range') =>
      statements.flatMap(({ predicate }) =>
        [...this.meaningsOf(predicate)].flatMap((iri) => this.linked(iri, link)),
      )
    return this.withSuperclasses([
      ...classes(this.model.about(node), 'domain'),
      ...classes(this.mentions.get(node) ?? [], 'range'),
    ])
  }

  private withSuperclasses = (classes: string[]) => closure(classes, (iri) => this.linked(iri, 'subClassOf'))

  private linked = (iri: string, link: string) =>
    this.graphs.flatMap((graph) => graph.values(iri, RDFS + link))
}

function closure(start: string[], next: (iri: string) => string[]): Set<string> {
  const found = new Set(start)
  for (const iri of found) for (const other of next(iri)) found.add(other)
  return found
}

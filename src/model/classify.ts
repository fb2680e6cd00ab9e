import { Unusable } from '../core/errors.ts'
import { listOf } from '../core/text.ts'
import type { Inference } from './inference.ts'
import type { Graph } from './rdf/graph.ts'
import { SC, TYPE } from './rdf/namespaces.ts'
import type { Vocabulary } from './vocabulary.ts'

export interface Knowledge {
  readonly graph: Graph
  readonly vocabulary: Vocabulary
  readonly inference: Inference
}

/** Which of the classes under `expected` a node is: by its stated types, else by RDFS, else by its terms. */
export function classify(node: string, expected: string, knowledge: Knowledge): string | Unusable {
  const { graph, vocabulary, inference } = knowledge
  const kinds = vocabulary.kindsOf(expected)
  const shared = vocabulary.lineage(expected)
  // Primitive, list and nested say nothing about whether a property is raw or a sensor's.
  const isTelling = (type: string) =>
    vocabulary.isClass(type) && !shared.includes(type) && !type.startsWith(`${SC}EventProperty`)
  const having = (types: string[], among: string[]) =>
    among.filter((kind) => types.every((type) => vocabulary.lineage(kind).includes(type)))
  const names = (classes: string[]) => listOf(classes.map(vocabulary.label), 'or', Infinity)

  const stated = [...inference.statedTypes(node)].filter(isTelling)
  let candidates = having(stated, kinds)
  if (candidates.length === 0) {
    return new Unusable(`it is a ${graph.name(stated[0])}, but what belongs here is ${names(kinds)}`)
  }

  // What a model means must not depend on which plugins are loaded, so their classes are never inferred.
  if (stated.length === 0 && expected.startsWith(SC))
    candidates = candidates.filter((kind) => kind.startsWith(SC) && kind !== `${SC}Agent`)
  // A typed protocol shares terms, and even a superclass, with those that carry bytes.
  const isInferable = (kind: string) =>
    stated.includes(kind) || !vocabulary.lineage(kind).includes(`${SC}TypedProtocol`)
  if (candidates.some(isInferable)) candidates = candidates.filter(isInferable)
  const [foreign] = graph.values(node, TYPE).filter((type) => !vocabulary.isClass(type))
  const pluginHint = `If ${foreign ? graph.name(foreign) : 'it'} is a plugin's, load that with --plugin`
  if (candidates.length === 0) return new Unusable(`its class is not known. ${pluginHint}`)

  const narrow = (fitting: string[]) => {
    if (fitting.length > 0) candidates = fitting
  }
  const states = (term: string) => inference.statements(node, term).length > 0
  const ownTerms = graph.about(node).filter(({ predicate }) => predicate.startsWith(SC))
  const takesAll = (kind: string) =>
    ownTerms.every(({ predicate }) => vocabulary.termsOf(kind).some((rule) => rule.iri === predicate))
  const lacksNone = (kind: string) =>
    vocabulary.termsOf(kind).every((rule) => !rule.required || states(rule.iri))
  if (candidates.length > 1) {
    narrow(having([...inference.impliedTypes(node)].filter(isTelling), candidates))
    narrow(candidates.filter(takesAll))
    if (ownTerms.length > 0) narrow(candidates.filter(lacksNone))
  }
  if (candidates.length === 1) return candidates[0]

  if (candidates.every((kind) => vocabulary.lineage(kind).includes(`${SC}DataSequence`))) {
    const protocols = inference.statements(node, `${SC}protocol`)
    const readsFiles = protocols.some(
      ({ object }) => inference.statements(object.value, `${SC}path`).length > 0,
    )
    return readsFiles ? `${SC}DataSet` : `${SC}DataStream`
  }
  return new Unusable(
    `say what it is, with "a" and one of ${names(candidates)}${foreign ? `. ${pluginHint}` : ''}`,
  )
}

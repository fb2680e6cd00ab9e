import type { Pause } from '../core/pause.ts'
import type { Environment } from './environment.ts'
import { Inference } from './inference.ts'
import type { Model, RawModel, Sensor } from './model.ts'
import { NodeReader } from './node-reader.ts'
import { type ModelText, parseGraph } from './rdf/load.ts'
import { SC } from './rdf/namespaces.ts'
import { findMisplacedTerms, findUnknownTerms } from './stray-terms.ts'
import type { Vocabulary } from './vocabulary.ts'

/** Throws on a syntax error. Any other problem is among the model's `findings`. */
export async function readModel(
  texts: readonly ModelText[],
  vocabulary: Vocabulary,
  environment: Environment,
  pause?: Pause,
): Promise<Model> {
  const graph = await parseGraph(texts, pause)
  const inference = new Inference(graph, vocabulary.graph)
  const knowledge = { graph, vocabulary, inference }
  const reader = new NodeReader(knowledge, environment)

  const isRoot = (node: string) => {
    const stated = inference.statedTypes(node)
    if ([...stated].some(vocabulary.isClass)) return stated.has(`${SC}EventSource`)
    const states = (term: string) => inference.statements(node, SC + term).length > 0
    const isIri = !node.startsWith('_:')
    return (
      states('source') ||
      states('protocol') ||
      (isIri && inference.impliedTypes(node).has(`${SC}EventSource`))
    )
  }
  const roots = []
  for (const node of graph.subjects()) {
    if (!isRoot(node)) continue
    await pause?.()
    roots.push(reader.read(node, `${SC}EventSource`, graph.about(node)[0].place))
  }

  return {
    files: texts.map(({ file }) => file),
    sensors: roots.filter((root): root is Sensor => root.type === 'VirtualSensor'),
    rawModels: roots.filter(
      (root): root is RawModel => root.type === 'DataSet' || root.type === 'DataStream',
    ),
    graph,
    findings: [...findUnknownTerms(knowledge), ...reader.findings, ...findMisplacedTerms(knowledge, reader)],
    unsetVariables: reader.unsetVariables,
    secrets: reader.secrets,
  }
}

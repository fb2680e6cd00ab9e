// The protocols and sinks that a run's options put in place of the model's.

import { publicUrl } from '../core/credentials.ts'
import { UsageError } from '../core/errors.ts'
import { type Settings, UNSTATED } from '../core/settings.ts'
import { Inference } from '../model/inference.ts'
import type { RawModel } from '../model/model.ts'
import { NodeReader } from '../model/node-reader.ts'
import { Graph } from '../model/rdf/graph.ts'
import { SC } from '../model/rdf/namespaces.ts'
import { parseTurtle } from '../model/rdf/turtle.ts'
import { STANDARD_OUTPUT } from '../planner/planner.ts'
import type { LoadedModel } from './load.ts'

const SINK_CLASSES: Readonly<Record<string, string>> = {
  kafka: 'Kafka',
  kafkas: 'Kafka',
  mqtt: 'Mqtt',
  mqtts: 'Mqtt',
}

/** Read as a model's own statements are, so that they get the same checks and defaults. */
function readEnd(
  { vocabulary, environment }: LoadedModel,
  role: 'Protocol' | 'Sink',
  type: string,
  terms: Record<string, string>,
) {
  const statements = Object.entries(terms).map(([term, value]) => `<${SC}${term}> ${JSON.stringify(value)}`)
  const graph = new Graph([
    parseTurtle(`<urn:option> a <${SC}${type}> ; ${statements.join(' ; ')} .`, 'option', 'urn:'),
  ])
  const reader = new NodeReader(
    { graph, vocabulary, inference: new Inference(graph, vocabulary.graph) },
    environment,
  )
  const settings = reader.read('urn:option', SC + role, graph.statements[0].place)
  const [finding] = [...reader.findings, ...[...reader.unsetVariables.values()].flat()]
  if (finding) throw new UsageError(finding.message)
  // An option is no statement of the model, so `explain` and findings have nothing to point at.
  return { ...settings, stated: UNSTATED }
}

export const fileSink = (loaded: LoadedModel, path: string) => readEnd(loaded, 'Sink', 'File', { path })

/** `-`, a file path, `kafka://host:port/topic` or `mqtt://host:port/topic`. */
export function sinkAt(loaded: LoadedModel, target: string): Settings {
  if (target === '-') return STANDARD_OUTPUT
  const [, scheme, authority, topic] = target.match(/^([a-z]+):\/\/([^/]*)\/?(.*)$/s) ?? []
  if (!scheme) return fileSink(loaded, target)
  if (!Object.hasOwn(SINK_CLASSES, scheme) || !topic) {
    throw new UsageError(
      `--sink takes -, a file path, kafka://host:port/topic or mqtt://host:port/topic, not ${publicUrl(target)}`,
    )
  }
  return readEnd(loaded, 'Sink', SINK_CLASSES[scheme], { url: `${scheme}://${authority}`, topic })
}

/** The raw data model, read from a file or from standard input (`-`) in place of its protocol. */
export function readingFrom(
  loaded: LoadedModel,
  raw: RawModel,
  path: string,
  type: RawModel['type'],
): RawModel {
  if (path === '-') return { ...raw, type, protocol: { type: 'StandardInput', stated: UNSTATED } }
  const file = readEnd(loaded, 'Protocol', 'File', { path })
  const recording = loaded.catalogue.sources[raw.protocol.type]?.recording
  const isRecording = recording && path.endsWith(recording.extension)
  return { ...raw, type, protocol: isRecording ? { ...raw.protocol, ...file, type: recording.type } : file }
}

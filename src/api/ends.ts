// The protocols and sinks that a run's options put in place of the model's.

import { builtInAdapters } from '../../adapters/index.ts'
import { schemeOf } from '../core/address.ts'
import type { Catalogue } from '../core/catalogue.ts'
import { publicUrl } from '../core/credentials.ts'
import { UsageError } from '../core/errors.ts'
import { type Settings, UNSTATED } from '../core/settings.ts'
import { listOf } from '../core/text.ts'
import { Inference } from '../model/inference.ts'
import type { RawModel } from '../model/model.ts'
import { NodeReader } from '../model/node-reader.ts'
import { Graph } from '../model/rdf/graph.ts'
import { SC } from '../model/rdf/namespaces.ts'
import { parseTurtle } from '../model/rdf/turtle.ts'
import { STANDARD_OUTPUT } from '../planner/planner.ts'
import type { LoadedModel } from './load.ts'

/** Read as a model's own statements are, so that they get the same checks and defaults. */
function readEnd(
  { vocabulary, environment }: LoadedModel,
  role: 'Protocol' | 'Sink',
  type: string,
  terms: Record<string, string>,
) {
  // A plugin's class and terms are in a namespace of its own.
  const kind = vocabulary.classNamed(type) ?? SC + type
  const iriOf = (term: string) => vocabulary.termsOf(kind).find(({ name }) => name === term)?.iri ?? SC + term
  const statements = Object.entries(terms).map(([term, value]) => `<${iriOf(term)}> ${JSON.stringify(value)}`)
  const graph = new Graph([
    parseTurtle(`<urn:option> a <${kind}> ; ${statements.join(' ; ')} .`, 'option', 'urn:'),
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

/** What `--sink` takes. */
export const sinkUsage = ({ sinks }: Catalogue) =>
  listOf(['-', ...Object.values(sinks).flatMap(({ url }) => url?.usage ?? [])], 'or')

function sinkWithScheme(loaded: LoadedModel, scheme: string, target: string): Settings {
  const { catalogue } = loaded
  // An extension that replaces a built-in sink keeps its class, and so its URLs.
  const sinks = [catalogue, ...builtInAdapters].flatMap((part) => Object.entries(part.sinks ?? {}))
  const [type, sink] = sinks.find(([, { url }]) => url && Object.hasOwn(url.schemes, scheme)) ?? []
  if (!type) throw new UsageError(`no sink knows the scheme ${scheme}. --sink takes ${sinkUsage(catalogue)}`)
  const terms = sink?.url?.terms(target)
  if (!terms) throw new UsageError(`--sink takes ${sink?.url?.usage}, not ${publicUrl(target)}`)
  return readEnd(loaded, 'Sink', type, terms)
}

export const fileSink = (loaded: LoadedModel, path: string) => sinkWithScheme(loaded, '', path)

export const sinkAt = (loaded: LoadedModel, target: string): Settings =>
  target === '-' ? STANDARD_OUTPUT : sinkWithScheme(loaded, schemeOf(target) ?? '', target)

/** The raw data model, read from a file or from standard input (`-`) in place of its protocol. */
export function readingFrom(
  loaded: LoadedModel,
  raw: RawModel,
  path: string,
  type: RawModel['type'],
): RawModel {
  if (path === '-') return { ...raw, type, protocol: { type: 'StandardInput', stated: UNSTATED } }
  const scheme = schemeOf(path)
  if (scheme)
    throw new UsageError(
      `--input takes a file or -, not the scheme ${scheme}://. A URL belongs in sc:protocol`,
    )
  const file = readEnd(loaded, 'Protocol', 'File', { path })
  const recording = loaded.catalogue.sources[raw.protocol.type]?.recording
  const isRecording = recording && path.endsWith(recording.extension)
  return { ...raw, type, protocol: isRecording ? { ...raw.protocol, ...file, type: recording.type } : file }
}

// What a model that came over the API may reach.
import path from 'node:path'
import { unescape as unescapeUrl } from 'node:querystring'
import { schemeOf, type UrlSyntax } from '../core/address.ts'
import { type Catalogue, withSources } from '../core/catalogue.ts'
import { FatalError, type Finding, messageOf } from '../core/errors.ts'
import { placeOf, type Settings } from '../core/settings.ts'
import type { SinkDefinition } from '../core/sink.ts'
import type { Guard } from '../core/source.ts'
import { partOfUrl, placeholdersOf } from '../core/template.ts'
import { variablesIn } from '../model/environment.ts'
import type { RawModel } from '../model/model.ts'
import type { Graph } from '../model/rdf/graph.ts'
import { isModelFile } from '../model/rdf/load.ts'
import { type Vocabulary, vocabularyOf } from '../model/vocabulary.ts'
import { destinationOf } from './files.ts'

export interface Allowed {
  readonly allowEnv?: readonly string[]
  /** `host`, `host:port`, `*.domain`, or the path of a serial line. */
  readonly allowHost?: readonly string[]
}

function addressesIn(url: string, rules: readonly UrlSyntax[]): { host: string; port: string }[] {
  const scheme = schemeOf(url)
  if (!scheme) throw new FatalError('its address cannot be checked')
  const rule = rules.find(({ schemes }) => Object.hasOwn(schemes, scheme))
  const rest = url.slice(`${scheme}://`.length)
  const parts = rule?.severalHosts ? rest.split(',') : [rest]
  return parts.map((part) => {
    // One parser for every scheme, and the strictest: a backslash or an odd number cannot hide the host.
    const address = `http://${part}`
    if (!URL.canParse(address) || /^[^/?#]*[\\\s]/.test(part))
      throw new FatalError('its address cannot be checked')
    const port = /^[^/?#]*:(\d+)(?:[/?#]|$)/.exec(part)?.[1] ?? `${rule?.schemes[scheme] ?? 'PORT'}`
    return { host: new URL(address).hostname, port }
  })
}

function serialLineIn(url: string, rules: readonly UrlSyntax[]): string | undefined {
  const rule = rules.find(({ schemes }) => Object.hasOwn(schemes, schemeOf(url) ?? ''))
  const [, device] = /^[^/]*\/\/(\/.*)$/s.exec(url) ?? []
  return rule?.serialLines && device ? unescapeUrl(device) : undefined
}

/** Statements about one subject add up across files, so files that share a subject share their trust. */
export function withLinkedFiles(graph: Graph, files: ReadonlySet<string>): Set<string> {
  const users = new Map<string, Set<string>>()
  for (const { subject, predicate, object, place } of graph.statements) {
    for (const iri of [subject, predicate, ...(object.kind === 'iri' ? [object.value] : [])]) {
      if (graph.about(iri).length > 0) users.set(iri, (users.get(iri) ?? new Set()).add(place.file))
    }
  }
  const linked = new Set(files)
  for (const file of linked)
    for (const group of users.values()) if (group.has(file)) for (const other of group) linked.add(other)
  return linked
}

export class Trust implements Guard {
  private readonly root: string
  private readonly allowed: Allowed
  private readonly rules: readonly UrlSyntax[]

  constructor(root: string, allowed: Allowed, { sources, sinks }: Catalogue) {
    this.rules = [...Object.values(sources), ...Object.values(sinks)].flatMap(({ url }) => url ?? [])
    this.root = root
    this.allowed = allowed
  }

  file(file: string): void {
    const inside = path.relative(this.root, destinationOf(file))
    const levels = inside.split(path.sep)
    if (path.isAbsolute(inside) || levels[0] === '..') {
      throw new FatalError(
        'a model from the API reads and writes only inside the served folder. Move the file there',
      )
    }
    // Its token and state are there, and a model that it wrote would be taken for the operator's.
    if (levels.some((level) => level.startsWith('.')) || isModelFile(inside)) {
      throw new FatalError(
        "a model from the API may not touch the served folder's hidden files or its models",
      )
    }
  }

  url(url: string): void {
    const line = serialLineIn(url, this.rules)
    if (line !== undefined) {
      if (this.allowed.allowHost?.includes(line)) return
      throw new FatalError(`a model from the API may not open ${line}. Start serve with --allow-host ${line}`)
    }
    const allowed = (this.allowed.allowHost ?? []).map((entry) => entry.toLowerCase())
    for (const { host, port } of addressesIn(url, this.rules)) {
      const fits = (entry: string) =>
        [host, `${host}:${port}`].some(
          (name) => entry === name || (entry.startsWith('*.') && name.endsWith(entry.slice(1))),
        )
      if (!allowed.some(fits)) {
        throw new FatalError(
          `a model from the API may not reach ${host}:${port}. Start serve with --allow-host ${host}:${port}`,
        )
      }
    }
  }

  /** Ask this first and alone, since another finding might show a variable's value. */
  checkVariables(graph: Graph, files: ReadonlySet<string>): Finding[] {
    return graph.statements.flatMap(({ object, place }) => {
      const names = object.kind === 'literal' && files.has(place.file) ? variablesIn(object.value) : []
      const message = (name: string) =>
        `a model from the API may not read the variable ${name}. Start serve with --allow-env ${name}`
      return names
        .filter((name) => !this.allowed.allowEnv?.includes(name))
        .map((name) => ({ ...place, message: message(name) }))
    })
  }

  /** Every file and address in these nodes and in all that they hold, whichever term states it. */
  checkEnds(nodes: readonly Settings[], vocabulary: Vocabulary): Finding[] {
    const all = new Set(nodes)
    /** A fleet's protocol and all within it, where a host that a row gives is checked when its endpoint starts. */
    const templates = new Set<Settings>()
    const findings: Finding[] = []
    for (const node of all) {
      for (const { name, kind } of vocabulary.termsOf(vocabulary.classNamed(node.type) ?? '')) {
        for (const value of [(node as unknown as Record<string, unknown>)[name] ?? []].flat()) {
          try {
            if (kind === 'FileValue') this.file(value as string)
            else if (kind === 'UrlValue' && !(templates.has(node) && this.isLeftToRows(value as string)))
              this.url(value as string)
            else if (typeof value === 'object' && 'stated' in value) {
              all.add(value as Settings)
              if (templates.has(node) || (name === 'protocol' && (node as RawModel).forEach))
                templates.add(value as Settings)
            }
          } catch (error) {
            const { file, line, column } = placeOf(node, name)
            findings.push({ file, line, column, message: messageOf(error) })
          }
        }
      }
    }
    return findings
  }

  private isLeftToRows = (url: string) =>
    serialLineIn(url, this.rules)?.includes('{') ?? /^[^/]*\/\/[^/?#]*\{/.test(url)

  /** The same protocols, which now ask about each glob's match, redirect, link and row of a fleet, and sinks likewise. */
  guarding(catalogue: Catalogue): Catalogue {
    const sinks = Object.entries(catalogue.sinks).map(([type, sink]): [string, SinkDefinition] => [
      type,
      {
        ...sink,
        create: (settings, context) => sink.create(settings, Object.assign(context, { guard: this })),
      },
    ])
    return withSources({ ...catalogue, sinks: Object.fromEntries(sinks) }, ({ create, endpoints }) => ({
      create: async (settings, context, downstream) => {
        const isFilledIn =
          context.row || placeholdersOf(settings).some((place) => partOfUrl(place) === 'host')
        const [overstepped] = isFilledIn ? this.checkEnds([settings], vocabularyOf(catalogue.terms)) : []
        if (overstepped) throw new FatalError(overstepped.message)
        return create(settings, { ...context, guard: this }, downstream)
      },
      endpoints:
        endpoints &&
        ((settings, context, signal) => endpoints(settings, { ...context, guard: this }, signal)),
    }))
  }
}

// What the editor's forms need to know of a model's text.
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { type Finding, ModelError } from '../core/errors.ts'
import { Graph, type Statement } from '../model/rdf/graph.ts'
import { localName, RDF, SC } from '../model/rdf/namespaces.ts'
import { toTree } from '../model/rdf/tree.ts'
import { countComments, parseTurtle } from '../model/rdf/turtle.ts'

function relativeTo(base: URL, iri: string): string {
  const [, target, fragment] = /^file:\/\/(\/[^#]*)(.*)$/s.exec(iri) ?? []
  if (!target) return iri
  if (target === base.pathname && fragment) return fragment
  const relative = path.posix.relative(path.posix.dirname(base.pathname), target)
  return `./${relative}${relative && target.endsWith('/') ? '/' : ''}${fragment}`
}

/** An IRI as any model in the folder can write it. */
export const inFolder = (iri: string, root: string) => relativeTo(pathToFileURL(path.join(root, '-')), iri)

/** Its statements as a tree. Relative IRIs stay so, or the folder could not be moved. */
export function treeOf(text: string, file: string, root: string): object {
  const base = pathToFileURL(path.join(root, file))
  const parsed = parseTurtle(text, file, base.href)
  const tree = {
    nodes: toTree(new Graph([parsed])),
    prefixes: parsed.prefixes,
    comments: countComments(text),
  }
  return JSON.parse(JSON.stringify(tree), function (this: { kind?: string }, key, value) {
    const isIri = typeof value === 'string' && !(this.kind === 'literal' && key === 'value')
    return isIri ? relativeTo(base, value) : value
  })
}

function statementsIn(text: string, file: string): readonly Statement[] {
  try {
    return parseTurtle(text, file, 'file:///').statements
  } catch (error) {
    if (error instanceof ModelError) return []
    throw error
  }
}

/** Gives each finding in this file its `field`: the terms that lead to it, and the property that it is in. */
export function withFields(findings: readonly Finding[], text: string, file: string) {
  const statements = findings.length > 0 ? statementsIn(text, file) : []
  const byPlace = statements.toSorted(
    (a, b) => a.place.line - b.place.line || a.place.column - b.place.column,
  )
  const nameOf = ({ subject }: Statement) =>
    statements.find((each) => each.subject === subject && each.predicate === `${SC}runtimeName`)?.object.value
  return findings.map((finding) => {
    const { line, column } = finding
    const chain: Statement[] = []
    let at = byPlace.findLast(({ place }) => (place.line - line || place.column - column) <= 0)
    while (at && finding.file === file && !chain.includes(at)) {
      const { subject } = at
      chain.unshift(at)
      at = statements.find(({ object }) => object.kind === 'blank' && object.value === subject)
    }
    if (chain.length === 0) return finding
    const terms = chain.flatMap(({ predicate }) => (predicate.startsWith(RDF) ? [] : localName(predicate)))
    const isRaw = statements.some(
      (each) => each.subject === chain[0].subject && each.predicate === `${SC}protocol`,
    )
    return { ...finding, field: { terms, property: chain.map(nameOf).findLast(Boolean), isRaw } }
  })
}

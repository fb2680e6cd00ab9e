import { graph, parse } from 'rdflib'
import { type Finding, ModelError, messageOf, type Place } from '../../core/errors.ts'
import type { ParsedFile, Statement, Term } from './graph.ts'
import { localName, RDF, TYPE } from './namespaces.ts'

/** Keys that a JSON-LD context does not map would vanish. They land in this vocabulary instead. */
const UNMAPPED = 'urn:streamconnect-unmapped:'

const MOST_EXPANDED_CHARACTERS = 1 << 26

interface RdflibTerm {
  readonly termType: string
  readonly value: string
  readonly datatype?: { value: string }
  readonly language?: string
  readonly elements?: readonly RdflibTerm[]
}

function placeAt(file: string, text: string, offset: number): Place {
  const lines = text.slice(0, Math.max(0, offset)).split('\n')
  return { file, line: lines.length, column: lines[lines.length - 1].length + 1 }
}

/** rdflib keeps no positions. A statement is taken to stand where its term is followed by its value. */
function locate(text: string, predicate: string, object: Term): number {
  const word = localName(predicate === TYPE ? object.value : predicate).replace(/\W/g, '\\$&')
  const starts = [...text.matchAll(new RegExp(`[\\w.-]*(?<!\\w):?${word}(?=["'\\s>=/])`, 'g'))].map(
    (m) => m.index,
  )
  const value = object.kind === 'iri' ? localName(object.value) : object.value
  const gap = (start: number) => text.indexOf(value, start) - start
  return starts.filter((start) => gap(start) >= 0).sort((a, b) => gap(a) - gap(b))[0] ?? starts[0] ?? 0
}

function prepareJsonLd(text: string, refuse: (offset: number, message: string) => never): string {
  let document: unknown
  try {
    document = JSON.parse(text, (key, value) => {
      const remote =
        (key === '@context' || key === '@import') && [value].flat().find((v) => typeof v === 'string')
      if (remote)
        refuse(text.indexOf(key), 'a remote @context is never fetched. Copy its content into the file')
      return value
    })
  } catch (error) {
    if (error instanceof ModelError) throw error
    refuse(Number(messageOf(error).match(/position (\d+)/)?.[1] ?? 0), 'this is not valid JSON')
  }
  return JSON.stringify({
    '@context': { '@vocab': UNMAPPED },
    '@graph': [document].flat().flatMap(unwrapGraph),
  })
}

/** A document's own `@graph` would become a named graph inside ours, so its nodes are lifted out. */
function unwrapGraph(document: unknown): unknown[] {
  const { '@graph': nodes, '@context': outer } = (document ?? {}) as Record<string, object | undefined>
  if (!nodes) return [document]
  return ([nodes].flat() as Record<string, unknown>[]).map((node) => ({
    ...node,
    '@context': [outer ?? [], node['@context'] ?? []].flat(),
  }))
}

/** rdflib leaves entities as they are, which makes wrong IRIs. */
function expandEntities(text: string, refuse: (offset: number, message: string) => never): string {
  const doctype = text.match(/<!DOCTYPE[^[>]*\[.*?\]\s*>/s)?.[0] ?? ''
  let body = text.replace(doctype, '')
  for (const [, name, , value] of [
    ...doctype.matchAll(/<!ENTITY\s+([\w.-]+)\s+(["'])(.*?)\2\s*>/gs),
  ].reverse()) {
    const parts = body.split(`&${name};`)
    if (body.length + parts.length * value.length > MOST_EXPANDED_CHARACTERS)
      refuse(0, 'its entities expand too far')
    body = parts.join(value)
  }
  const unknown = body.match(/&(?!(?:amp|lt|gt|quot|apos);)[\w.-]+;/)?.[0]
  if (unknown) refuse(text.indexOf(unknown), `the entity ${unknown} is not declared in this file`)
  return body
}

export async function parseWithRdflib(
  text: string,
  file: string,
  baseIri: string,
  mediaType: 'application/ld+json' | 'application/rdf+xml',
): Promise<ParsedFile> {
  const refuse = (offset: number, message: string): never => {
    throw new ModelError([{ ...placeAt(file, text, offset), message }])
  }
  const prepared = (mediaType === 'application/ld+json' ? prepareJsonLd : expandEntities)(text, refuse)
  const store = graph()
  await new Promise((resolve, reject) => {
    parse(prepared, store, baseIri, mediaType, (error) => (error ? reject(error) : resolve(store)))
  }).catch((error) => refuse(0, `this is not valid ${mediaType}: ${messageOf(error).split('\n')[0]}`))

  const statements: Statement[] = []
  function add(subject: string, predicate: string, value: RdflibTerm) {
    const object = toTerm(value)
    const isMember = predicate === `${RDF}first`
    const offset = isMember ? text.indexOf(object.value) : locate(text, predicate, object)
    statements.push({ subject, predicate, object, place: placeAt(file, text, offset) })
  }
  let cells = 0
  function toTerm({ termType, value, datatype, language, elements }: RdflibTerm): Term {
    if (termType === 'Literal') return { kind: 'literal', value, datatype: datatype?.value, language }
    if (termType === 'BlankNode') return { kind: 'blank', value: `_:${file}#${value}` }
    if (!elements) return { kind: 'iri', value }
    return elements.reduceRight<Term>(
      (rest, member) => {
        const cell = `_:${file}#cell${cells++}`
        add(cell, `${RDF}first`, member)
        statements.push({
          subject: cell,
          predicate: `${RDF}rest`,
          object: rest,
          place: placeAt(file, text, 0),
        })
        return { kind: 'blank', value: cell }
      },
      { kind: 'iri', value: `${RDF}nil` },
    )
  }
  for (const { subject, predicate, object } of store.statements) {
    add(toTerm(subject as RdflibTerm).value, predicate.value, object as RdflibTerm)
  }

  const unmapped = statements.flatMap(({ predicate, object, place }): Finding[] => {
    const iri = [predicate, object.value].find((value) => value.startsWith(UNMAPPED))
    if (!iri) return []
    return [
      {
        ...place,
        message: `the @context does not define "${iri.slice(UNMAPPED.length)}". Add it, or a prefix`,
      },
    ]
  })
  if (unmapped.length > 0) throw new ModelError(unmapped)
  return { statements, prefixes: {} }
}

import type { Term } from './graph.ts'
import { abbreviate, TYPE, XSD } from './namespaces.ts'

export type RdfValue = Term | RdfNode | { readonly members: readonly RdfValue[] }

/** A subject and its statements, with blank nodes and lists in place. */
export interface RdfNode {
  readonly id?: string
  readonly statements: readonly (readonly [predicate: string, object: RdfValue])[]
}

type Prefixes = Readonly<Record<string, string>>

const LINE_WIDTH = 100

const BARE: Readonly<Record<string, RegExp>> = {
  [`${XSD}integer`]: /^[+-]?\d+$/,
  [`${XSD}decimal`]: /^[+-]?\d*\.\d+$/,
  [`${XSD}double`]: /^[+-]?\d+(\.\d+)?e[+-]?\d+$/i,
  [`${XSD}boolean`]: /^(true|false)$/,
}

const isPlain = ({ datatype }: Term) => !datatype || datatype === `${XSD}string`

/** Abbreviates IRIs, and remembers which prefixes that took. */
function createNamer(prefixes: Prefixes) {
  const used: Record<string, string> = {}
  const name = (iri: string) => {
    if (iri.startsWith('_:')) return iri
    const short = abbreviate(iri, prefixes)
    const prefix = short.slice(0, short.indexOf(':'))
    if (!short.startsWith('<')) used[prefix] = prefixes[prefix]
    return short
  }
  return { name, used }
}

export function writeTurtle(nodes: readonly RdfNode[], prefixes: Prefixes): string {
  const { name, used } = createNamer(prefixes)

  function term(value: Term): string {
    if (value.kind !== 'literal') return name(value.value)
    if (BARE[value.datatype ?? '']?.test(value.value)) return value.value
    const suffix = value.language
      ? `@${value.language}`
      : isPlain(value)
        ? ''
        : `^^${name(value.datatype as string)}`
    return JSON.stringify(value.value) + suffix
  }

  const statementsOf = ({ statements }: RdfNode, indent: string) =>
    statements.map(
      ([predicate, object]) => `${predicate === TYPE ? 'a' : name(predicate)} ${write(object, indent)}`,
    )

  function write(value: RdfValue, indent: string): string {
    if ('kind' in value) return term(value)
    const inner = `${indent}  `
    const isList = 'members' in value
    const parts = isList ? value.members.map((member) => write(member, inner)) : statementsOf(value, inner)
    const line = isList ? `( ${parts.join(' ')} )` : `[ ${parts.join(' ; ')} ]`
    if (indent.length + line.length <= LINE_WIDTH && !line.includes('\n')) return line
    return isList ? `(\n${inner}${parts.join(`\n${inner}`)}\n${indent})` : `[ ${parts.join(` ;\n${inner}`)} ]`
  }

  const body = nodes.map(
    (node) => `${node.id ? name(node.id) : '[]'} ${statementsOf(node, '  ').join(' ;\n  ')} .\n`,
  )
  const head = Object.entries(used).map(([prefix, namespace]) => `@prefix ${prefix}: <${namespace}> .\n`)
  return [head.join(''), ...body].join('\n')
}

export function writeJsonLd(nodes: readonly RdfNode[], prefixes: Prefixes): string {
  const { name, used } = createNamer(
    Object.fromEntries(Object.entries(prefixes).filter(([prefix]) => prefix)),
  )
  const compact = (iri: string) => name(iri).replace(/^<(.*)>$/s, '$1')

  function write(value: RdfValue): unknown {
    if ('members' in value) return { '@list': value.members.map(write) }
    if ('statements' in value) return node(value)
    if (value.kind !== 'literal') return { '@id': compact(value.value) }
    if (value.language) return { '@value': value.value, '@language': value.language }
    return isPlain(value)
      ? value.value
      : { '@value': value.value, '@type': compact(value.datatype as string) }
  }

  function node({ id, statements }: RdfNode): object {
    const values = new Map<string, unknown[]>()
    for (const [predicate, object] of statements) {
      const isType = predicate === TYPE && 'kind' in object
      const key = isType ? '@type' : compact(predicate)
      values.set(key, [...(values.get(key) ?? []), isType ? compact(object.value) : write(object)])
    }
    const entries = [...values].map(([key, all]) => [key, all.length === 1 ? all[0] : all])
    return { '@id': id && compact(id), ...Object.fromEntries(entries) }
  }

  const graph = nodes.map(node)
  // Namespaces that do not end as JSON-LD 1.1 expects are prefixes only if they say so.
  const context = Object.entries(used).map(([prefix, iri]) => [
    prefix,
    /[:/#]$/.test(iri) ? iri : { '@id': iri, '@prefix': true },
  ])
  return `${JSON.stringify({ '@context': Object.fromEntries(context), '@graph': graph }, null, 2)}\n`
}

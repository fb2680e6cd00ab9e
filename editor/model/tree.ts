// A model's statements as the server parses them. The forms edit this in place, and leave alone what they do not show.
export const SC = 'urn:streamconnect:'
export const UNIT = 'http://qudt.org/vocab/unit/'
export const TYPE = 'http://www.w3.org/1999/02/22-rdf-syntax-ns#type'
const XSD = 'http://www.w3.org/2001/XMLSchema#'

export type Term = { kind: 'iri' | 'blank' | 'literal'; value: string; datatype?: string }
export type List = { members: Value[] }
export type Node = { id?: string; statements: [string, Value][] }
export type Value = Term | List | Node

export const iri = (value: string): Term => ({ kind: 'iri', value })
export const text = (value: string): Term => ({ kind: 'literal', value })
export const localName = (value: string) => value.replace(/.*[/#:]/, '')
export const nodeOfType = (type?: string): Node => ({ statements: type ? [[TYPE, iri(type)]] : [] })

/** Such as 1,000, which is a thousand to some and one to others. */
export const isAmbiguous = (typed: string) => /^[+-]?[1-9]\d{0,2},\d{3}$/.test(typed.trim())

/** A decimal comma is as good as a point. */
export const withPoint = (typed: string) =>
  /^[+-]?\d*,\d+(e[+-]?\d+)?$/i.test(typed) && !isAmbiguous(typed) ? typed.replace(',', '.') : typed

/** A number or a truth value if it reads as one, and otherwise text. Text in quotes stays text. */
export function literal(typed: string): Term {
  if (/^".*"$/.test(typed)) return text(typed.slice(1, -1))
  const value = withPoint(typed.trim())
  const patterns = {
    integer: /^[+-]?\d+$/,
    decimal: /^[+-]?\d*\.\d+$/,
    double: /^[+-]?\d*\.?\d+e[+-]?\d+$/i,
    boolean: /^(true|false)$/,
  }
  const type = Object.entries(patterns).find(([, pattern]) => pattern.test(value))?.[0]
  return type ? { ...text(value), datatype: XSD + type } : text(typed)
}

/** An IRI as it is typed: whole, with a prefix, or a bare name in the file's own namespace. */
export function iriValue(typed: string, prefixes: Record<string, string>): Term {
  const name = typed.replace(/[\s<>"]/g, '')
  const [, prefix = '', rest] = /^(?:([^:/#]*):)?(.*)$/.exec(name) as RegExpExecArray
  if (Object.hasOwn(prefixes, prefix) && !rest.startsWith('//')) return iri(prefixes[prefix] + rest)
  return iri(prefix ? name : `urn:example:${rest}`)
}

/** As `literal` reads it back. */
export function spell(value: Value): string {
  if (!('kind' in value)) return ''
  const isText = value.kind === 'literal' && (!value.datatype || value.datatype === `${XSD}string`)
  return isText && literal(value.value).datatype ? `"${value.value}"` : value.value
}

export const valuesOf = (node: Node, term: string): Value[] =>
  node.statements.flatMap(([predicate, value]) => (predicate === term ? [value] : []))

/** Whether it states this term of ours. */
export const has = (node: Node, name: string) => valuesOf(node, SC + name).length > 0

export const termOf = (value?: Value) => (value && 'kind' in value ? value.value : undefined)

export const kindOf = (raw: Node) =>
  valuesOf(raw, TYPE).map(termOf).includes(`${SC}DataSet`) ? 'DataSet' : 'DataStream'

/** The text or IRI of one of our terms. */
export const stated = (node: Node, name: string) => termOf(valuesOf(node, SC + name)[0])

export const nameOf = (node?: Node) => (node && (stated(node, 'name') ?? localName(node.id ?? ''))) ?? ''

/** Replaces a term's values, where the first of them stood. */
export function setValues(node: Node, term: string, values: Value[]): void {
  const at = node.statements.findIndex(([predicate]) => predicate === term)
  node.statements = node.statements.filter(([predicate]) => predicate !== term)
  node.statements.splice(
    at < 0 ? node.statements.length : at,
    0,
    ...values.map((value): [string, Value] => [term, value]),
  )
}

/** The node that a value is, or names in this file. */
export function resolve(value: Value | undefined, nodes: Node[]): Node | undefined {
  if (!value || 'members' in value) return undefined
  return 'statements' in value
    ? value
    : nodes.find(({ id }) => id === value.value && value.kind !== 'literal')
}

export function listOf(node: Node, name: string): List | undefined {
  const [value] = valuesOf(node, SC + name)
  return value && 'members' in value ? value : undefined
}

const STEP_SEPARATOR = ' / '

export const spellPath = (value?: Value) =>
  value && 'members' in value ? value.members.map(spell).join(STEP_SEPARATOR) : (termOf(value) ?? '')

export function pathValue(spelled: string): Value {
  const steps = spelled.split(STEP_SEPARATOR)
  return steps.length === 1
    ? text(spelled)
    : { members: steps.map((step) => (/^(\d+|".*")$/.test(step) ? literal(step) : text(step))) }
}

/** A code and its word. A code with an equals sign in it stands in quotes. */
export function spellPair(value: Value): string {
  const [code = '', ...words] = 'members' in value ? value.members.map(spell) : []
  return [code.includes('=') ? `"${code}"` : code, ...words].join(' = ')
}

export function pairValue(spelled: string): List {
  const parts = /^\s*(".*?"|[^=]*?)\s*=\s*(.*?)\s*$/.exec(spelled)?.slice(1) ?? [spelled]
  return { members: parts.map(literal) }
}

// An Avro schema as a tree with its names resolved. It is interpreted and never compiled to code, since a file
// brings its own.
import { show } from '../../core/text.ts'
import { unitsAnnotated } from '../../units/spellings.ts'
import { parseExactly } from '../json/exact.ts'
import { isObject, type Tree } from '../tree/values.ts'

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const
const MOST_NESTING = 200

export interface Simple {
  readonly kind: (typeof PRIMITIVES)[number] | 'fixed'
  readonly logical?: string
  /** Of a decimal. */
  readonly scale?: number
  readonly precision?: number
  /** Of a fixed. */
  readonly size?: number
  readonly name?: string
}

export interface AvroField {
  readonly name: string
  /** Its aliases, and the name that it has in JSON. */
  readonly otherNames: readonly string[]
  readonly type: AvroType
  readonly fallback?: unknown
  /** The QUDT units that its annotation can stand for, the usual one first. */
  readonly units: readonly string[]
}

export interface AvroRecord {
  readonly kind: 'record'
  readonly name: string
  readonly fields: AvroField[]
}

export type AvroType =
  | Simple
  | AvroRecord
  | { readonly kind: 'enum'; readonly name: string; readonly symbols: readonly string[] }
  | { readonly kind: 'array' | 'map'; readonly items: AvroType }
  | { readonly kind: 'union'; readonly branches: readonly AvroType[] }

export const branchesOf = (type: AvroType) => (type.kind === 'union' ? type.branches : [type])

function listIn(node: Tree, key: string): unknown[] {
  if (Array.isArray(node[key])) return node[key]
  throw new Error(`${show(node.name)} has no ${key}`)
}

/** The type of the last text. Those before it define names that it refers to. Throws if one is no schema. */
export function parseSchema(texts: readonly string[]): AvroType {
  const named = new Map<string, AvroType>()

  function parse(node: unknown, space: string, depth: number): AvroType {
    if (depth > MOST_NESTING) throw new Error(`it is nested more than ${MOST_NESTING} deep`)
    const inner = (part: unknown) => parse(part, space, depth + 1)
    if (Array.isArray(node)) return { kind: 'union', branches: node.map(inner) }
    if (typeof node === 'string') {
      const kind = PRIMITIVES.find((each) => each === node)
      const type = kind ? { kind } : (named.get(`${space}.${node}`) ?? named.get(node))
      if (type) return type
    }
    if (!isObject(node)) throw new Error(`${show(node)} is not a type`)
    if (node.type === 'array') return { kind: 'array', items: inner(node.items) }
    if (node.type === 'map') return { kind: 'map', items: inner(node.values) }
    if (['record', 'error', 'enum', 'fixed'].includes(node.type as string)) return define(node, space, depth)
    const type = inner(node.type)
    return 'name' in type || !node.logicalType
      ? type
      : ({ ...type, ...logicalTerms(node, type.kind) } as Simple)
  }

  function define(node: Tree, outer: string, depth: number): AvroType {
    if (typeof node.name !== 'string') throw new Error(`a ${node.type} has no name`)
    const prefix = node.name.includes('.') ? '' : (node.namespace ?? outer)
    const name = prefix ? `${prefix}.${node.name}` : node.name
    const known = <Type extends AvroType>(type: Type) => named.set(name, type) && type
    if (node.type === 'enum')
      return known({ kind: 'enum', name, symbols: listIn(node, 'symbols').map(String) })
    if (node.type === 'fixed') {
      if (!Number.isInteger(node.size)) throw new Error(`${show(name)} has no size`)
      return known({ kind: 'fixed', name, size: node.size as number, ...logicalTerms(node, 'fixed') })
    }
    const record = known<AvroRecord>({ kind: 'record', name, fields: [] })
    for (const field of listIn(node, 'fields')) {
      if (!isObject(field) || typeof field.name !== 'string')
        throw new Error(`a field of ${show(name)} has no name`)
      record.fields.push({
        name: field.name,
        otherNames: [field['x-name'], field.aliases].flat().filter((each) => typeof each === 'string'),
        type: parse(field.type, name.replace(/\.?[^.]*$/, ''), depth + 1),
        fallback: field.default,
        units: unitsAnnotated(field),
      })
    }
    return record
  }

  const types = texts.map((text) => {
    const node = parseExactly(text.replace(/^\ufeff/, ''))
    if (node === undefined) throw new Error('it is not JSON')
    return parse(node, '', 0)
  })
  return types[types.length - 1]
}

function logicalTerms({ logicalType, scale = 0, precision }: Tree, kind: AvroType['kind']): Partial<Simple> {
  // The specification has readers ignore a logical type that is not valid.
  const fitsKind = logicalType !== 'decimal' || kind === 'bytes' || kind === 'fixed'
  const isValid = fitsKind && Number.isInteger(scale) && Number(scale) >= 0 && Number(scale) <= 1000
  return typeof logicalType === 'string' && isValid
    ? { logical: logicalType, scale: Number(scale), precision: Number(precision) }
    : {}
}

// What a JSON Schema says of one value, with its references and combinations taken together.
import { EACH, type UnitsAt } from '../../core/format.ts'
import { unitsAnnotated } from '../../units/spellings.ts'
import { childOf, isObject, type Tree } from '../tree/values.ts'

const MOST_STEPS = 1000

/** A part of a schema, and the schema that its `#` means. */
export interface Part {
  readonly node: unknown
  readonly root: unknown
}

/** One of the forms that a value may take: all of these parts hold for it. */
export class View {
  private readonly parts: readonly (Part & { node: Tree })[]

  constructor(parts: readonly Part[]) {
    this.parts = parts.filter((part): part is Part & { node: Tree } => isObject(part.node))
  }

  /** The types that it states. With none, any will do. */
  get types(): string[] {
    const [first = [], ...others] = this.parts.flatMap(({ node }) => (node.type ? [[node.type].flat()] : []))
    const isIn = (type: unknown) => (list: unknown[]) =>
      list.includes(type) ||
      (type === 'number' && list.includes('integer')) ||
      (type === 'integer' && list.includes('number'))
    return first.filter((type) => others.every(isIn(type))).map(String)
  }

  get units(): string[] {
    return this.parts.flatMap(({ node }) => unitsAnnotated(node))
  }

  get names(): string[] {
    const described = this.parts.flatMap(({ node }) => Object.keys(node.properties ?? {}))
    return [...new Set([...described, ...this.required])]
  }

  get required(): string[] {
    return this.parts.flatMap(({ node }) => (Array.isArray(node.required) ? node.required : []))
  }

  allows(type: string): boolean {
    const isListed = ({ node }: { node: Tree }) => !Array.isArray(node.enum) || node.enum.includes(null)
    return (
      (this.types.length === 0 || this.types.includes(type)) &&
      (type !== 'null' || this.parts.every(isListed))
    )
  }

  property(name: string): Part[] {
    return this.parts.map(({ node, root }) => ({ node: childOf(node.properties, name), root }))
  }

  /** Without an index, what holds for every item. */
  item(index?: number): Part[] {
    return this.parts.map(({ node: { items, prefixItems = items }, root }) => {
      const own = Array.isArray(prefixItems) && index !== undefined ? prefixItems[index] : undefined
      return { node: own ?? items, root }
    })
  }
}

/** Other schemas, each under the name that a `$ref` has for it. */
export type References = readonly (readonly [name: string, schema: string])[]

/** The forms that satisfy all of these parts. */
function viewsAmong(parts: readonly Part[], named: ReadonlyMap<string, unknown>): View[] {
  let steps = 0

  function referred(reference: string, from: unknown): Part {
    const [name, pointer = ''] = reference.split('#')
    const root = named.get(name) ?? from
    const keys = pointer.split('/').slice(1)
    const unescaped = keys.map((key) => decodeURIComponent(key).replaceAll('~1', '/').replaceAll('~0', '~'))
    return { node: unescaped.reduce(childOf, root), root }
  }

  function forms(settled: readonly Part[], [next, ...rest]: readonly Part[]): View[] {
    if (steps++ > MOST_STEPS) throw new Error('it has too many alternatives, or a $ref that leads to itself')
    if (!next) return [new View(settled)]
    const { node, root } = next
    if (!isObject(node)) return forms(settled, rest)
    const partsIn = (list: unknown) => (Array.isArray(list) ? list.map((each) => ({ node: each, root })) : [])
    const also = [
      ...partsIn(node.allOf),
      ...(typeof node.$ref === 'string' ? [referred(node.$ref, root)] : []),
    ]
    const choices = partsIn(node.oneOf ?? node.anyOf).map((choice) => [choice])
    return (choices.length > 0 ? choices : [[]]).flatMap((choice) =>
      forms([...settled, next], [...choice, ...also, ...rest]),
    )
  }

  return forms([], parts)
}

export function readJsonSchema(schema: string, references: References) {
  const named = new Map(references.map(([name, text]) => [name, JSON.parse(text)]))
  const root = JSON.parse(schema)
  const viewsOf = (parts: readonly Part[]) => viewsAmong(parts, named)
  return { views: viewsOf([{ node: root, root }]), viewsOf }
}

/** Finds the units that a JSON Schema states for the value at a path. */
export const unitsInJsonSchema =
  (schema: string, references: References): UnitsAt =>
  (path) => {
    try {
      let { views, viewsOf } = readJsonSchema(schema, references)
      for (const step of path)
        views = views.flatMap((view) => viewsOf(step === EACH ? view.item() : view.property(step)))
      return views.flatMap(({ units }) => units)
    } catch {
      // Records are still read under a schema that is too involved to follow.
      return []
    }
  }

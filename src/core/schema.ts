import type { Fact } from './facts.ts'

/** `any` is the type of a raw property that states none: its values pass as they come. */
export type ValueType =
  'any' | 'string' | 'boolean' | 'integer' | 'int' | 'long' | 'double' | 'float' | 'decimal' | 'dateTime'

/** A time is epoch milliseconds. An integer is a bigint only where a number would lose digits. */
export type Scalar = string | number | bigint | boolean

/** One row of one column. A leaf inside a list holds an array for each list that encloses it. */
export type Cell = Scalar | null | Cell[]

/** Names and zero-based indexes, such as `['position', 2]`. */
export type Path = readonly (string | number)[]

export interface ValueSpecification {
  readonly minValue?: Scalar
  readonly maxValue?: Scalar
  readonly minExclusive?: Scalar
  readonly maxExclusive?: Scalar
  readonly oneOf?: readonly Scalar[]
  readonly noneOf?: readonly Scalar[]
}

/** How the columns of a batch make up an event. Restructuring changes this tree, not the data. */
export type Shape = Leaf | Structure | List | Tuple

/** A single value, and the column that holds it. */
export interface Leaf {
  readonly kind: 'leaf'
  readonly column: number
  /** How many lists deep the column's cells are. */
  readonly depth: number
  readonly type: ValueType
  /** A time that is written as epoch milliseconds rather than ISO 8601. */
  readonly epoch?: boolean
  /** The zone whose offset it is written with, if not UTC. */
  readonly timeZone?: string
  readonly unit?: string
  readonly difference?: boolean
  readonly resolution?: number
  readonly accuracy?: number
  readonly precision?: number
  readonly required?: boolean
  readonly constant?: Scalar
  /** What every published value is known to satisfy. */
  readonly promised?: ValueSpecification
  /** From raw counts to its values, if they differ. `varying` where that depends on the record. */
  readonly calibration?: { readonly factor: number; readonly offset: number } | 'varying'
  /** How its values come about, from the raw record on. Names are no part of that. */
  readonly facts?: readonly Fact[]
}

/** A value that holds further named values. */
export interface Structure {
  readonly kind: 'structure'
  readonly fields: readonly Field[]
}

export interface List {
  readonly kind: 'list'
  readonly items: Shape
}

/** A list of fixed length, whose elements are separate columns. */
export interface Tuple {
  readonly kind: 'tuple'
  readonly elements: readonly Shape[]
}

/** One named member of a structure. */
export interface Field {
  readonly name: string
  readonly shape: Shape
  readonly domainProperty?: string
  /** The id of the model node that describes it, whose other statements are republished. */
  readonly node?: string
  /** Left out of the event when its value is missing. */
  readonly optional?: boolean
  /** A helper. The event in a plan has none left. */
  readonly hidden?: boolean
  /** Only in an `EventSchema`. */
  readonly label?: string
  readonly comment?: string
}

export const isInteger = (type: ValueType) => type === 'integer' || type === 'int' || type === 'long'

export const isFloat = (type: ValueType) => type === 'double' || type === 'float' || type === 'decimal'

export const isNumeric = (type: ValueType) => isInteger(type) || isFloat(type)

export function leavesOf(shape: Shape): Leaf[] {
  if (shape.kind === 'leaf') return [shape]
  if (shape.kind === 'list') return leavesOf(shape.items)
  return (shape.kind === 'tuple' ? shape.elements : shape.fields.map((field) => field.shape)).flatMap(
    leavesOf,
  )
}

/** A copy of the shape with each leaf replaced. `path` names the leaf; a list adds nothing to it. */
export function mapLeaves(shape: Shape, replace: (leaf: Leaf, path: Path) => Shape, path: Path = []): Shape {
  switch (shape.kind) {
    case 'leaf':
      return replace(shape, path)
    case 'list':
      return { ...shape, items: mapLeaves(shape.items, replace, path) }
    case 'tuple':
      return { ...shape, elements: shape.elements.map((each, i) => mapLeaves(each, replace, [...path, i])) }
    case 'structure':
      return { ...shape, fields: mapFields(shape.fields, replace, path) }
  }
}

export const mapFields = (
  fields: readonly Field[],
  replace: (leaf: Leaf, path: Path) => Shape,
  path: Path = [],
): Field[] =>
  fields.map((field) => ({ ...field, shape: mapLeaves(field.shape, replace, [...path, field.name]) }))

/** Each leaf with its path, as `mapLeaves` gives that. */
export function leavesByPath(shape: Shape): [Leaf, Path][] {
  const found: [Leaf, Path][] = []
  mapLeaves(shape, (leaf, path) => {
    found.push([leaf, path])
    return leaf
  })
  return found
}

/** By column, the name, type and unit of its values. */
export function meaningsOf(shape: Shape): string[] {
  const meanings: string[] = []
  for (const [{ column, depth, type, unit = '', difference }, path] of leavesByPath(shape))
    meanings[column] = `${formatPath(path)} ${depth} ${type} ${unit}${difference ? ' difference' : ''}`
  return Array.from(meanings, (meaning) => meaning ?? '')
}

/** As messages show it, such as `inlet.position[2]`. */
export const formatPath = (path: Path) =>
  path.map((step, i) => (typeof step === 'number' ? `[${step}]` : i ? `.${step}` : step)).join('')

/** Reads a path as a user types it: `data.rows`, or `series[0].points`. */
export const parsePath = (text: string): Path | undefined =>
  text.match(/[^.[\]]+/g)?.map((step) => (/^\d+$/.test(step) ? Number(step) : step))

/** The shape as it is published. */
export function withoutHidden<Kind extends Shape>(shape: Kind): Kind {
  if (shape.kind === 'leaf') return shape
  if (shape.kind === 'list') return { ...shape, items: withoutHidden(shape.items) }
  if (shape.kind === 'tuple') return { ...shape, elements: shape.elements.map(withoutHidden) }
  const shown = shape.fields.filter(({ hidden }) => !hidden)
  return { ...shape, fields: shown.map((field) => ({ ...field, shape: withoutHidden(field.shape) })) }
}

/** The fields without the unwanted ones, at any depth, and without a structure that held nothing else. */
export function pruneFields(fields: readonly Field[], isUnwanted: (field: Field) => boolean): Field[] {
  return fields.flatMap((field) => {
    if (isUnwanted(field)) return []
    if (field.shape.kind !== 'structure') return field
    const left = pruneFields(field.shape.fields, isUnwanted)
    return left.length > 0 ? { ...field, shape: { kind: 'structure', fields: left } } : []
  })
}

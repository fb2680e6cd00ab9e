// The Parquet schema of a sensor's events.
import type { SchemaElement } from 'hyparquet'
import type { EventSchema } from '../../core/event-schema.ts'
import {
  formatPath,
  isFloat,
  isInteger,
  type Leaf,
  leavesByPath,
  leavesOf,
  type Shape,
  type Tuple,
} from '../../core/schema.ts'
import { UNIT_NAMESPACE } from '../../units/catalogue.ts'

/** In a file's metadata: a JSON object of QUDT IRIs, by the names of the values. */
export const UNITS_KEY = 'streamconnect.units'

export type Kind = 'double' | 'int' | 'long' | 'time' | 'boolean' | 'string' | 'json'

export interface ColumnLayout {
  readonly path: string[]
  readonly kind: Kind
  readonly maxDefinition: number
  readonly maxRepetition: number
}

/** All that it takes to make a file of shredded rows. Plain data. */
export interface Layout {
  readonly elements: SchemaElement[]
  readonly columns: ColumnLayout[]
  readonly units: Readonly<Record<string, string>>
}

/** Its values go to the columns from `from` up to `to`. */
export type Node = { readonly from: number; readonly to: number } & (
  | { readonly is: 'leaf'; readonly kind: Kind; readonly name: string }
  | { readonly is: 'list'; readonly items: Node }
  | { readonly is: 'group'; readonly children: readonly (readonly [key: string | number, Node])[] }
)

export const ELEMENTS = {
  double: { type: 'DOUBLE' },
  int: { type: 'INT32' },
  long: { type: 'INT64' },
  time: {
    type: 'INT64',
    converted_type: 'TIMESTAMP_MILLIS',
    logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MILLIS' },
  },
  boolean: { type: 'BOOLEAN' },
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
  json: { type: 'BYTE_ARRAY', converted_type: 'JSON', logical_type: { type: 'JSON' } },
} as const satisfies Record<Kind, Partial<SchemaElement>>

function kindOf({ type }: Leaf): Kind {
  if (type === 'int' || type === 'string' || type === 'boolean') return type
  return isInteger(type) ? 'long' : isFloat(type) ? 'double' : type === 'dateTime' ? 'time' : 'json'
}

const isUniform = ({ elements }: Tuple) =>
  elements.every((each) => each.kind === 'leaf' && kindOf(each) === kindOf(elements[0] as Leaf))

/** Parquet has no group without a column. */
const hasValues = (shape: Shape) => leavesOf(shape).length > 0

export function layoutOf({ event }: EventSchema): { layout: Layout; root: Node } {
  const elements: SchemaElement[] = []
  const columns: ColumnLayout[] = []

  function add(shape: Shape, path: string[], definition: number, repetition: number): Node {
    const [name, from] = [path.at(-1) ?? 'schema', columns.length]
    if (shape.kind === 'leaf') {
      const kind = kindOf(shape)
      elements.push({ name, repetition_type: 'OPTIONAL', ...ELEMENTS[kind] })
      columns.push({ path, kind, maxDefinition: definition + 1, maxRepetition: repetition })
      return { is: 'leaf', kind, name: path.join('.').replaceAll('.list.element', '[]'), from, to: from + 1 }
    }
    if (shape.kind === 'list' || (shape.kind === 'tuple' && isUniform(shape))) {
      const list = { converted_type: 'LIST', logical_type: { type: 'LIST' } } as const
      elements.push({ name, repetition_type: 'OPTIONAL', num_children: 1, ...list })
      elements.push({ name: 'list', repetition_type: 'REPEATED', num_children: 1 })
      const item = shape.kind === 'list' ? shape.items : shape.elements[0]
      const items = add(item, [...path, 'list', 'element'], definition + 2, repetition + 1)
      return { is: 'list', items, from, to: columns.length }
    }
    const parts = (
      shape.kind === 'tuple'
        ? shape.elements.map((each, i) => ({ key: i, name: `_${i}`, shape: each }))
        : shape.fields.map((field) => ({ ...field, key: field.name }))
    ).filter((part) => hasValues(part.shape))
    // Only in a list can a structure itself be missing.
    const isOptional = repetition > 0
    elements.push({ name, repetition_type: isOptional ? 'OPTIONAL' : 'REQUIRED', num_children: parts.length })
    const children = parts.map(
      (part) =>
        [
          part.key,
          add(part.shape, [...path, part.name], definition + Number(isOptional), repetition),
        ] as const,
    )
    return { is: 'group', children, from, to: columns.length }
  }

  const root = add(event, [], 0, 0)
  const units = leavesByPath(event).flatMap(([{ unit, type }, path]) =>
    unit && type !== 'dateTime' ? [[formatPath(path), UNIT_NAMESPACE + unit]] : [],
  )
  return { root, layout: { elements, columns, units: Object.fromEntries(units) } }
}

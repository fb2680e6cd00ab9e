import { type EventSchema, isNullable } from '../core/event-schema.ts'
import {
  type Field,
  isInteger,
  isNumeric,
  type Leaf,
  leavesOf,
  type Scalar,
  type Shape,
} from '../core/schema.ts'
import { UNIT_NAMESPACE } from '../units/catalogue.ts'

type Schema = Record<string, unknown>

/** A bigint cannot be written by `JSON.stringify`, and a rounded bound would be a false promise. */
const exact = (value?: Scalar) => (typeof value === 'bigint' ? undefined : value)

function jsonTypesOf({ type, epoch }: Leaf): string[] {
  if (type === 'any') return ['string', 'number', 'boolean']
  if (type === 'dateTime') return [epoch ? 'integer' : 'string']
  return [isInteger(type) ? 'integer' : isNumeric(type) ? 'number' : type]
}

function leafSchema(leaf: Leaf, optional: boolean): Schema {
  const { type, epoch, unit, promised = {} } = leaf
  const mayBeNull = isNullable(leaf) && !optional
  const types = [...jsonTypesOf(leaf), ...(mayBeNull ? ['null'] : [])]
  const isIsoTime = type === 'dateTime' && !epoch
  const bound = (value?: Scalar) => (typeof value === 'number' && !isIsoTime ? value : undefined)
  // A value of no stated type is compared by what it spells, which an enum cannot say.
  const values = (list?: readonly Scalar[]) =>
    isIsoTime || type === 'any' || list?.some((each) => exact(each) === undefined) ? undefined : list
  const [oneOf, noneOf] = [values(promised.oneOf), values(promised.noneOf)]
  const shownUnit = type === 'dateTime' && epoch ? 'MilliSEC' : unit
  return {
    type: types.length === 1 ? types[0] : types,
    format: isIsoTime ? 'date-time' : undefined,
    minimum: bound(promised.minValue),
    maximum: bound(promised.maxValue),
    exclusiveMinimum: bound(promised.minExclusive),
    exclusiveMaximum: bound(promised.maxExclusive),
    enum: oneOf && [...new Set(oneOf), ...(mayBeNull ? [null] : [])],
    not: noneOf?.length ? { enum: [...new Set(noneOf)] } : undefined,
    'x-unit': shownUnit && UNIT_NAMESPACE + shownUnit,
    'x-resolution': leaf.resolution,
  }
}

/** Schema registries and AsyncAPI know the older one best. */
const DIALECTS = {
  '2020-12': { id: 'https://json-schema.org/draft/2020-12/schema', tuple: 'prefixItems' },
  'draft-07': { id: 'http://json-schema.org/draft-07/schema#', tuple: 'items' },
}

interface Style {
  readonly dialect?: keyof typeof DIALECTS
  /** A property that may be null is not required, so that a registry lets a later version add one. */
  readonly mayGrow?: boolean
}

/** The JSON Schema that every event of the sensor satisfies. */
export function toJsonSchema(schema: EventSchema, { dialect = '2020-12', mayGrow }: Style = {}): Schema {
  const { id, tuple } = DIALECTS[dialect]
  const isRequired = ({ shape, optional }: Field) =>
    !optional && !(mayGrow && leavesOf(shape).every(isNullable))

  function schemaOf(shape: Shape, optional = false): Schema {
    if (shape.kind === 'leaf') return leafSchema(shape, optional)
    if (shape.kind === 'list') return { type: ['array', 'null'], items: schemaOf(shape.items) }
    if (shape.kind === 'tuple') {
      const { length } = shape.elements
      const elements = length > 0 ? shape.elements.map((element) => schemaOf(element)) : undefined
      return { type: 'array', [tuple]: elements, minItems: length, maxItems: length }
    }
    const { fields } = shape
    const properties = fields.map((field) => [
      field.name,
      { title: field.label, description: field.comment, ...schemaOf(field.shape, field.optional) },
    ])
    return {
      type: 'object',
      properties: Object.fromEntries(properties),
      required: fields.filter(isRequired).map(({ name }) => name),
      additionalProperties: false,
    }
  }

  const { name, label = name, comment, event } = schema
  return { $schema: id, title: label, description: comment, ...schemaOf(event) }
}

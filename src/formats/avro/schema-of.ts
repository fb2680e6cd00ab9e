// The Avro schema of a sensor's events.
import { type EventSchema, isNullable } from '../../core/event-schema.ts'
import {
  type Field,
  isFloat,
  isInteger,
  type Leaf,
  leavesOf,
  type Shape,
  type Tuple,
} from '../../core/schema.ts'
import { UNIT_NAMESPACE } from '../../units/catalogue.ts'

/** Avro's names have only ASCII letters, digits and underscores. */
export const avroName = (name: string) =>
  name
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .replace(/\W+/g, '_')
    .replace(/^(?=\d|$)/, '_')

/** A tuple's elements, named as a record's fields. */
export const fieldsOfTuple = ({ elements }: Tuple): Field[] =>
  elements.map((shape, i) => ({ name: `_${i}`, shape }))

function unusedName(wanted: string, taken: Set<string>): string {
  let name = wanted
  for (let i = 2; taken.has(name); i++) name = `${wanted}_${i}`
  taken.add(name)
  return name
}

function typesOf({ type }: Leaf): unknown[] {
  if (type === 'any') return ['boolean', 'double', 'long', 'string']
  if (type === 'dateTime') return [{ type: 'long', logicalType: 'timestamp-millis' }]
  return [type === 'int' ? 'int' : isInteger(type) ? 'long' : isFloat(type) ? 'double' : type]
}

/** The leaves of a tuple that can be an array. */
function alikeLeaves({ elements }: Tuple): Leaf[] | undefined {
  const leaves = elements.filter((each) => each.kind === 'leaf')
  const types = new Set(leaves.map((leaf) => JSON.stringify(typesOf(leaf))))
  return leaves.length === elements.length && types.size === 1 ? leaves : undefined
}

/** What is said of a value, or alike of all the values of a list. */
function annotationsOf(shape: Shape): object {
  if (shape.kind === 'structure') return {}
  if (shape.kind === 'list') return annotationsOf(shape.items)
  const leaves = leavesOf(shape).filter(({ type }) => type !== 'dateTime')
  const common = <Term extends keyof Leaf>(term: Term) =>
    leaves.every((leaf) => leaf[term] === leaves[0][term]) ? leaves[0]?.[term] : undefined
  const unit = common('unit')
  return { 'x-unit': unit && UNIT_NAMESPACE + unit, 'x-resolution': common('resolution') }
}

/** The Avro schema of a sensor's events, with their units. */
export function toAvroSchema(schema: EventSchema): object {
  const recordNames = new Set('null boolean int long float double bytes string'.split(' '))

  function recordOf(fields: readonly Field[], wanted: string) {
    const name = unusedName(avroName(wanted), recordNames)
    const taken = new Set(fields.map((field) => field.name).filter((each) => each === avroName(each)))
    const described = fields.map((field) => {
      const isValid = field.name === avroName(field.name)
      const type = typeOf(field.shape, `${name}_${field.name}`, field.optional)
      return {
        name: isValid ? field.name : unusedName(avroName(field.name), taken),
        type,
        // With a default, a field can be added and removed without breaking readers.
        default: Array.isArray(type) && type[0] === 'null' ? null : undefined,
        doc: field.comment ?? field.label,
        'x-name': isValid ? undefined : field.name,
        ...annotationsOf(field.shape),
      }
    })
    return { type: 'record', name, fields: described }
  }

  function typeOf(shape: Shape, name: string, optional = false): unknown {
    if (shape.kind === 'structure') return recordOf(shape.fields, name)
    if (shape.kind === 'list') return ['null', { type: 'array', items: typeOf(shape.items, name) }]
    if (shape.kind === 'tuple') {
      const leaves = alikeLeaves(shape)
      if (!leaves) return recordOf(fieldsOfTuple(shape), name)
      return { type: 'array', items: typeOf(leaves[0], name, leaves.some(isNullable)) }
    }
    const types = [...(optional || isNullable(shape) ? ['null'] : []), ...typesOf(shape)]
    return types.length === 1 ? types[0] : types
  }

  const { type, name, fields } = recordOf(schema.event.fields, schema.name)
  return { type, name, namespace: 'streamconnect', doc: schema.comment ?? schema.label, fields }
}

import type { Finding } from '../core/errors.ts'
import { unitOfIri, unitsSpelled } from '../units/spellings.ts'
import type { Knowledge } from './classify.ts'
import type { Quality, SensorProperty } from './model.ts'
import type { Statement } from './rdf/graph.ts'
import { PREFIXES, RDF, SC, SSN_SYSTEM } from './rdf/namespaces.ts'

const KINDS = ['MeasurementRange', 'Accuracy', 'Precision', 'Resolution'] as const
const LINKS = [`${SSN_SYSTEM}hasSystemProperty`, `${SSN_SYSTEM}hasSystemCapability`]
const FOR_PROPERTY = 'http://www.w3.org/ns/ssn/forProperty'

const inSchemaOrg = (name: string) => [`http://schema.org/${name}`, `https://schema.org/${name}`]
const VALUE = [
  ...inSchemaOrg('value'),
  `${PREFIXES.qudt}numericValue`,
  `${PREFIXES.qudt}value`,
  `${RDF}value`,
]
const UNIT = [`${SC}unit`, ...inSchemaOrg('unitCode'), `${PREFIXES.qudt}unit`]

/**
 * The SSN system properties that a node leads to, directly or through its capabilities.
 * With `forProperty`, only those of the node's capabilities that are for that property.
 */
export function readQualities(
  property: string,
  { graph, inference }: Knowledge,
  findings: Finding[],
  forProperty?: string,
): Quality[] {
  const stating = (node: string, terms: string[]) => terms.flatMap((term) => inference.statements(node, term))

  function number(node: string, terms: string[]): number | undefined {
    const [statement] = stating(node, terms)
    if (!statement) return undefined
    const value = statement.object.value.trim() ? Number(statement.object.value) : Number.NaN
    if (Number.isFinite(value)) return value
    findings.push({ ...statement.place, message: `${graph.name(statement.predicate)} must be a number` })
    return undefined
  }

  function unit(node: string): string | undefined {
    const [statement] = stating(node, UNIT)
    if (!statement) return undefined
    const { object, place } = statement
    const known = object.kind === 'literal' ? unitsSpelled(object.value)[0] : unitOfIri(object.value)
    if (!known) findings.push({ ...place, message: `${graph.show(object)} is not a QUDT unit` })
    return known?.name
  }

  function read({ object: { value: node }, place }: Statement): Quality[] {
    const types = inference.statedTypes(node)
    return KINDS.filter((kind) => types.has(SSN_SYSTEM + kind)).flatMap((kind) => {
      const [min, max, value] = [[`${SC}minValue`], [`${SC}maxValue`], VALUE].map((terms) =>
        number(node, terms),
      )
      const isRange = kind === 'MeasurementRange'
      const bounds = [min, max].filter((bound) => bound !== undefined)
      if (bounds.length === 0 && (isRange || value === undefined)) {
        const needed = isRange ? 'schema:minValue or schema:maxValue' : 'schema:value'
        findings.push({ ...place, message: `an ssn-system:${kind} needs ${needed}` })
        return []
      }
      const size = value ?? Math.max(...bounds.map(Math.abs))
      return { kind, min, max, size, unit: unit(node), cause: { ...place, text: `ssn-system:${kind}` } }
    })
  }

  const isFor = ({ object }: Statement) =>
    forProperty === undefined ||
    stating(object.value, [FOR_PROPERTY]).some((each) => each.object.value === forProperty)
  const links = new Set(stating(property, LINKS).filter(isFor))
  for (const { object } of links) for (const link of stating(object.value, LINKS)) links.add(link)
  return [...links].flatMap(read)
}

/**
 * The sensor's schema, in which each property has the ranges of the sensor's capabilities for its
 * `sc:domainProperty`. A property may be shared with another sensor, so it is copied.
 */
export function withCapabilities(
  sensor: string,
  schema: readonly SensorProperty[],
  knowledge: Knowledge,
  findings: Finding[],
): SensorProperty[] {
  const apply = (property: SensorProperty): SensorProperty => {
    const { domainProperty, qualities = [], schema, elements, items } = property
    const stated = domainProperty ? readQualities(sensor, knowledge, findings, domainProperty) : []
    return {
      ...property,
      qualities: [...qualities, ...stated.filter(({ kind }) => kind === 'MeasurementRange')],
      schema: schema?.map(apply),
      elements: elements?.map(apply),
      items: items && apply(items),
    }
  }
  return knowledge.inference.statements(sensor, LINKS[1]).length > 0 ? schema.map(apply) : [...schema]
}

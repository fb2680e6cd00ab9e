// Each event is a JSON-LD document that needs no other, with an observation for each value that is not missing.
import { FatalError, Unusable } from '../../core/errors.ts'
import { instantOf, partOf, pathTo, slotsOf } from '../../core/event-schema.ts'
import type { Encoding, FormatDefinition } from '../../core/format.ts'
import { type Field, isInteger, type Leaf, type Path, type Shape } from '../../core/schema.ts'
import { formatLocalIso } from '../../time/local-iso.ts'

const CONTEXT = {
  sosa: 'http://www.w3.org/ns/sosa/',
  qudt: 'http://qudt.org/schema/qudt/',
  unit: 'http://qudt.org/vocab/unit/',
  time: 'http://www.w3.org/2006/time#',
  xsd: 'http://www.w3.org/2001/XMLSchema#',
}
const WINDOW_FIELDS = ['id', 'start', 'end', 'count', 'partial', 'revision']
const ONLY_WRITTEN = 'sc:Sosa is only written. Read JSON-LD as sc:Json'

const typed = (type: string, value: unknown) => ({ '@type': `xsd:${type}`, '@value': `${value}` })
const stepsOf = (path: readonly unknown[]) =>
  path.map((step) => encodeURIComponent(Buffer.from(`${step}`).toString())).join('/')
const instant = (time: unknown) => ({
  '@type': 'time:Instant',
  'time:inXSDDateTimeStamp': typed('dateTimeStamp', formatLocalIso(instantOf(time))),
})

/** As text, since JSON-LD would take a whole double for an integer, and round a long one. */
function literalOf({ type, timeZone }: Leaf, value: unknown): unknown {
  if (type === 'dateTime') return typed('dateTime', formatLocalIso(instantOf(value), timeZone))
  if (typeof value !== 'number' && typeof value !== 'bigint') return value
  return isInteger(type) ? typed('integer', BigInt(value)) : typed('double', value)
}

function resultOf(leaf: Leaf, value: unknown): object {
  if (!leaf.unit) return { 'sosa:hasSimpleResult': literalOf(leaf, value) }
  // QUDT has renamed qudt:unit, which SOSA's own examples use.
  const unit = { '@id': `unit:${leaf.unit}` }
  const quantity = { 'qudt:numericValue': literalOf(leaf, value), 'qudt:hasUnit': unit, 'qudt:unit': unit }
  return { 'sosa:hasResult': { '@type': ['qudt:QuantityValue', 'sosa:Result'], ...quantity } }
}

const sosaEncoding: Encoding = {
  mediaType: 'application/ld+json',
  terms: [],

  async create(_, schema) {
    const {
      name,
      iri = `urn:streamconnect-sensor:${stepsOf([name])}`,
      event,
      timeColumn,
      keyColumns,
    } = schema
    const timePath = pathTo(schema, timeColumn)
    const keyPaths = keyColumns.map((column) => pathTo(schema, column)).filter((path) => path !== undefined)
    // A part of the key would give several devices one name.
    const hasFeature = keyPaths.length > 0 && keyPaths.length === keyColumns.length
    if (!timePath)
      return new Unusable('an observation needs the event time, which this sensor does not publish')
    const isWindow = ({ name: own, shape }: Field) =>
      own === 'window' && slotsOf(shape).every(({ path }) => WINDOW_FIELDS.includes(`${path}`))
    const values = { ...event, fields: event.fields.filter((field) => !isWindow(field)) }

    function observationsOf(shape: Shape, value: unknown, path: Path, property?: string): object[] {
      if (value === null) return []
      const partAt = (inner: Shape, step: string | number, own?: string) =>
        observationsOf(inner, partOf(value, step), [...path, step], own)
      if (shape.kind === 'structure')
        return shape.fields.flatMap((field) => partAt(field.shape, field.name, field.domainProperty))
      if (shape.kind === 'tuple') return shape.elements.flatMap((element, i) => partAt(element, i))
      if (shape.kind === 'list') return (value as unknown[]).flatMap((_item, i) => partAt(shape.items, i))
      if (shape.column === timeColumn || keyColumns.includes(shape.column)) return []
      return [
        {
          'sosa:observedProperty': { '@id': property ?? `${iri}/property/${stepsOf(path)}` },
          ...resultOf(shape, value),
        },
      ]
    }

    return {
      encode(data) {
        const at = (path: Path) => path.reduce<unknown>(partOf, data)
        const [time, start, end] = [timePath, ['window', 'start'], ['window', 'end']].map(at)
        const isSummary = event.fields.some(isWindow) && start !== null && at(['window', 'count']) !== null
        const common = {
          '@type': 'sosa:Observation',
          'sosa:madeBySensor': { '@id': iri },
          'sosa:hasFeatureOfInterest': hasFeature
            ? { '@id': `${iri}/key/${stepsOf(keyPaths.map(at))}` }
            : undefined,
          'sosa:resultTime': typed('dateTime', formatLocalIso(instantOf(time))),
          'sosa:phenomenonTime': isSummary
            ? { '@type': 'time:Interval', 'time:hasBeginning': instant(start), 'time:hasEnd': instant(end) }
            : instant(time),
        }
        const observations = observationsOf(values, data, []).map((own) => ({ ...common, ...own }))
        return Buffer.from(JSON.stringify({ '@context': CONTEXT, '@graph': observations }))
      },
    }
  },
}

export const sosa: FormatDefinition = {
  encoding: sosaEncoding,
  check: () => [{ term: 'type', message: ONLY_WRITTEN }],
  create: () => Promise.reject(new FatalError(ONLY_WRITTEN)),
}

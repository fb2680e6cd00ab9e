// A sensor as its consumers see it: every type and unit spelled out, and nothing of its source or credentials.

import type { Field, Leaf, Scalar, Shape } from '../core/schema.ts'
import type { Model } from '../model/model.ts'
import type { Graph, Term } from '../model/rdf/graph.ts'
import { PREFIXES, RDFS, SC, TYPE, XSD } from '../model/rdf/namespaces.ts'
import type { RdfNode, RdfValue } from '../model/rdf/write.ts'
import type { SensorPlan } from '../plan/plan.ts'
import type { StreamQuality } from '../plan/step.ts'
import { formatIso } from '../time/iso.ts'

type Statements = RdfNode['statements']

const iri = (value: string): Term => ({ kind: 'iri', value })

function literal(value: Scalar): Term {
  if (typeof value === 'string') return { kind: 'literal', value }
  const text = String(value)
  const type =
    typeof value === 'boolean'
      ? 'boolean'
      : text.includes('e')
        ? 'double'
        : text.includes('.')
          ? 'decimal'
          : 'integer'
  return { kind: 'literal', value: text, datatype: XSD + type }
}

/** The `sc:` statements for the entries that have a value. */
const ours = (entries: Record<string, RdfValue | Scalar | null | undefined>): Statements =>
  Object.entries(entries).flatMap(([term, value]) => {
    if (value === undefined || value === null) return []
    return [[SC + term, typeof value === 'object' ? value : literal(value)] as const]
  })

/** What the model says of a node in other vocabularies, with the blank nodes that this leads to. */
class ForeignTerms {
  readonly named = new Set<string>()
  private readonly graph: Graph

  constructor(graph: Graph) {
    this.graph = graph
  }

  about(node: string, path: readonly string[] = []): Statements {
    const isOurs = (term: string, seen: string[] = []): boolean =>
      term.startsWith(SC) ||
      (!seen.includes(term) &&
        this.graph.values(term, `${RDFS}subPropertyOf`).some((above) => isOurs(above, [...seen, term])))
    const kept = this.graph.about(node).filter(({ predicate, object }) => {
      const isOwnType = path.length === 0 && predicate === TYPE && object.value.startsWith(SC)
      return !isOwnType && !isOurs(predicate) && !path.includes(object.value)
    })
    return kept.map(({ predicate, object }) => [predicate, this.value(object, [...path, node])])
  }

  value(term: Term, path: readonly string[]): RdfValue {
    const members = this.graph.list(term)
    if (members && !members.some(({ object }) => path.includes(object.value))) {
      return { members: members.map(({ object }) => this.value(object, [...path, term.value])) }
    }
    if (term.kind === 'blank') return { statements: this.about(term.value, path) }
    if (term.kind === 'iri') this.named.add(term.value)
    return term
  }
}

export function describeSensor(
  sensor: SensorPlan,
  { graph, sensors }: Model,
  quality?: StreamQuality,
): RdfNode[] {
  const foreign = new ForeignTerms(graph)

  function leafStatements(leaf: Leaf): Statements {
    const { type, epoch, column, promised: { oneOf, noneOf, ...bounds } = {} } = leaf
    const isCount = type === 'dateTime' && epoch
    const unit = isCount ? 'MilliSEC' : leaf.unit
    const typed = (value: Scalar) => (type === 'dateTime' && !epoch ? formatIso(value as number) : value)
    const listed = (values?: readonly Scalar[]) =>
      values && { members: values.map((value) => literal(typed(value))) }
    const part = column === sensor.timeColumn ? 'Timestamp' : sensor.keyColumns.includes(column) && 'Key'
    return ours({
      runtimeType: type === 'any' ? undefined : iri(XSD + (isCount ? 'long' : type)),
      unit: unit && iri(PREFIXES.unit + unit),
      difference: leaf.difference || undefined,
      timeZone: leaf.timeZone,
      functionality: part ? iri(SC + part) : undefined,
      required: (leaf.required && !part) || undefined,
      resolution: leaf.resolution,
      accuracy: leaf.accuracy,
      precision: leaf.precision,
      ...Object.fromEntries(
        Object.entries(bounds).map(([term, bound]) => [term, bound === undefined ? bound : typed(bound)]),
      ),
      oneOf: listed(oneOf),
      noneOf: listed(noneOf),
    })
  }

  function shapeStatements(shape: Shape): Statements {
    const node = (inner: Shape) => ({ statements: shapeStatements(inner) })
    if (shape.kind === 'leaf') return leafStatements(shape)
    if (shape.kind === 'list') return ours({ items: node(shape.items) })
    if (shape.kind === 'tuple') return ours({ elements: { members: shape.elements.map(node) } })
    return ours({ schema: { members: shape.fields.map(fieldNode) } })
  }

  const fieldNode = ({ name, shape, domainProperty, node = '' }: Field): RdfNode => ({
    statements: [
      ...ours({ runtimeName: name }),
      ...shapeStatements(shape),
      ...ours({ domainProperty: domainProperty && foreign.value(iri(domainProperty), []) }),
      ...foreign.about(node),
    ],
  })

  const stated = sensors.find((each) => each.stated.id === sensor.node)
  const producer = stated?.producer ?? stated?.source[0].producer
  const statements: Statements = [
    [TYPE, iri(`${SC}VirtualSensor`)],
    ...foreign.about(sensor.node),
    ...ours({
      name: sensor.name,
      producer:
        producer &&
        foreign.value({ kind: producer.startsWith('_:') ? 'blank' : 'iri', value: producer }, [sensor.node]),
      frequency: quality?.frequency ?? stated?.frequency,
      latency: quality?.latency ?? stated?.latency,
    }),
    ...shapeStatements(sensor.event),
  ]

  const nodes: RdfNode[] = [{ id: sensor.node.startsWith('_:') ? undefined : sensor.node, statements }]
  // The set grows while it is walked, by what each of these nodes mentions.
  for (const id of foreign.named) {
    const about = id === sensor.node ? [] : foreign.about(id, [id])
    if (about.length > 0) nodes.push({ id, statements: about })
  }
  return nodes
}

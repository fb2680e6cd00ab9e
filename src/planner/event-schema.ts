import type { EventSchema } from '../core/event-schema.ts'
import type { Shape, Structure } from '../core/schema.ts'
import type { Graph } from '../model/rdf/graph.ts'
import { RDFS } from '../model/rdf/namespaces.ts'

export function eventSchemaOf(
  name: string,
  node: string,
  { event, timeColumn, keyColumns }: Pick<EventSchema, 'event' | 'timeColumn' | 'keyColumns'>,
  graph: Graph,
): EventSchema {
  const wording = (id = '') => ({
    label: graph.values(id, `${RDFS}label`)[0],
    comment: graph.values(id, `${RDFS}comment`)[0],
  })

  function published(shape: Shape): Shape {
    if (shape.kind === 'leaf') return { ...shape, calibration: undefined, facts: undefined }
    if (shape.kind === 'list') return { ...shape, items: published(shape.items) }
    if (shape.kind === 'tuple') return { ...shape, elements: shape.elements.map(published) }
    const fields = shape.fields.map((field) => ({
      name: field.name,
      optional: field.optional,
      domainProperty: field.domainProperty,
      shape: published(field.shape),
      ...wording(field.node),
    }))
    return { kind: 'structure', fields }
  }

  const iri = node.startsWith('_:') ? undefined : node
  return { name, iri, ...wording(node), event: published(event) as Structure, timeColumn, keyColumns }
}

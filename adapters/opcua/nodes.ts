// The described nodes, as one session finds them.
import type { DataValue, NodeId } from 'node-opcua-client'
import { show, Unusable } from '../../src/plugin.ts'
import { parseNodeId } from './node-id.ts'
import type { Session } from './session.ts'
import type { NodeField, OpcUaSettings } from './settings.ts'
import { findProperties, readFound, statesUnit, unitConflict } from './units.ts'
import { readingOf } from './values.ts'

export class Node {
  /** Its EngineeringUnits, if the model states a unit too. */
  unitId?: NodeId
  /** Why its values are withheld. */
  conflict?: Unusable
  /** Its place in a record. */
  readonly index: number
  readonly field: NodeField
  readonly id: NodeId
  private readonly acceptsUncertain: boolean

  constructor(index: number, field: NodeField, id: NodeId, { acceptUncertain }: OpcUaSettings) {
    this.index = index
    this.field = field
    this.id = id
    this.acceptsUncertain = acceptUncertain
  }

  read = (value: DataValue): unknown => this.conflict ?? readingOf(value, this.acceptsUncertain)
}

/** `values` are those of a record before any node is read: null, or why the node cannot be found. */
export function resolveNodes(session: Session, fields: readonly NodeField[], settings: OpcUaSettings) {
  const ids = fields.map(({ terms: { nodeId = '' } }) => {
    const address = parseNodeId(nodeId)
    return address ? session.resolve(address) : new Unusable(`${show(nodeId)} is not a node id`)
  })
  return {
    nodes: ids.flatMap((id, i) => (id instanceof Unusable ? [] : new Node(i, fields[i], id, settings))),
    values: ids.map((id): unknown => (id instanceof Unusable ? id : null)),
  }
}

export async function compareUnits(session: Session, nodes: readonly Node[]): Promise<void> {
  const values = await readFound(
    session,
    nodes.map(({ unitId }) => unitId),
  )
  for (const [i, node] of nodes.entries()) node.conflict = node.unitId && unitConflict(node.field, values[i])
}

export async function findUnits(session: Session, all: readonly Node[]): Promise<void> {
  const nodes = all.filter(({ field }) => statesUnit(field))
  const found = await findProperties(
    session,
    nodes.map(({ id }) => id),
    'EngineeringUnits',
  )
  for (const [i, node] of nodes.entries()) node.unitId = found[i]
  await compareUnits(session, nodes)
}

// Finds the variables under a node.
import type {
  BrowseNextResponse,
  BrowseResponse,
  BrowseResult,
  NodeId,
  ReferenceDescription,
} from 'node-opcua-client'
import { FatalError } from '../../src/plugin.ts'
import { ua } from './library.ts'
import type { Session } from './session.ts'
import { isBad, nameOf } from './values.ts'

export interface Variable {
  readonly id: NodeId
  /** The browse names from the root down to it. */
  readonly path: readonly string[]
}

export const MOST_VARIABLES = 10_000
const MOST_NODES = 100_000
const HAS_PROPERTY = 'ns=0;i=46'

async function childrenOf(session: Session, ids: readonly NodeId[]): Promise<ReferenceDescription[][]> {
  async function browse(part: readonly NodeId[]) {
    const nodesToBrowse = part.map((nodeId) => ({
      nodeId,
      referenceTypeId: ua.resolveNodeId('HierarchicalReferences'),
      includeSubtypes: true,
      browseDirection: ua.BrowseDirection.Forward,
      nodeClassMask: ua.NodeClass.Object | ua.NodeClass.Variable,
      resultMask: 0x3f,
    }))
    const request = new ua.BrowseRequest({ nodesToBrowse, requestedMaxReferencesPerNode: 1000 })
    return (await session.send<BrowseResponse>(request)).results ?? []
  }
  async function withTheRest(first: BrowseResult) {
    let references = first.references ?? []
    for (let { continuationPoint } = first; continuationPoint?.length && references.length < MOST_NODES; ) {
      const request = new ua.BrowseNextRequest({
        continuationPoints: [continuationPoint],
        releaseContinuationPoints: false,
      })
      const [next] = (await session.send<BrowseNextResponse>(request)).results ?? []
      if (isBad(next.statusCode)) throw new Error(`browsing broke off with ${nameOf(next.statusCode)}`)
      references = references.concat(next.references ?? [])
      continuationPoint = next.continuationPoint
    }
    return references
  }
  return session.inParts('browse', ids, async (part) => {
    const results = await browse(part)
    const children: ReferenceDescription[][] = []
    for (const result of results) children.push(await withTheRest(result))
    // The server had no room to remember these, and has now.
    for (const [i, { statusCode }] of results.entries())
      if (nameOf(statusCode) === 'BadNoContinuationPoints')
        children[i] = await withTheRest((await browse([part[i]]))[0])
    return children
  })
}

/** Leaves out the server's own diagnostics, and the properties of variables, such as their units. */
export async function findVariables(session: Session, root: NodeId) {
  const [[kind], [name]] = [
    await session.read([root], ua.AttributeIds.NodeClass),
    await session.read([root], ua.AttributeIds.BrowseName),
  ]
  if (isBad(kind.statusCode))
    throw new FatalError(`cannot browse ${session.textOf(root)}: the server says ${nameOf(kind.statusCode)}`)
  const isVariable = kind.value.value === ua.NodeClass.Variable
  let level = [{ id: root, path: isVariable ? [name.value.value.name as string] : [], isVariable }]
  const variables: Variable[] = isVariable ? [...level] : []
  const seen = new Set([session.textOf(root)])
  while (level.length > 0 && variables.length <= MOST_VARIABLES && seen.size < MOST_NODES) {
    const children = await childrenOf(
      session,
      level.map(({ id }) => id),
    )
    level = level.flatMap((parent, i) =>
      children[i].flatMap(({ nodeId: id, browseName, nodeClass, referenceTypeId }) => {
        const isProperty = parent.isVariable && `${referenceTypeId}` === HAS_PROPERTY
        const isStandard = id.namespace === 0 && typeof id.value === 'number'
        if (isProperty || isStandard || id.serverIndex || seen.has(session.textOf(id))) return []
        seen.add(session.textOf(id))
        return {
          id,
          path: [...parent.path, browseName.name || 'value'],
          isVariable: nodeClass === ua.NodeClass.Variable,
        }
      }),
    )
    for (const node of level) if (node.isVariable) variables.push(node)
  }
  return { variables: variables.slice(0, MOST_VARIABLES), isCut: level.length > 0 }
}

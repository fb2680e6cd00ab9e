// What a server says of a variable's unit and range.
import type { DataValue, NodeId, TranslateBrowsePathsToNodeIdsResponse } from 'node-opcua-client'
import { areSameUnit, Unusable, unitsMeantBy, unitsWithCode } from '../../src/plugin.ts'
import { statusIn } from './channel.ts'
import { ua } from './library.ts'
import type { Session } from './session.ts'
import type { NodeField } from './settings.ts'

interface EUInformation {
  readonly namespaceUri?: string | null
  readonly unitId?: number
  readonly displayName?: { readonly text: string | null }
}

/** For each node, its standard property of this name, if it has one. */
export async function findProperties(
  session: Session,
  nodeIds: readonly NodeId[],
  name: 'EngineeringUnits' | 'EURange',
): Promise<(NodeId | undefined)[]> {
  const elements = [
    {
      referenceTypeId: ua.resolveNodeId('HasProperty'),
      includeSubtypes: true,
      targetName: { namespaceIndex: 0, name },
    },
  ]
  const results = await session
    .inParts('translate', nodeIds, async (part) => {
      const browsePaths = part.map((startingNode) => ({ startingNode, relativePath: { elements } }))
      const request = new ua.TranslateBrowsePathsToNodeIdsRequest({ browsePaths })
      return (await session.send<TranslateBrowsePathsToNodeIdsResponse>(request)).results
    })
    .catch((error) => (statusIn(error) === 'BadServiceUnsupported' ? [] : Promise.reject(error)))
  return nodeIds.map((_, i) => results[i]?.targets?.[0]?.targetId)
}

export async function readFound(session: Session, nodeIds: readonly (NodeId | undefined)[]) {
  const values = (await session.read(nodeIds.filter((each) => each !== undefined))).values()
  return nodeIds.map((nodeId): DataValue | undefined => nodeId && values.next().value)
}

/** The QUDT units that an EngineeringUnits can mean, the usual one first, and what the server calls it. */
export function unitsOf(property?: DataValue) {
  const { namespaceUri, unitId = 0, displayName }: EUInformation = property?.value.value ?? {}
  // The id is the UN/CEFACT code's letters, one to a byte.
  const isCoded = unitId > 0 && (!namespaceUri || namespaceUri.includes('cefact'))
  const code = isCoded ? Buffer.from(unitId.toString(16), 'hex').toString('latin1') : ''
  const symbol = displayName?.text ?? ''
  const [byCode, bySymbol] = [code ? unitsWithCode(code) : [], symbol ? unitsMeantBy(symbol) : []]
  return { units: byCode.length > 0 ? byCode : bySymbol, bySymbol, label: symbol || code }
}

/** The unit of a calibrated value is not that of what arrives. */
export const statesUnit = ({ type, terms: { unit, scale, offset } }: NodeField) =>
  unit !== undefined && type !== 'dateTime' && (scale ?? offset) === undefined

export function unitConflict({ terms }: NodeField, property?: DataValue): Unusable | undefined {
  const { units } = unitsOf(property)
  const stated = terms.unit as string
  if (units.length === 0 || units.some((unit) => areSameUnit(unit, stated, terms.difference)))
    return undefined
  return new Unusable(
    `the server has it in unit:${units[0]}, and the model in unit:${stated}. Correct sc:unit`,
  )
}

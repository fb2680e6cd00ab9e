// For `guess`: a server's variables, with the types, units and ranges that it states.
import type { DataValue, NodeId } from 'node-opcua-client'
import {
  areSameUnit,
  type DiscoveredProperty,
  type Discovery,
  FatalError,
  listOf,
  plural,
  type SourceContext,
  show,
  Unusable,
} from '../../src/plugin.ts'
import { findVariables, MOST_VARIABLES, type Variable } from './browse.ts'
import { connect } from './connect.ts'
import { ua } from './library.ts'
import { type NodeAddress, parseNodeId } from './node-id.ts'
import type { Session } from './session.ts'
import { type OpcUaSettings, TIME } from './settings.ts'
import { findProperties, readFound, unitsOf } from './units.ts'
import { nameOf } from './values.ts'

const OBJECTS = 'i=85'
/** A form's preview subscribes to what is ticked, and all the variables of a plant would load its server. */
const TICKED_AT_FIRST = 20
const TYPES: Readonly<Record<string, DiscoveredProperty['type']>> = Object.fromEntries(
  Object.entries({
    boolean: 'Boolean',
    int: 'SByte Byte Int16 UInt16 Int32',
    long: 'UInt32 Int64',
    integer: 'UInt64',
    double: 'Float Double',
    dateTime: 'DateTime',
    string: 'String Guid ByteString XmlElement NodeId ExpandedNodeId StatusCode QualifiedName LocalizedText',
  }).flatMap(([type, names]) => names.split(' ').map((name) => [name, type as DiscoveredProperty['type']])),
)

/** Each is as much of the end of its path as tells it from the others. */
function namesOf(variables: readonly Variable[]): string[] {
  const endOf = (path: readonly string[], steps: number) => path.slice(-steps).join('_')
  const counts = new Map([[TIME, 1]])
  for (const { path } of variables)
    for (let steps = 1; steps <= path.length; steps++)
      counts.set(endOf(path, steps), (counts.get(endOf(path, steps)) ?? 0) + 1)
  const taken = new Set([TIME])
  return variables.map(({ path }) => {
    const ends = path.map((_, i) => endOf(path, i + 1))
    const wanted = ends.find((end) => counts.get(end) === 1) ?? path.join('_')
    let name = wanted
    for (let copy = 2; taken.has(name); copy++) name = `${wanted}_${copy}`
    taken.add(name)
    return name
  })
}

function unitOf(property?: DataValue): { unit?: string; doubts: string[] } {
  const {
    units: [unit],
    bySymbol,
    label,
  } = unitsOf(property)
  if (!unit) return { doubts: label ? [`the server's unit ${show(label)} is not known. Set sc:unit`] : [] }
  const agrees = bySymbol.length === 0 || bySymbol.some((each) => areSameUnit(each, unit))
  return {
    unit,
    doubts: agrees ? [] : [`the server's code for its unit means unit:${unit}, but it shows ${show(label)}`],
  }
}

function rangeOf(property?: DataValue) {
  const { low, high } = property?.value.value ?? {}
  const bound = (value: number) => (Math.abs(value) < 3e38 ? value : undefined)
  return low < high ? { minValue: bound(low), maxValue: bound(high) } : {}
}

async function describe(session: Session, variables: readonly Variable[]) {
  const ids = variables.map(({ id }) => id)
  const values = await session.read(ids)
  const dataTypes = await session.read(ids, ua.AttributeIds.DataType)
  const ranks = await session.read(ids, ua.AttributeIds.ValueRank)
  const units = await readFound(session, await findProperties(session, ids, 'EngineeringUnits'))
  const ranges = await readFound(session, await findProperties(session, ids, 'EURange'))
  return namesOf(variables).map((name, i) => {
    const {
      statusCode,
      value: { dataType, arrayType, dimensions },
    } = values[i]
    const declared: NodeId | null = dataTypes[i].value.value
    // A value tells the built-in type of an enumeration or a subtype. A bad one tells nothing.
    const builtIn = ua.DataType[dataType || (declared?.namespace === 0 ? (declared.value as number) : 0)]
    const type = TYPES[builtIn]
    const isArray = dataType ? arrayType !== ua.VariantArrayType.Scalar : ranks[i].value.value >= 0
    const isNumber = !type || !['boolean', 'string', 'dateTime'].includes(type)
    const { unit, doubts } = isNumber ? unitOf(units[i]) : { unit: undefined, doubts: [] }
    if (!statusCode.isGoodish()) doubts.push(`the server says ${nameOf(statusCode)} of it now`)
    const property: DiscoveredProperty = {
      name,
      folder: variables[i].path.slice(0, -1),
      type,
      depth: isArray ? Math.max(1, dimensions?.length || ranks[i].value.value) : 0,
      unit,
      ...(isNumber && rangeOf(ranges[i])),
      terms: { nodeId: session.textOf(ids[i]) },
      doubts,
    }
    return { property, isStructure: builtIn === 'ExtensionObject' }
  })
}

export async function discover(
  settings: OpcUaSettings,
  context: SourceContext,
  { isForForm }: { isForForm?: boolean },
): Promise<Discovery> {
  const session = await connect(
    settings,
    context,
    (message) => context.log.warn(message),
    new AbortController().signal,
  )
  try {
    const root = session.resolve(parseNodeId(settings.browseFrom ?? OBJECTS) as NodeAddress)
    if (root instanceof Unusable) throw new FatalError(root.why)
    const { variables, isCut } = await findVariables(session, root)
    const described = await describe(session, variables)
    const all = described.flatMap(({ property, isStructure }) => (isStructure ? [] : property))
    const properties = isForForm ? all.slice(0, TICKED_AT_FIRST) : all
    const structures = described.flatMap(({ property, isStructure }) => (isStructure ? property.name : []))
    const ranged = properties.filter(({ minValue, maxValue }) => (minValue ?? maxValue) !== undefined)
    const doubts = [
      properties.length < all.length &&
        `the server has ${plural(all.length, 'variable')}, and only the first ${TICKED_AT_FIRST} are ticked`,
      isCut &&
        `only the first ${plural(MOST_VARIABLES, 'variable')} are here. Put # and a node id after the URL to browse a part`,
      structures.length > 0 &&
        `structures are read only by the nodes of their members, so these are left out: ${listOf(structures)}`,
      ranged.length > 0 &&
        "a value outside the server's EURange becomes null. Remove a range that real readings can leave",
    ]
    return { properties, doubts: doubts.filter((doubt) => doubt !== false) }
  } finally {
    await session.close()
  }
}

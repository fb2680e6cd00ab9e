// The properties of a schema as rows, and the changes of structure that the forms offer.
import {
  has,
  type List,
  listOf,
  type Node,
  nameOf,
  pathValue,
  resolve,
  SC,
  setValues,
  spell,
  spellPath,
  stated,
  text,
  UNIT,
  type Value,
  valuesOf,
} from './tree.ts'

/** They give one value, which is not taken from the source. */
const VALUE_TERMS = ['value', 'lookup', 'previous', 'compute', 'alarm']

export interface Row {
  readonly node: Node
  /** As it stands in its list: the node, or its IRI. */
  readonly member: Value
  readonly list: List
  readonly name: string
  /** The names of the structures around it. */
  readonly groups: string[]
  /** It is inside a structure with a `sc:from`, so its own path counts from there. */
  readonly isScoped: boolean
}

export function rowsOf(
  owner: Node | undefined,
  nodes: Node[],
  groups: string[] = [],
  isScoped = false,
): Row[] {
  const list = owner && groups.length < 20 ? listOf(owner, 'schema') : undefined
  return (list?.members ?? []).flatMap((member) => {
    const node = resolve(member, nodes)
    if (!node || !list) return []
    const name = stated(node, 'runtimeName') ?? ''
    if (!listOf(node, 'schema')) return { node, member, list, name, groups, isScoped }
    return rowsOf(node, nodes, [...groups, name], isScoped || has(node, 'from'))
  })
}

export const isTime = (node: Node) =>
  stated(node, 'runtimeType')?.endsWith('dateTime') || ['timeFormat', 'parts'].some((term) => has(node, term))

const isMadeUp = (node: Node) => [...VALUE_TERMS, 'elements'].some((term) => has(node, term))

/** The sensors that have this as a source. */
export const readersOf = (read: Node, nodes: Node[]) =>
  nodes.filter((node) => valuesOf(node, `${SC}source`).some((source) => resolve(source, nodes) === read))

/** What a sensor can take. In a union that is what any source has, and under `sc:combine` each has its name in front. */
export function sourceRowsOf(sensor: Node, nodes: Node[]): Row[] {
  const sources = valuesOf(sensor, `${SC}source`).map((source) => resolve(source, nodes))
  // The columns of a fleet's table are raw properties too.
  const fleet = sources[0] && resolve(valuesOf(sources[0], `${SC}forEach`)[0], nodes)
  if (!has(sensor, 'combine')) {
    const byPath = new Map<string, Row>()
    for (const row of [...sources, fleet].flatMap((source) => rowsOf(source, nodes)))
      if (!byPath.has(pathOf(row))) byPath.set(pathOf(row), row)
    return [...byPath.values()]
  }
  // The time and the keys are matched by their role.
  return sources
    .flatMap((source) => rowsOf(source, nodes, [nameOf(source)]))
    .filter(({ node }) => !has(node, 'functionality'))
}

/** Whether it is described once, under an IRI, and listed in several places. */
export function isShared({ node: { id } }: Row, nodes: Node[]): boolean {
  const usesIn = (value: Value): number =>
    'kind' in value
      ? Number(value.kind !== 'literal' && value.value === id)
      : ('members' in value ? value.members : value.statements.map(([, each]) => each)).reduce(
          (sum, each) => sum + usesIn(each),
          0,
        )
  return id !== undefined && usesIn({ members: nodes }) > 1
}

/** Leaves the others a copy under the IRI. The node itself stays in the row, so that its fields keep the focus. */
export function unshare(row: Row, nodes: Node[]): Row {
  if (!isShared(row, nodes)) return row
  const { node, list, member } = row
  nodes[nodes.indexOf(node)] = structuredClone(node)
  node.id = undefined
  list.members[list.members.indexOf(member)] = node
  return { ...row, member: node }
}

/** As `spellPath` would write the path to it. */
export const pathOf = ({ groups, name }: Row) =>
  groups.length === 0 ? name : [...groups, name].map((step) => spell(text(step))).join(' / ')

/** The source's property that a row takes, by the rules of the language as far as the forms can see. */
export function sourceOf(row: Row, sources: Row[]): Row | undefined {
  const from = spellPath(valuesOf(row.node, `${SC}from`)[0])
  if (from) return sources.find((source) => pathOf(source) === from)
  if (isMadeUp(row.node)) return undefined
  const [path, meaning] = [pathOf(row), stated(row.node, 'domainProperty')]
  return (
    sources.find((source) => pathOf(source) === path) ??
    sources.find(({ name }) => name === row.name) ??
    sources.find(({ node }) => meaning && stated(node, 'domainProperty') === meaning)
  )
}

/** The unit of a source's property: its own, that of its items, or the one that it takes over from further up. */
export function unitOf(row: Row | undefined, nodes: Node[], hops = 0): string | undefined {
  if (!row || hops > 20) return undefined
  const own = stated(resolve(valuesOf(row.node, `${SC}items`)[0], nodes) ?? row.node, 'unit')
  if (own) return own.replace(UNIT, '')
  for (const sensor of nodes.filter((node) => has(node, 'source'))) {
    const listed = rowsOf(sensor, nodes).find(({ node }) => node === row.node)
    if (listed) return unitOf(sourceOf(listed, sourceRowsOf(sensor, nodes)), nodes, hops + 1)
  }
  return undefined
}

/** A property that was matched by its name or place must say where it comes from before either changes. */
function pinSource(row: Row, sources: Row[], isByName: boolean): void {
  const [source, hasSources] = [sourceOf(row, sources), sources.length > 0]
  if (has(row.node, 'from') || isMadeUp(row.node)) return
  // A tag or an agent's result goes by its name alone.
  if (!source && isByName) return
  // A time or a key that no source property fits by name is matched by its role, or is the time of arrival.
  if (!source && (row.isScoped || (hasSources && has(row.node, 'functionality')))) return
  setValues(row.node, `${SC}from`, [pathValue(source && !row.isScoped ? pathOf(source) : row.name)])
}

export function rename(row: Row, name: string, sources: Row[], sensor?: Node): void {
  pinSource(row, sources, sensor !== undefined && (has(sensor, 'pivot') || has(sensor, 'agent')))
  setValues(row.node, `${SC}runtimeName`, [text(name)])
}

function dropEmptyGroups(list: List | undefined, nodes: Node[]): void {
  for (const member of [...(list?.members ?? [])]) {
    const node = resolve(member, nodes)
    const inner = node && listOf(node, 'schema')
    dropEmptyGroups(inner, nodes)
    if (inner?.members.length === 0) list?.members.splice(list.members.indexOf(member), 1)
  }
}

export function drop({ list, member }: Row, owner: Node, nodes: Node[]): void {
  list.members.splice(list.members.indexOf(member), 1)
  dropEmptyGroups(listOf(owner, 'schema'), nodes)
}

/** Moves it into these nested structures, which are made where they are missing. */
export function nest(row: Row, groups: string[], owner: Node, nodes: Node[], source?: Row): void {
  if (source) setValues(row.node, `${SC}from`, [pathValue(pathOf(source))])
  let list = listOf(owner, 'schema') as List
  for (const name of groups) {
    const known = list.members
      .map((member) => resolve(member, nodes))
      .find((node) => node && stated(node, 'runtimeName') === name && listOf(node, 'schema'))
    const inner = known ? (listOf(known, 'schema') as List) : { members: [] }
    const at = list === row.list ? list.members.indexOf(row.member) : list.members.length
    if (!known)
      list.members.splice(at, 0, {
        statements: [
          [`${SC}runtimeName`, text(name)],
          [`${SC}schema`, inner],
        ],
      })
    list = inner
  }
  if (list === row.list) return
  list.members.push(row.member)
  drop(row, owner, nodes)
}

/** By the source's property, so that one which is published again is as it was, role and all. */
const unpublished = new WeakMap<Node, { member: Value; at: number }>()

export function unpublish(row: Row, source: Row | undefined, owner: Node, nodes: Node[]): void {
  const { member, list, groups } = row
  if (source && groups.length === 0)
    unpublished.set(source.node, { member, at: list.members.indexOf(member) })
  drop(row, owner, nodes)
}

export function add(source: Row, owner: Node): void {
  const node: Node = { statements: [[`${SC}runtimeName`, text(source.name)]] }
  if (source.groups.length > 0) setValues(node, `${SC}from`, [pathValue(pathOf(source))])
  setValues(node, `${SC}functionality`, valuesOf(source.node, `${SC}functionality`))
  const { member = node, at = Infinity } = unpublished.get(source.node) ?? {}
  unpublished.delete(source.node)
  listOf(owner, 'schema')?.members.splice(at, 0, member)
}

/** Publishes a counter's increase beside the counter, calibrated and converted as that is. */
export function addIncrease(counter: Row, sources: Row[], owner: Node, nodes: Node[]): void {
  const shared = ['unit', 'scale', 'offset'].map((term) => SC + term)
  addOwn(owner, nodes, `${counter.name}_increase`, [
    [`${SC}from`, pathValue(pathOf(sourceOf(counter, sources) as Row))],
    ...structuredClone(counter.node.statements.filter(([term]) => shared.includes(term))),
    [`${SC}delta`, { statements: [] }],
  ])
}

export function freeName(name: string, taken: Set<string>): string {
  let free = name
  for (let count = 2; taken.has(free); count++) free = `${name}${count}`
  return free
}

/** Adds a property that the source does not have, under a name that is free. */
export function addOwn(owner: Node, nodes: Node[], name: string, statements: Node['statements'] = []): void {
  const free = freeName(name, new Set(rowsOf(owner, nodes).map((row) => row.name)))
  listOf(owner, 'schema')?.members.push({ statements: [[`${SC}runtimeName`, text(free)], ...statements] })
}

// The properties of a schema as rows, and the changes of structure that the forms offer.
import {
  type List,
  listOf,
  type Node,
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
    return rowsOf(node, nodes, [...groups, name], isScoped || valuesOf(node, `${SC}from`).length > 0)
  })
}

/** As `spellPath` would write the path to it. */
export const pathOf = ({ groups, name }: Row) =>
  groups.length === 0 ? name : [...groups, name].map((step) => spell(text(step))).join(' / ')

/** The source's property that a row takes, by the rules of the language as far as the forms can see. */
export function sourceOf(row: Row, sources: Row[]): Row | undefined {
  const from = spellPath(valuesOf(row.node, `${SC}from`)[0])
  if (from) return sources.find((source) => pathOf(source) === from)
  const meaning = stated(row.node, 'domainProperty')
  return (
    sources.find((source) => pathOf(source) === pathOf(row)) ??
    sources.find(({ name }) => name === row.name) ??
    sources.find(({ node }) => meaning && stated(node, 'domainProperty') === meaning)
  )
}

export const unitOf = (row?: Row) => (row && stated(row.node, 'unit'))?.replace(UNIT, '')

/** A property that was matched by its name or place must say where it comes from before either changes. */
function pinSource(row: Row, source?: Row): void {
  const isBuilt = ['from', 'value', 'lookup', 'previous', 'compute', 'elements'].some(
    (term) => valuesOf(row.node, SC + term).length > 0,
  )
  if (isBuilt || (!source && row.isScoped)) return
  setValues(row.node, `${SC}from`, [pathValue(source && !row.isScoped ? pathOf(source) : row.name)])
}

export function rename(row: Row, name: string, source?: Row): void {
  pinSource(row, source)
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

export function add(source: Row, owner: Node): void {
  const node: Node = { statements: [[`${SC}runtimeName`, text(source.name)]] }
  if (source.groups.length > 0) setValues(node, `${SC}from`, [pathValue(pathOf(source))])
  listOf(owner, 'schema')?.members.push(node)
}

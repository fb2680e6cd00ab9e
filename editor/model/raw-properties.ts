// Changes to what is read from a device, which the sensors that publish it follow.
import { post } from '../api.ts'
import type { Guess } from '../forms/uploads.ts'
import { parse } from './merge.ts'
import {
  add,
  drop,
  freeName,
  pathOf,
  type Row,
  readersOf,
  rowsOf,
  sourceOf,
  sourceRowsOf,
  unpublish,
} from './properties.ts'
import { followRename } from './references.ts'
import {
  has,
  kindOf,
  listOf,
  type Node,
  pathValue,
  resolve,
  SC,
  setValues,
  stated,
  text,
  valuesOf,
} from './tree.ts'

/** The sensor's properties that take one of these, each with the one that it takes. */
function takersOf(taken: Row[], sensor: Node, nodes: Node[]) {
  const [wanted, sources] = [new Set(taken.map(({ node }) => node)), sourceRowsOf(sensor, nodes)]
  return rowsOf(sensor, nodes).flatMap((taker) => {
    const source = sourceOf(taker, sources)
    return source && wanted.has(source.node) ? { taker, source } : []
  })
}

/** Reads these too, under names that are free. A sensor that shares the device with others is left to choose. */
export function addRaw(added: Node[], raw: Node, nodes: Node[]): void {
  const taken = new Set(rowsOf(raw, nodes).map(({ name }) => name))
  for (const node of added) {
    const name = freeName(stated(node, 'runtimeName') ?? 'value', taken)
    taken.add(name)
    setValues(node, `${SC}runtimeName`, [text(name)])
    listOf(raw, 'schema')?.members.push(node)
  }
  const readers = readersOf(raw, nodes)
  for (const row of readers.length === 1 ? rowsOf(raw, nodes) : [])
    if (added.includes(row.node)) add(row, readers[0])
}

export function dropRaw(rows: Row[], raw: Node, nodes: Node[]): void {
  for (const sensor of readersOf(raw, nodes))
    for (const { taker, source } of takersOf(rows, sensor, nodes)) unpublish(taker, source, sensor, nodes)
  for (const row of rows) drop(row, raw, nodes)
}

/** What the source says of its own values, as properties. With `registers`, an upload says it instead. */
export async function discover(raw: Node, nodes: Node[], query: Record<string, string>) {
  const protocol = resolve(valuesOf(raw, `${SC}protocol`)[0], nodes)
  const kind = kindOf(raw)
  const guess = await post<Guess>(`guess?${new URLSearchParams(query)}`, {
    kind,
    protocol: { statements: protocol?.statements },
  })
  const found = (await parse('found.ttl', guess.turtle)).nodes.find((node) => has(node, 'protocol'))
  return { ...guess, rows: rowsOf(found, []) }
}

/** With `isPublished`, properties that take it under the same name are renamed too. Otherwise consumers see no change. */
export function renameRaw(row: Row, name: string, raw: Node, nodes: Node[], isPublished: boolean): void {
  const renamed = { ...row, name }
  if (!name || rowsOf(raw, nodes).some((each) => pathOf(each) === pathOf(renamed))) return
  for (const sensor of readersOf(raw, nodes))
    for (const { taker } of takersOf([row], sensor, nodes)) {
      const follows = isPublished && taker.name === row.name
      if (!follows || has(taker.node, 'from'))
        setValues(taker.node, `${SC}from`, [pathValue(pathOf(renamed))])
      if (!follows) continue
      followRename(taker, sensor, nodes)(name)
      setValues(taker.node, `${SC}runtimeName`, [text(name)])
    }
  setValues(row.node, `${SC}runtimeName`, [text(name)])
}

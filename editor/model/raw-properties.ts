// Changes to what is read from a device, which the sensors that publish it follow.
import { add, addOwn, drop, type Row, rowsOf, sourceOf, sourceRowsOf, unpublish } from './properties.ts'
import { followRename } from './references.ts'
import { has, listOf, type Node, resolve, SC, setValues, text, valuesOf } from './tree.ts'

const readersOf = (raw: Node, nodes: Node[]) =>
  nodes.filter((node) => valuesOf(node, `${SC}source`).some((source) => resolve(source, nodes) === raw))

const takersOf = ({ node }: Row, sensor: Node, nodes: Node[]) =>
  rowsOf(sensor, nodes).filter((row) => sourceOf(row, sourceRowsOf(sensor, nodes))?.node === node)

/** A sensor that shares the device with others is left to choose for itself. */
function publish(row: Row, raw: Node, nodes: Node[]): void {
  const readers = readersOf(raw, nodes)
  if (readers.length === 1) add(row, readers[0])
}

export function addRaw(raw: Node, nodes: Node[], statements: Node['statements']): void {
  addOwn(raw, nodes, 'value', statements)
  publish(rowsOf(raw, nodes).at(-1) as Row, raw, nodes)
}

export function restoreRaw(row: Row, raw: Node, nodes: Node[]): void {
  listOf(raw, 'schema')?.members.push(row.member)
  publish(row, raw, nodes)
}

export function dropRaw(row: Row, raw: Node, nodes: Node[]): void {
  for (const sensor of readersOf(raw, nodes))
    for (const taker of takersOf(row, sensor, nodes)) unpublish(taker, row, sensor, nodes)
  drop(row, raw, nodes)
}

/** Gives a function that renames it, and with it each property that takes it under the same name. */
export function renamerOf(row: Row, raw: Node, nodes: Node[]): (name: string) => void {
  const takers = readersOf(raw, nodes).flatMap((sensor) =>
    takersOf(row, sensor, nodes).map((taker) => ({
      node: taker.node,
      follow: taker.name === row.name ? followRename(taker, sensor, nodes) : undefined,
    })),
  )
  return (name) => {
    setValues(row.node, `${SC}runtimeName`, [text(name)])
    for (const { node, follow } of takers) {
      if (!follow || has(node, 'from')) setValues(node, `${SC}from`, [text(name)])
      if (follow) setValues(node, `${SC}runtimeName`, [text(name)])
      follow?.(name)
    }
  }
}

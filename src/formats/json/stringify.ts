import { type Column, cellAt } from '../../core/batch.ts'
import { type Cell, type Leaf, leavesOf, type Shape } from '../../core/schema.ts'
import { formatLocalIso } from '../../time/local-iso.ts'

export const isIsoTime = (leaf: Leaf) => leaf.type === 'dateTime' && !leaf.epoch

/** The JSON of any shape. `indexes` says which item is meant of each list that encloses it. */
export function stringify(
  shape: Shape,
  columns: readonly Column[],
  row: number,
  indexes: readonly number[],
): string {
  const cellOf = ({ column, depth }: Leaf) =>
    indexes
      .slice(0, depth)
      .reduce((cell: Cell, i) => (cell as Cell[] | null)?.[i] ?? null, cellAt(columns[column], row))
  const inner = (part: Shape, at = indexes) => stringify(part, columns, row, at)
  switch (shape.kind) {
    case 'leaf': {
      const cell = cellOf(shape)
      if (cell !== null && isIsoTime(shape)) return `"${formatLocalIso(cell as number, shape.timeZone)}"`
      return typeof cell === 'string' ? JSON.stringify(cell) : String(cell)
    }
    case 'structure': {
      const fields = shape.fields.filter((field) => !field.optional || inner(field.shape) !== 'null')
      return `{${fields.map((field) => `${JSON.stringify(field.name)}:${inner(field.shape)}`)}}`
    }
    case 'tuple':
      return `[${shape.elements.map((element) => inner(element))}]`
    case 'list': {
      const leaf = leavesOf(shape).find(({ depth }) => depth > indexes.length)
      const items = leaf && cellOf(leaf)
      return Array.isArray(items) ? `[${items.map((_, i) => inner(shape.items, [...indexes, i]))}]` : 'null'
    }
  }
}

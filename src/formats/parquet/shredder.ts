// Takes events apart into Parquet's columns. hyparquet-writer does that too, but takes several times as long.
import { instantOf, partOf, type RowColumn, type Rows, valueAt } from '../../core/event-schema.ts'
import type { Shape } from '../../core/schema.ts'
import { show } from '../../core/text.ts'
import { stringifyExactly } from '../json/exact.ts'
import { ColumnBuffer } from './column-buffer.ts'
import type { Kind, Node } from './layout.ts'

/** Gives why the column cannot hold this very value. */
type Put = (column: ColumnBuffer, value: unknown) => string | undefined

const LONG_END = 2n ** 63n

const PUT: Record<Kind, Put> = {
  double: (column, value) => void column.double(Number(value)),
  time: (column, value) => void column.long(Math.floor(instantOf(value))),
  boolean: (column, value) => void column.boolean(value as boolean),
  json: (column, value) => void column.text(stringifyExactly(value)),
  int: (column, value) =>
    (Number(value) | 0) === value ? void column.int(value) : 'is no whole number of 32 bits',
  long(column, value) {
    if (Number.isSafeInteger(value)) return void column.long(value as number)
    const whole = typeof value === 'bigint' || Number.isInteger(value) ? BigInt(value as bigint) : LONG_END
    return whole >= -LONG_END && whole < LONG_END
      ? void column.bigint(whole)
      : 'is no whole number of 64 bits'
  },
  string: (column, value) =>
    !/\p{Cs}/u.test(value as string)
      ? void column.text(value as string)
      : 'has half of a surrogate pair, which UTF-8 cannot hold',
}

/** The value of each row, from the slots that the shape takes. */
function joined(shape: Shape, slots: RowColumn[], count: number): RowColumn {
  if (shape.kind === 'leaf' || shape.kind === 'list') return slots.shift() as RowColumn
  const parts =
    shape.kind === 'tuple'
      ? shape.elements.map((each, i) => [i, joined(each, slots, count)] as const)
      : shape.fields.map((field) => [field.name, joined(field.shape, slots, count)] as const)
  return Array.from({ length: count }, (_, row) =>
    shape.kind === 'tuple'
      ? parts.map(([, column]) => valueAt(column, row))
      : Object.fromEntries(parts.map(([key, column]) => [key, valueAt(column, row)])),
  )
}

export class Shredder {
  private readonly root: Node
  private readonly columns: ColumnBuffer[]
  private readonly refused = new Map<number, string>()

  constructor(root: Node) {
    this.root = root
    this.columns = Array.from({ length: root.to }, () => new ColumnBuffer())
  }

  /** The count of rows and then each column, as `RowGroup.add` takes them. */
  shred({ schema, columns, count }: Rows, refuse: (row: number, reason: string) => void): Buffer[] {
    for (const column of this.columns) column.clear()
    this.refused.clear()
    this.addSlots(schema.event, this.root, [...columns], count)
    if (this.refused.size > 0) {
      for (const [row, reason] of [...this.refused].sort(([a], [b]) => a - b)) refuse(row, reason)
      const rest = columns.map((column) => Array.from(column).filter((_, row) => !this.refused.has(row)))
      return this.shred({ schema, columns: rest, count: count - this.refused.size }, refuse)
    }
    const rows = Buffer.allocUnsafe(4)
    rows.writeUInt32LE(count)
    return [rows, ...this.columns.flatMap((column) => column.save())]
  }

  private addSlots(shape: Shape, node: Node | undefined, slots: RowColumn[], count: number): void {
    if (shape.kind === 'structure' && node?.is === 'group') {
      const children = new Map(node.children)
      for (const field of shape.fields) this.addSlots(field.shape, children.get(field.name), slots, count)
      return
    }
    const values = joined(shape, slots, count)
    if (node?.is === 'leaf' && values instanceof Float64Array && /^(double|time)$/.test(node.kind))
      this.columns[node.from].addAll(values, node.kind === 'time')
    else if (node) for (let row = 0; row < count; row++) this.add(node, valueAt(values, row), row, 0, 0, 0)
  }

  /** `depth` counts the lists around the value, and `repetition` is that of the list which it continues. */
  private add(
    node: Node,
    value: unknown,
    row: number,
    definition: number,
    repetition: number,
    depth: number,
  ) {
    if (value === null || value === undefined) this.addLevels(node, definition, repetition, depth)
    else if (node.is === 'leaf') {
      this.addLevels(node, definition + 1, repetition, depth)
      const why = PUT[node.kind](this.columns[node.from], value)
      if (why) this.refused.set(row, `${node.name} ${show(value)} ${why}, so Parquet cannot take it`)
    } else if (node.is === 'group') {
      for (const [key, child] of node.children)
        this.add(child, partOf(value, key), row, definition + Number(depth > 0), repetition, depth)
    } else {
      const items = value as unknown[]
      if (items.length === 0) this.addLevels(node, definition + 1, repetition, depth)
      for (let i = 0; i < items.length; i++)
        this.add(node.items, items[i], row, definition + 2, i === 0 ? repetition : depth + 1, depth + 1)
    }
  }

  private addLevels(node: Node, definition: number, repetition: number, depth: number): void {
    for (let i = node.from; i < node.to; i++) {
      this.columns[i].definitions.push(definition)
      if (depth > 0 || node.is === 'list') this.columns[i].repetitions.push(repetition)
    }
  }
}

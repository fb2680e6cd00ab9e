import { type Batch, type Column, cellAt } from '../../core/batch.ts'
import { type Cell, type Field, type Leaf, leavesOf, type Shape, type Structure } from '../../core/schema.ts'
import { formatIso } from '../../time/iso.ts'
import { ByteWriter, NULL, type Packed, pack } from './byte-writer.ts'

export interface Encoded {
  readonly bytes: Buffer
  readonly ends: Uint32Array
}

/** An event is fixed text with values between. A part is one value and the text before it. */
interface Part {
  readonly before: Packed
  /** For an optional field, its key, which is written only with a value. */
  readonly key?: Packed
  readonly shape: Shape
  /** The column of a leaf that needs no formatting, else -1. */
  readonly plainColumn: number
}

const isIsoTime = (leaf: Leaf) => leaf.type === 'dateTime' && !leaf.epoch

const shown = (fields: readonly Field[]) => fields.filter((field) => !field.hidden)

/** A value as it stands in an event, without the quotes of JSON. */
export const textOf = (leaf: Leaf, cell: Cell) =>
  cell === null ? null : isIsoTime(leaf) ? formatIso(cell as number) : String(cell)

function split(event: Structure): { parts: Part[]; end: Packed } {
  const parts: Part[] = []
  let text = ''
  function add(shape: Shape, key?: string) {
    if (shape.kind !== 'structure') {
      const plainColumn = shape.kind === 'leaf' && !isIsoTime(shape) ? shape.column : -1
      parts.push({ before: pack(text), key: key ? pack(key) : undefined, shape, plainColumn })
      text = ''
      return
    }
    text += '{'
    for (const [i, field] of shown(shape.fields).entries()) {
      const key = `${i ? ',' : ''}${JSON.stringify(field.name)}:`
      if (!field.optional) text += key
      add(field.shape, field.optional ? key : undefined)
    }
    text += '}'
  }
  add(event)
  return { parts, end: pack(`${text}\n`) }
}

/** The JSON of any shape. `indexes` says which item is meant of each list that encloses it. */
function stringify(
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
      if (cell !== null && isIsoTime(shape)) return `"${formatIso(cell as number)}"`
      return typeof cell === 'string' ? JSON.stringify(cell) : String(cell)
    }
    case 'structure': {
      const fields = shown(shape.fields).filter((field) => !field.optional || inner(field.shape) !== 'null')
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

/** Encodes the live rows of a batch as JSON Lines. */
export function createJsonEncoder(event: Structure): (batch: Batch) => Encoded {
  const { parts, end } = split(event)
  let bytesPerEvent = 64

  return ({ columns, rows }) => {
    const writer = new ByteWriter(rows.length * bytesPerEvent + 64)
    // Read apart from other columns, doubles need no boxing.
    const doubles = columns.map((column) => (column instanceof Float64Array ? column : undefined))
    const ends = new Uint32Array(rows.length)
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i]
      for (let at = 0; at < parts.length; at++) {
        const { before, key, shape, plainColumn } = parts[at]
        writer.packed(before)
        if (key) {
          if (cellAt(columns[plainColumn], row) === null) continue
          writer.packed(key)
        }
        if (plainColumn < 0) writer.text(stringify(shape, columns, row, []))
        else if (doubles[plainColumn]) writer.doubleAt(doubles[plainColumn], row)
        else writeCell(writer, columns[plainColumn], row)
      }
      writer.packed(end)
      ends[i] = writer.length
    }
    if (rows.length > 0) bytesPerEvent = Math.min(4096, Math.ceil((1.05 * writer.length) / rows.length))
    return { bytes: writer.written(), ends }
  }
}

function writeCell(writer: ByteWriter, column: Column, row: number): void {
  const cell = column[row]
  if (typeof cell === 'string') writer.string(cell)
  else if (cell === null) writer.packed(NULL)
  else if (typeof cell === 'number') writer.number(cell)
  else writer.text(String(cell))
}

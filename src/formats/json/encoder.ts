import { type Batch, type Column, cellAt } from '../../core/batch.ts'
import { type Cell, type Leaf, leavesOf, type Shape, type Structure } from '../../core/schema.ts'
import { formatIso } from '../../time/iso.ts'
import { ByteWriter, type Packed, pack, putPacked } from './byte-writer.ts'
import { LONGEST_NUMBER, putDouble } from './digits.ts'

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
    for (const [i, field] of shape.fields.entries()) {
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

/** Encodes the live rows of a batch as JSON Lines. */
export function createJsonEncoder(event: Structure): (batch: Batch) => Encoded {
  const { parts, end } = split(event)
  const slack = parts.reduce(
    (sum, { before, key }) => sum + before.length + (key?.length ?? 0) + LONGEST_NUMBER,
    end.length,
  )
  let bytesPerEvent = 64

  return ({ columns, rows }) => {
    const writer = new ByteWriter(rows.length * bytesPerEvent, slack)
    // Read apart from other columns, doubles need no boxing.
    const doubles = parts.map(({ plainColumn }) => {
      const column = columns[plainColumn] as Column | undefined
      return column instanceof Float64Array ? column : undefined
    })
    const ends = new Uint32Array(rows.length)
    let at = 0
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i]
      writer.reserve(at)
      for (let index = 0; index < parts.length; index++) {
        const part = parts[index]
        const numbers = doubles[index]
        at = putPacked(writer.view, at, part.before)
        if (part.key) {
          if (cellAt(columns[part.plainColumn], row) === null) continue
          at = putPacked(writer.view, at, part.key)
        }
        if (numbers) at = putDouble(writer.view, at, numbers, row)
        else if (part.plainColumn >= 0) at = writer.cell(at, columns[part.plainColumn][row])
        else at = writer.text(at, stringify(part.shape, columns, row, []))
      }
      at = putPacked(writer.view, at, end)
      ends[i] = at
    }
    if (rows.length > 0) bytesPerEvent = Math.min(4096, Math.ceil((1.05 * at) / rows.length))
    return { bytes: writer.upTo(at), ends }
  }
}

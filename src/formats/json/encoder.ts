// An event is fixed text with values between. The values are written first, a column at a time in a loop that knows
// its type, and then joined with the text. That is faster than going from event to event.
import { type Batch, type Column, cellAt } from '../../core/batch.ts'
import type { Cell, Leaf, Shape, Structure } from '../../core/schema.ts'
import { formatLocalIso } from '../../time/local-iso.ts'
import { ByteWriter, type Packed, pack, putCopy, putPacked } from './byte-writer.ts'
import { LONGEST_NUMBER, putDouble } from './digits.ts'
import { isIsoTime, stringify } from './stringify.ts'

export interface Encoded {
  readonly bytes: Buffer
  readonly ends: Uint32Array
}

/** One value and the text before it. */
interface Part {
  readonly before: Packed
  /** For an optional field, its key, which is written only with a value. */
  readonly key?: string
  readonly shape: Shape
}

/** Few enough that their values stay in the processor's cache until they are joined. */
const ROWS_AT_ONCE = 256

/** A value as it stands in an event, without the quotes of JSON. */
export const textOf = (leaf: Leaf, cell: Cell) =>
  cell === null ? null : isIsoTime(leaf) ? formatLocalIso(cell as number, leaf.timeZone) : String(cell)

function split(event: Structure): { parts: Part[]; end: Packed } {
  const parts: Part[] = []
  let text = ''
  function add(shape: Shape, key?: string) {
    if (shape.kind !== 'structure') {
      parts.push({ before: pack(text), key, shape })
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

/** The values of some rows as JSON, one part after the other. Each ends at its bound, where the next one starts. */
class Values {
  readonly writer = new ByteWriter()
  bounds = new Int32Array(1)
  count = 0

  clear(room: number): void {
    if (room >= this.bounds.length) this.bounds = new Int32Array(room + 1)
    this.count = 0
  }

  add({ key, shape }: Part, columns: readonly Column[], rows: Uint32Array): void {
    const column = shape.kind === 'leaf' && !isIsoTime(shape) ? columns[shape.column] : undefined
    const jsonAt = (row: number) => stringify(shape, columns, row, [])
    if (!column) this.addTexts(rows, jsonAt)
    else if (key) this.addTexts(rows, (row) => (cellAt(column, row) === null ? '' : key + jsonAt(row)))
    else if (column instanceof Float64Array) this.addDoubles(rows, column)
    else if ((shape as Leaf).type === 'boolean') this.addTruths(rows, column)
    else this.addCells(rows, column)
    this.count += rows.length
  }

  private addDoubles(rows: Uint32Array, column: Float64Array): void {
    const { writer, bounds, count } = this
    writer.reserve(bounds[count], rows.length * LONGEST_NUMBER)
    const { view } = writer
    for (let i = 0, at = bounds[count]; i < rows.length; i++) {
      at = putDouble(view, at, column, rows[i])
      bounds[count + i + 1] = at
    }
  }

  private addCells(rows: Uint32Array, column: readonly Cell[]): void {
    const { writer, bounds, count } = this
    for (let i = 0, at = bounds[count]; i < rows.length; i++) {
      at = writer.cell(at, column[rows[i]])
      bounds[count + i + 1] = at
    }
  }

  /** As `addCells`, in a loop of its own that is quick for truth values. */
  private addTruths(rows: Uint32Array, column: readonly Cell[]): void {
    const { writer, bounds, count } = this
    for (let i = 0, at = bounds[count]; i < rows.length; i++) {
      const cell = column[rows[i]]
      at = typeof cell === 'boolean' ? writer.truth(at, cell) : writer.cell(at, cell)
      bounds[count + i + 1] = at
    }
  }

  private addTexts(rows: Uint32Array, textAt: (row: number) => string): void {
    const { writer, bounds, count } = this
    for (let i = 0; i < rows.length; i++)
      bounds[count + i + 1] = writer.text(bounds[count + i], textAt(rows[i]))
  }
}

/** Writes as many events as `ends` has room for, and notes where each one ends. */
function join(
  out: DataView,
  from: number,
  parts: readonly Part[],
  end: Packed,
  values: Values,
  ends: Uint32Array,
) {
  const { bounds } = values
  const { view } = values.writer
  for (let event = 0, at = from; event < ends.length; event++) {
    for (let index = 0, value = event; index < parts.length; index++, value += ends.length) {
      at = putPacked(out, at, parts[index].before)
      at = putCopy(out, at, view, bounds[value], bounds[value + 1] - bounds[value])
    }
    at = putPacked(out, at, end)
    ends[event] = at
  }
}

/** Encodes the live rows of a batch as JSON Lines. */
export function createJsonEncoder(event: Structure): (batch: Pick<Batch, 'columns' | 'rows'>) => Encoded {
  const { parts, end } = split(event)
  const textLength = parts.reduce((sum, { before }) => sum + before.length, end.length)
  const values = new Values()
  let bytesPerEvent = 64

  return ({ columns, rows }) => {
    const out = new ByteWriter(rows.length * bytesPerEvent)
    const ends = new Uint32Array(rows.length)
    let length = 0
    for (let first = 0; first < rows.length; first += ROWS_AT_ONCE) {
      const some = rows.subarray(first, first + ROWS_AT_ONCE)
      values.clear(parts.length * some.length)
      for (const part of parts) values.add(part, columns, some)
      const size = values.bounds[values.count] + textLength * some.length
      out.reserve(length, size)
      join(out.view, length, parts, end, values, ends.subarray(first, first + some.length))
      length += size
    }
    if (length > 0) bytesPerEvent = Math.min(4096, Math.ceil((1.05 * length) / rows.length))
    return { bytes: out.upTo(length), ends }
  }
}

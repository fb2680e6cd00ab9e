// A decoded row as bytes, and back: each cell, its flaw, and last its origin, which few rows will ever need.
import v8 from 'node:v8'
import {
  allRows,
  type Batch,
  cellAt,
  type Flaw,
  missingCells,
  NO_WATERMARK,
  type Origin,
} from '../../core/batch.ts'
import { asBuffer } from '../../core/buffer.ts'
import { holdsDoubles, type RawField } from '../../core/format.ts'
import type { PackedOrigins } from '../../core/origins.ts'

const [MISSING, NUMBER, TEXT, OTHER] = [0, 1, 2, 3]
/** Half of a pair has no UTF-8. */
const SURROGATE = /[\ud800-\udfff]/

/** What is not missing, a number or plain text is serialised. */
type Part = null | number | string | Buffer

function partOf(value: unknown): Part {
  if (value === null || value === undefined || typeof value === 'number') return value ?? null
  return typeof value === 'string' && !SURROGATE.test(value) ? value : v8.serialize(value)
}

function put(bytes: Buffer, at: number, part: Part): number {
  bytes[at] =
    part === null ? MISSING : typeof part === 'number' ? NUMBER : typeof part === 'string' ? TEXT : OTHER
  if (part === null) return at + 1
  if (typeof part === 'number') return bytes.writeDoubleLE(part, at + 1)
  const length = typeof part === 'string' ? bytes.write(part, at + 5) : part.copy(bytes, at + 5)
  return bytes.writeUInt32LE(length, at + 1) + length
}

class PartReader {
  at = 0
  private readonly bytes: Buffer

  constructor(bytes: Buffer) {
    this.bytes = bytes
  }

  next(): unknown {
    const { bytes } = this
    const kind = bytes[this.at++]
    if (kind === MISSING) return null
    const from = this.at
    this.at += kind === NUMBER ? 8 : 4 + bytes.readUInt32LE(from)
    if (kind === NUMBER) return bytes.readDoubleLE(from)
    return kind === TEXT
      ? bytes.toString('utf8', from + 4, this.at)
      : v8.deserialize(Buffer.from(bytes.subarray(from + 4, this.at)))
  }
}

/** Packs the rows of one sort. The names of their files stay with it, and each row has only the number of its own. */
export class RowPacker {
  private readonly files: string[] = []

  /** How many bytes the row may take, and how to write it. */
  pack(
    batch: Batch,
    row: number,
    { position, raw, again }: Origin,
  ): [most: number, write: (bytes: Buffer, at: number) => number] {
    const { files } = this
    const isInFile =
      typeof position.file === 'string' && Object.keys(position).length === 2 && 'line' in position
    if (isInFile && files.at(-1) !== position.file) files.push(position.file as string)
    const parts = batch.columns.map((column) => partOf(cellAt(column, row)))
    parts.push(partOf(batch.flaws?.get(row)), partOf(raw), partOf(again))
    parts.push(isInFile ? files.length - 1 : null, isInFile ? position.line : JSON.stringify(position))
    let most = 0
    for (const part of parts) most += 9 + (typeof part === 'number' || part === null ? 0 : 3 * part.length)
    return [most, (bytes, from) => parts.reduce((at: number, part) => put(bytes, at, part), from)]
  }

  /** `first` is how many rows came before these. */
  unpack(rows: readonly Buffer[], fields: readonly RawField[], arrival: number, first: number): Batch {
    const size = rows.length
    const columns = fields.map((field) =>
      holdsDoubles(field) ? new Float64Array(size).fill(Number.NaN) : missingCells(size),
    )
    const flaws = new Map<number, Flaw>()
    const offsets = rows.map((bytes, row) => {
      const reader = new PartReader(bytes)
      for (const column of columns) {
        const cell = reader.next()
        if (cell !== null) column[row] = cell as number
      }
      const flaw = reader.next()
      if (flaw) flaws.set(row, flaw as Flaw)
      return reader.at
    })

    const origins = { kind: 'packed', first, rows, offsets, files: this.files } as const
    return { columns, size, rows: allRows(size), flaws, arrival, watermark: NO_WATERMARK, origins }
  }
}

export function unpackOrigin({ first, rows, offsets, files }: PackedOrigins, row: number): Origin {
  const reader = new PartReader(asBuffer(rows[row]).subarray(offsets[row]))
  const [raw, again, file, rest] = Array.from({ length: 4 }, () => reader.next())
  const position = file === null ? JSON.parse(rest as string) : { file: files[file as number], line: rest }
  return { position, raw, order: first + row, again: again ?? undefined } as Origin
}

// Shredded rows as a row group, and row groups as a footer.

import type { FileMetaData, RowGroup as GroupMetadata } from 'hyparquet'
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js'
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js'
import { writeMetadata } from 'hyparquet-writer/src/metadata.js'
import { serializeTCompactProtocol } from 'hyparquet-writer/src/thrift.js'
import type { Footer } from '../../core/format.ts'
import { checksumOf } from './checksum.ts'
import { Bytes, ColumnBuffer } from './column-buffer.ts'
import { type ColumnLayout, ELEMENTS, type Layout, UNITS_KEY } from './layout.ts'

export const MAGIC = Buffer.from('PAR1')

export type Compress = (bytes: Uint8Array) => Uint8Array

interface ChunkSummary {
  readonly size: number
  readonly unpackedSize: number
  readonly levels: number
  readonly nulls: number
  readonly range?: readonly [min: number, max: number]
}

interface GroupSummary {
  readonly rows: number
  readonly chunks: readonly ChunkSummary[]
}

const MOST_ROWS = 1 << 17
const MOST_BYTES = 1 << 24
const [DATA_PAGE, PLAIN, RLE] = [0, 0, 3]

function encodedLevels(levels: Uint8Array, max: number): Uint8Array {
  if (max === 0) return new Uint8Array()
  const writer = new ByteWriter()
  writer.appendUint32(0)
  const length = writeRleBitPackedHybrid(writer, levels, 32 - Math.clz32(max))
  writer.view.setUint32(0, length, true)
  return writer.getBytes()
}

function packedBits(truths: Uint8Array): Uint8Array {
  const bits = new Uint8Array(Math.ceil(truths.length / 8))
  for (let i = 0; i < truths.length; i++) bits[i >> 3] |= truths[i] << (i & 7)
  return bits
}

/** Each column of a group is one page, which is put together in `plain`. */
function pageOf(column: ColumnLayout, buffer: ColumnBuffer, compress: Compress, plain: Bytes) {
  const { definitions, repetitions, values, count, min, max } = buffer
  plain.length = 0
  plain.append(encodedLevels(repetitions.bytes, column.maxRepetition))
  plain.append(encodedLevels(definitions.bytes, column.maxDefinition))
  plain.append(column.kind === 'boolean' ? packedBits(values.bytes) : values.bytes)
  const packed = compress(plain.bytes)
  const header = new ByteWriter()
  serializeTCompactProtocol(header, {
    field_1: DATA_PAGE,
    field_2: plain.length,
    field_3: packed.length,
    field_4: checksumOf(packed),
    field_5: { field_1: definitions.length, field_2: PLAIN, field_3: RLE, field_4: RLE },
  })
  const summary: ChunkSummary = {
    size: header.offset + packed.length,
    unpackedSize: header.offset + plain.length,
    levels: definitions.length,
    nulls: definitions.length - count,
    range: Number.isFinite(min) && Number.isFinite(max) ? [min, max] : undefined,
  }
  return { pieces: [header.getBytes(), packed], summary }
}

export class RowGroup {
  rows = 0
  private readonly layout: Layout
  private readonly compress: Compress
  private readonly page = new Bytes()
  private readonly buffers: ColumnBuffer[]

  constructor(layout: Layout, compress: Compress) {
    this.layout = layout
    this.compress = compress
    this.buffers = layout.columns.map(() => new ColumnBuffer())
  }

  get isFull(): boolean {
    return this.rows >= MOST_ROWS || this.buffers.reduce((sum, { size }) => sum + size, 0) >= MOST_BYTES
  }

  add(shredded: Buffer): void {
    this.rows += shredded.readUInt32LE(0)
    this.buffers.reduce((at, buffer) => buffer.load(shredded, at), 4)
  }

  /** It is empty afterwards. */
  take(): { bytes: Buffer; summary: GroupSummary } {
    const { rows, buffers, layout, compress } = this
    const pages =
      rows === 0 ? [] : buffers.map((buffer, i) => pageOf(layout.columns[i], buffer, compress, this.page))
    for (const buffer of buffers) buffer.clear()
    this.rows = 0
    return {
      bytes: Buffer.concat(pages.flatMap(({ pieces }) => pieces)),
      summary: { rows, chunks: pages.map(({ summary }) => summary) },
    }
  }
}

type PlacedGroup = GroupSummary & { readonly offset: number }

function metadataOf({ columns }: Layout, { rows, chunks, offset }: PlacedGroup): GroupMetadata {
  let end = offset
  return {
    num_rows: BigInt(rows),
    total_byte_size: BigInt(chunks.reduce((sum, { unpackedSize }) => sum + unpackedSize, 0)),
    columns: chunks.map(({ size, unpackedSize, levels, nulls, range }, i) => {
      const start = BigInt(end)
      end += size
      return {
        file_offset: start,
        meta_data: {
          type: ELEMENTS[columns[i].kind].type,
          encodings: ['PLAIN', 'RLE'],
          path_in_schema: columns[i].path,
          codec: 'ZSTD',
          num_values: BigInt(levels),
          total_uncompressed_size: BigInt(unpackedSize),
          total_compressed_size: BigInt(size),
          data_page_offset: start,
          // A bound of zero must cover both of its signs.
          statistics: {
            null_count: BigInt(nulls),
            ...(range && { min_value: range[0] || -0, max_value: range[1] || 0 }),
          },
        },
      }
    }),
  }
}

export const footerOf = (layout: Layout): Footer<readonly PlacedGroup[]> => ({
  add: (groups = [], { offset, length, summary }) =>
    length === 0 ? groups : [...groups, { ...(summary as GroupSummary), offset }],

  bytes(groups = []) {
    const writer = new ByteWriter()
    const metadata: FileMetaData = {
      version: 1,
      created_by: 'streamconnect',
      schema: layout.elements,
      num_rows: BigInt(groups.reduce((sum, { rows }) => sum + rows, 0)),
      row_groups: groups.map((group) => metadataOf(layout, group)),
      key_value_metadata: [{ key: UNITS_KEY, value: JSON.stringify(layout.units) }],
      metadata_length: 0,
    }
    // The writer has the types of an older hyparquet.
    writeMetadata(writer, metadata as Parameters<typeof writeMetadata>[1])
    writer.appendBytes(MAGIC)
    return writer.getBytes()
  },
})

// Reads one column of a row group a page at a time, so a row group may be larger than memory.
import { createRequire } from 'node:module'
import { brotliDecompressSync, gunzipSync } from 'node:zlib'
import { decompress } from 'fzstd'
import type { ColumnMetaData, Compressors, PageHeader, SchemaTree } from 'hyparquet'
import { parquetHeader } from 'hyparquet/src/column.js'
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js'
import { readPlain } from 'hyparquet/src/plain.js'
import { getMaxDefinitionLevel, getMaxRepetitionLevel } from 'hyparquet/src/schema.js'
import { viewOf } from '../bytes/view.ts'
import { tooMuchHeld } from '../limits.ts'
import { checksumOf } from './checksum.ts'
import { type Content, Unreadable } from './content.ts'
import { checkRuns } from './runs.ts'
import { meaningOf } from './values.ts'

const require = createRequire(import.meta.url)

/** Snappy comes with hyparquet. */
const CODECS: Compressors = {
  GZIP: (bytes, size) => gunzipSync(bytes, { maxOutputLength: size || 1 }),
  BROTLI: (bytes, size) => brotliDecompressSync(bytes, { maxOutputLength: size || 1 }),
  ZSTD: (bytes, size) => decompress(bytes, new Uint8Array(size)),
  LZ4_RAW(bytes, size) {
    const sized = Buffer.concat([Buffer.alloc(4), bytes])
    sized.writeUInt32LE(size)
    return require('lz4-napi').uncompressSync(sized)
  },
}

/** A page's header states no length of its own, and may hold long values as statistics. */
const HEADER_SIZES = [1 << 10, 1 << 16, 1 << 24]

/** hyparquet trusts a header, and may never return if a length is missing. */
function isSound(header: PageHeader): boolean {
  const { dictionary_page_header: dictionary, data_page_header: first, data_page_header_v2: second } = header
  const own = { DICTIONARY_PAGE: dictionary, DATA_PAGE: first, DATA_PAGE_V2: second, INDEX_PAGE: undefined }[
    header.type
  ]
  const counts = [header.compressed_page_size, header.uncompressed_page_size, own?.num_values]
  if (second)
    counts.push(second.num_nulls, second.definition_levels_byte_length, second.repetition_levels_byte_length)
  return (
    own === (dictionary ?? first ?? second) &&
    counts.every((count) => Number.isInteger(count) && Number(count) >= 0)
  )
}

/** In a page of version 2, only what follows the levels is packed. */
function unpack(bytes: Buffer, header: PageHeader, codec: ColumnMetaData['codec']): Uint8Array {
  const { data_page_header_v2: second, uncompressed_page_size: size } = header
  if (!second) return decompressPage(bytes, size, codec, CODECS)
  const levels = second.repetition_levels_byte_length + second.definition_levels_byte_length
  if (second.is_compressed === false || levels === bytes.length) return bytes
  return Buffer.concat([
    bytes.subarray(0, levels),
    decompressPage(bytes.subarray(levels), size - levels, codec, CODECS),
  ])
}

export class ColumnCursor {
  /** Of the value that comes next. Behind the last, they are -1. */
  definition = -1
  repetition = -1
  private definitions: ArrayLike<number> = []
  private repetitions: ArrayLike<number> = []
  private values: ArrayLike<unknown> = []
  private dictionary?: readonly unknown[]
  private isIndexed = false
  private level = 0
  private levels = 0
  private value = 0
  private levelsLeft: number
  private offset: number
  private readonly maxDefinition: number
  private readonly read: (stored: never) => unknown
  private readonly content: Content
  private readonly chunk: ColumnMetaData
  private readonly path: SchemaTree[]
  private readonly limit: number

  constructor(content: Content, chunk: ColumnMetaData, path: SchemaTree[], limit: number) {
    const { codec } = chunk
    if (codec !== 'UNCOMPRESSED' && codec !== 'SNAPPY' && !CODECS[codec])
      throw new Unreadable(
        `it is packed with ${codec}. Write it with Snappy, Zstandard, gzip, Brotli or LZ4_RAW`,
      )
    this.content = content
    this.chunk = chunk
    this.path = path
    this.limit = limit
    this.read = meaningOf(path[path.length - 1].element).read
    this.maxDefinition = getMaxDefinitionLevel(path)
    this.levelsLeft = Number(chunk.num_values)
    this.offset = Number(chunk.dictionary_page_offset || chunk.data_page_offset)
    this.look()
  }

  /** Null where there is no value. */
  take(): unknown {
    if (this.definition < 0) throw new Error('a column has too few values')
    let value: unknown = null
    if (this.definition === this.maxDefinition) {
      const stored = this.values[this.value++]
      value = this.isIndexed ? this.dictionary?.[stored as number] : this.read(stored as never)
      if (stored === undefined || value === undefined) throw new Error('a page has too few values')
    }
    this.level++
    this.look()
    return value
  }

  private look(): void {
    while (this.level === this.levels && this.levelsLeft > 0) this.readPage()
    const isOver = this.level === this.levels
    this.definition = isOver
      ? -1
      : this.definitions.length
        ? this.definitions[this.level]
        : this.maxDefinition
    this.repetition = isOver ? -1 : this.repetitions.length ? this.repetitions[this.level] : 0
  }

  private readHeader() {
    for (const size of HEADER_SIZES) {
      const bytes = this.content.read(this.offset, Math.min(size, this.content.size - this.offset))
      const reader = { view: viewOf(bytes), offset: 0 }
      try {
        const header = parquetHeader(reader)
        if (reader.offset >= bytes.length || !isSound(header)) continue
        this.offset += reader.offset
        return header
      } catch {}
    }
    throw new Error('a page has no header')
  }

  private readPage(): void {
    const header = this.readHeader()
    const { compressed_page_size: size, uncompressed_page_size: unpackedSize, crc } = header
    if (Math.max(size, unpackedSize) > this.limit)
      throw new Unreadable(tooMuchHeld('a page takes', this.limit))
    const bytes = this.content.read(this.offset, size)
    this.offset += size
    if (crc !== undefined && crc !== checksumOf(bytes)) throw new Error("a page's checksum is wrong")

    const { type, codec } = this.chunk
    const { element } = this.path[this.path.length - 1]
    const unpacked = unpack(bytes, header, codec)
    const {
      dictionary_page_header: dictionary,
      data_page_header: first,
      data_page_header_v2: second,
    } = header
    const { num_values: count = 0, encoding = '' } = dictionary ?? first ?? second ?? {}
    if (count > (dictionary ? unpackedSize * 8 : Math.min(this.levelsLeft, this.limit)))
      throw new Error('a page has too many values')
    if (dictionary) {
      const stored = readPlain({ view: viewOf(unpacked), offset: 0 }, type, count, element.type_length)
      this.dictionary = Array.from(stored as ArrayLike<unknown>, (each) => this.read(each as never))
    } else if (first || second) {
      checkRuns(unpacked, header, getMaxRepetitionLevel(this.path), this.maxDefinition)
      const column = { type, element, schemaPath: this.path, codec: 'UNCOMPRESSED' } as never
      const page = first ? readDataPage(unpacked, first, column) : readDataPageV2(unpacked, header, column)
      this.definitions = page.definitionLevels ?? []
      this.repetitions = page.repetitionLevels ?? []
      this.values = page.dataPage
      this.isIndexed = encoding.endsWith('_DICTIONARY')
      this.level = this.value = 0
      this.levels = count
      this.levelsLeft -= count
    }
  }
}

// The records of a Parquet file, put together from its columns.
import { type FileMetaData, parquetMetadata, parquetSchema, type SchemaTree } from 'hyparquet'
import { isListLike, isMapLike } from 'hyparquet/src/schema.js'
import { EACH, type RawField } from '../../core/format.ts'
import { UNIT_NAMESPACE } from '../../units/catalogue.ts'
import { tooMuchHeld } from '../limits.ts'
import type { Tree } from '../tree/values.ts'
import { type Content, Unreadable } from './content.ts'
import { UNITS_KEY } from './layout.ts'
import { ColumnCursor } from './pages.ts'
import { meaningOf } from './values.ts'

type Read = () => unknown

function readFooter({ read, size }: Content, limit: number): FileMetaData {
  const [head, tail] = size < 12 ? [] : [read(0, 4), read(size - 4, 4)].map(String)
  if (head === 'PARE') throw new Unreadable('it is encrypted')
  if (head !== undefined && head !== 'PAR1')
    throw new Unreadable('it does not start with PAR1, as Parquet does')
  if (tail !== 'PAR1') throw new Unreadable('it has no footer, so it is cut short or still being written')
  const length = read(size - 8, 4).readUInt32LE() + 8
  if (length > limit && length < size) throw new Unreadable(tooMuchHeld('its footer takes', limit))
  return parquetMetadata(new Uint8Array(read(size - length, length)).buffer, { geoparquet: false })
}

/** In the usual three levels, a list's repeated group only wraps the item. Older writers have the item there. */
function itemOf(list: SchemaTree): SchemaTree {
  const [repeated] = list.children
  const isWrapper = repeated.children.length === 1 && !/^array$|_tuple$/.test(repeated.element.name)
  return isWrapper ? repeated.children[0] : repeated
}

/** Assembles one field from the levels of its columns, which it adds to `cursors`. */
function fieldReader(
  path: SchemaTree[],
  cursors: ColumnCursor[],
  open: (path: SchemaTree[]) => ColumnCursor,
): Read {
  const [parent, node] = path.slice(-2)
  const from = cursors.length
  const parts = node.children.map((child) => fieldReader([...path, child], cursors, open))
  if (parts.length === 0) cursors.push(open(path))
  const own = cursors.slice(from)
  const [first] = own

  let read: Read = () => Object.fromEntries(parts.map((part, i) => [node.children[i].element.name, part()]))
  if (parts.length === 0) read = () => first.take()
  else if (isListLike(node) || (isListLike(parent) && itemOf(parent) !== node)) read = parts[0]
  else if (isMapLike(node))
    read = () => Object.fromEntries((parts[0]() as Tree[]).map((pair) => Object.values(pair)))

  const kinds = path.slice(1).map(({ element }) => element.repetition_type)
  const definition = kinds.filter((kind) => kind !== 'REQUIRED').length
  const repetition = kinds.filter((kind) => kind === 'REPEATED').length
  function isAbsent(): boolean {
    if (first.definition >= definition) return false
    for (const cursor of own) cursor.take()
    return true
  }
  if (kinds.at(-1) !== 'REPEATED') return () => (isAbsent() ? null : read())
  return () => {
    if (isAbsent()) return []
    const items = [read()]
    while (first.repetition === repetition) items.push(read())
    return items
  }
}

export class ParquetFile {
  private readonly content: Content
  private readonly limit: number
  private readonly metadata: FileMetaData
  private readonly root: SchemaTree
  private readonly units: ReadonlyMap<string, unknown>

  constructor(content: Content, limit: number) {
    this.content = content
    this.limit = limit
    this.metadata = readFooter(content, limit)
    this.root = parquetSchema(this.metadata)
    const units = this.metadata.key_value_metadata?.find(({ key }) => key === UNITS_KEY)?.value
    this.units = new Map(Object.entries(JSON.parse(units ?? '{}')))
  }

  get names(): string[] {
    return this.root.children.map(({ element }) => element.name)
  }

  unitAt(path: RawField['path']): string | undefined {
    const unit = this.units.get(path.filter((step) => step !== EACH).join('.'))
    return typeof unit === 'string' ? unit.replace(UNIT_NAMESPACE, '') : undefined
  }

  typeAt(path: RawField['path']) {
    const node = path.reduce<SchemaTree | undefined>(
      (parent, step) =>
        parent && isListLike(parent)
          ? itemOf(parent)
          : parent?.children.find(({ element }) => element.name === step),
      this.root,
    )
    return node?.children.length === 0 ? meaningOf(node.element).type : undefined
  }

  /** With these of its `names` alone. The other columns are not read. */
  *records(names: readonly string[]): Generator<Tree> {
    const { root, content, limit, metadata } = this
    const fields = root.children.filter(({ element }) => names.includes(element.name))
    const blank = Object.fromEntries(fields.map(({ element }) => [element.name, null]))
    const keys = fields.map(({ element }) => element.name)
    if (metadata.row_groups.reduce((sum, group) => sum + group.num_rows, 0n) !== metadata.num_rows)
      throw new Error('its counts of rows disagree')
    for (const group of metadata.row_groups) {
      const chunks = new Map(
        group.columns.map(({ meta_data }) => [meta_data?.path_in_schema.join('\0'), meta_data]),
      )
      const cursors: ColumnCursor[] = []
      const open = (path: SchemaTree[]) => {
        const chunk = chunks.get(path[path.length - 1].path.join('\0'))
        if (!chunk) throw new Error('a row group lacks a column')
        return new ColumnCursor(content, chunk, path, limit)
      }
      const readers = fields.map((field) => fieldReader([root, field], cursors, open))
      for (let left = Number(group.num_rows); left > 0; left--) {
        const record: Tree = { ...blank }
        for (let i = 0; i < keys.length; i++) record[keys[i]] = readers[i]()
        yield record
      }
      if (cursors.some(({ definition }) => definition >= 0)) throw new Error('a column has too many values')
    }
  }
}

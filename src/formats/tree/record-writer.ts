import { EACH, type Frame, type RawField, type RowWriter } from '../../core/format.ts'
import type { Path } from '../../core/schema.ts'
import { createLayoutWatch } from './layout.ts'
import { type Row, recordOf } from './row.ts'
import { CLOSED, childOf, digitsOf, isObject, TEXT, type Tree, valueAt } from './values.ts'

export interface TreeRecord {
  readonly value: unknown
  readonly line: number
  /** Its text. Without it, dead letters show the value as JSON. */
  readonly raw?: string
  /** What is known so far of the objects around it, the document's root first. */
  readonly scopes: readonly Tree[]
  /** Its key in an object of records. */
  readonly key?: string
  /** What `"*"` stands for on the way to it, or its index in an array. */
  readonly label?: string
  /** Why it cannot be read. */
  readonly problem?: string
  /** In place of what `framingOf` would give. */
  readonly framing?: Frame
}

export interface TreeOptions {
  readonly keyName?: string
  /** In XML, one element may be a list of one, and a value may have attributes. */
  readonly isMarkup?: boolean
  /** With false, a change of keys is no drift. */
  readonly isUniform?: boolean
  framingOf?(record: TreeRecord): Frame
  /** Is asked about each object that stands where one value is described. */
  convert?(value: unknown, column: number): unknown
}

const hasGap = (value: unknown): boolean =>
  value === undefined || (Array.isArray(value) && value.some(hasGap))

/** Finds the described values of records, and writes their rows. */
export class RecordWriter {
  private readonly columns: readonly number[]
  private readonly outward: readonly number[]
  private readonly takesArrays: boolean
  private readonly watchLayout: (record: Tree) => void
  private readonly fields: readonly RawField[]
  private readonly rows: RowWriter
  private readonly options: TreeOptions
  /** Some field is not simply the value at its path. */
  private readonly needsRecord: boolean
  private rowLayout?: { places: Row['places']; cells: readonly number[] }
  private isWriting = false
  private readonly stepped?: RawField
  private seriesOwner?: Tree

  constructor(fields: readonly RawField[], rows: RowWriter, options: TreeOptions) {
    this.fields = fields
    this.rows = rows
    this.options = options
    this.columns = fields.flatMap((field, column) => (field.supplied ? [] : column))
    this.outward = this.columns.filter((column) => fields[column].terms.outer || fields[column].isUnit)
    this.stepped = fields.find(({ terms }) => terms.step)
    this.takesArrays = fields.some(({ terms }) => terms.column !== undefined)
    this.needsRecord = this.takesArrays || fields.some(({ terms }) => terms.parts || terms.outer)
    this.watchLayout =
      options.isUniform === false ? () => {} : createLayoutWatch((layout) => rows.layout(layout))
  }

  /** The name of a value that the record needs from around it, and that has not come yet. */
  awaited(given: TreeRecord): string | undefined {
    const record = this.withBareValue(given)
    if (record.problem || record.scopes.length === 0) return undefined
    this.isWriting = false
    const column = this.outward.find(
      (each) => this.mayYetCome(record, each) && hasGap(this.valueOf(record, each)),
    )
    return column === undefined ? undefined : this.fields[column].name
  }

  private mayYetCome({ scopes }: TreeRecord, column: number): boolean {
    const { outer } = this.fields[column].terms
    return typeof outer !== 'number' || (outer <= scopes.length && !(CLOSED in scopes[scopes.length - outer]))
  }

  /** The records of one list are a series. Where a start is further out, so are all the records under it. */
  private watchSeries({ scopes }: TreeRecord): void {
    const { outer } = this.stepped?.terms ?? {}
    const owner = outer === true ? scopes[0] : scopes.at(-(outer || 1))
    if (owner && owner !== this.seriesOwner) this.rows.startSeries?.()
    this.seriesOwner = owner ?? this.seriesOwner
  }

  /** A bare value in an object of records, as in `{ "2026-05-17": 21.5 }`, is the raw property `value`. */
  private withBareValue(record: TreeRecord): TreeRecord {
    const { key, value } = record
    const isBare = key !== undefined && !isObject(value) && !Array.isArray(value)
    return isBare && this.fields.some(({ name }) => name === 'value')
      ? { ...record, value: { value } }
      : record
  }

  write(given: TreeRecord): void {
    const record = this.withBareValue(given)
    if (this.stepped) this.watchSeries(record)
    const { value, line, raw = given.value } = record
    const { rows } = this
    const problem = record.problem ?? this.whyNoRecord(value)
    rows.framing = record.framing ?? (record.problem ? undefined : this.options.framingOf?.(record))
    rows.start(line, raw)
    this.isWriting = true
    if (problem) rows.reject(problem)
    else for (const column of this.columns) rows.set(column, this.valueOf(record, column))
    if (!problem && isObject(value)) this.watchLayout(value)
  }

  /** As `write` for the record that the row stands for, but that its layout is not watched. */
  writeRow(row: Row): void {
    const record = { value: row, line: 1, scopes: [] }
    if (this.needsRecord) {
      this.write({ ...record, value: recordOf(row) })
      return
    }
    const { rows, columns, fields } = this
    if (this.rowLayout?.places !== row.places)
      this.rowLayout = {
        places: row.places,
        cells: columns.map((column) => row.places.get(fields[column].path) ?? -1),
      }
    const { cells } = this.rowLayout
    rows.framing = this.options.framingOf?.(record)
    rows.start(1, row)
    for (let i = 0; i < columns.length; i++) rows.set(columns[i], row.cells[cells[i]])
  }

  private whyNoRecord(value: unknown): string | undefined {
    if (!Array.isArray(value)) return isObject(value) ? undefined : 'the record is not a JSON object'
    return this.takesArrays
      ? undefined
      : 'the record is an array, not a JSON object. Give each property its sc:column'
  }

  private valueOf({ value, scopes, label, key = label }: TreeRecord, column: number): unknown {
    const { path, terms, isUnit } = this.fields[column]
    if (key !== undefined && path[0] === this.options.keyName && !isUnit) return key
    if (terms.column !== undefined) return this.plain(childOf(value, terms.column), column)
    if (typeof terms.outer === 'number')
      return this.find(scopes.at(-terms.outer), column, 0, scopes.slice(0, -terms.outer))
    return terms.outer ? this.find(scopes[0] ?? value, column, 0, []) : this.find(value, column, 0, scopes)
  }

  /** `around` holds the objects that enclose `value`, and is kept up only for a unit. */
  private find(value: unknown, column: number, depth: number, around: readonly unknown[]): unknown {
    const { path, terms, isUnit } = this.fields[column]
    if (value === null || value === undefined) return isUnit ? null : value
    if (depth === path.length)
      return isUnit ? this.unitOf([...around, value], column) : this.plain(value, column)
    const step = path[depth]
    if (step === EACH) {
      const items = this.options.isMarkup && !Array.isArray(value) ? [value] : value
      if (Array.isArray(items)) return items.map((item) => this.find(item, column, depth + 1, around))
    } else if (terms.parts && !isUnit && depth === path.length - 1)
      return this.join(value, terms.parts, column)
    else if (isObject(value) || (this.options.isMarkup && !Array.isArray(value))) {
      const child = isObject(value) ? childOf(value, step) : step === TEXT ? value : undefined
      return this.find(child, column, depth + 1, isUnit ? [...around, value] : around)
    } else if (isUnit && depth === 0 && this.takesArrays) return this.unitOf([...around, value], column)
    if (this.isWriting)
      this.rows.refuse(column, value, `stands where ${step === EACH ? 'a list' : 'an object'} is described`)
    return null
  }

  private unitOf(around: readonly unknown[], column: number): unknown {
    const [path] = this.fields[column].terms.parts as Path[]
    const units = around.map((scope) => valueAt(scope, path))
    return this.plain(
      units.findLast((unit) => unit !== undefined),
      column,
    )
  }

  private join(owner: unknown, parts: readonly Path[], column: number): unknown {
    const values = parts.map((path) => this.plain(valueAt(owner, path), column))
    if (values.length === 1 || values.includes(undefined)) return values.length === 1 ? values[0] : undefined
    return values.find((value) => value && typeof value === 'object') ?? values.join(' ').trim()
  }

  private plain(found: unknown, column: number): unknown {
    if (typeof found !== 'object') return found
    const value = this.options.convert ? this.options.convert(found, column) : found
    if (this.options.isMarkup && isObject(value)) {
      const hasChildren = Object.keys(value).some((key) => key[0] !== '@' && key !== TEXT)
      return hasChildren ? value : (value[TEXT] ?? null)
    }
    const digits = digitsOf(value)
    if (digits === undefined || this.fields[column].type !== 'any') return digits ?? value
    return digits.includes('.') || digits.length > 100 ? Number(digits) : BigInt(digits)
  }
}

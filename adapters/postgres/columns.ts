// The table that a sensor's events ask for.
import { type EventSchema, type Objection, show, slotsOf } from '../../src/plugin.ts'
import type { ServerSettings } from '../sql/address.ts'

export interface PostgresSettings extends ServerSettings {
  readonly tableName?: string
  readonly schemaName?: string
  readonly upsert: boolean
}

export type ColumnType =
  'timestamptz' | 'boolean' | 'integer' | 'bigint' | 'double precision' | 'text' | 'jsonb'

export interface Column {
  readonly name: string
  readonly type: ColumnType
  /** The model states no type, so a column of any will do. */
  readonly isUntyped: boolean
  /** The IRI of its unit. */
  readonly unit?: string
  readonly role?: 'time' | 'key'
}

const TYPES: Record<string, ColumnType> = {
  dateTime: 'timestamptz',
  boolean: 'boolean',
  int: 'integer',
  integer: 'bigint',
  long: 'bigint',
  string: 'text',
  any: 'text',
}
export const UNITS = 'http://qudt.org/vocab/unit/'
/** The server would cut a longer name short, with no error. */
const LONGEST_NAME = 63

/** One for each of `slotsOf(schema.event)`. */
export function columnsOf({ event, timeColumn, keyColumns }: EventSchema): Column[] {
  return slotsOf(event).map(({ path, shape }) => {
    const name = path.join('_')
    if (shape.kind === 'list') {
      const unit = shape.items.kind === 'leaf' ? shape.items.unit : undefined
      return { name, type: 'jsonb', isUntyped: false, unit: unit && UNITS + unit }
    }
    const role = shape.column === timeColumn ? 'time' : keyColumns.includes(shape.column) ? 'key' : undefined
    const type = TYPES[shape.type] ?? 'double precision'
    return { name, type, isUntyped: shape.type === 'any', unit: shape.unit && UNITS + shape.unit, role }
  })
}

/** Without all of them, it would replace the rows of other devices or times. */
export function checkUpsert({ upsert }: PostgresSettings, schema: EventSchema): Objection[] {
  const identifying = columnsOf(schema).filter(({ role }) => role)
  if (!upsert || identifying.length === new Set([schema.timeColumn, ...schema.keyColumns]).size) return []
  const message = 'sc:upsert finds a row by its keys and timestamp, and one of those is hidden. Publish it'
  return [{ term: 'upsert', message }]
}

export function checkNames(
  { tableName, schemaName = '' }: PostgresSettings,
  schema: EventSchema,
): Objection[] {
  const names = columnsOf(schema).map(({ name }) => name)
  const unfit = [tableName ?? schema.name, schemaName, ...names].filter(
    (name) => Buffer.byteLength(name) > LONGEST_NAME || name.includes('\0'),
  )
  const repeated = names.filter((name, i) => names.indexOf(name) < i)
  return [
    ...unfit.map(
      (name) =>
        `PostgreSQL takes names of up to ${LONGEST_NAME} bytes with no NUL, unlike ${show(name)}. Rename it`,
    ),
    ...repeated.map((name) => `two values would both go to the column ${show(name)}. Rename one`),
  ].map((message) => ({ term: 'url', message }))
}

import pg from 'pg'
import { type Clock, parseExactly } from '../../src/plugin.ts'
import type { ServerSettings } from './address.ts'
import {
  type Cell,
  type Column,
  type Database,
  exactNumber,
  ROWS_AT_ONCE,
  type Statement,
} from './database.ts'
import { createPostgresClient, hangUp } from './postgres-client.ts'
import { inTime } from './server.ts'

type Reading = Omit<Column, 'name'>

const asIs = (cell: Cell) => cell
const INTEGER: Reading = { kind: 'integer', valueOf: exactNumber }
const FLOAT: Reading = { kind: 'number', valueOf: Number }
const JSON_VALUE: Reading = { kind: 'other', valueOf: (cell) => parseExactly(`${cell}`) }
const TEXT: Reading = { kind: 'other', valueOf: asIs }

/** The ids of a type and of its arrays, as `pg_type` has them. */
const TYPES: readonly [type: number, array: number, reading: Reading][] = [
  [16, 1000, { kind: 'other', valueOf: (cell) => cell === 't' }],
  [17, 1001, { kind: 'other', valueOf: (cell) => `${cell}`.slice('\\x'.length) }],
  [20, 1016, INTEGER],
  [21, 1005, INTEGER],
  [23, 1007, INTEGER],
  [25, 1009, TEXT],
  [114, 199, JSON_VALUE],
  [700, 1021, FLOAT],
  [701, 1022, FLOAT],
  [1043, 1015, TEXT],
  [1082, 1182, { kind: 'time', valueOf: asIs }],
  [1114, 1115, { kind: 'time', valueOf: asIs }],
  [1184, 1185, { kind: 'instant', valueOf: asIs }],
  [1700, 1231, { kind: 'number', valueOf: exactNumber }],
  [3802, 3807, JSON_VALUE],
]
const NUMERIC = 1700
const TEXT_ARRAY = 1009 as number
/** A server or a user may have other ways of writing values. */
const SESSION = 'SET DateStyle = ISO; SET extra_float_digits = 3; SET bytea_output = hex'

function readingOf(id: number): Reading {
  const [type, , reading = TEXT] = TYPES.find(([own, array]) => id === own || id === array) ?? [id]
  if (type === id) return reading
  const items = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(items) : value === null ? null : reading.valueOf(value as string)
  const parse = pg.types.getTypeParser(TEXT_ARRAY)
  return { kind: 'other', valueOf: (cell) => items(parse(`${cell}`)) }
}

/** The low bits of a type's modifier are its scale plus 4. */
const isWholeNumeric = ({ dataTypeID, dataTypeModifier }: pg.FieldDef) =>
  dataTypeID === NUMERIC && (dataTypeModifier & 0xffff) === 4

export function openPostgres(settings: ServerSettings, clock: Clock): Database {
  const client = createPostgresClient(settings)
  const run = (text: string) => inTime(client.query({ text, rowMode: 'array' }), settings, clock)

  async function declare({ text, values }: Statement): Promise<void> {
    await run('BEGIN READ ONLY')
    // The extended protocol takes one statement, so a query cannot end the transaction and go on.
    const query = {
      text: `DECLARE result NO SCROLL CURSOR FOR ${text}`,
      values: [...values],
      queryMode: 'extended',
    }
    await inTime(client.query(query), settings, clock)
  }

  return {
    quote: pg.escapeIdentifier,
    // Beside a date, a time would be cut to its day.
    parameter: (position, kind) => `$${position}${kind === 'time' ? '::timestamp' : ''}`,
    async connect() {
      await inTime(client.connect(), settings, clock)
      await run(SESSION)
    },
    async columnsOf(statement) {
      await declare(statement)
      const { fields } = await run('FETCH 1 FROM result')
      await run('ROLLBACK')
      return fields.map((field) => ({
        name: field.name,
        ...readingOf(field.dataTypeID),
        isHuge: isWholeNumeric(field),
      }))
    },
    async *rowsOf(statement) {
      await declare(statement)
      for (let count = ROWS_AT_ONCE; count === ROWS_AT_ONCE; ) {
        const { rows } = await run(`FETCH ${ROWS_AT_ONCE} FROM result`)
        count = rows.length
        // So that a slow reader of the last rows does not keep the transaction open.
        if (count < ROWS_AT_ONCE) await run('ROLLBACK')
        yield rows
      }
    },
    close: () => hangUp(client),
  }
}

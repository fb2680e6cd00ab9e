// One connection's reading of a query: all its rows, or those that are new to a cursor.
import {
  type Delivery,
  digestOf,
  FatalError,
  listOf,
  type RawField,
  show,
  typedRecord,
} from '../../src/plugin.ts'
import { Cursor, type CursorPosition } from './cursor.ts'
import type { Cell, Column, Database } from './database.ts'
import type { Query } from './query.ts'
import { overlapOf, type SqlPollSettings } from './settings.ts'

/** Without a cursor, a data set goes on after so many rows, provided that they are the same again. */
interface CountPosition {
  readonly rows: number
  readonly digest: string
}

export interface Reading {
  readonly database: Database
  readonly query: Query
  readonly columns: readonly Column[]
  readonly settings: SqlPollSettings
  readonly fields: readonly RawField[]
  /** Says each thing once. */
  warn(message: string): void
}

function indexOf(columns: readonly Column[], name: string): number {
  const found = [...columns.keys()].filter((i) => columns[i].name === name)
  if (found.length === 1) return found[0]
  const names = listOf(columns.map((column) => show(column.name)))
  throw new FatalError(
    `the query has ${found.length ? 'more than one' : 'no'} column ${show(name)}. It has ${names}`,
  )
}

/** The columns that the model reads. While it is being guessed, all. */
function describedIn({ columns, fields }: Reading): number[] {
  const names = fields.flatMap(({ supplied, isUnit, path, terms }) => {
    const own = supplied ? [] : (terms.parts ?? [path]).map(([name]) => `${name}`)
    // A unit may stand inside a JSON column.
    return isUnit ? own.filter((name) => columns.some((column) => column.name === name)) : own
  })
  return fields.length > 0 ? [...new Set(names)].map((name) => indexOf(columns, name)) : [...columns.keys()]
}

function recordOf(columns: readonly Column[], described: readonly number[], row: readonly Cell[]) {
  return Object.fromEntries(
    described.map((i) => [columns[i].name, row[i] === null ? null : columns[i].valueOf(row[i])]),
  )
}

const CHANGED =
  'the query no longer begins with the rows that have been read. Give it an ORDER BY or sc:since, and use --reset-state'

/** Reads all rows each time it is called. A data set passes over those that it has had. */
export function readAll(reading: Reading, finite: boolean, saved: CountPosition | undefined) {
  const { database, query, columns } = reading
  const described = describedIn(reading)
  return async function* (): AsyncGenerator<Delivery> {
    let position: CountPosition = { rows: 0, digest: '' }
    const passed = saved?.rows ?? 0
    for await (const rows of database.rowsOf(query.whole)) {
      const taken = rows.flatMap((row) => {
        position = { rows: position.rows + 1, digest: finite ? digestOf([position.digest, row]) : '' }
        if (position.rows === passed && position.digest !== saved?.digest) throw new FatalError(CHANGED)
        return position.rows > passed ? { row, position } : []
      })
      const chunks = taken.map(({ row, position }) =>
        typedRecord(recordOf(columns, described, row), { position: { row: position.rows } }),
      )
      if (chunks.length > 0)
        yield { chunks, checkpointAfter: finite ? (count) => taken[count - 1]?.position : undefined }
    }
    if (position.rows < passed) throw new FatalError(CHANGED)
  }
}

/** Reads the rows that are new, each time it is called. */
export async function readNew(reading: Reading, saved: CursorPosition | undefined) {
  const { database, query, columns, settings, warn } = reading
  const { nextFrom, initial } = settings.since as NonNullable<SqlPollSettings['since']>
  const described = describedIn(reading)
  const onShortened = () => warn('more rows lie within sc:overlap than are remembered, so it is shortened')
  const cursor = new Cursor(columns, indexOf(columns, `${nextFrom[0]}`), overlapOf(settings), onShortened)
  const { column } = cursor
  let position = saved ?? { marks: [] }

  async function hasRow(test: string, value?: string): Promise<boolean> {
    let count = 0
    for await (const rows of database.rowsOf(query.where(column, [[test, value]], 'LIMIT 1')))
      count += rows.length
    return count > 0
  }

  if (await hasRow('IS NULL')) warn(`some rows have no ${column.name}, and so are never read`)
  return async function* (): AsyncGenerator<Delivery> {
    const { from } = position
    const start = from === undefined ? (['IS NOT NULL'] as const) : (['>=', from] as const)
    const statement = query.where(column, initial === undefined ? [start] : [start, ['>', `${initial}`]])
    for await (const rows of cursor.newAmong(database.rowsOf(statement), position)) {
      const [before, marks] = [position, rows.map(cursor.markOf)]
      const whole = cursor.after(before, marks)
      position = whole
      const chunks = rows.map((row, i) =>
        typedRecord(recordOf(columns, described, row), { position: { [column.name]: marks[i][0] } }),
      )
      yield {
        chunks,
        checkpointAfter: (count) =>
          count === marks.length ? whole : cursor.after(before, marks.slice(0, count)),
      }
    }
    const highest = position.marks.at(-1)?.[0]
    if (
      highest !== undefined &&
      position.from === from &&
      !(await hasRow('>=', highest)) &&
      (await hasRow('<', from))
    )
      warn(
        `${column.name} had reached ${highest}, and now all rows are below that. If it has started again, use --reset-state`,
      )
  }
}

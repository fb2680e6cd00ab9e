// Makes a table ready for a sensor's events, and writes lines to it.
import { digestOf, type EventSchema, type Log, show, Unusable } from '../../src/plugin.ts'
import { type Column, columnsOf } from './columns.ts'
import { compareColumns, EXISTING_COLUMNS, type ExistingColumn } from './fit.ts'
import { literal, quote, type Session } from './session.ts'

export interface Table {
  readonly columns: readonly Column[]
  /** All of them or none. */
  write(lines: Iterable<Buffer>): Promise<void>
}

const NO_UNIQUE_INDEX = /^42P10$/

/** Numbers the rows of one write, of which the last with the same keys and timestamp wins. */
const ARRIVAL = 'streamconnect_arrival'

const namesOf = (columns: readonly Column[]) => columns.map(({ name }) => quote(name)).join(', ')
const definitionOf = ({ name, type }: Column) => `${quote(name)} ${type}`

async function addColumns(
  session: Session,
  table: string,
  added: readonly Column[],
  isNew: boolean,
): Promise<void> {
  if (isNew) {
    await session.run(`CREATE TABLE ${table} (${added.map(definitionOf)})`)
    // It makes a query for a stretch of time quick, and costs a write next to nothing.
    for (const { name, role } of added)
      if (role === 'time') await session.run(`CREATE INDEX ON ${table} USING brin (${quote(name)})`)
  } else if (added.length > 0)
    await session.run(`ALTER TABLE ${table} ${added.map((column) => `ADD ${definitionOf(column)}`)}`)
  for (const { name, unit } of added)
    if (unit) await session.run(`COMMENT ON COLUMN ${table}.${quote(name)} IS ${literal(unit)}`)
}

/** COPY cannot replace rows, so they pass through a table of this connection's own. */
async function upserting(
  session: Session,
  table: string,
  columns: readonly Column[],
): Promise<Table['write'] | Unusable> {
  const [names, identity] = [namesOf(columns), namesOf(columns.filter(({ role }) => role))]
  const arrivals = `pg_temp.arrivals_${digestOf([table, columns])}`
  const updates = columns.map(({ name }) => `${quote(name)} = excluded.${quote(name)}`)
  const move = `WITH moved AS (DELETE FROM ${arrivals} RETURNING *)
    INSERT INTO ${table} (${names}) OVERRIDING SYSTEM VALUE
    SELECT DISTINCT ON (${identity}) ${names} FROM moved ORDER BY ${identity}, ${ARRIVAL} DESC
    ON CONFLICT (${identity}) DO UPDATE SET ${updates}`
  await session.run(`CREATE TEMP TABLE IF NOT EXISTS ${arrivals} ON COMMIT DELETE ROWS AS SELECT ${names} FROM ${table} LIMIT 0;
    ALTER TABLE ${arrivals} ADD IF NOT EXISTS ${ARRIVAL} bigserial`)
  if (await session.attempt(NO_UNIQUE_INDEX, () => session.run(move))) {
    const error = await session.attempt(/^(0A|23|42)/, () =>
      session.run(`CREATE UNIQUE INDEX ON ${table} (${identity})`),
    )
    if (error)
      return new Unusable(
        `sc:upsert needs a unique index on ${table} (${identity}), and the server says: ${error.message}`,
      )
  }
  return async (lines) => {
    await session.copy(`COPY ${arrivals} (${names}) FROM STDIN`, lines)
    await session.run(move)
  }
}

/** Call it in a transaction. */
export async function prepareTable(
  session: Session,
  schema: EventSchema,
  log: Pick<Log, 'warn'>,
): Promise<Table | Unusable> {
  const { tableName = schema.name, upsert } = session.settings
  const [table, columns] = [session.nameOf(tableName), columnsOf(schema)]
  const existing = await session.run<ExistingColumn>(EXISTING_COLUMNS, [table])
  const { misfits, warnings } = compareColumns(columns, existing)
  if (misfits.length > 0) {
    const advice = 'Change the table or the model, or set another sc:tableName'
    return new Unusable(
      [`the table ${show(tableName)} does not fit the events of ${schema.name}:`, ...misfits, advice].join(
        '\n  ',
      ),
    )
  }
  for (const warning of warnings) log.warn(`in the table ${show(tableName)}, ${warning}`)
  const added = columns.filter(({ name }) => !existing.some((column) => column.name === name))
  await addColumns(session, table, added, existing.length === 0)
  const write = upsert
    ? await upserting(session, table, columns)
    : (lines: Iterable<Buffer>) => session.copy(`COPY ${table} (${namesOf(columns)}) FROM STDIN`, lines)
  return write instanceof Unusable ? write : { columns, write }
}

import { pipeline } from 'node:stream/promises'
import pg from 'pg'
import { from as copyFrom } from 'pg-copy-streams'
import type { Clock } from '../../src/plugin.ts'
import { createPostgresClient, hangUp } from '../sql/postgres-client.ts'
import { inTime, sqlStateOf } from '../sql/server.ts'
import type { PostgresSettings } from './columns.ts'

export const { escapeIdentifier: quote, escapeLiteral: literal } = pg

/** One connection, on which no statement is waited for without end. */
export class Session {
  readonly settings: PostgresSettings
  private readonly client: pg.Client
  private readonly clock: Clock

  constructor(settings: PostgresSettings, clock: Clock) {
    this.settings = settings
    this.client = createPostgresClient(settings)
    this.clock = clock
  }

  connect = () => inTime(this.client.connect(), this.settings, this.clock)

  close = () => hangUp(this.client)

  /** A table's name as a statement has it. */
  nameOf(table: string): string {
    const { schemaName } = this.settings
    return schemaName === undefined ? quote(table) : `${quote(schemaName)}.${quote(table)}`
  }

  async run<Row extends object>(text: string, values?: unknown[]): Promise<Row[]> {
    return (await inTime(this.client.query<Row>(text, values), this.settings, this.clock)).rows
  }

  copy(statement: string, pieces: Iterable<Buffer>): Promise<void> {
    return inTime(pipeline(pieces, this.client.query(copyFrom(statement))), this.settings, this.clock)
  }

  /** If this connection is cut, the server gives the transaction up by itself, and its locks with it. */
  async transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    const { timeout } = this.settings
    await this.run(`BEGIN ISOLATION LEVEL READ COMMITTED; SET CONSTRAINTS ALL IMMEDIATE;
      SET LOCAL statement_timeout = ${timeout}; SET LOCAL idle_in_transaction_session_timeout = ${timeout}`)
    const result = await work()
    await this.run('COMMIT')
    return result
  }

  /** Within a transaction. An error of one of these classes undoes the work alone, and is given back. */
  async attempt(classes: RegExp, work: () => Promise<unknown>): Promise<Error | undefined> {
    await this.run('SAVEPOINT attempt')
    try {
      await work()
    } catch (error) {
      if (!classes.test(sqlStateOf(error))) throw error
      await this.run('ROLLBACK TO attempt; RELEASE attempt')
      return error as Error
    }
    await this.run('RELEASE attempt')
    return undefined
  }
}

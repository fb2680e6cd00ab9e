import type { Socket } from 'node:net'
import { promisify } from 'node:util'
import mysql from 'mysql2'
import { type Clock, parseExactly, shortestDecimal } from '../../src/plugin.ts'
import type { ServerSettings } from './address.ts'
import {
  type Cell,
  type Column,
  type ColumnKind,
  type Database,
  exactNumber,
  ROWS_AT_ONCE,
} from './database.ts'
import { connectionOptions, inTime } from './server.ts'

const { Types } = mysql
const INTEGERS = [Types.TINY, Types.SHORT, Types.INT24, Types.LONG, Types.LONGLONG, Types.YEAR]
const UNSIGNED = 32
/** A parameter comes as text, which the server would compare with a number as a double. */
const CASTS: Partial<Record<ColumnKind, string>> = {
  integer: 'DECIMAL(30,0)',
  number: 'DECIMAL(65,30)',
  time: 'DATETIME(6)',
  instant: 'DATETIME(6)',
}

function bitsOf(cell: Cell): unknown {
  return exactNumber(BigInt(`0x${(cell as Buffer).toString('hex')}`).toString())
}

function readingOf({
  columnType: type = Types.VAR_STRING,
  extendedFormat,
  decimals,
  flags,
}: mysql.FieldPacket): Omit<Column, 'name'> {
  const isHuge = type === Types.LONGLONG && (Number(flags) & UNSIGNED) > 0
  if (INTEGERS.includes(type)) return { kind: 'integer', valueOf: exactNumber, isHuge }
  if (type === Types.NEWDECIMAL) return { kind: 'number', valueOf: exactNumber, isHuge: decimals === 0 }
  if (type === Types.DOUBLE) return { kind: 'number', valueOf: Number }
  if (type === Types.FLOAT) return { kind: 'number', valueOf: (cell) => shortestDecimal(Number(cell)) }
  if (type === Types.TIMESTAMP) return { kind: 'instant', valueOf: (cell) => `${cell}Z` }
  if (type === Types.BIT) return { kind: 'other', valueOf: bitsOf }
  if (type === Types.JSON || extendedFormat === 'json')
    return { kind: 'other', valueOf: (cell) => parseExactly(`${cell}`) }
  return { kind: type === Types.DATETIME || type === Types.DATE ? 'time' : 'other', valueOf: (cell) => cell }
}

export function openMysql(settings: ServerSettings, clock: Clock): Database {
  const { ssl, ...address } = connectionOptions(settings)
  const connection = mysql.createConnection({
    ...address,
    ssl: ssl && { ...ssl, verifyIdentity: ssl.rejectUnauthorized },
    // With no TLS, MySQL needs this for the first login after each of its starts.
    allowPublicKeyRetrieval: true,
    connectTimeout: settings.timeout,
    rowsAsArray: true,
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
    bigNumberStrings: true,
    disableEval: true,
  })
  const closing = new AbortController()
  // A result that is being streamed is not told that its connection has gone.
  connection.on('error', (error) => closing.abort(error))
  const answer = <Result>(work: Promise<Result>) =>
    inTime(unlessAborted(work, closing.signal), settings, clock)
  const run = (text: string) => answer(connection.promise().query(text))

  return {
    quote: (name) => `\`${name.replaceAll('`', '``')}\``,
    parameter: (_, kind = 'other') => (CASTS[kind] ? `CAST(? AS ${CASTS[kind]})` : '?'),
    async connect() {
      await answer(promisify(connection.connect).call(connection))
      // A TIMESTAMP is written in the session's zone, with no offset.
      await run("SET time_zone = '+00:00'")
      await run('SET SESSION TRANSACTION READ ONLY')
    },
    async columnsOf({ text, values }) {
      const [, fields] = await answer(connection.promise().execute(text, [...values]))
      return fields.map((field) => ({ name: field.name, ...readingOf(field) }))
    },
    async *rowsOf({ text, values }) {
      const stream = connection.execute(text, [...values]).stream({ highWaterMark: ROWS_AT_ONCE })
      const rows: AsyncIterator<Cell[]> = stream[Symbol.asyncIterator]()
      async function take(): Promise<Cell[][]> {
        const some: Cell[][] = []
        for (let next = await rows.next(); !next.done; next = await rows.next())
          if (some.push(next.value) === ROWS_AT_ONCE) break
        return some
      }
      for (let count = ROWS_AT_ONCE; count === ROWS_AT_ONCE; ) {
        const some = await answer(take())
        count = some.length
        yield some
      }
    },
    close() {
      closing.abort(new Error('the connection was closed'))
      connection.destroy()
      // That only ends the socket, which a server that is gone never answers.
      ;(connection as unknown as { stream: Socket }).stream.destroy()
    },
  }
}

function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason)
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort)
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}

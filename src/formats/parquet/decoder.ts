import { FatalError, messageOf, Unusable } from '../../core/errors.ts'
import type { FormatDefinition, FormatSettings, RawField } from '../../core/format.ts'
import type { Path } from '../../core/schema.ts'
import { UNSTATED } from '../../core/settings.ts'
import type { Document } from '../../core/source.ts'
import { listOf, show } from '../../core/text.ts'
import { DAY } from '../../time/civil.ts'
import { readIso } from '../../time/iso.ts'
import { timeReader } from '../avro/decoder.ts'
import { Moment, TIME_TYPES } from '../avro/logical.ts'
import { unusedTerms } from '../checks.ts'
import { unitConflict } from '../declared-units.ts'
import { parseExactly } from '../json/exact.ts'
import { DEFAULT_LIMITS, rejectRecord, tooMuchHeld } from '../limits.ts'
import { RecordWriter } from '../tree/record-writer.ts'
import { childOf, isObject, valueAt } from '../tree/values.ts'
import { contentAt, contentOf, Unreadable } from './content.ts'

interface ParquetSettings extends FormatSettings {
  readonly maxHeldSize: number
  readonly rollAfter: number
  /** No term. A dead letter that is tried again has its record as JSON. */
  readonly isRecord?: boolean
}

/** As `[ a sc:Parquet ]` reads. */
export const PLAIN_PARQUET: ParquetSettings = {
  type: 'Parquet',
  stated: UNSTATED,
  missingValue: [],
  maxRecordSize: DEFAULT_LIMITS.maxRecordSize,
  maxHeldSize: 1 << 28,
  rollAfter: 3_600_000,
}

/** The format of a file whose model states none. */
export const impliedFormat = (path: unknown) =>
  typeof path === 'string' && /\.parquet$/i.test(path) ? PLAIN_PARQUET : undefined

/** The writer is loaded on first use. */
export const loadParquetSpool = () => import('./spool.ts')

export const whyUnreadable = (error: unknown) =>
  `the Parquet file cannot be read: ${
    error instanceof Unreadable || (error as NodeJS.ErrnoException).syscall
      ? messageOf(error)
      : `it is damaged (${messageOf(error)}). Replace it with a good copy`
  }`

const ROWS_AT_ONCE = 1024
const AS_JSON = { before: '', after: '', format: { isRecord: true } }

/** The top-level columns that the model reads. */
function namesIn(fields: readonly RawField[]): string[] {
  const names = fields.flatMap(({ path, terms, supplied, isUnit }) => {
    const parts = terms.parts?.map(([name]) => name) ?? []
    return supplied ? [] : parts.length > 0 && path.length === 1 ? parts : [path[0], ...(isUnit ? parts : [])]
  })
  return [...new Set(names.map(String))]
}

/** A dead letter has each time as text, where its property may state the unit that it was counted in. */
function restoreCount(record: object, { path, terms, type }: RawField): void {
  const owner = valueAt(record, path.slice(0, -1) as Path)
  const name = String(path.at(-1))
  const text = childOf(owner, name)
  const counted = [...TIME_TYPES.values()].find(({ unit }) => unit === terms.unit)
  const time = type === 'dateTime' && typeof text === 'string' ? readIso(text)?.local : undefined
  if (!counted || time === undefined || !isObject(owner) || !/^[\d-]{10}(T[\d:.]{12}Z?)?$/.test(`${text}`))
    return
  owner[name] = new Moment(
    counted.perMillisecond ? BigInt(time) * counted.perMillisecond : time / DAY,
    counted,
  )
}

export const parquet: FormatDefinition<ParquetSettings> = {
  mediaTypes: ['application/vnd.apache.parquet'],

  encoding: {
    mediaType: 'application/vnd.apache.parquet',
    terms: ['rollAfter'],
    isFileOnly: true,
    create: async (_, schema, medium) =>
      medium === 'file'
        ? (await import('./encoder.ts')).createParquetEncoder(schema)
        : new Unusable('sc:Parquet is a format of files, and not of messages'),
  },

  check: ({ stated }, fields) => [
    ...unusedTerms(fields, ['namePattern', 'column', 'outer'], 'sc:Parquet'),
    ...(stated.terms.rollAfter
      ? [{ term: 'rollAfter', message: 'sc:rollAfter has no effect on reading' }]
      : []),
  ],

  async create({ maxHeldSize, isRecord }, fields, rows) {
    const { ParquetFile } = await import('./reader.ts')
    const writer = new RecordWriter(fields, rows, { convert: timeReader(fields, rows) })
    const names = namesIn(fields)

    function readRecord(text: string) {
      const value = parseExactly(text) as object
      for (const field of fields) restoreCount(value, field)
      const lacking = names.find((name) => !Object.hasOwn(value, name))
      const problem = lacking && `its column ${show(lacking)} was not read. Read the file again`
      writer.write({ value, line: 1, scopes: [], problem, framing: AS_JSON })
    }

    /** Yields after each portion. */
    function* readFile(pieces: Buffer[], { path }: Document) {
      const file = new ParquetFile(
        path ? contentAt(path) : contentOf(Buffer.concat(pieces.splice(0))),
        maxHeldSize,
      )
      const lacking = names.filter((name) => !file.names.includes(name)).map(show)
      if (lacking.length > 0) {
        const message = `no column ${listOf(lacking, 'or')}. It has ${listOf(file.names.map(show))}`
        if (lacking.length === names.length) throw new Unreadable(`it has ${message}`)
        rows.warn(`a Parquet file has ${message}`)
      }
      const problem = unitConflict((at) => [file.unitAt(at) ?? []].flat(), fields)
      // The JSON of a record does not say its units.
      const framing = problem ? undefined : AS_JSON
      let line = 0
      for (const value of file.records(
        namesIn(fields.filter((_, column) => rows.only?.has(column) ?? true)),
      )) {
        writer.write({ value, line: ++line, scopes: [], problem, framing })
        if (line % ROWS_AT_ONCE === 0) yield
      }
    }

    return {
      open(document) {
        const pieces: Buffer[] = []
        const reading = readFile(pieces, document)
        let size = 0
        function refuse(error: unknown) {
          const reason = whyUnreadable(error)
          if (document.strict) throw new FatalError(`${Object.values(document.position)[0]}: ${reason}`)
          rejectRecord(rows, 1, '', reason)
        }
        return {
          write(bytes) {
            if (document.path || size > maxHeldSize) return
            size += bytes.length
            if (size <= maxHeldSize) pieces.push(bytes)
            else refuse(new Unreadable(tooMuchHeld('it takes', maxHeldSize)))
          },
          end() {
            if (isRecord) readRecord(Buffer.concat(pieces).toString())
          },
          drain() {
            if (isRecord || size > maxHeldSize || (size === 0 && !document.path)) return false
            try {
              return !reading.next().done
            } catch (error) {
              refuse(error)
              return false
            }
          },
        }
      },
    }
  },
}
